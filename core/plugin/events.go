package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/schedule"
	"kcode.invalid/kcode.git/core/suggest"
	"kcode.invalid/kcode.git/core/worker"
)

// listener takes events off the plugin's queue.
type listener struct {
	// kind may end in "*".
	kind   string
	handle func(ctx context.Context, e event.Event) error
	// overruns counts the latest runs that were stopped, one after another.
	overruns atomic.Int32
}

// maxOverruns switches a listener off: with a storm of events, it would hold the host for minutes.
const maxOverruns = 3

func (l *listener) hears(kind string) bool {
	prefix, open := strings.CutSuffix(l.kind, "*")
	return l.overruns.Load() < maxOverruns && (kind == l.kind || open && strings.HasPrefix(kind, prefix))
}

// listen has handle called, off the publisher's goroutine and one at a time, for events of a kind.
func (g *guest) listen(kind string, handle func(context.Context, event.Event) error) (remove func()) {
	l := &listener{kind: kind, handle: handle}
	g.edit(func(ext *core.Extension) {
		g.listeners = append(slices.Clip(g.listeners), l)
		ext.WatchFiles = ext.WatchFiles || l.hears(event.FileChanged)
	})
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.listeners = slices.DeleteFunc(slices.Clone(g.listeners), func(other *listener) bool { return other == l })
	}
}

func (c *call) onEvent(kind string, fn funcRef) error {
	h, err := c.handle(roleEvent, kind, fn)
	if err != nil {
		return err
	}
	// A later kcode, or another part of this one, may raise kinds that are not listed: only a near miss is reported.
	if near := suggest.Nearest(kind, event.Kinds()); !strings.HasSuffix(kind, "*") && near != "" && near != kind &&
		(!strings.HasPrefix(kind, "core.") || len(near)-len(kind) <= 2 && len(kind)-len(near) <= 2) {
		c.warn(c.ctx, "on_event: kcode raises no %q (did you mean %q?)", kind, near)
	}
	c.listen(kind, func(ctx context.Context, e event.Event) error {
		_, err := h.invoke(ctx, e)
		return err
	})
	return nil
}

func (c *call) onCron(when string, fn funcRef) error {
	if _, err := schedule.Parse(when); err != nil {
		return err
	}
	h, err := c.handle(roleCron, when, fn)
	if err != nil {
		return err
	}
	l := &listener{kind: event.TimerTick, handle: func(ctx context.Context, _ event.Event) error {
		_, err := h.invoke(ctx)
		return err
	}}
	g := c.guest
	g.edit(func(ext *core.Extension) {
		ext.Timers = append(ext.Timers, core.Timer{Name: when, Schedule: when, Fire: func() {
			g.deliver(l, event.Event{Kind: event.TimerTick, Intent: event.Automation}, 0)
		}})
	})
	return nil
}

type chainKey struct{}

// chainOf returns how many events led to the work that ctx belongs to.
func chainOf(ctx context.Context) int32 {
	chain, _ := ctx.Value(chainKey{}).(int32)
	return chain
}

// act notes, until done, that the events which the plugin raises follow from a chain of that length.
// An event carries no history, but it is routed before the call that raised it returns.
func (s *slot) act(chain int32) (done func()) {
	s.acting[chain].Add(1)
	return func() { s.acting[chain].Add(-1) }
}

// chainBefore returns how many events led to e.
func chainBefore(e event.Event, slots map[string]*slot) int32 {
	source := e.Source
	if e.Kind == event.Mounted {
		source = e.Fields().String("extension")
	}
	if name, ok := strings.CutPrefix(source, sourcePrefix); ok && slots[name] != nil && e.Kind != event.TimerTick {
		for length := int32(maxChain); length > 0; length-- {
			if slots[name].acting[length].Load() > 0 {
				return length
			}
		}
	}
	return 0
}

