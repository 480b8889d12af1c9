// Package pending counts the work that is under way.
package pending

import (
	"context"
	"sync"
)

// Counter counts running work, and lets others wait until there is none.
type Counter struct {
	mu      sync.Mutex
	running int
	// idle is closed when running drops to zero.
	idle chan struct{}
}

// Add counts one more piece of work, until done is called.
func (c *Counter) Add() (done func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running++
	if c.running == 1 {
		c.idle = make(chan struct{})
	}
	return sync.OnceFunc(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.running--
		if c.running == 0 {
			close(c.idle)
		}
	})
}

// Busy returns nil when nothing runs, else a channel that is closed once that is so.
func (c *Counter) Busy() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.running == 0 {
		return nil
	}
	return c.idle
}

// Wait returns once nothing runs, or with the cause of ctx.
func (c *Counter) Wait(ctx context.Context) error {
	for idle := c.Busy(); idle != nil; idle = c.Busy() {
		select {
		case <-idle:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}
