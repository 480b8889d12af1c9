// Package dialog holds the boxes that ask the user something. All text given to them may come from outside.
package dialog

import (
	"image"
	"strconv"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

// Dialog is a question in a box.
type Dialog interface {
	// Update applies a key, and returns the result once there is one.
	Update(key keymap.Key) *Result
	Paste(text string)
	// View returns at most height rows if that is at least 4, and the cursor if there is one.
	View(width, height int) ([]styled.Line, *image.Point)
}

// Result is how a dialog ended.
type Result struct {
	Cancelled bool
	// Index is the item that was picked, Text what was entered, and Answer the option that was chosen.
	Index  int
	Text   string
	Answer keymap.Action
	// Indexes holds all the items that were chosen in a [Question].
	Indexes []int
	// Typed is Text as the user saw it, with a token for each long paste. Only [keymap.Instead] has it.
	Typed string
}

// New returns the dialog for a question of the host's.
func New(keys *keymap.Map, d core.Dialog) Dialog {
	frame := Frame{Keys: keys, From: d.From, Title: d.Title, Message: d.Message}
	switch {
	case d.Kind == core.Select && (d.Multiple || d.Other || d.Optional):
		return newQuestion(frame, d)
	case d.Kind == core.Select:
		picker := NewPicker(frame, d.Items, d.Selected)
		if d.Preview != nil {
			picker.previews = map[int]*preview{}
		}
		return picker
	case d.Kind == core.Confirm:
		confirm := NewConfirm(frame)
		confirm.Dangerous = d.Dangerous
		return confirm
	}
	return NewPrompt(frame, d.Kind, d.Text, d.Placeholder)
}

// Frame is what every dialog has.
type Frame struct {
	Keys *keymap.Map
	// From is who asks, if not kcode itself.
	From           string
	Title, Message string
}

// Cancels reports whether a key dismisses a dialog.
func Cancels(key keymap.Key) bool {
	return key.Action == keymap.Interrupt || key.Action == keymap.Cancel
}

// scrollStep returns by how many rows an action moves a window of page rows.
func scrollStep(action keymap.Action, page int) int {
	switch action {
	case keymap.Up, keymap.ScrollUp:
		return -1
	case keymap.Down, keymap.ScrollDown:
		return 1
	case keymap.PageUp:
		return -max(page-1, 1)
	case keymap.PageDown:
		return max(page-1, 1)
	}
	return 0
}

// withRowsBelow adds to a box's note how many rows are out of sight below, if any are.
func withRowsBelow(note styled.Line, below int) styled.Line {
	if below <= 0 {
		return note
	}
	return styled.Join(styled.Faint.Span(" · "), styled.Line{styled.Warning.Span("↓ " + strconv.Itoa(below))}, note)
}

// message returns the frame's message in at most height rows, with a blank one after it.
func (f Frame) message(width, height int) []styled.Line {
	lines := styled.Paragraphs(f.Message, styled.Style{FG: styled.Muted}, width)
	if len(lines) == 0 || height < 2 {
		return nil
	}
	return append(lines[:min(len(lines), height-1)], nil)
}

// Box draws the border. It names the asker before the title, so that no plugin can pass for kcode.
func (f Frame) Box(body []styled.Line, width int, border styled.Color, note styled.Line) []styled.Line {
	from, title := styled.Line{styled.Info.Span(plain.Line(f.From))}, styled.Line{styled.Text.Bold(plain.Line(f.Title))}
	title = styled.Join(styled.Faint.Span(" · "), from, title)
	return styled.Box(body, width, border, title, note)
}

// inBox returns where a cell of a box's body is.
func inBox(x, y int) *image.Point { return &image.Point{X: x + styled.BoxInset, Y: y + 1} }
