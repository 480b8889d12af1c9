// Package key reads and writes key chords, such as "ctrl+alt+k". The keymap and plugins' keybindings
// share it, so that a chord is spelt the same way everywhere.
//
// It is for kcode's own modules, and may change in any release.
package key

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Chord is a key with its modifiers. Two spellings of one chord parse to equal values.
type Chord struct {
	Ctrl, Alt, Shift, Super bool
	// Key is one lower-case character, "f1" to "f24", or a name such as "enter".
	Key string
}

const namedKeys = "enter esc tab space backspace delete insert up down left right home end pageup pagedown"

// Parse reads modifiers and one key, joined by "+" or "-", in any order and letter case.
func Parse(text string) (Chord, error) {
	parts := split(strings.ToLower(strings.Join(strings.Fields(text), "")))
	if parts == nil {
		return Chord{}, errors.New(`the chord is empty; write one such as "Ctrl+T"`)
	}
	var c Chord
	for _, modifier := range parts[:len(parts)-1] {
		switch modifier {
		case "ctrl", "control":
			c.Ctrl = true
		case "alt", "option", "opt":
			c.Alt = true
		case "shift":
			c.Shift = true
		case "cmd", "command", "super", "meta", "win":
			c.Super = true
		default:
			return Chord{}, fmt.Errorf("%.80q has the unknown modifier %.80q; use Ctrl, Alt, Shift or Cmd", text, modifier)
		}
	}
	c.Key = Canonical(parts[len(parts)-1])
	if !isNamed(c.Key) && !isCharacter(c.Key) {
		return Chord{}, fmt.Errorf("%.80q has the unknown key %.80q; use one character, F1 to F24 or one of: %s", text, c.Key, namedKeys)
	}
	return c, nil
}

// split returns the modifiers and then the key. The key may itself be a separator, as in "ctrl++" and "ctrl--".
func split(s string) []string {
	if s == "" {
		return nil
	}
	head, last := s[:len(s)-1], s[len(s)-1:]
	separator := "-"
	if strings.Contains(head, "+") {
		separator = "+"
	}
	parts := strings.Split(head, separator)
	parts[len(parts)-1] += last
	return parts
}

// Canonical returns the name that a [Chord] has for a lower-case key name, such as "esc" for "escape".
func Canonical(name string) string {
	switch name {
	case "return":
		return "enter"
	case "escape":
		return "esc"
	case "del":
		return "delete"
	case "ins":
		return "insert"
	case "pgup":
		return "pageup"
	case "pgdown", "pgdn":
		return "pagedown"
	case "arrowup", "arrowdown", "arrowleft", "arrowright":
		return strings.TrimPrefix(name, "arrow")
	case "equal", "equals":
		return "="
	case "minus":
		return "-"
	case "plus":
		return "+"
	case "comma":
		return ","
	case "period":
		return "."
	case "slash":
		return "/"
	case "backslash":
		return `\`
	case "semicolon":
		return ";"
	case "quote":
		return "'"
	case "backquote":
		return "`"
	case "bracketleft":
		return "["
	case "bracketright":
		return "]"
	}
	return name
}

func isCharacter(name string) bool {
	r, size := utf8.DecodeRuneInString(name)
	return size > 0 && size == len(name) && unicode.IsPrint(r)
}

func isFunctionKey(name string) bool {
	n, err := strconv.Atoi(strings.TrimPrefix(name, "f"))
	return err == nil && name == "f"+strconv.Itoa(n) && n >= 1 && n <= 24
}

func isNamed(name string) bool {
	return isFunctionKey(name) || slices.Contains(strings.Fields(namedKeys), name)
}

// Edits reports whether c is one of the keys with which a prompt is written and sent: any but a function
// key, held with nothing but Shift.
func (c Chord) Edits() bool { return !c.Ctrl && !c.Alt && !c.Super && !isFunctionKey(c.Key) }

// Types reports whether pressing c enters a character.
func (c Chord) Types() bool { return c.Edits() && (c.Key == "space" || isCharacter(c.Key)) }

// Presses returns the chords that count as c: itself and, since few terminals report Cmd, the same with Alt.
func (c Chord) Presses() []Chord {
	if !c.Super || c.Alt {
		return []Chord{c}
	}
	withAlt := c
	withAlt.Alt, withAlt.Super = true, false
	return []Chord{c, withAlt}
}

// String returns c in lower case, with its modifiers in the order ctrl, alt, shift, super.
func (c Chord) String() string {
	var b strings.Builder
	names := [...]string{"ctrl+", "alt+", "shift+", "super+"}
	for i, held := range [...]bool{c.Ctrl, c.Alt, c.Shift, c.Super} {
		if held {
			b.WriteString(names[i])
		}
	}
	return b.String() + c.Key
}

// Label returns c as a hint shows it: with Alt for Cmd, which works in every terminal.
func (c Chord) Label() string {
	presses := c.Presses()
	return presses[len(presses)-1].String()
}
