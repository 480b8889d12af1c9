// Package scheduler fires the timers and the file hooks of a host that lives long.
//
// Several hosts may run in one project, and each timer or file hook must fire in only one. So each has a lease:
// a lock on a file, which the system frees if its holder dies. The leases are separate, since hosts can differ in
// their settings and plugins.
package scheduler

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/automation/internal/hook"
	"kcode.invalid/kcode.git/core/automation/internal/runner"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/schedule"
	"kcode.invalid/kcode.git/core/internal/watch"
)

// takeOverPoll is how often a host looks whether another has given up a lease.
const takeOverPoll = 2 * time.Second

// FileEventsLease is the lease to tell extensions of changed files. The others are named after a hook's source or an extension.
const FileEventsLease = "file events"

// Scheduler is one host's. Reconcile, Run and Stop belong to one goroutine; the other methods are safe for concurrent use.
type Scheduler struct {
	host   *core.Host
	life   context.Context
	runner *runner.Runner
	timers schedule.Timers
	wake   chan struct{}
	// held is a copy of the leases' names, for other goroutines.
	held atomic.Pointer[map[string]bool]

	leases leases
	tree   *watch.Tree
	warned map[string]bool
}

// New returns a scheduler that does nothing yet.
func New(host *core.Host, r *runner.Runner) *Scheduler {
	s := &Scheduler{
		host: host, life: host.Context(), runner: r, wake: make(chan struct{}, 1),
		leases: newLeases(host.Project().StateDir()), warned: map[string]bool{},
	}
	s.held.Store(&map[string]bool{})
	return s
}

// Wake has [Scheduler.Run] reconcile again, after a change of the hooks or the extensions. It does not block.
func (s *Scheduler) Wake() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Holds reports whether this host has a lease.
func (s *Scheduler) Holds(lease string) bool { return (*s.held.Load())[lease] }

// NextOfHook returns when a hook's timer fires, or zero if it does not in this host.
func (s *Scheduler) NextOfHook(h *hook.Hook) time.Time { return s.timers.Next(hookTimerKey(h)) }

// NextOfExtension is [Scheduler.NextOfHook] for the timer of an extension with that index.
func (s *Scheduler) NextOfExtension(ext *core.Extension, i int) time.Time {
	return s.timers.Next(extensionTimerKey(ext, i))
}

// A timer keeps its pace across reloads for as long as its key stays the same.
func hookTimerKey(h *hook.Hook) string { return h.Source() + "\x00" + h.Schedule }

func extensionTimerKey(ext *core.Extension, i int) string {
	return fmt.Sprintf("%s\x00%d\x00%s", ext.Name, i, ext.Timers[i].Schedule)
}

// Run reconciles whenever it is woken or a lease may have come free, until the host closes.
func (s *Scheduler) Run() {
	for {
		var retry <-chan time.Time
		if s.leases.contested {
			retry = time.After(takeOverPoll)
		}
		select {
		case <-s.wake:
		case <-retry:
		case <-s.life.Done():
			return
		}
		s.Reconcile()
	}
}

// Reconcile brings the leases, the timers and the watcher in line with the hooks and the extensions.
func (s *Scheduler) Reconcile() {
	wasContested := s.leases.contested
	s.leases.begin()
	s.timers.Set(s.claimTimers())
	s.watch(s.claimFiles())
	s.held.Store(new(maps.Clone(s.leases.claimed)))
	s.leases.releaseUnclaimed()
	if wasContested && !s.leases.contested {
		s.runner.AdoptTriggers() // the host that had the leases has ended
	}
}

// Stop ends the timers and the watcher, and frees the leases.
func (s *Scheduler) Stop() {
	s.timers.Set(nil)
	s.watch(false)
	s.leases.begin()
	s.leases.releaseUnclaimed()
}

func (s *Scheduler) claim(lease string) bool {
	held, err := s.leases.claim(lease)
	if err != nil {
		s.warnOnce(fmt.Errorf("%s does not fire: %w", lease, err))
	}
	return held
}

func (s *Scheduler) claimTimers() map[string]schedule.Timer {
	timers := map[string]schedule.Timer{}
	for _, h := range s.runner.Hooks().On(hook.OnTimer) {
		if s.claim(h.Source()) {
			timers[hookTimerKey(h)] = schedule.Timer{Schedule: h.Timer, Fire: func() { s.runner.Tick(h) }}
		}
	}
	for _, ext := range s.host.Extensions() {
		for i, t := range ext.Timers {
			when, err := schedule.Parse(t.Schedule)
			if err != nil {
				s.warnOnce(fmt.Errorf("%s: timer %q: %w", ext.Name, t.Name, err))
				continue
			}
			if s.claim(ext.Name) {
				timers[extensionTimerKey(ext, i)] = schedule.Timer{Schedule: when, Fire: t.Fire}
			}
		}
	}
	return timers
}

// claimFiles reports whether this host has any lease that needs the project watched.
func (s *Scheduler) claimFiles() bool {
	wanted := s.extensionsWatch() && s.claim(FileEventsLease)
	for _, h := range s.runner.Hooks().On(hook.OnFiles) {
		if s.claim(h.Source()) {
			wanted = true
		}
	}
	return wanted
}

func (s *Scheduler) extensionsWatch() bool {
	return slices.ContainsFunc(s.host.Extensions(), func(e *core.Extension) bool { return e.WatchFiles })
}

func (s *Scheduler) warnOnce(err error) {
	if !s.warned[err.Error()] {
		s.warned[err.Error()] = true
		s.host.Warn(s.life, "%v", err)
	}
}

func (s *Scheduler) watch(wanted bool) {
	switch {
	case !wanted && s.tree != nil:
		s.tree.Close()
		s.tree = nil
	case wanted && s.tree == nil:
		p := s.host.Project()
		options := watch.TreeOptions{Except: p.Home, Environ: s.host.Environ(), Changed: s.filesChanged, Failed: s.watchFailed}
		tree, err := watch.NewTree(s.life, p.Root, options)
		if err != nil {
			s.warnOnce(fmt.Errorf("the project's files are not watched: %w", err))
		}
		s.tree = tree
	}
}

// watchFailed also shows the fault in /hooks, as the warning may be long gone when a hook is missed.
func (s *Scheduler) watchFailed(err error) {
	s.host.Warn(s.life, "%v", err)
	for _, h := range s.runner.Hooks().On(hook.OnFiles) {
		s.runner.NoteProblem(h.Name, err.Error())
	}
}

func (s *Scheduler) filesChanged(changes []watch.Change) {
	leased := slices.DeleteFunc(s.runner.Hooks().On(hook.OnFiles), func(h *hook.Hook) bool { return !s.Holds(h.Source()) })
	s.runner.FilesChanged(leased, changes)
	if s.extensionsWatch() && !s.Holds(FileEventsLease) {
		return // the same extensions hear them in another host
	}
	ctx := core.WithOrigin(s.life, "watcher", event.Automation)
	for _, c := range changes {
		s.host.Emit(ctx, event.FileChangedData{Path: c.Path})
	}
}
