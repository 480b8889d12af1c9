package automation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/automation/internal/spool"
)

const (
	// maxWaiting is how many firings of one hook may wait, and maxParallel how many may run.
	maxWaiting  = 100
	maxParallel = 8
)

// dropped is why a firing did not run.
type dropped struct{ error }

func (d dropped) Unwrap() error { return d.error }

var (
	errReplaced = errors.New("a newer firing took its place")
	errBusy     = dropped{errors.New(`it is still running, and its concurrency is "drop"`)}
)

// firing is one occasion for a hook to run.
type firing struct {
	hook *hook
	// text and paths say what happened. paths is sorted.
	text  string
	paths []string
	// title overrides the hook's session. origin is the session in which it happened.
	title, origin string
	// tree is a new worktree, and asker the session whose subagent gets it, if one does.
	tree, asker string
	// worked, if set, is called once its prompt or command is over or given up, and perhaps again later.
	worked func()
	cause
	// ticket is set for a trigger that must outlast the process.
	ticket *spool.Ticket
	// ended, if set, is told the outcome in place of the user.
	ended func(outcome, error)

	release func()
	cancel  context.CancelCauseFunc
}

// asked reports whether somebody waits for this very firing.
func (f *firing) asked() bool { return f.ticket != nil || f.ended != nil }

func (f *firing) endWork() {
	if f.worked != nil {
		f.worked()
	}
}

// absorb has f stand for an earlier firing too.
func (f *firing) absorb(earlier *firing) {
	f.paths, f.chain = union(f.paths, earlier.paths), union(f.chain, earlier.chain)
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// lane holds one hook's firings.
type lane struct{ running, waiting []*firing }

// fire is [Service.offer] for a firing whose refusal nobody else would report.
func (s *Service) fire(h *hook, f *firing) {
	var err error
	f.hook = h
	if h.Concurrency == "replace" { // a run is not interrupted for one that may not start
		if err = s.ledger.afford(h); err != nil {
			err = dropped{err}
		}
	}
	if err == nil {
		err = s.offer(h, f)
	}
	if err != nil {
		s.discard(f, err)
	}
}

// discard reports in the background, as its callers must not block.
func (s *Service) discard(f *firing, why error) {
	release := s.host.Hold()
	if !s.spawn(func() { defer release(); s.conclude(f, outcome{}, why) }) {
		release()
	}
}

// offer runs or queues a firing as the hook's concurrency says, and holds the host until it is over.
func (s *Service) offer(h *hook, f *firing) error {
	f.hook = h
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return errClosing
	}
	l := s.lanes[h.Name]
	if l == nil {
		l = &lane{}
		s.lanes[h.Name] = l
	}
	last := len(l.waiting) - 1
	switch {
	case h.Concurrency == "drop" && len(l.running) > 0:
		return errBusy
	case h.Concurrency == "replace":
		s.replace(l, f)
	case last >= 0 && (h.On == onFiles || h.On == onTimer) && !f.asked():
		l.waiting[last].absorb(f) // one run catches up with all of them
		l.waiting[last].doubts = min(l.waiting[last].doubts, f.doubts)
		return nil
	case len(l.waiting) >= maxWaiting:
		return dropped{fmt.Errorf("%d firings are waiting already, which is the limit", maxWaiting)}
	}
	f.release = s.host.Hold()
	l.waiting = append(l.waiting, f)
	s.advance(l)
	return nil
}

func (s *Service) replace(l *lane, f *firing) {
	for _, old := range l.running {
		f.absorb(old)
		old.cancel(errReplaced)
	}
	for _, old := range l.waiting {
		f.absorb(old)
		s.discard(old, errReplaced)
		old.release()
	}
	l.waiting = nil
}

// withdraw ends a firing, whether it waits or runs.
func (s *Service) withdraw(f *firing, why error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l := s.lanes[f.hook.Name]; l != nil && slices.Contains(l.waiting, f) {
		l.waiting = slices.DeleteFunc(l.waiting, func(other *firing) bool { return other == f })
		s.discard(f, why)
		f.release()
	} else if f.cancel != nil {
		f.cancel(why)
	}
}

// advance starts what there is room for. s.mu is held.
func (s *Service) advance(l *lane) {
	for len(l.waiting) > 0 {
		f, room := l.waiting[0], 1
		if f.hook.Concurrency == "parallel" {
			room = maxParallel
		}
		if len(l.running) >= room || !s.start(l, f) {
			return
		}
		l.running, l.waiting = append(l.running, f), slices.Delete(l.waiting, 0, 1)
	}
}

func (s *Service) start(l *lane, f *firing) bool {
	ctx, cancel := context.WithCancelCause(s.life)
	f.cancel = cancel
	return s.spawn(func() {
		defer f.release()
		defer cancel(nil)
		out, err := s.perform(ctx, f)
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		s.conclude(f, out, err)
		s.mu.Lock()
		defer s.mu.Unlock()
		l.running = slices.DeleteFunc(l.running, func(other *firing) bool { return other == f })
		s.advance(l)
	})
}

// abandon gives up the waiting firings of a host that closes. The triggers among them stay in the spool.
func (s *Service) abandon() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.lanes {
		for _, f := range l.waiting {
			f.release()
		}
		l.waiting = nil
	}
}

// chainOf returns the hooks that led to work with this source.
func (s *Service) chainOf(source string) []string {
	name, ok := strings.CutPrefix(source, sourcePrefix)
	if !ok {
		return nil
	}
	chain := []string{name}
	s.mu.Lock()
	defer s.mu.Unlock()
	if l := s.lanes[name]; l != nil {
		for _, f := range l.running {
			chain = union(chain, f.chain)
		}
	}
	return chain
}
