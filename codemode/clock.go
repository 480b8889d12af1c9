package codemode

import (
	"sync"
	"time"
)

// clock is a time limit that can be paused. It is safe for concurrent use.
type clock struct {
	mu     sync.Mutex
	timer  *time.Timer
	left   time.Duration
	since  time.Time
	pauses int
}

// startClock calls expire once the clock has run for ms milliseconds. If expire returns more time,
// the clock runs on for that long.
func startClock(ms int, expire func() (more time.Duration)) *clock {
	c := &clock{left: time.Duration(ms) * time.Millisecond, since: time.Now()}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.timer = time.AfterFunc(c.left, func() {
		more := expire()
		c.mu.Lock()
		defer c.mu.Unlock()
		if more > 0 {
			c.left, c.since = more, time.Now()
			if c.pauses == 0 {
				c.timer.Reset(more)
			}
		}
	})
	return c
}

// pause holds the clock until resume is called. Pauses may overlap.
func (c *clock) pause() (resume func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pauses++
	if c.pauses == 1 {
		c.timer.Stop()
		c.left -= time.Since(c.since)
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.pauses--
		if c.pauses == 0 {
			c.since = time.Now()
			c.timer.Reset(c.left)
		}
	}
}

// stop ends the clock for good.
func (c *clock) stop() { c.pause() }
