package translate

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Key is what on_terminal_input sees.
type Key struct {
	Code  string `json:"code"`
	Char  string `json:"char,omitempty"`
	Ctrl  bool   `json:"ctrl"`
	Alt   bool   `json:"alt"`
	Shift bool   `json:"shift"`
}

// KeyOf reads a chord as core.Keybinding spells it.
func KeyOf(chord string) Key {
	var key Key
	chord, key.Ctrl = strings.CutPrefix(chord, "ctrl+")
	chord, key.Alt = strings.CutPrefix(chord, "alt+")
	chord, key.Shift = strings.CutPrefix(chord, "shift+")
	named := strings.Fields("enter esc tab backspace delete insert up down left right home end pageup pagedown " +
		"f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12")
	switch {
	case chord == "space":
		key.Code, key.Char = "char", " "
	case utf8.RuneCountInString(chord) == 1:
		key.Code, key.Char = "char", chord
		if key.Shift {
			key.Char = strings.ToUpper(chord)
		}
	case chord == "tab" && key.Shift:
		key.Code = "backtab"
	case slices.Contains(named, chord):
		key.Code = chord
	default:
		key.Code = "other"
	}
	return key
}
