// Package tasks runs work in the background for as long as a host lives.
package tasks

import (
	"context"
	"sync"
)

// Group is the background work of one host. It is safe for concurrent use.
type Group struct {
	life context.Context
	// mu orders the start of a task against the wait for all of them.
	mu      sync.Mutex
	running sync.WaitGroup
}

// NewGroup returns a group that starts nothing once life has ended.
func NewGroup(life context.Context) *Group { return &Group{life: life} }

// Go starts a task, and reports whether it did.
func (g *Group) Go(task func()) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.life.Err() != nil {
		return false
	}
	g.running.Go(task)
	return true
}

// Wait returns when every task has. The group's life must have ended.
func (g *Group) Wait() {
	g.mu.Lock()
	g.mu.Unlock() //nolint:staticcheck // it waits for a Go that saw the life go on
	g.running.Wait()
}
