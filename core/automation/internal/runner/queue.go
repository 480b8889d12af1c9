package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/automation/internal/control"
	"kcode.invalid/kcode.git/core/automation/internal/delivery"
	"kcode.invalid/kcode.git/core/automation/internal/hook"
)

const (
	// maxWaiting is how many runs of one hook may wait, and maxParallel how many may be under way.
	maxWaiting  = 100
	maxParallel = 8
)

var (
	errReplaced = errors.New("a newer firing took its place")
	errBusy     = errors.New(`it is still running, and its concurrency is "drop"`)
)

// queue holds one hook's runs.
type queue struct {
	running, waiting []*run
	// unseen holds the changed files of the runs that were over the hook's rate. The next run gets them.
	unseen []string
	// lastEnded is when a run last ended.
	lastEnded time.Time
}

// queueOf expects r.mu to be held.
func (r *Runner) queueOf(name string) *queue {
	if r.queues[name] == nil {
		r.queues[name] = &queue{}
	}
	return r.queues[name]
}

// Load returns how many runs of a hook are under way, and how many wait.
func (r *Runner) Load(name string) (running, waiting int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	q := r.queueOf(name)
	return len(q.running), len(q.waiting)
}

// fire is enqueue for a run whose refusal nobody else would report.
func (r *Runner) fire(n *run) {
	if n.hook.Concurrency == "replace" {
		// A run is not interrupted for one that may not start.
		if err := r.state.afford(n.hook); err != nil {
			r.discard(n, delivery.Dropped(err))
			return
		}
	}
	if err := r.enqueue(n); err != nil {
		r.discard(n, err)
	}
}

// discard reports in the background, as its callers must not block.
func (r *Runner) discard(n *run, why error) {
	release := r.host.Hold()
	started := r.tasks.Go(func() {
		defer release()
		r.conclude(n, control.Outcome{}, why)
	})
	if !started {
		release()
	}
}

// enqueue starts or queues a run as the hook's concurrency says, and holds the host until it is over.
func (r *Runner) enqueue(n *run) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.life.Err() != nil {
		return ErrClosing
	}
	h, q := n.hook, r.queueOf(n.hook.Name)
	switch {
	case h.Concurrency == "drop" && len(q.running) > 0:
		return delivery.Dropped(errBusy)
	case h.Concurrency == "replace":
		r.replace(q, n)
	case len(q.waiting) > 0 && (h.On == hook.OnFiles || h.On == hook.OnTimer) && !n.isAwaited():
		q.waiting[len(q.waiting)-1].merge(n) // one run catches up with all of them
		return nil
	case len(q.waiting) >= maxWaiting:
		return delivery.Dropped(fmt.Errorf("%d firings are waiting already, which is the limit", maxWaiting))
	}
	n.paths, q.unseen = union(n.paths, q.unseen), nil
	n.release = r.host.Hold()
	q.waiting = append(q.waiting, n)
	r.advance(q)
	return nil
}

// replace ends all of a queue's runs, and has a new one take their paths. r.mu is held.
func (r *Runner) replace(q *queue, n *run) {
	for _, old := range q.running {
		n.merge(old)
		old.cancel(errReplaced)
	}
	for _, old := range q.waiting {
		n.merge(old)
		r.discard(old, errReplaced)
		old.release()
	}
	q.waiting = nil
}

// keepUnseen has the hook's next run get the paths of one that was over the rate.
func (r *Runner) keepUnseen(n *run) {
	r.mu.Lock()
	defer r.mu.Unlock()
	q := r.queueOf(n.hook.Name)
	q.unseen = union(q.unseen, n.paths)
}

// withdraw ends a run, whether it waits or is under way.
func (r *Runner) withdraw(n *run, why error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	q := r.queueOf(n.hook.Name)
	switch {
	case slices.Contains(q.waiting, n):
		q.waiting = without(q.waiting, n)
		r.discard(n, why)
		n.release()
	case n.cancel != nil:
		n.cancel(why)
	}
}

// advance starts what there is room for. r.mu is held.
func (r *Runner) advance(q *queue) {
	for len(q.waiting) > 0 {
		next, room := q.waiting[0], 1
		if next.hook.Concurrency == "parallel" {
			room = maxParallel
		}
		if len(q.running) >= room || !r.start(q, next) {
			return
		}
		q.running = append(q.running, next)
		q.waiting = slices.Delete(q.waiting, 0, 1)
	}
}

func (r *Runner) start(q *queue, n *run) bool {
	ctx, cancel := context.WithCancelCause(r.life)
	n.cancel = cancel
	return r.tasks.Go(func() {
		defer n.release()
		defer cancel(nil)
		out, err := r.perform(ctx, n)
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		r.conclude(n, out, err)
		r.mu.Lock()
		defer r.mu.Unlock()
		q.running = without(q.running, n)
		q.lastEnded = time.Now()
		r.advance(q)
	})
}

// causesOf returns the hooks that led to work with this source.
func (r *Runner) causesOf(source string) []string {
	name, isHook := strings.CutPrefix(source, hook.SourcePrefix)
	if !isHook {
		return nil
	}
	causes := []string{name}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, n := range r.queueOf(name).running {
		causes = union(causes, n.causes)
	}
	return causes
}

func without(runs []*run, n *run) []*run {
	return slices.DeleteFunc(runs, func(other *run) bool { return other == n })
}

// union is sorted.
func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
