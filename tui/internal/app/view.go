package app

import (
	"cmp"
	"fmt"
	"image"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core/plain"
	"kcode.invalid/kcode.git/tui/internal/bars"
	"kcode.invalid/kcode.git/tui/internal/editor"
	"kcode.invalid/kcode.git/tui/internal/feed"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

const (
	// A window with fewer rows than lowWindow has no header; one with fewer columns than narrowWindow has no margins or borders.
	lowWindow    = 12
	narrowWindow = 20
	maxDraftRows = 12
	maxWaiting   = 3
)

func (m *Model) margin() int { return min(m.width/narrowWindow, 1) }

// View implements [tea.Model].
func (m *Model) View() tea.View {
	lines, cursor := m.frame()
	view := tea.NewView(m.look.painter.Paint(lines, m.width))
	view.AltScreen, view.ReportFocus = true, true
	view.WindowTitle = "kcode: " + plain.Clip(m.active.title(), 60)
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
	var header []styled.Line
	if m.height >= lowWindow {
		header = append(m.header(width), nil)
	}
	footer := m.footer(width)
	dock, cursor := m.dock(width, m.height-len(header)-len(footer))
	room := max(m.height-len(header)-len(dock)-len(footer), 0)
	m.bodyTop, m.bodyEnd = len(header), len(header)+room

	lines := slices.Concat(header, m.body(width, room), dock, footer)
	cut := min(max(len(lines)-m.height, 0), len(lines))
	if cursor != nil {
		*cursor = cursor.Add(image.Pt(m.margin(), m.bodyEnd-cut))
		if !cursor.In(image.Rect(0, 0, m.width, m.height)) {
			cursor = nil
		}
	}
	return styled.Indent(lines[cut:], styled.Gap(m.margin()), styled.Gap(m.margin())), cursor
}

func (m *Model) header(width int) []styled.Line {
	if lines := m.plugins.bars.header; lines != nil {
		return slices.Clip(lines)
	}
	project := m.host.Project()
	h := bars.Header{Place: cmp.Or(m.active.status.Dir, project.Dir), Active: slices.Index(m.panes, m.active), Unread: m.notices.unread()}
	if rest, ok := strings.CutPrefix(h.Place, project.UserHome); ok && (rest == "" || strings.ContainsAny(rest[:1], `/\`)) {
		h.Place = "~" + rest
	}
	for _, p := range m.panes {
		h.Tabs = append(h.Tabs, bars.Tab{Title: p.title(), State: m.state(p)})
	}
	return []styled.Line{h.View(width)}
}

func (m *Model) footer(width int) []styled.Line {
	if m.overview != nil {
		return []styled.Line{m.overviewHints()}
	}
	if lines := m.plugins.bars.footer; lines != nil {
		return lines
	}
	s := m.active.status
	status := bars.Status{
		Model: s.Model, Effort: s.Effort, Mode: string(s.Mode), Branch: m.active.branch, Context: s.Context, Window: s.Window,
		Cost: s.Usage.Cost, Items: slices.Concat(m.plugins.status, m.plugins.bars.widgets),
	}
	return []styled.Line{append(styled.Line{styled.Gap(m.margin())}, status.View(width-2*m.margin())...)}
}

// body returns exactly height rows: the transcript, what the session is doing, and completions over both.
func (m *Model) body(width, height int) []styled.Line {
	lines, p := make([]styled.Line, height), m.active
	if m.overview != nil {
		copy(lines, m.overviewLines(width, height))
		return lines
	}
	activity := m.activity(p, width)
	activity = activity[max(len(activity)-height/2, 0):]
	room := height - len(activity)
	copy(lines, p.feed.View(width, room))
	if p.feed.Len() == 0 && m.completion.popup == nil {
		copy(lines, m.welcome(width, room))
	}
	copy(lines[room:], activity)
	if popup := m.completion.popup; popup != nil && m.dialogs.top == nil && height > 0 {
		rows := popup.View(width, height)
		copy(lines[height-len(rows):], rows)
	}
	return lines
}

// activity returns the rows between the transcript and the editor. The last is always there, so that the
// transcript does not jump when a turn starts.
func (m *Model) activity(p *pane, width int) []styled.Line {
	lines := p.agentRows(width)
	var doing, note styled.Line
	if progress := p.feed.Todos.Progress(); progress != "" {
		doing = styled.Line{styled.Accent.Span("▸ "), styled.Muted.Span(progress)}
	}
	if elapsed := time.Since(p.began); p.working() && m.dialogs.top == nil && (p.inTurn() || elapsed > bars.Beat) {
		if doing != nil {
			lines = append(lines, doing)
		}
		doing = bars.Activity(cmp.Or(p.feed.Doing, "Working"), elapsed, m.keys.Label(keymap.Interrupt), width)
	}
	if m.notices.toast != "" {
		note = styled.Line{styled.Info.Span(m.notices.toast)}
	} else if p.feed.Scrolled() {
		note = styled.Hints(m.keys.Label(keymap.PageDown), "more", m.keys.Label(keymap.ScrollBottom), "the end")
	} else if hint := styled.Hints(m.keys.Label(keymap.ToggleDetails), "expands"); !m.knowsDetails && m.dialogs.top == nil && doing.Width()+hint.Width() < width && p.feed.Folds() {
		note = hint
	}
	lines = append(p.queueRows(width), lines...)
	if m.dialogs.top == nil || note != nil {
		lines = append(lines, styled.Spread(doing, note, width))
	}
	return append([]styled.Line{nil}, lines...)
}

// agentRows shows the subagents that work in the background.
func (p *pane) agentRows(width int) (lines []styled.Line) {
	agents := p.feed.Agents
	for i, a := range agents[:min(len(agents), maxWaiting)] {
		note := "in the background"
		if i == maxWaiting-1 && len(agents) > maxWaiting {
			note = fmt.Sprintf("and %d more in the background", len(agents)-maxWaiting)
		}
		row := styled.Line{styled.Accent.Span("○ "), styled.Text.Span(styled.OneLine(a.Name)), styled.Muted.Span(" · " + styled.OneLine(a.Doing()))}
		lines = append(lines, styled.Spread(row, styled.Line{styled.Faint.Span(note)}, width))
	}
	return lines
}

// queueRows shows the messages and commands that wait for the turn.
func (p *pane) queueRows(width int) (lines []styled.Line) {
	waiting := p.waiting()
	for _, j := range p.jobs {
		if j.behind {
			waiting = append(waiting, j.text)
		}
	}
	for i, text := range waiting[:min(len(waiting), maxWaiting)] {
		note := "queued"
		if i == maxWaiting-1 && len(waiting) > maxWaiting {
			note = fmt.Sprintf("and %d more queued", len(waiting)-maxWaiting)
		}
		lines = append(lines, styled.Spread(styled.Line{styled.Faint.Span("↳ "), styled.Muted.Span(plain.Clip(text[:min(len(text), 4*width)], width))}, styled.Line{styled.Faint.Span(note)}, width))
	}
	return lines
}

// dock returns what takes the keys: a dialog, a field, or both while typing still goes to the field.
func (m *Model) dock(width, height int) ([]styled.Line, *image.Point) {
	top := m.dialogs.top
	if top == nil {
		if m.overview != nil {
			return nil, nil
		}
		return m.field(width, height, true)
	}
	var field []styled.Line
	var fieldCursor *image.Point
	if grave := top.grave(); grave != nil || m.dialogs.guarded {
		if grave != nil {
			grave.Waiting = m.dialogs.guarded
		}
		if m.active.draft.Text() != "" || m.finder != nil {
			field, fieldCursor = m.field(width, height/2, m.dialogs.guarded)
		}
	}
	lines, cursor := top.View(width, max(height-len(field)-height/6, 4))
	if fieldCursor != nil && m.dialogs.guarded {
		cursor = new(fieldCursor.Add(image.Pt(0, len(lines))))
	}
	return append(lines, field...), cursor
}

// field draws the draft, or the search field in its place.
func (m *Model) field(width, height int, focused bool) ([]styled.Line, *image.Point) {
	p, label := m.active, m.keys.Label
	var title, note styled.Line
	input, mark, border := &p.draft, styled.Accent.Bold("❯ "), styled.BorderFocus
	p.draft.Placeholder = "Ask for anything, / for commands"
	command, _ := m.host.Command(p.draft.Text())
	switch {
	case m.finder != nil:
		current, total := p.feed.Matches()
		input, mark, title = m.finder, styled.Accent.Bold("/ "), styled.Line{styled.Muted.Span(fmt.Sprintf("%d of %d", current, total))}
		note = styled.Hints(label(keymap.Up), "older", label(keymap.Down), "newer", label(keymap.Interrupt), "close")
	case m.completion.popup != nil && m.dialogs.top == nil:
		note = styled.Hints(label(keymap.Complete), "complete", label(keymap.Submit), "send")
	case feed.IsShell(p.draft.Text() + " "):
		border, note = styled.Warning, styled.Line{styled.Warning.Span("shell command")}
	case command.Hint != "":
		note = styled.Hints("/"+styled.OneLine(command.Name), styled.OneLine(command.Hint))
	case p.inTurn():
		p.draft.Placeholder = "Type to steer the turn"
	}
	if !focused {
		border = styled.Border
	}
	return boxedField(input, mark, width, height, func(rows []styled.Line) []styled.Line { return styled.Box(rows, width, border, title, note) })
}

func boxedField(input *editor.Editor, mark styled.Span, width, height int, box func([]styled.Line) []styled.Line) ([]styled.Line, *image.Point) {
	rows := min(maxDraftRows, height/3)
	if width < narrowWindow-2 || height < 5 {
		lines, cursor := input.View(width, rows)
		return lines, &cursor
	}
	lines, cursor := input.View(width-2*styled.BoxInset-2, rows)
	return box(styled.Indent(lines, mark, styled.Gap(2))), new(cursor.Add(image.Pt(styled.BoxInset+2, 1)))
}

func (m *Model) welcome(width, height int) []styled.Line {
	label := m.keys.Label
	lines := []styled.Line{{styled.Text.Bold("What shall we work on?")}, nil}
	if m.active.status.Model == "" {
		lines = []styled.Line{{styled.Text.Bold("Welcome to kcode.")}, {styled.Muted.Span("/login connects a model service.")}, nil}
	}
	for _, tip := range [][2]string{
		{"/", "commands"}, {"@", "attach a file"}, {"!", "run a shell command"}, {label(keymap.CycleMode), "switch the permission mode"},
		{label(keymap.CommandPalette), "command palette"}, {label(keymap.Help), "all keys"},
	} {
		if tip[0] != "" {
			lines = append(lines, append(styled.Line{styled.Accent.Span(tip[0])}.Pad(max(11, styled.Width(tip[0])+1)), styled.Muted.Span(tip[1])))
		}
	}
	if len(lines) > height {
		return nil
	}
	indent := styled.Gap((width - 37) / 2)
	return append(make([]styled.Line, (height-len(lines))/2), styled.Indent(lines, indent, indent)...)
}
