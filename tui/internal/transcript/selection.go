package transcript

import (
	"math"
	"strings"

	"kcode.invalid/kcode.git/tui/internal/styled"
)

// selection is the text between where the mouse button went down and where the pointer is.
type selection struct {
	anchor, head    point
	pressed, active bool
}

type point struct {
	position
	column int
}

func (m *Model) pointAt(x, y int) point {
	return point{m.shown[min(max(y, 0), len(m.shown)-1)], max(x, 0)}
}

// Press starts a selection at a cell of the last view.
func (m *Model) Press(x, y int) {
	m.selection = selection{}
	if y >= 0 && y < len(m.shown) {
		m.selection = selection{anchor: m.pointAt(x, y), head: m.pointAt(x, y), pressed: true}
	}
}

// Drag extends the selection, and scrolls when the pointer has left the view.
func (m *Model) Drag(x, y int) {
	if !m.selection.pressed || len(m.shown) == 0 {
		return
	}
	m.selection.head, m.selection.active = m.pointAt(x, y), true
	if y < 0 {
		m.Scroll(-1)
	} else if y >= m.height {
		m.Scroll(1)
	}
}

// Release returns the selected text, with wrapped lines joined and no margins. After a click that selected
// nothing it folds or expands the block under the pointer.
func (m *Model) Release() string {
	s := &m.selection
	if !s.pressed {
		return ""
	}
	s.pressed = false
	if !s.active {
		if b := m.blocks[s.anchor.block]; b.foldable() && s.anchor.row >= 0 {
			if !m.list(s.anchor.block) {
				b.flipped = !b.flipped
			}
			if start := (position{s.anchor.block, 0}); start.compare(m.top) < 0 {
				m.top = start
			}
			m.scrollTo(m.top, 0)
		}
		return ""
	}
	var text strings.Builder
	from, to := s.ordered()
	for p := m.move(from.position, 0); p.compare(to.position) <= 0; {
		line := m.line(p)
		part, joint := line.Copy(s.bytes(p, line))
		text.WriteString(part + joint)
		next := m.move(p, 1)
		if next == p {
			break
		}
		p = next
	}
	return strings.TrimRight(text.String(), "\n ")
}

// Deselect removes the selection's mark.
func (m *Model) Deselect() { m.selection = selection{} }

func (s *selection) ordered() (from, to point) {
	if order := s.anchor.compare(s.head.position); order > 0 || order == 0 && s.anchor.column > s.head.column {
		return s.head, s.anchor
	}
	return s.anchor, s.head
}

// bytes returns the selected part of a row that lies within the selection.
func (s *selection) bytes(p position, line styled.Line) (start, end int) {
	from, to := s.ordered()
	first, last := 0, math.MaxInt32
	if p == from.position {
		first = from.column
	}
	if p == to.position {
		last = to.column + 1
	}
	return styled.Fit(line.String(), first), styled.Fit(line.String(), last)
}

func (s *selection) mark(p position, line styled.Line) styled.Line {
	if from, to := s.ordered(); !s.active || p.compare(from.position) < 0 || p.compare(to.position) > 0 {
		return line
	}
	start, end := s.bytes(p, line)
	if len(line) > 0 && line[0].Attr&styled.Decor != 0 {
		start = min(max(start, len(line[0].Text)), end)
	}
	return line.Mark(start, end, styled.Style{BG: styled.Selection})
}
