package app

import (
	"cmp"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/tui/internal/bars"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

// hear routes an event to the pane that it concerns. One that belongs to no session is shown where the user is.
func (m *Model) hear(e heard) {
	id := e.Session
	owner := m.owner(id)
	nearest := cmp.Or(owner, m.active)
	switch d := e.Data.(type) {
	case event.MountedData:
		m.readDisplays()
		m.retryTheme()
	case event.SessionOpenedData:
		if parent := d.Parent; parent != "" {
			m.parents[id] = parent
		} else if e.session != nil {
			m.adopt(e.session, e.entries)
		}
	case event.SessionClosedData:
		delete(m.parents, id)
		if p := m.pane(id); p != nil {
			m.drop(p)
		}
	case event.WarningData:
		nearest.feed.Note(styled.Warning, "", d.Message)
		m.notify(nearest, d.Message)
	case event.PluginNotifyData:
		text := strings.Trim(d.Title+": "+d.Body, ": ")
		nearest.feed.Note(styled.Info, d.Plugin, text)
		m.notify(nearest, d.Plugin+": "+text)
		if m.notices.blurred {
			m.alert(d.Plugin + ": " + text)
		}
	case event.HookFinishedData:
		if output := d.Output; output != "" {
			nearest.feed.Note(styled.Info, d.Hook, output)
		}
	case event.PluginLogData:
		m.notices.add(notice{at: time.Now(), text: d.Plugin + ": " + d.Message, read: true})
	case event.SubagentFinishedData: // the session that started it may be gone
		for _, p := range m.panes {
			p.feed.ApplyCall(e.Event, "")
		}
	default:
		if m.parents[id] != "" && owner != nil {
			owner.feed.ApplyCall(e.Event, m.parents[id])
		} else if owner != nil {
			m.hearOwn(owner, e)
		}
	}
}

// hearOwn handles an event of a pane's own session.
func (m *Model) hearOwn(p *pane, e heard) {
	p.feed.Apply(e.Event)
	switch d := e.Data.(type) {
	case event.EntryAddedData:
		if entry, ok := p.session.Entry(d.ID); ok {
			p.feed.Stored(entry)
			if p.handing != nil && entry.Message != nil && entry.Text == p.handing.text {
				m.handed(p)
			}
			p.stale = p.stale || entry.Message == nil || entry.IsPrompt()
		}
	case event.SessionChangedData:
		p.stale = true
	case event.SessionBranchedData:
		p.feed.Load(e.entries)
		p.stale = true
	case event.TurnStartedData:
		if !p.working() {
			p.began = time.Now()
		}
		p.turns++
	case event.MessageStartData:
		p.turns = max(p.turns, 1) // it may have started before the interface did
	case event.TurnFinishedData, event.TurnErrorData:
		m.endTurn(p, e.Event)
	}
}

func (m *Model) endTurn(p *pane, e event.Event) {
	p.turns, p.stale = max(p.turns-1, 0), true
	for _, j := range p.jobs {
		j.behind = false
	}
	m.readBranch(p)
	outcome, text := bars.Finished, "Finished"
	failure, failed := e.Data.(event.TurnErrorData)
	if failed {
		m.takeBack(p)
		outcome, text = bars.Failed, "Failed: "+failure.Message
	}
	if failure.Interrupted {
		return
	}
	long := time.Since(p.began) >= m.patience()
	if p != m.active {
		p.outcome = outcome
	}
	if p != m.active || long {
		m.notify(p, text)
	}
	if long && m.away() {
		m.alert(p.title() + ": " + text)
	}
}
