package delivery

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/automation/internal/control"
	"kcode.invalid/kcode.git/core/event"
)

const (
	// linger is how long an idle session stays open, for the next run in the queue.
	linger = time.Second
	// reportTime is how long a subagent may take from its last event to its report.
	reportTime = time.Minute
	// keptTabs is how many of the sessions that hooks opened a front end goes on showing.
	keptTabs = 4
)

// Pool opens the sessions that jobs need. In a host that lives long, it also closes them again.
type Pool struct {
	host *core.Host
	// opened tells CloseIdle that there is a new session.
	opened chan struct{}

	// opening keeps a session from being closed between being found and being used. It guards users.
	opening sync.Mutex
	users   map[*core.Session]int

	mu sync.Mutex
	// activity holds that of the open sessions, by ID, once [Pool.OnEvent] is told of them.
	activity map[string]*activity
}

type activity struct {
	last time.Time
	// byJob says that a job opened the session, and that no person has used it.
	byJob bool
	// delegated says that it has had a subagent.
	delegated bool
}

func newPool(host *core.Host) *Pool {
	return &Pool{host: host, opened: make(chan struct{}, 1), users: map[*core.Session]int{}, activity: map[string]*activity{}}
}

// Top returns the ID of the session that a subagent's belongs to, and any other as it is.
func (p *Pool) Top(id string) string {
	if s := p.host.LiveSession(id); s != nil {
		return s.Top().ID()
	}
	return id
}

// InUse reports whether a job is using the session.
func (p *Pool) InUse(s *core.Session) bool {
	p.opening.Lock()
	defer p.opening.Unlock()
	return p.users[s] > 0
}

// acquire returns the target's session, which stays open until release is called.
func (p *Pool) acquire(ctx context.Context, t control.Target) (_ *core.Session, release func(), _ error) {
	if t.ID == "" && t.Worktree != "" {
		t.ID = p.awaitSessionIn(ctx, t.Worktree)
	}
	p.opening.Lock()
	defer p.opening.Unlock()
	before := p.host.Live()
	s, err := p.open(t)
	if err != nil {
		return nil, nil, err
	}
	p.users[s]++
	p.touch(s.ID(), func(a *activity) { a.byJob = a.byJob || !slices.Contains(before, s) })
	return s, func() {
		p.touch(s.ID(), nil)
		if t.Parent != "" {
			p.close(s)
		}
		p.opening.Lock()
		defer p.opening.Unlock()
		p.users[s]--
		if p.users[s] == 0 {
			delete(p.users, s)
		}
	}, nil
}

func (p *Pool) open(t control.Target) (*core.Session, error) {
	switch {
	case t.New:
		return p.host.NewSession(nil)
	case t.Parent != "":
		return p.openBesideSubagent(t)
	case t.Title != "":
		return p.host.Titled(t.Title)
	case t.ID != "":
		return p.host.OpenSession(t.ID)
	}
	return p.host.Active()
}

// openBesideSubagent opens a session in a subagent's worktree. The parent's own is busy until the subagent has
// ended, and by then the worktree may be gone.
func (p *Pool) openBesideSubagent(t control.Target) (*core.Session, error) {
	parent := p.host.LiveSession(t.Parent)
	if parent == nil {
		return nil, Dropped(errors.New("the session that asked for the worktree has closed"))
	}
	if _, err := os.Stat(t.Worktree); err != nil {
		return nil, Dropped(errors.New("the worktree is gone"))
	}
	return p.host.NewSession(&core.SessionOptions{Parent: parent, Root: t.Worktree})
}

// awaitSessionIn returns the ID of the session that a new worktree was made for, or "" if none opens in it.
func (p *Pool) awaitSessionIn(ctx context.Context, worktree string) string {
	deadline := time.Now().Add(control.AnswerTimeout)
	for ctx.Err() == nil && time.Now().Before(deadline) {
		for _, s := range p.host.Live() {
			if root, _ := s.Folders(); root == worktree {
				return s.Top().ID()
			}
		}
		time.Sleep(10 * time.Millisecond)
	}
	return ""
}

func (p *Pool) close(s *core.Session) {
	if err := s.Close(); err != nil {
		p.host.Warn(context.Background(), "%v", err)
	}
}

// touch notes that a session is active now. change may be nil.
func (p *Pool) touch(id string, change func(*activity)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	a := p.activity[id]
	if a == nil {
		return
	}
	a.last = time.Now()
	if change != nil {
		change(a)
	}
}

func (p *Pool) activityOf(s *core.Session) activity {
	p.mu.Lock()
	defer p.mu.Unlock()
	if a := p.activity[s.ID()]; a != nil {
		return *a
	}
	return activity{}
}

// OnEvent follows the sessions' activity for [Pool.CloseIdle]. It does not block.
func (p *Pool) OnEvent(e event.Event) {
	switch e.Kind {
	case event.SessionOpened:
		p.mu.Lock()
		defer p.mu.Unlock()
		p.activity[e.Session] = &activity{last: time.Now()}
		select {
		case p.opened <- struct{}{}:
		default:
		}
	case event.SessionClosed:
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.activity, e.Session)
	case event.TurnStarted, event.TurnFinished, event.TurnError, event.ToolStarted, event.EntryAdded,
		event.SubagentStarted, event.SubagentFinished:
		p.touch(e.Session, func(a *activity) {
			a.byJob = a.byJob && e.Intent != event.User
			a.delegated = a.delegated || e.Kind == event.SubagentStarted
		})
	}
}

// CloseIdle closes idle sessions until the host closes. A daemon keeps none, whoever opened it. A front end
// keeps the user's, and the newest of the jobs'. No timer runs while there is none that may need closing.
func (p *Pool) CloseIdle(daemon bool) {
	var due <-chan time.Time
	for {
		select {
		case <-p.opened:
			if due == nil {
				due = time.After(linger)
			}
		case <-due:
			due = nil
			if p.sweep(daemon) {
				due = time.After(linger / 2)
			}
		case <-p.host.Context().Done():
			return
		}
	}
}

// sweep closes the sessions that are due, and reports whether some may be due later.
func (p *Pool) sweep(daemon bool) (again bool) {
	p.opening.Lock()
	defer p.opening.Unlock()
	var spare []*core.Session
	hasSubagent := map[string]bool{}
	for _, s := range p.host.Live() {
		switch parent := s.Lineage().Parent; {
		case parent != nil:
			hasSubagent[parent.ID()] = true
			p.touch(parent.ID(), nil)
		case daemon || p.activityOf(s).byJob:
			spare = append(spare, s)
		}
	}
	if !daemon && len(spare) > 0 {
		shown, _ := p.host.Active() // a front end has one
		spare = slices.DeleteFunc(spare[:max(len(spare)-keptTabs, 0)], func(s *core.Session) bool { return s == shown })
	}
	for _, s := range spare {
		a := p.activityOf(s)
		idle := time.Since(a.last)
		mayGetReport := a.delegated && idle < reportTime && p.hostIsHeld()
		if p.users[s] > 0 || s.Busy() || hasSubagent[s.ID()] || idle < linger || mayGetReport {
			again = true
			continue
		}
		p.close(s)
	}
	return again
}

// hostIsHeld reports, without waiting, whether any work is under way.
func (p *Pool) hostIsHeld() bool {
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	return p.host.Wait(ended) != nil
}
