package instance

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
)

const (
	// maxChain is how many events may cause one another.
	maxChain = 8
	// maxOverruns switches a listener off: with a storm of events, it would hold the host for minutes.
	maxOverruns = 3
)

// EventFunc handles an event from the plugin's queue. Its error is reported to the user.
type EventFunc func(ctx context.Context, e event.Event) error

// listener is a subscription of an instance.
type listener struct {
	// kind may end in "*".
	kind   string
	handle EventFunc
	// reserve is how much longer the queue may be for it than for others.
	reserve int
	// overruns counts the latest runs that were stopped, one after another.
	overruns atomic.Int32
}

func (l *listener) wants(kind string) bool {
	prefix, wildcard := strings.CutSuffix(l.kind, "*")
	return l.overruns.Load() < maxOverruns && (kind == l.kind || wildcard && strings.HasPrefix(kind, prefix))
}

// Listen has handle called for events of a kind, which may end in "*". The plugin's events are handled
// one at a time and in order, off the publisher's goroutine.
func (in *Instance) Listen(kind string, handle EventFunc) (remove func()) {
	l := &listener{kind: kind, handle: handle}
	in.Edit(func(ext *core.Extension) {
		in.listeners = append(slices.Clip(in.listeners), l)
		ext.WatchFiles = ext.WatchFiles || l.wants(event.FileChanged)
	})
	return func() {
		in.mu.Lock()
		defer in.mu.Unlock()
		in.listeners = slices.DeleteFunc(slices.Clone(in.listeners), func(other *listener) bool { return other == l })
	}
}

// Ticker returns a function that queues a run of handle, as if for a tick that only it hears.
func (in *Instance) Ticker(handle EventFunc) (fire func()) {
	l := &listener{kind: event.TimerTick, handle: handle}
	tick := event.Event{Kind: event.TimerTick, Intent: event.Automation, Data: event.TimerTickData{}}
	return func() { in.deliver(l, tick, 0) }
}

// route is the group's subscription to the bus. It only queues.
func (g *Group) route(e event.Event) {
	switch e.Data.(type) {
	case event.SessionOpenedData:
		g.announcing.Lock()
		defer g.announcing.Unlock()
		g.opened = append(g.opened, e)
	case event.SessionClosedData:
		g.announcing.Lock()
		defer g.announcing.Unlock()
		g.opened = slices.DeleteFunc(g.opened, func(opened event.Event) bool { return opened.Session == e.Session })
	}
	for _, p := range g.Plugins() {
		if in := p.Current(); in != nil && (e.Kind != event.TimerTick || e.Source == p.Source) {
			in.notify(e)
		}
	}
}

// swap makes in the plugin's current instance, and returns the last one. Plugins load while the first session
// opens, so one that was not running before is told of the sessions that are open already.
func (p *Plugin) swap(in *Instance) (old *Instance) {
	g := p.Group
	g.announcing.Lock()
	defer g.announcing.Unlock()
	old = p.current.Swap(in)
	if old == nil && in != nil {
		for _, e := range g.opened {
			in.notify(e)
		}
	}
	return old
}

// notify queues an event for each of the instance's listeners that wants it.
func (in *Instance) notify(e event.Event) {
	in.mu.Lock()
	listeners := in.listeners
	in.mu.Unlock()
	for _, l := range listeners {
		if l.wants(e.Kind) {
			in.deliver(l, e, in.Plugin.Group.chainBefore(e))
		}
	}
}

// deliver queues an event for a listener. chain is how many events led to it.
func (in *Instance) deliver(l *listener, e event.Event, chain int32) {
	p := in.Plugin
	if chain >= maxChain {
		p.enqueueOnce("chain", func() {
			in.Warn(p.Context(), "%d events had caused one another, so the next was not delivered; "+
				"a handler raises what it listens for", maxChain)
		})
		return
	}
	ctx := context.WithValue(core.WithOrigin(p.Context(), "", e.Intent), chainKey{}, chain+1)
	// The session is found now, since a subagent's may close before the handler runs.
	for _, session := range in.Host.Live() {
		if session.ID() == e.Session {
			ctx = session.Context(ctx)
		}
	}
	p.enqueueWithin(maxQueued+l.reserve, func() {
		if err := l.run(ctx, e); err != nil {
			in.ReportFailure(ctx, e.Kind, err)
		}
	})
}

func (l *listener) run(ctx context.Context, e event.Event) error {
	if l.overruns.Load() >= maxOverruns {
		return nil
	}
	err := l.handle(ctx, e)
	if !overran(err) {
		l.overruns.Store(0)
	} else if l.overruns.Add(1) == maxOverruns {
		err = fmt.Errorf("%w. That is %d times in a row, so it is off until the plugin is loaded again", err, maxOverruns)
	}
	return err
}

// A handler may raise an event that it listens for, so each event needs to know how many led to it. An
// event carries no history, but it is routed before the host call that raised it returns. So a
// handler's context holds the length of its chain, and each plugin counts its running host calls by that length.

type chainKey struct{}

// chainOf returns how many events led to the work that ctx belongs to.
func chainOf(ctx context.Context) int32 {
	chain, _ := ctx.Value(chainKey{}).(int32)
	return chain
}

// beginHostCall notes, until done, that the events which the plugin raises follow from a chain of that length.
func (p *Plugin) beginHostCall(chain int32) (done func()) {
	p.hostCalls[chain].Add(1)
	return func() { p.hostCalls[chain].Add(-1) }
}

// chainBefore returns how many events led to e.
func (g *Group) chainBefore(e event.Event) int32 {
	source := e.Source
	if mounted, ok := e.Data.(event.MountedData); ok {
		source = mounted.Extension
	}
	name, fromPlugin := strings.CutPrefix(source, sourcePrefix)
	p := g.Plugins()[name]
	if !fromPlugin || p == nil || e.Kind == event.TimerTick {
		return 0
	}
	for length := int32(maxChain); length > 0; length-- {
		if p.hostCalls[length].Load() > 0 {
			return length
		}
	}
	return 0
}
