package testhost

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/instance"
)

// clock is the time by which a plugin's timers run. It moves only when a test says so.
type clock struct {
	mu      sync.Mutex
	now     time.Duration
	waiting []*alarm
}

type alarm struct {
	due  time.Duration
	ring func()
}

func (c *clock) afterFunc(delay time.Duration, ring func()) (stop func() bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	a := &alarm{c.now + delay, ring}
	c.waiting = append(c.waiting, a)
	return func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		before := len(c.waiting)
		c.waiting = slices.DeleteFunc(c.waiting, func(other *alarm) bool { return other == a })
		return len(c.waiting) < before
	}
}

// step moves to the first alarm that is due by then and returns it, or moves all the way and returns nil.
func (c *clock) step(until time.Duration) *alarm {
	c.mu.Lock()
	defer c.mu.Unlock()
	first := -1
	for i, a := range c.waiting {
		if a.due <= until && (first < 0 || a.due < c.waiting[first].due) {
			first = i
		}
	}
	if first < 0 {
		c.now = until
		return nil
	}
	a := c.waiting[first]
	c.now, c.waiting = a.due, slices.Delete(c.waiting, first, first+1)
	return a
}

func (c *clock) after(delay time.Duration) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now + delay
}

// advance waits for each timer's handler before the next, so that one which sets another timer is seen.
func (h *Host) advance(c bind.Call, ms int) error {
	if ms < 0 {
		return errors.New("time cannot go back")
	}
	return h.do(c, func(ctx context.Context, _ *instance.Instance) error {
		until := h.clock.after(time.Duration(ms) * time.Millisecond)
		for {
			if err := h.wait(ctx); err != nil {
				return err
			}
			a := h.clock.step(until)
			if a == nil {
				return nil
			}
			a.ring()
		}
	})
}
