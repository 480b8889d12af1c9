package keymap

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core/support/key"
)

// ChordOf returns the chord that was pressed.
func ChordOf(msg tea.KeyPressMsg) key.Chord {
	name := tea.Key{Code: msg.Code, BaseCode: msg.BaseCode, Text: msg.Text}.Keystroke()
	lower := strings.ToLower(name)
	return key.Chord{
		Ctrl:  msg.Mod.Contains(tea.ModCtrl),
		Alt:   msg.Mod.Contains(tea.ModAlt) || msg.Mod.Contains(tea.ModMeta),
		Shift: msg.Mod.Contains(tea.ModShift) || lower != name,
		Super: msg.Mod.Contains(tea.ModSuper),
		Key:   key.Canonical(lower),
	}
}
