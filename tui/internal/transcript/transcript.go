// Package transcript shows a conversation. It lays out only the blocks on the screen and keeps its scroll
// position as a block and a row in it, so no frame costs more for a longer conversation.
package transcript

import (
	"cmp"
	"slices"

	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

// Model is a list of blocks and a window on it. The zero value is empty, and follows the end.
type Model struct {
	blocks        []*Block
	width, height int
	expanded      bool
	// top is the first row shown. Unless scrolled is set, it moves so that the last row is shown too.
	top      position
	scrolled bool
	// shown holds the position of each row of the last view.
	shown     []position
	search    search
	selection selection
}

// position is a row of a block. Row -1 is the blank one above it.
type position struct{ block, row int }

func (p position) compare(q position) int { return cmp.Or(p.block-q.block, p.row-q.row) }

// Add appends a block and returns it.
func (m *Model) Add(b *Block) *Block {
	m.blocks = append(m.blocks, b)
	return b
}

// Insert puts a block before another that is near the end, and returns it.
func (m *Model) Insert(b, before *Block) *Block {
	i := m.shifting(before)
	m.blocks = slices.Insert(m.blocks, i, b)
	return b
}

// Remove takes out a block near the end.
func (m *Model) Remove(b *Block) {
	if i := m.shifting(b); i < len(m.blocks) {
		m.blocks = slices.Delete(m.blocks, i, i+1)
	}
}

// shifting returns the index of b, or else the length, and forgets all that points there or further.
func (m *Model) shifting(b *Block) int {
	for i, other := range slices.Backward(m.blocks) {
		if other == b {
			m.shown = slices.DeleteFunc(m.shown, func(p position) bool { return p.block >= i })
			if max(m.selection.anchor.block, m.selection.head.block) >= i {
				m.selection = selection{}
			}
			m.search.matches = slices.DeleteFunc(m.search.matches, func(found match) bool { return found.block >= i })
			m.scrolled = m.scrolled && m.top.block < i
			return i
		}
	}
	return len(m.blocks)
}

// Reveal moves the window to the start of the last block, if that is taller than the window.
func (m *Model) Reveal() { m.scrollTo(position{len(m.blocks) - 1, 0}, 0) }

// Folds reports whether the last view had a folded block.
func (m *Model) Folds() bool {
	return slices.ContainsFunc(m.shown, func(p position) bool {
		b := m.blocks[p.block]
		return b.foldable() && !m.look(b).Expanded
	})
}

// Clear removes every block.
func (m *Model) Clear() { *m = Model{width: m.width, height: m.height, expanded: m.expanded} }

// Len returns the number of blocks.
func (m *Model) Len() int { return len(m.blocks) }

// Last returns the newest block of a kind, or nil.
func (m *Model) Last(kind Kind) *Block {
	for _, b := range slices.Backward(m.blocks) {
		if b.Kind == kind {
			return b
		}
	}
	return nil
}

// Scrolled reports whether the window has left the end.
func (m *Model) Scrolled() bool { return m.scrolled }

// Follow moves the window to the end, and keeps it there.
func (m *Model) Follow() { m.scrolled = false }

func (m *Model) look(b *Block) Look {
	return Look{max(m.width, 1), b.foldable() && m.expanded != b.flipped, b.revision}
}

// bounds returns the first row of a block, and the one after its last.
func (m *Model) bounds(i int) (first, end int) {
	lines, _ := m.lines(i)
	if len(lines) == 0 {
		return 0, 0
	}
	if above := m.runStart(i) - 1; above < 0 || m.oneRow(i) && m.oneRow(above) {
		return 0, len(lines)
	}
	return -1, len(lines)
}

// lines returns a block's rows, and the margin that they still lack.
func (m *Model) lines(i int) (lines []styled.Line, indent int) {
	switch {
	case m.joinsNext(i):
		return nil, 0
	case m.joinsNext(i - 1):
		return m.runLines(i), 0
	}
	return m.blocks[i].lines(m.look(m.blocks[i]))
}

func (m *Model) line(p position) styled.Line {
	lines, indent := m.lines(p.block)
	if p.row < 0 || p.row >= len(lines) {
		return nil
	}
	return append(styled.Line{styled.Gap(indent)}, lines[p.row]...)
}

// move returns the position n rows below p, or above it, and stops at either end.
func (m *Model) move(p position, n int) position {
	first, end := m.bounds(p.block)
	p.row = min(max(p.row, first), end) + n
	for p.row < first && p.block > 0 {
		over := first - p.row
		p.block--
		first, end = m.bounds(p.block)
		p.row = end - over
	}
	p.row = max(p.row, first) // the first block may have no rows, and then the next one is the start
	for p.row >= end && p.block < len(m.blocks)-1 {
		over := p.row - end
		p.block++
		first, end = m.bounds(p.block)
		p.row = first + over
	}
	p.row = min(max(p.row, first), end)
	return p
}

// bottom returns the top of the window that shows the end.
func (m *Model) bottom() position {
	last := len(m.blocks) - 1
	_, end := m.bounds(last)
	return m.move(position{last, end}, -m.height)
}

// scrollTo puts the top of the window n rows below p.
func (m *Model) scrollTo(p position, n int) {
	if len(m.blocks) > 0 {
		p.block = min(p.block, len(m.blocks)-1)
		m.top = m.move(p, n)
		if m.scrolled = m.top.compare(m.bottom()) < 0; !m.scrolled {
			m.top = m.bottom()
		}
	}
}

// Scroll moves the window down by n rows, or up.
func (m *Model) Scroll(n int) {
	if !m.scrolled && len(m.blocks) > 0 {
		m.top = m.bottom()
	}
	m.scrollTo(m.top, n)
}

// Update applies an action, and reports whether it is one of the transcript's.
func (m *Model) Update(action keymap.Action) bool {
	switch page := max(m.height-2, 1); action {
	case keymap.PageUp:
		m.Scroll(-page)
	case keymap.PageDown:
		m.Scroll(page)
	case keymap.ScrollUp:
		m.Scroll(-1)
	case keymap.ScrollDown:
		m.Scroll(1)
	case keymap.ScrollTop:
		m.scrollTo(position{}, 0)
	case keymap.ScrollBottom:
		m.Follow()
	case keymap.PreviousPrompt:
		m.toPrompt(-1)
	case keymap.NextPrompt:
		m.toPrompt(1)
	case keymap.ToggleDetails:
		m.expanded, m.selection = !m.expanded, selection{}
		for _, b := range m.blocks {
			b.flipped, b.listed = false, false
		}
	default:
		return false
	}
	return true
}

func (m *Model) toPrompt(step int) {
	for i := m.top.block; i >= 0 && i < len(m.blocks); i += step {
		if p := (position{i, 0}); m.blocks[i].Kind == User && p.compare(m.top)*step > 0 {
			m.scrollTo(p, 0)
			return
		}
	}
	m.scrolled = m.scrolled && step < 0
}

// View returns at most height rows.
func (m *Model) View(width, height int) []styled.Line {
	if width != m.width {
		m.selection = selection{}
	}
	m.width, m.height, m.shown = width, height, m.shown[:0]
	if len(m.blocks) == 0 {
		return nil
	}
	m.Scroll(0)
	lines := make([]styled.Line, 0, max(height, 0))
	for p := m.top; len(lines) < height; p = m.move(p, 1) {
		if _, end := m.bounds(p.block); p.row >= end {
			break
		}
		m.shown = append(m.shown, p)
		lines = append(lines, m.selection.mark(p, m.search.mark(p, m.line(p))))
	}
	return lines
}

// Tail returns the last rows, and leaves the window where it is.
func (m *Model) Tail(width, height int) []styled.Line {
	return (&Model{blocks: m.blocks}).View(width, height)
}
