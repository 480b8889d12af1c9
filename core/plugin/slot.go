package plugin

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plugin/internal/store"
)

// slot is the place of one plugin's name in a host. It outlives the guests that fill it.
type slot struct {
	loader *Loader
	// source is "plugin:NAME".
	name, source string
	store        store.Store

	current atomic.Pointer[guest]
	// mounting orders changes of current and of what is mounted; restarting lets one caller restart.
	mounting, restarting sync.Mutex

	queue
	// acting counts the plugin's running host calls, by the length of the event chain that led to each.
	acting                                  [maxChain + 1]atomic.Int32
	logs, notices, spawns, entries, cancels bucket
}

// install puts a guest in the slot, or with nil empties it.
func (s *slot) install(g *guest) {
	s.mounting.Lock()
	defer s.mounting.Unlock()
	s.swap(g)
}

func (s *slot) swap(g *guest) {
	if old := s.current.Swap(g); old != nil {
		defer old.retire()
	} else if g == nil {
		return
	}
	if g == nil {
		s.loader.host.Unmount(s.source)
	} else {
		s.mount(g)
	}
}

// refresh mounts the guest's registrations anew, if it is the installed one.
func (s *slot) refresh(g *guest) {
	s.mounting.Lock()
	defer s.mounting.Unlock()
	if s.current.Load() == g {
		s.mount(g)
	}
}

func (s *slot) mount(g *guest) {
	if g.dialect != Test {
		s.loader.host.Mount(g.extension())
	}
}

// live returns the installed guest, and first restarts it if its process has ended.
func (s *slot) live() (*guest, error) {
	if g := s.current.Load(); g != nil && g.process != nil && g.process.Err() == nil {
		return g, nil
	}
	s.restarting.Lock()
	defer s.restarting.Unlock()
	old := s.current.Load()
	if old == nil || old.process == nil || s.loader.life.Err() != nil {
		return nil, errors.New("it has been unloaded")
	}
	cause := old.process.Err()
	if cause == nil {
		return old, nil
	}
	// The restart belongs to no one call: it must not end with it, or act with its rights.
	ctx := core.WithOrigin(s.loader.life, s.source, "")
	g, err := s.loader.start(ctx, s, old.spec)
	if err != nil {
		return nil, fmt.Errorf("it could not be restarted: %w", err)
	}
	s.mounting.Lock()
	defer s.mounting.Unlock()
	if s.current.Load() != old {
		g.close() // a reload came first; the caller finds that out and tries again
		return old, nil
	}
	s.loader.host.Warn(context.WithoutCancel(ctx), "plugin %q was restarted, and keeps only what it had stored: %v", s.name, cause)
	s.swap(g)
	return g, nil
}
