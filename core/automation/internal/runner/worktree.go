package runner

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/automation/internal/hook"
	"kcode.invalid/kcode.git/core/event"
)

// setup is a run for a new worktree that the subagent in it waits for.
type setup struct {
	*run
	over chan struct{}
}

func (r *Runner) worktreeCreated(e event.Event, tree event.WorktreeCreatedData) {
	causes, hooks := r.causesOf(e.Source), r.Hooks().On(hook.OnWorktree)
	// Two such hooks that each make a worktree would wait for one another.
	nested := slices.ContainsFunc(hooks, func(h *hook.Hook) bool { return slices.Contains(causes, h.Name) })
	for _, h := range hooks {
		if slices.Contains(causes, h.Name) {
			continue
		}
		n := &run{
			hook: h, text: fmt.Sprintf("path: %s\nbranch: %s", tree.Path, tree.Branch), causes: causes,
			worktree: tree.Path, parent: e.Session, origin: r.deliverer.Sessions.Top(e.Session),
		}
		// A titled session may be the very one that waits for the subagent.
		if n.parent != "" && h.Submits() && h.SessionTitle == "" && !nested {
			r.addSetup(n)
		}
		r.fire(n)
	}
}

// addSetup has the subagent wait for a run, unless that may queue behind one that needs the busy parent.
func (r *Runner) addSetup(n *run) {
	r.mu.Lock()
	defer r.mu.Unlock()
	q := r.queueOf(n.hook.Name)
	if slices.ContainsFunc(slices.Concat(q.running, q.waiting), func(ahead *run) bool { return ahead.parent == "" }) {
		return
	}
	pending := setup{n, make(chan struct{})}
	r.setups = append(r.setups, pending)
	n.onWorked = sync.OnceFunc(func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.setups = slices.DeleteFunc(r.setups, func(other setup) bool { return other == pending })
		close(pending.over)
	})
}

// AwaitSetup holds a subagent's turn until the hooks for its worktree have run. If the turn is
// interrupted they are too, since the worktree is about to be removed.
func (r *Runner) AwaitSetup(ctx context.Context, session *core.Session) {
	r.mu.Lock()
	setups := slices.Clone(r.setups)
	r.mu.Unlock()
	if len(setups) == 0 || r.deliverer.Sessions.InUse(session) {
		return
	}
	root, _ := session.Folders()
	parent := session.Status().Parent
	setups = slices.DeleteFunc(setups, func(s setup) bool { return s.worktree != root || s.parent != parent })
	defer context.AfterFunc(ctx, func() {
		for _, s := range setups {
			r.withdraw(s.run, core.ErrInterrupted)
		}
	})()
	for _, s := range setups {
		select {
		case <-s.over:
		case <-r.life.Done():
		}
	}
}
