package automation

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
)

const (
	// linger is how long an idle session stays open, for the next firing in the queue.
	linger = time.Second
	// reportTime is how long a subagent may take from its last event to its report.
	reportTime = time.Minute
	// keptTabs is how many of the sessions that hooks opened a front end goes on showing.
	keptTabs = 4
)

// sessions opens the sessions that hooks need, and closes them again.
type sessions struct {
	host *core.Host
	// opening keeps a session from being closed between being found and being entered.
	opening sync.Mutex
	users   map[*core.Session]int

	mu sync.Mutex
	// seen holds the open sessions of a long-lived host, by ID.
	seen map[string]*activity
}

type activity struct {
	at time.Time
	// ours says that a hook opened it and no person has used it, and delegated that it has had a subagent.
	ours, delegated bool
}

func (k *sessions) live(id string) *core.Session {
	live := k.host.Live()
	if i := slices.IndexFunc(live, func(s *core.Session) bool { return s.ID() == id }); i >= 0 {
		return live[i]
	}
	return nil
}

// top returns the session that a subagent's belongs to, and any other as it is.
func (k *sessions) top(id string) string {
	for s := k.live(id); s != nil && s.Status().Parent != ""; s = k.live(id) {
		id = s.Status().Parent
	}
	return id
}

// enter returns the target's session, which stays open until leave is called.
func (k *sessions) enter(ctx context.Context, t target) (_ *core.Session, leave func(), err error) {
	if t.ID == "" && t.tree != "" {
		t.ID = k.awaitIn(ctx, t.tree)
	}
	k.opening.Lock()
	defer k.opening.Unlock()
	before := k.host.Live()
	var s *core.Session
	switch {
	case t.New:
		s, err = k.host.NewSession(nil)
	case t.asker != "":
		s, err = k.beside(t)
	case t.Title != "":
		s, err = k.host.Titled(t.Title)
	case t.ID != "":
		s, err = k.host.OpenSession(t.ID)
	default:
		s, err = k.host.Active()
	}
	if err != nil {
		return nil, nil, err
	}
	if k.users == nil {
		k.users = map[*core.Session]int{}
	}
	k.users[s]++
	k.touch(s.ID(), func(a *activity) { a.ours = a.ours || !slices.Contains(before, s) })
	return s, func() {
		k.touch(s.ID(), func(*activity) {})
		if t.asker != "" {
			if err := s.Close(); err != nil {
				k.host.Warn(ctx, "%v", err)
			}
		}
		k.opening.Lock()
		defer k.opening.Unlock()
		k.users[s]--
		if k.users[s] == 0 {
			delete(k.users, s)
		}
	}, nil
}

// beside opens a session in a subagent's worktree. The asker's own is busy until the subagent has
// ended, and by then the worktree may be gone.
func (k *sessions) beside(t target) (*core.Session, error) {
	parent := k.live(t.asker)
	if parent == nil {
		return nil, dropped{errors.New("the session that asked for the worktree has closed")}
	}
	if _, err := os.Stat(t.tree); err != nil {
		return nil, dropped{errors.New("the worktree is gone")}
	}
	return k.host.NewSession(&core.SessionOptions{Parent: parent, Root: t.tree})
}

// entered reports whether a hook is using the session.
func (k *sessions) entered(s *core.Session) bool {
	k.opening.Lock()
	defer k.opening.Unlock()
	return k.users[s] > 0
}

// awaitIn returns the session that a new worktree was made for, or "" if none opens in it.
func (k *sessions) awaitIn(ctx context.Context, tree string) string {
	for deadline := time.Now().Add(answerTime); ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		for _, s := range k.host.Live() {
			if root, _ := s.Folders(); root == tree {
				return k.top(s.ID())
			}
		}
	}
	return ""
}

func (k *sessions) touch(id string, change func(*activity)) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if a := k.seen[id]; a != nil {
		a.at = time.Now()
		change(a)
	}
}

func (k *sessions) hear(e event.Event) {
	switch id := e.Session; e.Kind {
	case event.SessionOpened, event.SessionClosed:
		k.mu.Lock()
		defer k.mu.Unlock()
		if k.seen == nil {
			k.seen = map[string]*activity{}
		}
		k.seen[id] = (&activity{at: time.Now()})
		if e.Kind == event.SessionClosed {
			delete(k.seen, id)
		}
	case event.TurnStarted, event.TurnFinished, event.TurnError, event.ToolStarted, event.EntryAdded, event.SubagentFinished:
		k.touch(id, func(a *activity) {
			a.ours, a.delegated = a.ours && e.Intent != event.User, a.delegated || e.Fields().String("tool") == "subagent"
		})
	}
}

// sweep closes idle sessions, and reports whether some may be due later. A daemon keeps none, whoever
// opened it. A front end keeps the user's, and the newest of the hooks'.
func (k *sessions) sweep(daemon bool) (again bool) {
	k.opening.Lock()
	defer k.opening.Unlock()
	var spare []*core.Session
	parents := map[string]bool{}
	for _, s := range k.host.Live() {
		if parent := s.Status().Parent; parent != "" {
			parents[parent] = true
			k.touch(parent, func(*activity) {})
		} else if daemon || k.activityOf(s).ours {
			spare = append(spare, s)
		}
	}
	if !daemon && len(spare) > 0 {
		shown, _ := k.host.Active() // a front end has one
		spare = slices.DeleteFunc(spare[:max(len(spare)-keptTabs, 0)], func(s *core.Session) bool { return s == shown })
	}
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	quiet := k.host.Wait(ended) == nil
	for _, s := range spare {
		a := k.activityOf(s)
		if idle := time.Since(a.at); k.users[s] > 0 || s.Busy() || parents[s.ID()] || idle < linger || a.delegated && !quiet && idle < reportTime {
			again = true
		} else if err := s.Close(); err != nil {
			k.host.Warn(ended, "%v", err)
		}
	}
	return again
}

func (k *sessions) activityOf(s *core.Session) activity {
	k.mu.Lock()
	defer k.mu.Unlock()
	if a := k.seen[s.ID()]; a != nil {
		return *a
	}
	return activity{}
}
