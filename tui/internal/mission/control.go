package mission

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/loop"
	"kcode.invalid/kcode.git/tui/internal/message"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

// Control is mission control: a [Model] that can be open or closed, and that previews a session after a while.
type Control struct {
	Model
	loop *loop.Loop
	keys *keymap.Map
	open bool
	peek config.Peek
	// moves counts the cursor's, so that only the last one's wait opens the preview.
	moves int
}

// dwelt says that the cursor has rested since the move with this number.
type dwelt int

// NewControl returns mission control, closed.
func NewControl(l *loop.Loop, keys *keymap.Map) *Control { return &Control{loop: l, keys: keys} }

// Open shows it, with the cursor on a session.
func (c *Control) Open(settings config.SessionPresenter, selected int) {
	c.Model = Model{Grid: settings.DefaultLayout == "grid", GridMax: settings.GridMax, Selected: selected}
	c.open, c.peek = true, settings.Peek
	c.awaitDwell()
}

// Close returns to the active session.
func (c *Control) Close() { c.open = false }

// Showing reports whether it is open.
func (c *Control) Showing() bool { return c.open }

func (c *Control) awaitDwell() {
	c.moves++
	c.Peek = c.peek.Enabled && c.peek.DwellMS == 0
	if c.peek.Enabled && !c.Peek {
		c.loop.After(time.Duration(c.peek.DwellMS)*time.Millisecond, dwelt(c.moves))
	}
}

// Update handles a message.
func (c *Control) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case dwelt:
		c.Peek = c.Peek || int(msg) == c.moves
	case message.Shown:
		c.Close()
	}
}

// Key applies a key, given the IDs of the sessions.
func (c *Control) Key(key keymap.Key, sessions []string) {
	switch before := c.Selected; {
	case key.Action == keymap.Interrupt, key.Action == keymap.Cancel, key.Action == keymap.MissionControl:
		c.Close()
	case c.Model.Update(key, len(sessions)):
		c.loop.Send(message.Show{Session: sessions[min(c.Selected, len(sessions)-1)]})
	case c.Selected != before:
		c.awaitDwell()
	}
}

// Hints returns the row of keys that stands in for the status line.
func (c *Control) Hints() styled.Line {
	label, other := c.keys.Label, "grid"
	if c.Grid {
		other = "list"
	}
	return styled.Hints(label(keymap.Submit), "open", label(keymap.Complete), other, label(keymap.NewSession), "new",
		label(keymap.CloseSession), "close", label(keymap.Interrupt), "back")
}
