package dialog

import (
	"fmt"
	"image"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/tui/internal/editor"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/menu"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

const pickerRows = 12

// Picker chooses one of many items, with fuzzy search.
type Picker struct {
	frame Frame
	items []core.Item
	query editor.Editor
	menu  menu.Menu
}

// NewPicker returns a picker that starts on the item at selected.
func NewPicker(frame Frame, items []core.Item, selected int) *Picker {
	p := &Picker{frame: frame, query: editor.Editor{OneLine: true, Placeholder: "Type to search"}}
	for _, item := range items {
		p.items = append(p.items, menu.Clean(item))
	}
	p.menu = menu.Filter(p.items, "")
	p.menu.Jump(selected)
	return p
}

// Selected returns the index of the item under the cursor, or -1.
func (p *Picker) Selected() int { return p.menu.Selected() }

// Update implements [Dialog].
func (p *Picker) Update(key keymap.Key) *Result {
	switch before := p.query.Text(); {
	case cancels(key):
		return &Result{Cancelled: true}
	case key.Action == keymap.Submit:
		if p.Selected() >= 0 {
			return &Result{Index: p.Selected()}
		}
	case key.Action == keymap.HistorySearch, key.Action == keymap.Complete:
		p.menu.Update(keymap.Down)
	case p.menu.Update(key.Action):
	case p.query.Update(key) && p.query.Text() != before:
		p.menu = menu.Filter(p.items, p.query.Text())
	}
	return nil
}

// Paste implements [Dialog].
func (p *Picker) Paste(text string) {
	p.query.Paste(text)
	p.menu = menu.Filter(p.items, p.query.Text())
}

// View implements [Dialog].
func (p *Picker) View(width, height int) ([]styled.Line, *image.Point) {
	inner := width - 2*styled.BoxInset
	body := p.frame.message(inner, height/2-2)
	field, cursor := p.query.View(inner-2, 1)
	at := inBox(cursor.X+2, len(body))
	body = append(body, append(styled.Line{styled.Faint.Span("/ ")}, field[0]...))
	rows := max(min(len(p.items), pickerRows, height-2-len(body)), 1)
	list := make([]styled.Line, rows) // the box keeps its height while the list narrows
	list[0] = styled.Line{styled.Faint.Span("  Nothing matches")}
	copy(list, p.menu.View(inner, rows))
	keys := p.frame.Keys
	note := styled.Hints(keys.Label(keymap.Submit), "choose", keys.Label(keymap.Interrupt), "cancel")
	if n := p.menu.Len(); n > rows {
		note = styled.Join(styled.Faint.Span(" · "), styled.Line{styled.Faint.Span(fmt.Sprintf("%d/%d", p.menu.Position()+1, n))}, note)
	}
	return p.frame.box(append(body, list...), width, styled.BorderFocus, note), at
}
