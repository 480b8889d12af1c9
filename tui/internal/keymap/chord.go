package keymap

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
)

// Chord is a key with its modifiers.
type Chord struct {
	ctrl, alt, shift, super bool
	key                     string
}

// spellings pairs the other names of keys with the names used here.
const spellings = " return enter escape esc del delete ins insert pgup pageup pgdown pagedown pgdn pagedown " +
	"arrowup up arrowdown down arrowleft left arrowright right equal = equals = minus - plus + comma , " +
	"period . slash / backslash \\ semicolon ; quote ' backquote ` bracketleft [ bracketright ] "

const namedKeys = "enter esc tab space backspace delete insert up down left right home end pageup pagedown"

func canonical(key string) string {
	if _, rest, ok := strings.Cut(spellings, " "+key+" "); ok && len(key) > 1 && !named(key) {
		key, _, _ = strings.Cut(rest, " ")
	}
	return key
}

func named(key string) bool {
	if n, err := strconv.Atoi(strings.TrimPrefix(key, "f")); err == nil && key == "f"+strconv.Itoa(n) {
		return n >= 1 && n <= 24
	}
	return slices.Contains(strings.Fields(namedKeys), key)
}

// ParseChord reads modifiers and one key, joined by "+" or "-", in any order and letter case.
func ParseChord(text string) (Chord, error) {
	var c Chord
	s := strings.ToLower(strings.Join(strings.Fields(text), ""))
	if s == "" {
		return Chord{}, errors.New(`the chord is empty; write one such as "Ctrl+T", or false for none`)
	}
	if s == "+" || strings.HasSuffix(s, "++") {
		s = s[:len(s)-1] + "plus"
	}
	if !strings.Contains(s, "+") && len(s) > 1 { // as in ctrl-t and ctrl--
		s = strings.ReplaceAll(s[:len(s)-1], "-", "+") + s[len(s)-1:]
	}
	parts := strings.Split(s, "+")
	for _, modifier := range parts[:len(parts)-1] {
		switch modifier {
		case "ctrl", "control":
			c.ctrl = true
		case "alt", "option", "opt":
			c.alt = true
		case "shift":
			c.shift = true
		case "cmd", "command", "super", "meta", "win":
			c.super = true
		default:
			return Chord{}, fmt.Errorf("%q has the unknown modifier %q; use Ctrl, Alt, Shift or Cmd", text, modifier)
		}
	}
	c.key = canonical(parts[len(parts)-1])
	if r, size := utf8.DecodeRuneInString(c.key); !named(c.key) && (size == 0 || size < len(c.key) || !unicode.IsPrint(r)) {
		return Chord{}, fmt.Errorf("%q has the unknown key %q; use one character, F1 to F24 or one of: %s", text, c.key, namedKeys)
	}
	return c, nil
}

// ChordOf returns the chord that was pressed.
func ChordOf(msg tea.KeyPressMsg) Chord {
	key := tea.Key{Code: msg.Code, BaseCode: msg.BaseCode, Text: msg.Text}.Keystroke()
	lower := strings.ToLower(key)
	return Chord{
		ctrl:  msg.Mod.Contains(tea.ModCtrl),
		alt:   msg.Mod.Contains(tea.ModAlt) || msg.Mod.Contains(tea.ModMeta),
		shift: msg.Mod.Contains(tea.ModShift) || lower != key,
		super: msg.Mod.Contains(tea.ModSuper),
		key:   canonical(lower),
	}
}

// Presses returns the chords that count as c: itself and, since few terminals report Cmd, the same with Alt.
func (c Chord) Presses() []Chord {
	if !c.super || c.alt {
		return []Chord{c}
	}
	return []Chord{c, {c.ctrl, true, c.shift, false, c.key}}
}

// types reports whether pressing c enters a character.
func (c Chord) types() bool {
	return !c.ctrl && !c.alt && !c.super && (c.key == "space" || !named(c.key))
}

// String returns c as plugins know it, such as "ctrl+alt+k".
func (c Chord) String() string {
	var b strings.Builder
	for i, held := range [...]bool{c.ctrl, c.alt, c.shift, c.super} {
		if held {
			b.WriteString([...]string{"ctrl+", "alt+", "shift+", "super+"}[i])
		}
	}
	return b.String() + c.key
}

// Label returns c as a hint shows it: with Alt for Cmd, which works in every terminal.
func (c Chord) Label() string {
	presses := c.Presses()
	return presses[len(presses)-1].String()
}
