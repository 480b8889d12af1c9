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
	d, id := e.Data, e.Data.String("session")
	owner := m.owner(id)
	nearest := cmp.Or(owner, m.active)
	switch e.Kind {
	case event.Mounted:
		m.readDisplays()
		m.retryTheme()
	case event.SessionOpened:
		if parent := d.String("parent"); parent != "" {
			m.parents[id] = parent
		} else if e.session != nil {
			m.adopt(e.session, e.entries)
		}
	case event.SessionClosed:
		delete(m.parents, id)
		if p := m.pane(id); p != nil {
			m.drop(p)
		}
	case event.Warning:
		nearest.feed.Note(styled.Warning, "", d.String("message"))
		m.notify(nearest, d.String("message"))
	case event.PluginNotify:
		text := strings.Trim(d.String("title")+": "+d.String("body"), ": ")
		nearest.feed.Note(styled.Info, d.String("plugin"), text)
		m.notify(nearest, d.String("plugin")+": "+text)
		if m.notices.blurred {
			m.alert(d.String("plugin") + ": " + text)
		}
	case event.HookFinished:
		if output := d.String("output"); output != "" {
			nearest.feed.Note(styled.Info, d.String("hook"), output)
		}
	case event.PluginLog:
		m.notices.add(notice{at: time.Now(), text: d.String("plugin") + ": " + d.String("message"), read: true})
	case event.SubagentFinished: // the session that started it may be gone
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
	switch e.Kind {
	case event.EntryAdded:
		if entry, ok := p.session.Entry(e.Data.String("id")); ok {
			p.feed.Stored(entry)
			if p.handing != nil && entry.Message != nil && entry.Text == p.handing.text {
				m.handed(p)
			}
			p.stale = p.stale || entry.Message == nil || entry.IsPrompt()
		}
	case event.SessionChanged:
		p.stale = true
	case event.SessionBranched:
		p.feed.Load(e.entries)
		p.stale = true
	case event.TurnStarted:
		if !p.working() {
			p.began = time.Now()
		}
		p.turns++
	case event.MessageStart:
		p.turns = max(p.turns, 1) // it may have started before the interface did
	case event.TurnFinished, event.TurnError:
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
	if e.Kind == event.TurnError {
		m.takeBack(p)
		outcome, text = bars.Failed, "Failed: "+e.Data.String("message")
	}
	if e.Data["interrupted"] == true {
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
