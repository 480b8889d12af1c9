package app

import (
	"cmp"
	"image"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tui/internal/bars"
	"kcode.invalid/kcode.git/tui/internal/mission"
	"kcode.invalid/kcode.git/tui/internal/pane"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

const (
	// A window with fewer rows than lowWindow has no header; one with fewer columns than narrowWindow has no margins.
	lowWindow    = 12
	narrowWindow = 20
)

func (m *Model) margin() int { return min(m.width/narrowWindow, 1) }

// View implements [tea.Model].
func (m *Model) View() tea.View {
	lines, cursor := m.frame()
	view := tea.NewView(m.appearance.Painter.Paint(lines, m.width))
	view.AltScreen, view.ReportFocus = true, true
	view.WindowTitle = "kcode: " + plain.Clip(m.tabs.Active.Title(), 60)
	if m.host.Config().SessionPresenter.Mouse {
		view.MouseMode = tea.MouseModeCellMotion
	}
	if cursor != nil {
		view.Cursor = tea.NewCursor(cursor.X, cursor.Y)
	}
	return view
}

// frame lays out the screen from the bottom up; the transcript gets the rows that are left.
func (m *Model) frame() ([]styled.Line, *image.Point) {
	width := max(m.width-2*m.margin(), 1)
	around := m.surroundings(width)
	var header []styled.Line
	if m.height >= lowWindow {
		header = append(m.header(width), nil)
	}
	footer := m.footer(width)
	dock, cursor := m.dock(width, m.height-len(header)-len(footer), around)
	room := max(m.height-len(header)-len(dock)-len(footer), 0)
	m.bodyTop, m.bodyEnd = len(header), len(header)+room

	lines := slices.Concat(header, m.body(width, room, around), dock, footer)
	cut := min(max(len(lines)-m.height, 0), len(lines))
	if cursor != nil {
		*cursor = cursor.Add(image.Pt(m.margin(), m.bodyEnd-cut))
		if !cursor.In(image.Rect(0, 0, m.width, m.height)) {
			cursor = nil
		}
	}
	return styled.Indent(lines[cut:], styled.Gap(m.margin()), styled.Gap(m.margin())), cursor
}

func (m *Model) surroundings(width int) pane.Surroundings {
	return pane.Surroundings{
		Toast:        m.notices.Toast(),
		Dialog:       m.modals.Showing(),
		Completing:   m.completer.Popup != nil && !m.modals.Showing(),
		Redirecting:  m.modals.Redirecting(),
		KnowsDetails: m.knowsDetails,
		Jobs:         m.jobs.Row(width),
	}
}

func (m *Model) state(p *pane.Pane) bars.State {
	switch {
	case m.modals.Asking(p.ID()):
		return bars.Asking
	case p.Busy():
		return bars.Working
	}
	return p.Outcome
}

func (m *Model) header(width int) []styled.Line {
	if lines := m.drawings.Header; lines != nil {
		return slices.Clip(lines)
	}
	project := m.host.Project()
	h := bars.Header{Place: cmp.Or(m.tabs.Active.Status.Dir, project.Dir), Active: m.tabs.Index(), Unread: m.notices.Unread()}
	if rest, ok := strings.CutPrefix(h.Place, project.UserHome); ok && (rest == "" || strings.ContainsAny(rest[:1], `/\`)) {
		h.Place = "~" + rest
	}
	for _, p := range m.tabs.Panes {
		h.Tabs = append(h.Tabs, bars.Tab{Title: p.Title(), State: m.state(p)})
	}
	return []styled.Line{h.View(width)}
}

func (m *Model) footer(width int) []styled.Line {
	if m.mission.Showing() {
		return []styled.Line{m.mission.Hints()}
	}
	if lines := m.drawings.Footer; lines != nil {
		return lines
	}
	s := m.tabs.Active.Status
	status := bars.Status{
		Model: s.Model, Effort: s.Effort, Mode: string(s.Mode), Branch: m.tabs.Active.Branch, Context: s.Context, Window: s.Window,
		Cost: s.Usage.Cost, Unpriced: s.Usage.Unpriced, Items: m.drawings.StatusItems(),
	}
	return []styled.Line{append(styled.Line{styled.Gap(m.margin())}, status.View(width-2*m.margin())...)}
}

// body returns exactly height rows: mission control, or else the active pane with completions over it.
func (m *Model) body(width, height int, around pane.Surroundings) []styled.Line {
	if m.mission.Showing() {
		sessions := make([]mission.Session, len(m.tabs.Panes))
		for i, p := range m.tabs.Panes {
			sessions[i] = mission.Session{Title: p.Title(), Model: p.Status.Model, State: m.state(p), Tail: p.Feed.Tail}
		}
		lines := make([]styled.Line, height)
		copy(lines, m.mission.View(sessions, width, height))
		return lines
	}
	lines := m.tabs.Active.Body(width, height, around)
	if around.Completing && height > 0 {
		rows := m.completer.Popup.View(width, height)
		copy(lines[height-len(rows):], rows)
	}
	return lines
}

// dock returns what takes the keys: a dialog, a field, or both while typing still goes to the field.
func (m *Model) dock(width, height int, around pane.Surroundings) ([]styled.Line, *image.Point) {
	if !m.modals.Showing() {
		if m.mission.Showing() {
			return nil, nil
		}
		field, cursor := m.tabs.Active.Field(width, height, around)
		return field, &cursor
	}
	shared, focused := m.modals.SharesScreen()
	if !shared {
		return m.modals.View(width, height)
	}
	around.Unfocused = !focused
	field, inField := m.tabs.Active.Field(width, height/2, around)
	lines, cursor := m.modals.View(width, height-len(field))
	if focused {
		cursor = new(inField.Add(image.Pt(0, len(lines))))
	}
	return append(lines, field...), cursor
}