// route is the loader's subscription to the bus. It only queues.
func (l *Loader) route(e event.Event) {
	slots := *l.slots.Load()
	for _, s := range slots {
		g := s.current.Load()
		if g == nil || e.Kind == event.TimerTick && e.Source != s.source {
			continue
		}
		g.mu.Lock()
		listeners := g.listeners
		g.mu.Unlock()
		for _, l := range listeners {
			if l.hears(e.Kind) {
				g.deliver(l, e, chainBefore(e, slots))
			}
		}
	}
}

func (g *guest) deliver(l *listener, e event.Event, chain int32) {
	s := g.slot
	if chain >= maxChain {
		s.enqueueOnce("chain", func() {
			g.warn(s.loader.life, "%d events had caused one another, so the next was not delivered; a handler raises what it listens for", maxChain)
		})
		return
	}
	// The session is found now, since a subagent's may close before the handler runs.
	ctx := context.WithValue(core.WithOrigin(s.loader.life, s.source, e.Intent), chainKey{}, chain+1)
	for _, session := range g.host.Live() {
		if session.ID() == e.Session {
			ctx = session.Context(ctx)
		}
	}
	s.enqueue(func() {
		if l.overruns.Load() >= maxOverruns {
			return
		}
		err := l.handle(ctx, e)
		if !errors.Is(err, errOverrun) && !errors.Is(err, worker.ErrMemory) {
			l.overruns.Store(0)
		} else if l.overruns.Add(1) == maxOverruns {
			err = fmt.Errorf("%w. That is %d times in a row, so it is off until the plugin is loaded again", err, maxOverruns)
		}
		if err != nil && ctx.Err() == nil {
			s.loader.outside.failed(err)
			g.warn(ctx, "its handler for %s failed: %v", e.Kind, err)
		}
	})
}

// queue holds a plugin's waiting work. It has a goroutine only while it is not empty.
type queue struct {
	queueing sync.Mutex
	jobs     []func()
	// idle is closed when the queue next runs empty. It is nil while it is.
	idle    chan struct{}
	dropped int
	once    map[string]bool
}

// enqueue runs job after those before it, and holds the host meanwhile. It never blocks: past
// maxQueued, the job is dropped and the user is told.
func (s *slot) enqueue(job func()) {
	s.queueing.Lock()
	defer s.queueing.Unlock()
	if len(s.jobs) >= maxQueued {
		s.dropped++
		return
	}
	s.jobs = append(s.jobs, job)
	if s.idle == nil {
		s.idle = make(chan struct{})
		go s.work(s.loader.host.Hold())
	}
}

// enqueueOnce is enqueue, unless a job of that name has been queued since the queue was last empty.
func (s *slot) enqueueOnce(name string, job func()) {
	s.queueing.Lock()
	seen := s.once[name]
	if s.once == nil {
		s.once = map[string]bool{}
	}
	s.once[name] = true
	s.queueing.Unlock()
	if !seen {
		s.enqueue(job)
	}
}

func (s *slot) work(release func()) {
	defer release()
	for job := s.next(); job != nil; job = s.next() {
		if s.loader.life.Err() == nil {
			job()
		}
	}
}

func (s *slot) next() (job func()) {
	s.queueing.Lock()
	defer s.queueing.Unlock()
	switch dropped := s.dropped; {
	case len(s.jobs) > 0:
		job, s.jobs[0], s.jobs = s.jobs[0], nil, s.jobs[1:]
	case dropped > 0:
		s.dropped = 0
		job = func() {
			defer s.act(maxChain - 1)() // the warning is an event too, and must not start the storm anew
			s.loader.host.Warn(core.WithOrigin(s.loader.life, s.source, ""),
				"plugin %q missed %d events, as %d were waiting for it; make its handlers faster, or have it listen for less", s.name, dropped, maxQueued)
		}
	default:
		close(s.idle)
		s.idle, s.jobs, s.once = nil, nil, nil
	}
	return job
}

// drain waits until the queue is empty. It must not be called from a job.
func (s *slot) drain(ctx context.Context) error {
	s.queueing.Lock()
	idle := s.idle
	s.queueing.Unlock()
	if idle == nil {
		return nil
	}
	select {
	case <-idle:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
