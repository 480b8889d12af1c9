package golden

import (
	"strings"

	tea "charm.land/bubbletea/v2"
)

// Keys returns the presses for a script: text is typed, and <ctrl+a> or <enter> is one chord.
func Keys(script string) (keys []tea.KeyPressMsg) {
	codes := map[string]rune{
		"enter": tea.KeyEnter, "esc": tea.KeyEscape, "tab": tea.KeyTab, "backspace": tea.KeyBackspace, "delete": tea.KeyDelete,
		"up": tea.KeyUp, "down": tea.KeyDown, "left": tea.KeyLeft, "right": tea.KeyRight, "home": tea.KeyHome, "end": tea.KeyEnd,
		"pgup": tea.KeyPgUp, "pgdown": tea.KeyPgDown, "f1": tea.KeyF1,
	}
	modifiers := map[string]tea.KeyMod{"ctrl": tea.ModCtrl, "alt": tea.ModAlt, "shift": tea.ModShift, "super": tea.ModSuper}
	for script != "" {
		var text, chord string
		text, script, _ = strings.Cut(script, "<")
		for _, r := range text {
			keys = append(keys, tea.KeyPressMsg{Code: r, Text: string(r)})
		}
		if chord, script, _ = strings.Cut(script, ">"); chord == "" {
			continue
		}
		var key tea.KeyPressMsg
		for part := range strings.SplitSeq(chord, "+") {
			key.Mod, key.Code = key.Mod|modifiers[part], codes[part]
			if key.Code == 0 {
				key.Code = rune(part[0])
			}
		}
		keys = append(keys, key)
	}
	return keys
}
