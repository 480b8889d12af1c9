// Package tabs keeps a pane for each live session, shows one of them, and routes the host's events to them.
package tabs

import (
	"errors"
	"slices"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/tui/internal/bars"
	"kcode.invalid/kcode.git/tui/internal/dialog"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/loop"
	"kcode.invalid/kcode.git/tui/internal/message"
	"kcode.invalid/kcode.git/tui/internal/pane"
)

// Tabs is the panes. There is always at least one.
type Tabs struct {
	// Panes is in the order of the tabs, and Active is the one that is shown. Only this package changes them.
	Panes  []*pane.Pane
	Active *pane.Pane

	loop *loop.Loop
	host *core.Host
	keys *keymap.Map
	// parents maps the ID of a subagent's session to its parent's.
	parents map[string]string
}

// Close asks for a session's tab to be closed. If it is at work, the user is asked first.
type Close struct {
	Session   string
	confirmed bool
}

// New returns a tab for each of the host's sessions, and shows the given one.
func New(l *loop.Loop, keys *keymap.Map, shown *core.Session) *Tabs {
	t := &Tabs{loop: l, host: shown.Host(), keys: keys, parents: map[string]string{}}
	for _, s := range t.host.Live() {
		if s.Status().Parent == "" {
			t.open(s, s.Entries())
		}
	}
	t.show(t.open(shown, nil))
	return t
}

// Update handles a message, or passes it to the pane that it is for.
func (t *Tabs) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case pane.Msg:
		msg.To().Update(msg)
	case pane.Switch:
		t.switchTo(msg)
	case pane.TurnEnded:
		t.onTurnEnded(msg)
	case Close:
		t.close(msg)
	case message.Event:
		t.onEvent(msg)
	case message.Show:
		if p := t.find(msg.Session); p != nil {
			t.show(p)
		}
	case message.Interrupt:
		if p := t.find(msg.Session); p != nil {
			p.Interrupt()
		}
	case message.Reloaded:
		for _, p := range t.Panes {
			p.ForgetStatus()
		}
	case tea.FocusMsg:
		t.Active.ReadBranch()
	default:
		t.Active.Update(msg)
	}
}

// Do applies an action that opens, closes or leads to a session, and reports whether it is one.
func (t *Tabs) Do(action keymap.Action) bool {
	switch n := action.Jump(); {
	case n > len(t.Panes):
		t.loop.Send(message.Toast{Text: "That session is not open"})
	case n > 0:
		t.show(t.Panes[n-1])
	case action == keymap.NewSession:
		t.newSession()
	case action == keymap.CloseSession:
		t.close(Close{Session: t.Active.ID()})
	case action == keymap.NextSession:
		t.show(t.Panes[(t.Index()+1)%len(t.Panes)])
	case action == keymap.PreviousSession:
		t.show(t.Panes[(t.Index()+len(t.Panes)-1)%len(t.Panes)])
	default:
		return false
	}
	return true
}

// Index returns the place of the active pane.
func (t *Tabs) Index() int { return slices.Index(t.Panes, t.Active) }

// open returns a session's pane, which it makes if there is none.
func (t *Tabs) open(s *core.Session, entries []sessionlog.Entry) *pane.Pane {
	if p := t.find(s.ID()); p != nil {
		return p
	}
	p := pane.New(t.loop, t.keys, s, entries)
	t.Panes = append(t.Panes, p)
	return p
}

// find returns the pane that shows a session, or nil.
func (t *Tabs) find(id string) *pane.Pane {
	if i := slices.IndexFunc(t.Panes, func(p *pane.Pane) bool { return p.ID() == id }); i >= 0 {
		return t.Panes[i]
	}
	return nil
}

// Owner returns the pane of a session, or of the one that a subagent's works for, or nil.
func (t *Tabs) Owner(id string) *pane.Pane {
	for t.parents[id] != "" {
		id = t.parents[id]
	}
	return t.find(id)
}

func (t *Tabs) show(p *pane.Pane) {
	if t.Active != nil {
		t.Active.CloseSearch()
	}
	t.Active, p.Outcome = p, bars.Idle
	t.host.SetActive(p.Session)
	p.ReadBranch()
	t.loop.Send(message.Shown{Session: p.ID()})
}

func (t *Tabs) newSession() {
	s, err := t.host.NewSession(nil)
	if err != nil {
		t.Active.Fail(err)
		return
	}
	was, now := t.Active.Status, s.Status()
	if was.Model != now.Model && was.Model != "" { // it may be one that no setting names, as after /login
		err = s.SetModel(was.Model)
	}
	if was.Effort != now.Effort {
		err = errors.Join(err, s.SetEffort(was.Effort))
	}
	t.show(t.open(s, nil))
	t.Active.Fail(err)
}

// switchTo shows a session that a command chose. It takes the tab of the one that it leaves if the command
// says so, or if nothing is in that. A tab in which something still runs stays.
func (t *Tabs) switchTo(msg pane.Switch) {
	from, out := msg.From, msg.Output
	to := t.open(out.Switch, out.Switch.Entries())
	t.show(to)
	if at := slices.Index(t.Panes, from); to != from && at >= 0 && (out.Replace && !from.Busy() || from.Empty()) {
		t.Panes = slices.DeleteFunc(t.Panes, func(p *pane.Pane) bool { return p == to })
		t.Panes = slices.Insert(t.Panes, slices.Index(t.Panes, from), to)
		to.TakeOver(from)
		t.close(Close{Session: from.ID(), confirmed: true})
	}
	to.Arrive(msg)
}

func (t *Tabs) close(request Close) {
	p := t.find(request.Session)
	if p == nil {
		return
	}
	if !request.confirmed && (p.InTurn() || len(p.Feed.Agents) > 0) {
		frame := dialog.Frame{Keys: t.keys, Title: "Close this session?", Message: "It is still working, and will be interrupted."}
		t.loop.Send(message.Open{Dialog: dialog.NewConfirm(frame), Chosen: []tea.Msg{Close{p.ID(), true}}})
		return
	}
	t.remove(p)
	t.loop.Go(func() tea.Msg { return message.Failure{Err: p.Session.Close()} })
}

// remove takes a pane away. The last one makes way for a new session.
func (t *Tabs) remove(p *pane.Pane) {
	if len(t.Panes) == 1 {
		t.newSession()
	}
	if len(t.Panes) == 1 {
		t.loop.Do(tea.Quit) // the host has closed
		return
	}
	p.Leave()
	t.loop.Send(message.Closed{Session: p.ID()})
	i := slices.Index(t.Panes, p)
	t.Panes = slices.Delete(t.Panes, i, i+1)
	if t.Active == p {
		t.show(t.Panes[max(i-1, 0)])
	}
}

// ActiveSessions returns the IDs of the active session and of the subagents that work for it.
func (t *Tabs) ActiveSessions() []string {
	ids := []string{t.Active.ID()}
	for id := range t.parents {
		if t.Owner(id) == t.Active {
			ids = append(ids, id)
		}
	}
	return ids
}
