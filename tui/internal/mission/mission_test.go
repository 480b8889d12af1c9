package mission

import (
	"fmt"
	"testing"

	"kcode.invalid/kcode.git/tui/internal/bars"
	"kcode.invalid/kcode.git/tui/internal/golden"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

func TestLayouts(t *testing.T) {
	var sessions []Session
	for i := range 5 {
		tail := func(int, int) []styled.Line { return []styled.Line{{{Text: fmt.Sprint("the end of ", i+1)}}} }
		sessions = append(sessions, Session{Title: fmt.Sprint("Task ", i+1), Model: "local/m", State: bars.State(i), Tail: tail})
	}
	m := Model{GridMax: 4, Peek: true}
	press := func(action keymap.Action) { m.Update(keymap.Key{Action: action}, len(sessions)) }
	press(keymap.Down)
	golden.Check(t, "list", m.View(sessions, 70, 12))
	m.Peek = false
	press(keymap.Complete)
	golden.Check(t, "grid", m.View(sessions, 70, 12))
	press(keymap.Down)
	press(keymap.Right)
	golden.Check(t, "grid-page-2", m.View(sessions, 70, 12))
	if m.Update(keymap.Key{Text: "6"}, 5) || !m.Update(keymap.Key{Text: "3"}, 5) || m.Selected != 2 {
		t.Errorf("digits chose session %d", m.Selected+1)
	}
}
