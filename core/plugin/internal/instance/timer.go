package instance

import (
	"context"
	"fmt"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
)

// maxTimers is how many one-shot timers an instance may have waiting.
const maxTimers = 100

// timer is a handler that waits to run once.
type timer struct {
	handler Handler
	delay   time.Duration
	// tick is what it is delivered as. It names the session in which the timer was set.
	tick event.Event
	// stop is nil until the instance is installed.
	stop func() bool
}

// After has a handler run once, from the plugin's queue, when the delay is over. For an instance that is
// still loading the delay starts when it is installed. A timer does not keep the host open, and ends with its instance.
func (in *Instance) After(ctx context.Context, delay time.Duration, h Handler) (id int, err error) {
	t := &timer{handler: h, delay: delay, tick: event.Event{Kind: event.TimerTick, Intent: event.Automation, Data: event.TimerTickData{}}}
	if s := core.SessionFrom(ctx); s != nil {
		t.tick.Session = s.ID()
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.timers) >= maxTimers {
		return 0, fmt.Errorf("a plugin may have %d timers waiting at most", maxTimers)
	}
	in.lastTimer++
	in.timers[in.lastTimer] = t
	if in.installed && !in.retired {
		in.armLocked(in.lastTimer, t)
	}
	return in.lastTimer, nil
}

func (in *Instance) armLocked(id int, t *timer) {
	// A timer comes only once, and its handler often sets the next, so a storm of events must not crowd it out.
	run := &listener{kind: event.TimerTick, reserve: maxTimers, handle: func(ctx context.Context, _ event.Event) error {
		if in.takeTimer(id) == nil { // it was cancelled while it waited in the queue
			return nil
		}
		defer t.handler.Release()
		_, err := t.handler.Invoke(ctx)
		return err
	}}
	t.stop = in.Plugin.Group.AfterFunc(t.delay, func() { in.deliver(run, t.tick, 0) })
}

// Cancel stops a timer, and reports whether it had yet to run.
func (in *Instance) Cancel(id int) bool {
	t := in.takeTimer(id)
	if t != nil {
		t.handler.Release()
	}
	return t != nil
}

// takeTimer stops and forgets a timer. It returns nil if there is none with that ID.
func (in *Instance) takeTimer(id int) *timer {
	in.mu.Lock()
	defer in.mu.Unlock()
	t := in.timers[id]
	delete(in.timers, id)
	if t != nil && t.stop != nil {
		t.stop()
	}
	return t
}

// startTimers starts those that were set while the instance loaded.
func (in *Instance) startTimers() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.installed = true
	for id := 1; id <= in.lastTimer; id++ {
		if t := in.timers[id]; t != nil {
			in.armLocked(id, t)
		}
	}
}

func (in *Instance) stopTimersLocked() {
	for _, t := range in.timers {
		if t.stop != nil {
			t.stop()
		}
	}
	clear(in.timers)
}
