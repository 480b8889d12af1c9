package dialog

import (
	"image"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tui/internal/editor"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

const editorRows = 5

// Prompt asks for a text.
type Prompt struct {
	frame Frame
	field editor.Editor
	// top is the first row of the message that is shown, and page how many are.
	top, page int
}

// NewPrompt returns a prompt for one line, a secret or many lines, as kind says.
func NewPrompt(frame Frame, kind core.DialogKind, text, placeholder string) *Prompt {
	field := editor.Editor{OneLine: kind != core.Editor, Secret: kind == core.Secret, Placeholder: plain.Line(placeholder)}
	p := &Prompt{frame: frame, field: field}
	p.field.Set(text)
	return p
}

func (p *Prompt) accept() keymap.Action {
	if p.field.OneLine {
		return keymap.Submit
	}
	return keymap.Save
}

// Update implements [Dialog].
func (p *Prompt) Update(key keymap.Key) *Result {
	switch {
	case Cancels(key):
		return &Result{Cancelled: true}
	case key.Action == p.accept(), key.Answer == p.accept():
		return &Result{Text: p.field.Value()}
	case key.Action == keymap.Submit:
		key.Action = keymap.Newline
	}
	if !p.field.Update(key) {
		p.top += scrollStep(key.Action, p.page)
	}
	return nil
}

// Paste implements [Dialog].
func (p *Prompt) Paste(text string) { p.field.Paste(text) }

// message returns at most height rows of the message with a blank one after them, and how many rows lie below.
func (p *Prompt) message(width, height int) (rows []styled.Line, below int) {
	rows = styled.Paragraphs(p.frame.Message, styled.Style{FG: styled.Muted}, width)
	p.page = min(len(rows), height)
	if p.page <= 0 {
		return nil, 0
	}
	p.top = max(min(p.top, len(rows)-p.page), 0)
	below = len(rows) - p.top - p.page
	return append(rows[p.top:p.top+p.page], nil), below
}

// View implements [Dialog].
func (p *Prompt) View(width, height int) ([]styled.Line, *image.Point) {
	inner := width - 2*styled.BoxInset
	body, below := p.message(inner, height-4)
	room := height - 2 - len(body)
	field, cursor := p.field.View(inner, room)
	for !p.field.OneLine && len(field) < min(editorRows, room) {
		field = append(field, nil)
	}
	keys := p.frame.Keys
	note := styled.Hints(keys.Label(p.accept()), "accept", keys.Label(keymap.Interrupt), "cancel")
	note = withRowsBelow(note, below)
	return p.frame.Box(append(body, field...), width, styled.BorderFocus, note), inBox(cursor.X, cursor.Y+len(body))
}
