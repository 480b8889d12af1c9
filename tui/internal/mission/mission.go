// Package mission shows all live sessions at once, as a list or a grid of tiles.
package mission

import (
	"fmt"
	"math"
	"slices"

	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tui/internal/bars"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

// The least size of a tile.
const (
	tileWidth  = 32
	tileHeight = 5
)

// Session is what is shown of one session.
type Session struct {
	Title, Model string
	State        bars.State
	// Tail returns the last rows of its transcript.
	Tail func(width, height int) []styled.Line
}

// Model is the layout and the cursor.
type Model struct {
	Grid bool
	// GridMax is the most tiles on a page.
	GridMax  int
	Selected int
	// Peek shows more of the selected session.
	Peek bool

	columns int
}

// Update applies a key, given the number of sessions, and reports whether it chose the selected one.
func (m *Model) Update(key keymap.Key, sessions int) (chosen bool) {
	row := 1
	if m.Grid {
		row = max(m.columns, 1)
	}
	switch key.Action {
	case keymap.Submit:
		return true
	case keymap.Complete:
		m.Grid = !m.Grid
	case keymap.Left:
		m.Selected--
	case keymap.Right:
		m.Selected++
	case keymap.Up, keymap.ScrollUp:
		m.Selected -= row
	case keymap.Down, keymap.ScrollDown:
		m.Selected += row
	default:
		if len(key.Text) == 1 && key.Text[0] >= '1' && int(key.Text[0]-'0') <= min(sessions, 9) {
			m.Selected = int(key.Text[0] - '1')
			return true
		}
	}
	m.Selected = max(min(m.Selected, sessions-1), 0)
	return false
}

// View returns at most height rows. There must be a session.
func (m *Model) View(sessions []Session, width, height int) []styled.Line {
	m.Selected = min(m.Selected, len(sessions)-1)
	var lines []styled.Line
	switch {
	case m.Grid && m.Peek && height >= 3*tileHeight && len(sessions) > 4: // fewer tiles are as large as a preview
		lines = m.grid(sessions, width, height*3/5)
	case m.Grid:
		lines = m.grid(sessions, width, height)
	case m.Peek:
		lines = append(m.list(sessions, width, height/2), nil)
	default:
		lines = m.list(sessions, width, height)
	}
	if rest := height - len(lines); m.Peek && rest >= tileHeight {
		lines = append(lines, tile(sessions[m.Selected], m.Selected, width, rest, styled.Border)...)
	}
	return lines[:min(len(lines), max(height, 0))]
}

func title(s Session, index int) styled.Line {
	return styled.Line{styled.Faint.Span(fmt.Sprint(index+1, " ")), {Text: plain.Line(s.Title)}}
}

func (m *Model) list(sessions []Session, width, height int) (lines []styled.Line) {
	first := max(m.Selected-max(height, 1)+1, 0)
	for i := first; i < min(len(sessions), first+max(height, 1)); i++ {
		s := sessions[i]
		right := s.State.Label().Pad(12)
		if width >= 60 {
			right = append(styled.Line{styled.Faint.Span(plain.Line(s.Model) + "  ")}, right...)
		}
		mark, style := styled.Gap(2), styled.Style{}
		if i == m.Selected {
			mark, style.BG = styled.Accent.Bold("❯ "), styled.Raised
		}
		lines = append(lines, styled.Spread(append(styled.Line{mark}, title(s, i)...), right, width).On(style))
	}
	return lines
}

func (m *Model) grid(sessions []Session, width, height int) (lines []styled.Line) {
	perPage := max(min(len(sessions), m.GridMax), 1)
	m.columns = max(min(int(math.Ceil(math.Sqrt(float64(perPage)))), width/tileWidth), 1)
	rows := max(min((perPage+m.columns-1)/m.columns, height/tileHeight), 1)
	perPage = min(perPage, rows*m.columns)
	first := m.Selected / perPage * perPage
	lines = make([]styled.Line, rows*max(height/rows, 2))
	w, h := (width+1)/m.columns-1, len(lines)/rows
	for i, s := range sessions[first:min(first+perPage, len(sessions))] {
		border := styled.Border
		if first+i == m.Selected {
			border = styled.Accent
		}
		for y, line := range tile(s, first+i, w, h, border) {
			at := &lines[i/m.columns*h+y]
			*at = slices.Concat(*at, styled.Line{styled.Gap(min(i%m.columns, 1))}, line)
		}
	}
	return lines
}

func tile(s Session, index, width, height int, border styled.Color) []styled.Line {
	body := make([]styled.Line, height-2)
	copy(body, s.Tail(width-2*styled.BoxInset, height-2))
	name := title(s, index)
	if border == styled.Accent {
		name = append(styled.Line{styled.Accent.Bold("❯ ")}, name...)
	}
	return styled.Box(body, width, border, name, s.State.Label())
}
