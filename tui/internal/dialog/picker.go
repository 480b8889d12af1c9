package dialog

import (
	"fmt"
	"image"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/tui/internal/editor"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/menu"
	"kcode.invalid/kcode.git/tui/internal/styled"
	"kcode.invalid/kcode.git/tui/internal/transcript"
)

const (
	pickerRows = 12
	// A preview stands beside the list in a box of at least sideBySide cells, and otherwise below it.
	sideBySide  = 100
	previewRows = 18
)

// Picker chooses one of many items, with fuzzy search.
type Picker struct {
	frame Frame
	items []core.Item
	query editor.Editor
	menu  menu.Menu
	// previews holds those that have been made, by item. It is nil for a picker without previews.
	previews map[int]*preview
}

// preview is Markdown about an item, and its last layout.
type preview struct {
	text  string
	width int
	lines []styled.Line
}

// LacksPreview reports whether the item under the cursor should have a preview, and has none yet.
func (p *Picker) LacksPreview() bool {
	return p.previews != nil && p.Selected() >= 0 && p.previews[p.Selected()] == nil
}

// SetPreview gives an item its preview.
func (p *Picker) SetPreview(index int, text string) { p.previews[index] = &preview{text: text} }

// preview returns exactly height rows about the item under the cursor.
func (p *Picker) preview(width, height int) []styled.Line {
	rows := make([]styled.Line, height)
	shown := p.previews[p.Selected()]
	if shown == nil || height == 0 {
		return rows
	}
	if shown.width != width {
		shown.width, shown.lines = width, transcript.Report(shown.text, width)
	}
	copy(rows, shown.lines)
	if hidden := len(shown.lines) - height; hidden > 0 && height > 1 {
		rows[height-1] = styled.Line{styled.Faint.Span(fmt.Sprintf("… %d more lines", hidden+1))}
	}
	return rows
}

// list returns exactly height rows, so that the box keeps its size while the list narrows.
func (p *Picker) list(width, height int) []styled.Line {
	rows := make([]styled.Line, height)
	rows[0] = styled.Line{styled.Faint.Span("  Nothing matches")}
	copy(rows, p.menu.View(width, height))
	return rows
}

// content returns the list and the preview in at most room rows, and how many of them the list has.
func (p *Picker) content(width, room int) (rows []styled.Line, listed int) {
	listed = max(min(len(p.items), pickerRows, room), 1)
	switch {
	case p.previews == nil || room < 4:
		return p.list(width, listed), listed
	case width < sideBySide:
		listed = min(listed, (room-1)/2)
		rule := styled.Line{styled.Border.Decor(strings.Repeat("─", max(width, 0)))}
		return slices.Concat(p.list(width, listed), []styled.Line{rule}, p.preview(width, min(room-listed-1, previewRows))), listed
	}
	listed = min(room, previewRows)
	left := width / 2
	rows = p.list(left, listed)
	for i, line := range p.preview(width-left-3, listed) {
		rows[i] = slices.Concat(rows[i].Pad(left), styled.Line{styled.Border.Decor(" │ ")}, line)
	}
	return rows, listed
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
	case Cancels(key):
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
	list, rows := p.content(inner, height-2-len(body))
	keys := p.frame.Keys
	note := styled.Hints(keys.Label(keymap.Submit), "choose", keys.Label(keymap.Interrupt), "cancel")
	if n := p.menu.Len(); n > rows {
		where := styled.Line{styled.Faint.Span(fmt.Sprintf("%d/%d", p.menu.Position()+1, n))}
		note = styled.Join(styled.Faint.Span(" · "), where, note)
	}
	return p.frame.Box(append(body, list...), width, styled.BorderFocus, note), at
}
