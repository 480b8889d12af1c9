// Package runner turns the occasions for a hook to fire into runs. It queues them by the hook's concurrency,
// limits their rate, hands each to package delivery, and reports how it ended.
package runner

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/automation/internal/delivery"
	"kcode.invalid/kcode.git/core/automation/internal/hook"
	"kcode.invalid/kcode.git/core/automation/internal/spool"
	"kcode.invalid/kcode.git/core/automation/internal/tasks"
	"kcode.invalid/kcode.git/core/event"
)

// ErrClosing is why nothing more runs in a host that closes.
var ErrClosing = errors.New("kcode is closing")

// Runner is one host's. It is safe for concurrent use.
type Runner struct {
	host      *core.Host
	life      context.Context
	tasks     *tasks.Group
	deliverer *delivery.Deliverer
	hooks     atomic.Pointer[hook.Set]
	spool     *spool.Spool
	state     stateFile
	writes    ownWrites
	// problems holds what was wrong with each hook's latest run, by its name.
	problems sync.Map

	// mu guards the rest. It is never held while a run is performed or reported.
	mu     sync.Mutex
	queues map[string]*queue
	// setups holds the runs for new worktrees that a subagent waits for.
	setups []setup
}

// New returns a runner with no hooks.
func New(host *core.Host, group *tasks.Group, deliverer *delivery.Deliverer) *Runner {
	dir := host.Project().StateDir()
	r := &Runner{
		host: host, life: host.Context(), tasks: group, deliverer: deliverer,
		spool:  spool.New(filepath.Join(dir, "triggers")),
		state:  stateFile(filepath.Join(dir, "hooks.json")),
		queues: map[string]*queue{},
	}
	r.SetHooks(nil)
	return r
}

// Hooks returns the current ones.
func (r *Runner) Hooks() hook.Set { return *r.hooks.Load() }

// SetHooks replaces the hooks. A run that waits is performed with its hook as it is by then.
func (r *Runner) SetHooks(hooks hook.Set) { r.hooks.Store(&hooks) }

// OnEvent fires the hooks on the host's own events. It only queues.
func (r *Runner) OnEvent(e event.Event) {
	switch data := e.Data.(type) {
	case event.TurnFinishedData:
		r.turnFinished(e)
	case event.WorktreeCreatedData:
		r.worktreeCreated(e, data)
	}
}

// turnFinished passes over a subagent's turn. After a hook's turn, only the hooks that start no turn fire.
func (r *Runner) turnFinished(e event.Event) {
	for _, h := range r.Hooks().On(hook.OnTurnFinished) {
		if h.Submits() && strings.HasPrefix(e.Source, hook.SourcePrefix) {
			continue
		}
		if session := r.host.LiveSession(e.Session); session != nil && session.Lineage().Parent == nil {
			r.fire(&run{hook: h, origin: session.ID()})
		}
	}
}

// Tick fires a timer's hook.
func (r *Runner) Tick(h *hook.Hook) { r.fire(&run{hook: h}) }

// FireFrom fires a hook that the user has asked for in a session.
func (r *Runner) FireFrom(h *hook.Hook, session string) error {
	return r.enqueue(&run{hook: h, origin: session})
}

// Close gives up the runs that wait, once the tasks have ended. The triggers among them stay in the spool.
func (r *Runner) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, q := range r.queues {
		for _, waiting := range q.waiting {
			waiting.release()
		}
		q.waiting = nil
	}
	r.spool.Close()
}
