package app

import (
	"slices"
	"time"

	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/mission"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

// overview is mission control while it is open.
type overview struct {
	mission.Model
	// moves counts the cursor's, so that only the last one's wait opens the preview.
	moves int
}

func (m *Model) openOverview() {
	settings := m.host.Config().SessionPresenter
	m.overview = &overview{Model: mission.Model{Grid: settings.DefaultLayout == "grid", GridMax: settings.GridMax, Selected: slices.Index(m.panes, m.active)}}
	m.dwell()
}

func (m *Model) dwell() {
	o, peek := m.overview, m.host.Config().SessionPresenter.Peek
	o.Peek, o.moves = peek.Enabled && peek.DwellMS == 0, o.moves+1
	if move := o.moves; peek.Enabled && !o.Peek {
		m.after(time.Duration(peek.DwellMS)*time.Millisecond, func() { o.Peek = o.Peek || move == o.moves })
	}
}

func (m *Model) overviewKey(key keymap.Key) {
	o := m.overview
	o.Selected = min(o.Selected, len(m.panes)-1)
	switch before := o.Selected; {
	case key.Action == keymap.Interrupt, key.Action == keymap.Cancel, key.Action == keymap.MissionControl:
		m.overview = nil
	case key.Action == keymap.CloseSession:
		m.confirmClose(m.panes[before])
	case m.sessionKey(key.Action, true):
	case o.Update(key, len(m.panes)):
		m.show(m.panes[o.Selected])
	case o.Selected != before:
		m.dwell()
	}
}

func (m *Model) overviewLines(width, height int) []styled.Line {
	sessions := make([]mission.Session, len(m.panes))
	for i, p := range m.panes {
		sessions[i] = mission.Session{Title: p.title(), Model: p.status.Model, State: m.state(p), Tail: p.feed.Tail}
	}
	return m.overview.View(sessions, width, height)
}

func (m *Model) overviewHints() styled.Line {
	label, other := m.keys.Label, "grid"
	if m.overview.Grid {
		other = "list"
	}
	return styled.Hints(label(keymap.Submit), "open", label(keymap.Complete), other, label(keymap.NewSession), "new",
		label(keymap.CloseSession), "close", label(keymap.Interrupt), "back")
}
