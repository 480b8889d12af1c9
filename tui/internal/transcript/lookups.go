package transcript

import (
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

// Reads and searches that follow each other are a run, which is drawn as one row. Each call keeps a block of
// its own, so that a search, a click or a plugin can still reach it: the run's last block draws the row, and
// the others draw nothing. What the model thought between two of the calls is folded into the run too.

// maxRun bounds the calls in a run, and so the work of a frame.
const maxRun = 200

// runRow is the row of a run, and what it was made from.
type runRow struct {
	width, calls, revisions int
	lines                   []styled.Line
}

// oneRow reports whether a block is a lookup that is not expanded.
func (m *Model) oneRow(i int) bool {
	if i < 0 || i >= len(m.blocks) {
		return false
	}
	b := m.blocks[i]
	return b.Kind == Tool && b.Call.isLookup() && !m.look(b).Expanded
}

// joinsNext reports whether a block and the one after it are in one run.
func (m *Model) joinsNext(i int) bool {
	if i < 0 || i+1 >= len(m.blocks) {
		return false
	}
	above, below := i, i+1
	for above%maxRun != 0 && m.isPause(above) {
		above--
	}
	for below%maxRun != 0 && below < len(m.blocks) && m.isPause(below) {
		below++
	}
	foldable := func(i int) bool { return m.oneRow(i) && !m.blocks[i].listed && m.blocks[i].restyled.lines == nil }
	return below%maxRun != 0 && foldable(above) && foldable(below)
}

// isPause reports whether a block may stand inside a run: a folded thought or note to the model, or a blank reply.
func (m *Model) isPause(i int) bool {
	b := m.blocks[i]
	if b.restyled.lines != nil {
		return false
	}
	if b.Kind == Assistant {
		return strings.TrimSpace(b.Text) == ""
	}
	return (b.Kind == Thinking || b.Kind == Aside) && !m.look(b).Expanded
}

// runStart returns the first block of the run that ends at a block.
func (m *Model) runStart(last int) int {
	for m.joinsNext(last - 1) {
		last--
	}
	return last
}

// list shows each call of the run that ends at a block in a row of its own. It reports whether there is a run.
func (m *Model) list(last int) bool {
	first := m.runStart(last)
	for _, b := range m.blocks[first : last+1] {
		b.listed = b.listed || first < last
	}
	return first < last
}

func (m *Model) runLines(last int) []styled.Line {
	run := m.blocks[m.runStart(last) : last+1]
	row := runRow{width: m.width, calls: len(run)}
	for _, b := range run {
		row.revisions += b.revision
	}
	known := &m.blocks[last].run
	if known.width != row.width || known.calls != row.calls || known.revisions != row.revisions {
		row.lines = []styled.Line{summarise(run).Clip(m.width)}
		*known = row
	}
	return known.lines
}

// summarise draws a row such as "● Explored 3 reads, 1 search  a.go, b.go, c.go, TODO".
func summarise(run []*Block) styled.Line {
	mark, title := styled.Success.Decor("● "), "Explored"
	calls, searches := 0, 0
	var subjects []string
	var names styled.Line
	for _, b := range run {
		if b.Kind != Tool {
			continue
		}
		calls++
		if b.Call.State == Running {
			mark, title = b.Call.mark(), "Exploring"
		}
		if b.Call.view().Format == tool.Search {
			searches++
		}
		if d := b.Call.describe(); !slices.Contains(subjects, d.subject) {
			subjects = append(subjects, d.subject)
			names = styled.Join(styled.Faint.Span(", "), names, styled.Line{styled.Style{FG: styled.Faint, Link: d.link}.Span(d.subject)})
		}
	}
	var counts []string
	if reads := calls - searches; reads > 0 {
		counts = append(counts, plain.Count(reads, "read"))
	}
	if searches == 1 {
		counts = append(counts, "1 search")
	} else if searches > 1 {
		counts = append(counts, fmt.Sprint(searches, " searches"))
	}
	return append(styled.Line{mark, styled.Text.Bold(title), styled.Muted.Span(" " + strings.Join(counts, ", ") + "  ")}, names...)
}
