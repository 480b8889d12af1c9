package automation

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
)

// setup is a firing for a new worktree that the subagent in it waits for.
type setup struct {
	*firing
	over chan struct{}
}

func (s *Service) worktreeCreated(e event.Event) {
	chain, hooks := s.chainOf(e.Source), s.listening(onWorktree)
	// Two such hooks that each make a worktree would wait for one another.
	nested := slices.ContainsFunc(hooks, func(h *hook) bool { return slices.Contains(chain, h.Name) })
	for _, h := range hooks {
		if slices.Contains(chain, h.Name) {
			continue
		}
		f := &firing{
			text: fmt.Sprintf("path: %s\nbranch: %s", e.Fields().String("path"), e.Fields().String("branch")),
			tree: e.Fields().String("path"), asker: e.Session, cause: cause{chain: chain},
		}
		// A titled session may be the very one that waits for the subagent.
		f.origin = s.sessions.top(f.asker)
		if f.asker != "" && h.submits() && h.target.Title == "" && !nested {
			s.expect(h, f)
		}
		s.fire(h, f)
	}
}

// expect has the subagent wait for f, unless f may queue behind a firing that needs the busy asker.
func (s *Service) expect(h *hook, f *firing) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l := s.lanes[h.Name]; l != nil && slices.ContainsFunc(slices.Concat(l.running, l.waiting), func(ahead *firing) bool { return ahead.asker == "" }) {
		return
	}
	pending := setup{f, make(chan struct{})}
	s.setups = append(s.setups, pending)
	f.worked = sync.OnceFunc(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.setups = slices.DeleteFunc(s.setups, func(other setup) bool { return other == pending })
		close(pending.over)
	})
}

// awaitSetup holds a subagent's turn until the hooks for its worktree have run. If the turn is
// interrupted they are too, since the worktree is about to be removed.
func (s *Service) awaitSetup(ctx context.Context, session *core.Session) {
	s.mu.Lock()
	setups := slices.Clone(s.setups)
	s.mu.Unlock()
	if len(setups) == 0 || s.sessions.entered(session) {
		return
	}
	root, _ := session.Folders()
	parent := session.Status().Parent
	setups = slices.DeleteFunc(setups, func(p setup) bool { return p.tree != root || p.asker != parent })
	defer context.AfterFunc(ctx, func() {
		for _, p := range setups {
			s.withdraw(p.firing, core.ErrInterrupted)
		}
	})()
	for _, p := range setups {
		select {
		case <-p.over:
		case <-s.life.Done():
		}
	}
}
