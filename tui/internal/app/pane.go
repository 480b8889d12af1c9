package app

import (
	"cmp"
	"context"
	"os/exec"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/tui/internal/bars"
	"kcode.invalid/kcode.git/tui/internal/editor"
	"kcode.invalid/kcode.git/tui/internal/feed"
	"kcode.invalid/kcode.git/tui/internal/transcript"
)

// pane is a live session with its own transcript and draft.
type pane struct {
	session *core.Session
	feed    feed.Feed
	draft   editor.Editor
	recall  editor.Recall

	status              core.Status
	stale, readingState bool
	branch              string
	// mayBypass puts the bypass mode among those that the key switches through.
	mayBypass bool

	// turns counts those that run. It can be two, as a turn may start before the last one's end is announced.
	turns int
	// began is when the session last went from idle to working.
	began time.Time
	// outcome is how a turn ended while another pane was shown.
	outcome bars.State
	jobs    []*job
	// outbox holds prompts in the order typed; handing is the one on its way to the session.
	outbox  []prompt
	handing *job
}

// prompt is a message, and how the user saw it: with a token for each long paste.
type prompt struct{ text, seen string }

// unsent returns the prompts in the outbox.
func (p *pane) unsent() (texts []string) {
	for _, next := range p.outbox {
		texts = append(texts, next.text)
	}
	return texts
}

// job is something that the user asked for and that has not ended: a prompt, a command or a plugin's key.
type job struct {
	text   string
	cancel context.CancelFunc
	// stored says that the prompt is in the session's log.
	stored bool
	// behind marks a command that waits for the turn to end.
	behind bool
}

func (p *pane) inTurn() bool { return p.turns > 0 }

func (p *pane) working() bool { return p.inTurn() || len(p.jobs) > 0 }

func (p *pane) title() string { return cmp.Or(p.status.Title, "New session") }

// adopt returns a session's pane, which it makes if there is none.
func (m *Model) adopt(s *core.Session, entries []sessionlog.Entry) *pane {
	if p := m.pane(s.ID()); p != nil {
		return p
	}
	p := &pane{session: s, status: s.Status(), began: time.Now()}
	p.feed.Load(entries)
	m.panes = append(m.panes, p)
	return p
}

// pane returns the pane that shows a session, or nil.
func (m *Model) pane(id string) *pane {
	if i := slices.IndexFunc(m.panes, func(p *pane) bool { return p.session.ID() == id }); i >= 0 {
		return m.panes[i]
	}
	return nil
}

// owner is [Model.pane] for the session that a subagent's works for.
func (m *Model) owner(id string) *pane {
	for m.parents[id] != "" {
		id = m.parents[id]
	}
	return m.pane(id)
}

func (m *Model) show(p *pane) {
	if m.active != nil {
		m.closeFinder()
	}
	m.active, m.overview, p.outcome = p, nil, bars.Idle
	m.completion.close()
	m.notices.markRead(p)
	m.host.SetActive(p.session)
	m.readBranch(p)
}

func (m *Model) showNeighbour(step int) {
	n := len(m.panes)
	m.show(m.panes[(slices.Index(m.panes, m.active)+step+n)%n])
}

func (m *Model) state(p *pane) bars.State {
	switch {
	case slices.ContainsFunc(m.dialogs.open, func(d *modal) bool { return d.pane == p }):
		return bars.Asking
	case p.working(), len(p.feed.Agents) > 0:
		return bars.Working
	}
	return p.outcome
}

func (m *Model) newSession() {
	s, err := m.host.NewSession(nil)
	if err != nil {
		m.fail(m.active, err)
		return
	}
	was, now := m.active.status, s.Status()
	if was.Model != now.Model && was.Model != "" { // it may be one that no setting names, as after /login
		err = s.SetModel(was.Model)
	}
	if was.Effort != now.Effort {
		err = cmp.Or(err, s.SetEffort(was.Effort))
	}
	m.show(m.adopt(s, nil))
	m.fail(m.active, err)
}

// switchTo shows a session that a command chose. The one that it leaves is closed if nothing is in it.
func (m *Model) switchTo(from *pane, s *core.Session) *pane {
	to := m.adopt(s, s.Entries())
	m.show(to)
	if to != from && !from.working() && from.feed.Last(transcript.User) == nil {
		m.restore(to, from.draft.Take())
		m.closeSession(from)
	}
	return to
}

func (m *Model) closeSession(p *pane) {
	m.drop(p)
	m.background(func() step {
		err := p.session.Close()
		return func() { m.fail(m.active, err) }
	})
}

// drop removes a pane. There is always one, so the last makes way for a new session.
func (m *Model) drop(p *pane) {
	if len(m.panes) == 1 {
		m.newSession()
		if len(m.panes) == 1 {
			m.do(tea.Quit) // the host has closed
			return
		}
	}
	i := slices.Index(m.panes, p)
	if i < 0 {
		return
	}
	m.keepUnsent(p)
	for _, j := range p.jobs {
		j.cancel()
	}
	m.dismissAll(p)
	m.panes = slices.Delete(m.panes, i, i+1)
	if m.active == p {
		m.show(m.panes[max(i-1, 0)])
	}
}

// readStatus asks on another goroutine, since the answer costs more in a longer session.
func (m *Model) readStatus(p *pane) {
	if !p.stale || p.readingState {
		return
	}
	p.stale, p.readingState = false, true
	m.do(func() tea.Msg {
		status := p.session.Status()
		return step(func() { p.status, p.readingState = status, false })
	})
}

func (m *Model) readBranch(p *pane) {
	dir := p.status.Dir
	m.background(func() step {
		git := exec.CommandContext(m.ctx, "git", "branch", "--show-current")
		git.Dir, git.Env = dir, m.host.Environ()
		out, _ := git.Output() // outside a repository there is no branch to show
		return func() { p.branch = strings.TrimSpace(string(out)) }
	})
}

// cycleMode never passes through bypass unless the session has been in it: calls would run on the way.
func (m *Model) cycleMode(p *pane) {
	mode := m.host.Mode(p.session.Context(m.ctx))
	modes := []permission.Mode{permission.Default, permission.AcceptEdits, permission.Plan}
	if p.mayBypass = p.mayBypass || mode == permission.Bypass; p.mayBypass {
		modes = append(modes, permission.Bypass)
	}
	m.fail(p, p.session.SetMode(modes[(slices.Index(modes, mode)+1)%len(modes)]))
}
