package dialog

import (
	"image"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tui/internal/editor"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

// Question offers a few answers, each with its description in full. Unlike a [Picker] it has no search, so
// what is typed can be an answer of the user's own.
type Question struct {
	frame    Frame
	items    []core.Item
	multiple bool
	marked   []bool
	// other is the user's own answer, in a row after the items. It is nil if none is allowed.
	other *editor.Editor

	cursor int
	// top is the first row shown, and follow says that the cursor has moved and must be brought into sight.
	top    int
	follow bool
	// page is how many rows the last view showed, and overflows says that those were not all.
	page      int
	overflows bool
}

func newQuestion(frame Frame, d core.Dialog) *Question {
	q := &Question{frame: frame, items: d.Items, multiple: d.Multiple, marked: make([]bool, len(d.Items))}
	q.cursor = max(min(d.Selected, len(d.Items)-1), 0)
	if d.Other {
		q.other = &editor.Editor{OneLine: true, Placeholder: "Type your own answer"}
	}
	return q
}

func (q *Question) choices() int {
	if q.other != nil {
		return len(q.items) + 1
	}
	return max(len(q.items), 1)
}

func (q *Question) onItem() bool { return q.cursor < len(q.items) }

func (q *Question) moveTo(cursor int) { q.cursor, q.follow = (cursor+q.choices())%q.choices(), true }

// Overflows reports whether there is anything to scroll.
func (q *Question) Overflows() bool { return q.overflows }

// Update implements [Dialog].
func (q *Question) Update(key keymap.Key) *Result {
	switch {
	case Cancels(key):
		return &Result{Cancelled: true}
	case key.Action == keymap.Submit:
		return q.result()
	case key.Action == keymap.Up:
		q.moveTo(q.cursor - 1)
	case key.Action == keymap.Down, key.Action == keymap.Complete:
		q.moveTo(q.cursor + 1)
	case scrollStep(key.Action, q.page) != 0:
		q.top += scrollStep(key.Action, q.page)
	case key.Text == " " && q.multiple && q.onItem():
		q.marked[q.cursor] = !q.marked[q.cursor]
	case q.other != nil && (key.Text != "" || !q.onItem()):
		q.other.Update(key)
		q.moveTo(len(q.items))
	}
	return nil
}

// Paste implements [Dialog].
func (q *Question) Paste(text string) {
	if q.other != nil {
		q.other.Paste(text)
		q.moveTo(len(q.items))
	}
}

// result returns nil while there is no answer to give.
func (q *Question) result() *Result {
	r := &Result{Index: -1}
	if q.other != nil && (q.multiple || !q.onItem()) {
		r.Text = strings.TrimSpace(q.other.Value())
	}
	for i, marked := range q.marked {
		if marked {
			r.Indexes = append(r.Indexes, i)
		}
	}
	if r.Indexes == nil && r.Text == "" && q.onItem() {
		r.Indexes = []int{q.cursor}
	}
	if r.Indexes != nil {
		r.Index = r.Indexes[0]
	} else if r.Text == "" {
		return nil
	}
	return r
}

// pointer returns the start of a choice's first row.
func (q *Question) pointer(choice int) styled.Span {
	if choice == q.cursor {
		return styled.Accent.Bold("❯ ")
	}
	return styled.Gap(2)
}

func (q *Question) itemRows(i, width int) []styled.Line {
	var label styled.Line
	if q.marked[i] {
		label = styled.Line{styled.Success.Span("[x] ")}
	} else if q.multiple {
		label = styled.Line{styled.Faint.Span("[ ] ")}
	}
	indent := styled.Gap(label.Width())
	label = append(label, styled.Text.Bold(plain.Line(q.items[i].Label)))
	detail := styled.Line{styled.Muted.Span(plain.Line(q.items[i].Detail))}
	rows := []styled.Line{styled.Join(styled.Gap(2), label, detail)}
	if rows[0].Width() > width-2 {
		rows = label.Wrap(width - 2)
		if detail.Width() > 0 {
			rows = append(rows, styled.Indent(detail.Wrap(width-2-len(indent.Text)), indent, indent)...)
		}
	}
	rows = styled.Indent(rows, q.pointer(i), styled.Gap(2))
	if i == q.cursor {
		return styled.Fill(rows, width, styled.Raised)
	}
	return rows
}

// layOut returns all rows, the range of those that belong to the cursor's choice, and where the caret is.
func (q *Question) layOut(width int) (rows []styled.Line, from, to int, caret *image.Point) {
	rows = styled.Paragraphs(q.frame.Message, styled.Style{}, width)
	if rows != nil {
		rows = append(rows, nil)
	}
	for i := range q.items {
		start := len(rows)
		rows = append(rows, q.itemRows(i, width)...)
		if i == q.cursor {
			from, to = start, len(rows)
		}
	}
	if q.other == nil {
		return rows, from, to, nil
	}
	field, at := q.other.View(width-2, 3)
	if !q.onItem() {
		from, to = len(rows), len(rows)+len(field)
		caret = &image.Point{X: at.X + 2, Y: from + at.Y}
	}
	return append(rows, styled.Indent(field, q.pointer(len(q.items)), styled.Gap(2))...), from, to, caret
}

// View implements [Dialog].
func (q *Question) View(width, height int) ([]styled.Line, *image.Point) {
	rows, from, to, caret := q.layOut(width - 2*styled.BoxInset)
	page := min(len(rows), max(height-2, 1))
	q.page, q.overflows = page, page < len(rows)
	if q.follow {
		q.top = min(max(q.top, to-page), from)
	}
	if q.follow && q.cursor == 0 && to <= page {
		q.top = 0 // with the question itself
	}
	q.top, q.follow = max(min(q.top, len(rows)-page), 0), false

	label := q.frame.Keys.Label
	note := styled.Hints(label(keymap.Submit), "choose", label(keymap.Interrupt), "dismiss")
	if q.multiple {
		note = styled.Hints("space", "mark", label(keymap.Submit), "done", label(keymap.Interrupt), "dismiss")
	}
	note = withRowsBelow(note, len(rows)-page-q.top)
	box := q.frame.Box(slices.Clone(rows[q.top:q.top+page]), width, styled.BorderFocus, note)
	if caret == nil || caret.Y < q.top || caret.Y >= q.top+page {
		return box, nil
	}
	return box, inBox(caret.X, caret.Y-q.top)
}
