// Package dialog holds the boxes that ask the user something. All text given to them may come from outside.
package dialog

import (
	"image"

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
}

// Frame is what every dialog has.
type Frame struct {
	Keys *keymap.Map
	// From is who asks, if not kcode itself.
	From           string
	Title, Message string
}

func cancels(key keymap.Key) bool {
	return key.Action == keymap.Interrupt || key.Action == keymap.Cancel
}

// message returns the frame's message in at most height rows, with a blank one after it.
func (f Frame) message(width, height int) []styled.Line {
	lines := styled.Paragraphs(f.Message, styled.Style{FG: styled.Muted}, width)
	if len(lines) == 0 || height < 2 {
		return nil
	}
	return append(lines[:min(len(lines), height-1)], nil)
}

// box names the asker before the title, so that no plugin can pass for kcode.
func (f Frame) box(body []styled.Line, width int, border styled.Color, note styled.Line) []styled.Line {
	title := styled.Join(styled.Faint.Span(" · "), styled.Line{styled.Info.Span(styled.OneLine(f.From))}, styled.Line{styled.Text.Bold(styled.OneLine(f.Title))})
	return styled.Box(body, width, border, title, note)
}

// inBox returns where a cell of a box's body is.
func inBox(x, y int) *image.Point { return &image.Point{X: x + styled.BoxInset, Y: y + 1} }
