package key_test

import (
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/support/key"
)

func TestSpellings(t *testing.T) {
	for text, want := range map[string]string{
		"K": "k", "Alt + Control+K": "ctrl+alt+k", "cmd+shift+F5": "shift+super+f5", "ctrl+f13": "ctrl+f13",
		"Ctrl-Alt-T": "ctrl+alt+t", "Alt-é": "alt+é", "Ctrl+Alt+Period": "ctrl+alt+.", "ctrl+PgDn": "ctrl+pagedown",
		"ctrl++": "ctrl++", "ctrl--": "ctrl+-", "ctrl+-": "ctrl+-", "ctrl-+": "ctrl++", "+": "+", "-": "-",
	} {
		if got, err := key.Parse(text); err != nil || got.String() != want {
			t.Errorf("Parse(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestFaults(t *testing.T) {
	for text, want := range map[string]string{
		" ": "is empty", "ctrl+": "unknown key", "ctrl+kk": `unknown key "kk"`, "+k": "unknown modifier",
		"Ctl+Q": `unknown modifier "ctl"`, "f25": "unknown key", "f01": "unknown key", "ctrl+\x01": "unknown key",
	} {
		if _, err := key.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) failed with %v; want %q", text, err, want)
		}
	}
}

func TestWhatAChordDoesToAPrompt(t *testing.T) {
	for text, want := range map[string][2]bool{
		"e": {true, true}, "shift+e": {true, true}, "f": {true, true}, "space": {true, true},
		"enter": {true, false}, "esc": {true, false}, "f5": {}, "shift+f24": {}, "alt+e": {}, "ctrl+enter": {}, "cmd+k": {},
	} {
		chord, err := key.Parse(text)
		if got := [2]bool{chord.Edits(), chord.Types()}; err != nil || got != want {
			t.Errorf("%s edits and types: %v, %v; want %v", text, got, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"Ctrl++", "cmd+shift+PgUp", "F12", "alt+é", "ctrl--"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		chord, err := key.Parse(text)
		if err != nil {
			return
		}
		if again, err := key.Parse(chord.String()); err != nil || again != chord {
			t.Fatalf("%q is %q, which reads as %q, %v", text, chord, again, err)
		}
	})
}
