package transcript

import (
	"regexp"
	"strings"

	"kcode.invalid/kcode.git/tui/internal/styled"
)

const maxMatches = 10_000

type search struct {
	pattern *regexp.Regexp
	// matches is newest first. It is found in the blocks' sources, so that none needs laying out.
	matches []match
	current int
	// at is the row of the current match.
	at position
	// opened is the block that was unfolded to show it.
	opened *Block
}

// match is the nth occurrence in a block.
type match struct{ block, nth int }

// Search finds query in any letter case, folded text included, and shows the newest match.
// An empty query ends the search, and leaves the match in sight.
func (m *Model) Search(query string) {
	if query != "" {
		m.search.refold()
	}
	m.search = search{}
	pattern, err := regexp.Compile("(?i)" + regexp.QuoteMeta(query))
	if query == "" || err != nil {
		return
	}
	m.search.pattern, query = pattern, strings.ToLower(query) // counting is many times faster than the pattern
	for i := len(m.blocks) - 1; i >= 0 && len(m.search.matches) < maxMatches; i-- {
		b := m.blocks[i]
		for n := min(strings.Count(strings.ToLower(b.From+"\n"+b.Text+b.Call.text()), query), maxMatches); n > 0; n-- {
			m.search.matches = append(m.search.matches, match{i, n - 1})
		}
	}
	m.NextMatch(0)
}

func (c *Call) text() string {
	if c == nil {
		return ""
	}
	parts := []string{c.Title() + " " + c.Subject(), c.Diff}
	for _, child := range c.Children {
		parts = append(parts, child.Title()+" "+child.Subject())
	}
	if c.Diff == "" {
		parts = append(parts, c.result())
	}
	return strings.Join(parts, "\n")
}

// Matches returns which match is shown, counted from 1 and from the newest, and how many there are.
func (m *Model) Matches() (current, total int) {
	return min(m.search.current+1, len(m.search.matches)), len(m.search.matches)
}

// NextMatch shows an older (1) or a newer (-1) match, and unfolds its block if it must.
func (m *Model) NextMatch(step int) {
	s := &m.search
	if len(s.matches) == 0 {
		return
	}
	s.current = (s.current + step + len(s.matches)) % len(s.matches)
	found := s.matches[s.current]
	b := m.blocks[found.block]
	s.refold()
	rows := m.matchRows(found.block)
	if len(rows) <= found.nth && b.foldable() && !m.look(b).Expanded {
		b.flipped, s.opened = !b.flipped, b
		rows = m.matchRows(found.block)
	}
	s.at = position{found.block, 0}
	if len(rows) > 0 {
		s.at.row = rows[min(found.nth, len(rows)-1)]
	}
	m.scrollTo(s.at, -m.height/2)
}

func (s *search) refold() {
	if s.opened != nil {
		s.opened.flipped, s.opened = false, nil
	}
}

func (m *Model) matchRows(block int) (rows []int) {
	_, end := m.bounds(block)
	for row := range end {
		for range m.search.pattern.FindAllStringIndex(m.line(position{block, row}).String(), -1) {
			rows = append(rows, row)
		}
	}
	return rows
}

func (s *search) mark(p position, line styled.Line) styled.Line {
	if s.pattern == nil {
		return line
	}
	style := styled.Style{FG: styled.Text, BG: styled.Selection}
	if p == s.at {
		style = styled.Style{FG: styled.OnAccent, BG: styled.Accent, Attr: styled.Bold}
	}
	for _, span := range s.pattern.FindAllStringIndex(line.String(), -1) {
		line = line.Mark(span[0], span[1], style)
	}
	return line
}
