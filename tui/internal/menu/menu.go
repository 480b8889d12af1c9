// Package menu is a list with a cursor, narrowed by fuzzy search. Pickers and completions share it.
package menu

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sahilm/fuzzy"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

// maxText is how many cells of an item are searched and shown.
const maxText = 500

// Menu is the items that match a query, best first.
type Menu struct {
	items       []core.Item
	matches     fuzzy.Matches
	cursor, top int
	page        int
}

// Clean makes an item from outside fit for a menu.
func Clean(item core.Item) core.Item {
	clean := func(s string) string { return plain.Line(s[:styled.Fit(s, maxText)]) }
	return core.Item{Label: clean(item.Label), Detail: clean(item.Detail)}
}

type labels []core.Item

func (l labels) String(i int) string { return l[i].Label }
func (l labels) Len() int            { return len(l) }

// Filter returns the clean items whose label holds the query's letters in order, those that start with it
// first, and then the items whose detail holds the query as it is.
func Filter(items []core.Item, query string) Menu {
	m := Menu{items: items}
	query = strings.ToLower(strings.TrimSpace(query))
	found := make([]bool, len(items))
	if query != "" {
		m.matches = fuzzy.FindFromNoSort(query, labels(items))
	}
	for i, match := range m.matches {
		found[match.Index] = true
		if label := strings.ToLower(match.Str); strings.HasPrefix(strings.TrimPrefix(label, "/"), strings.TrimPrefix(query, "/")) {
			m.matches[i].Score = 1<<20 - len(label)
		} else if strings.Contains(label, query) {
			m.matches[i].Score += 1 << 19
		}
	}
	slices.SortStableFunc(m.matches, func(a, b fuzzy.Match) int { return b.Score - a.Score })
	for i, item := range items {
		if !found[i] && strings.Contains(strings.ToLower(item.Detail), query) {
			m.matches = append(m.matches, fuzzy.Match{Index: i})
		}
	}
	return m
}

// Len returns how many items match.
func (m *Menu) Len() int { return len(m.matches) }

// Position returns the cursor's place among the matches.
func (m *Menu) Position() int { return m.cursor }

// Selected returns the index of the item under the cursor, or -1.
func (m *Menu) Selected() int {
	if len(m.matches) == 0 {
		return -1
	}
	return m.matches[m.cursor].Index
}

// Jump moves the cursor as near to a position as there is one.
func (m *Menu) Jump(position int) { m.cursor = max(min(position, len(m.matches)-1), 0) }

// Update applies an action, and reports whether it is one that moves the cursor.
func (m *Menu) Update(action keymap.Action) bool {
	switch n := max(len(m.matches), 1); action {
	case keymap.Up:
		m.Jump((m.cursor + n - 1) % n)
	case keymap.Down:
		m.Jump((m.cursor + 1) % n)
	case keymap.ScrollUp:
		m.Jump(m.cursor - 1)
	case keymap.ScrollDown:
		m.Jump(m.cursor + 1)
	case keymap.PageUp:
		m.Jump(m.cursor - m.page)
	case keymap.PageDown:
		m.Jump(m.cursor + m.page)
	default:
		return false
	}
	return true
}

// View returns at most height rows around the cursor.
func (m *Menu) View(width, height int) (lines []styled.Line) {
	m.page = max(height, 1)
	m.top = max(min(m.top, m.cursor), m.cursor-m.page+1)
	shown := m.matches[m.top:min(m.top+m.page, len(m.matches))]
	column, details := 0, 0
	for _, match := range shown {
		item := m.items[match.Index]
		column, details = max(column, styled.Width(item.Label)), max(details, styled.Width(item.Detail))
	}
	column = min(column, max(width-4-details, width*3/5))
	for i, match := range shown {
		item := m.items[match.Index]
		line := styled.Line{{Text: item.Label}}
		for _, at := range match.MatchedIndexes {
			_, n := utf8.DecodeRuneInString(item.Label[at:])
			line = line.Mark(at, at+n, styled.Style{FG: styled.Accent})
		}
		if item.Detail != "" {
			line = append(line.Pad(column), styled.Gap(2), styled.Muted.Span(item.Detail))
		}
		if m.top+i == m.cursor {
			line = append(styled.Line{styled.Accent.Bold("❯ ")}, line...).Pad(width).On(styled.Style{BG: styled.Raised})
		} else {
			line = append(styled.Line{styled.Gap(2)}, line...).Clip(width)
		}
		lines = append(lines, line)
	}
	return lines
}
