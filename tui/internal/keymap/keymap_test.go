package keymap

import (
	"fmt"
	"os"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/tui/internal/golden"
)

func TestDefaultsAreInStepWithSettingsAndManual(t *testing.T) {
	settings := config.Defaults().Keymap
	m, problems := New(settings)
	if problems != nil || len(settings) != len(Actions()) {
		t.Errorf("%d settings for %d actions; problems: %q", len(settings), len(Actions()), problems)
	}
	manual, err := os.ReadFile("../../../docs/tui.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, info := range Actions() {
		if got := strings.Trim(fmt.Sprint(settings[string(info.Action)]), "[]"); got != info.Default || len(m.Labels(info.Action)) != len(strings.Fields(got)) {
			t.Errorf("the defaults file gives %s %q, want %q", info.Action, got, info.Default)
		}
		if row := fmt.Sprintf("| `%s` | %s |", info.Action, strings.ReplaceAll(info.Default, " ", ", ")); !strings.Contains(string(manual), row) {
			t.Errorf("docs/tui.md lacks the row %s", row)
		}
	}
}

func TestSettings(t *testing.T) {
	m, problems := New(map[string]any{"new_session": "shift + CMD+N", "command_palette": []any{"Cmd+K", "Ctrl+Equal"}, "notifications": false})
	if problems != nil {
		t.Fatal(problems)
	}
	for keys, want := range map[string]Action{
		"<super+shift+n>": NewSession, "<alt+shift+n>": NewSession, "<alt+N>": NewSession, "<alt+n>": "",
		"<alt+k>": CommandPalette, "<ctrl+=>": CommandPalette, "<alt+p>": "", "<alt+i>": "", "<super+3>": JumpTo(3), "<pgup>": PageUp,
	} {
		if got := m.Resolve(golden.Keys(keys)[0]).Action; got != want {
			t.Errorf("%s is %q, want %q", keys, got, want)
		}
	}
	if key := m.Resolve(tea.KeyPressMsg{Code: 'y', Mod: tea.ModShift, Text: "Y"}); key.Answer != Yes || key.Action != "" || key.Text != "Y" {
		t.Errorf("Y is %+v", key)
	}
}

func TestProblems(t *testing.T) {
	for _, c := range []struct {
		action string
		value  any
		want   string
	}{
		{"quit", "Ctrl+L", "ctrl+l is bound to both quit and select_model; quit keeps it"},
		{"quit", "Cmd+B", "alt+b is bound to both quit and word_left"},
		{"quit", "Ctl+Q", `keymap.quit: "Ctl+Q" has the unknown modifier "ctl"`},
		{"quit", "Ctrl+Banana", `unknown key "banana"`},
		{"quit", "", "the chord is empty"},
		{"quit", "Shift+Q", "could no longer be typed"},
		{"quit", true, "true is no chord"},
		{"new_sesion", "Ctrl+T", `unknown key keymap.new_sesion (did you mean "new_session"?)`},
	} {
		m, problems := New(map[string]any{c.action: c.value})
		if len(problems) != 1 || !strings.Contains(problems[0], c.want) {
			t.Errorf("%s = %v gave %q, want %s", c.action, c.value, problems, c.want)
		}
		if m.Label(Quit) == "" {
			t.Errorf("%s = %v left no way to quit", c.action, c.value)
		}
	}
}

func TestANewerDefaultGivesWayToTheUsersChord(t *testing.T) {
	m, problems := New(map[string]any{"help": "Ctrl+V"})
	if got := m.Resolve(golden.Keys("<ctrl+v>")[0]).Action; got != Help || problems != nil || m.Label(PasteImage) != "alt+v" {
		t.Errorf("ctrl+v is %q, paste_image is on %q, and the problems are %q", got, m.Label(PasteImage), problems)
	}
}
