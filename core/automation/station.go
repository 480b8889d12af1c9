package automation

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/automation/internal/socket"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/schedule"
)

// station is what only a long-lived host has: the socket, the timers and the watchers. It does nothing
// while nothing happens.
type station struct {
	*Service
	daemon  bool
	started time.Time
	// server and path are nil if there is no socket.
	server *socket.Server
	path   atomic.Pointer[string]
	timers schedule.Timers
	// settings is the text of the files that a daemon follows, as they were last loaded.
	settings string
	// changed asks for the duties to be looked at again, and opened for the sessions.
	changed, opened chan struct{}
	// ready is closed once the hooks and watchers are live.
	ready   chan struct{}
	stopped chan struct{}
	stop    func()
	// used is when a person last did something, and duties what this host does for all of the project's.
	used   atomic.Pointer[time.Time]
	duties atomic.Pointer[map[string]bool]
}

// Listen starts the socket, the timers and the watchers, for a host with a front end, and returns at
// once. Call it once, when the other modules are attached. What fails is a warning.
func (s *Service) Listen() {
	if _, err := s.open(false); err != nil {
		s.host.Warn(s.life, "%v", err)
	}
}

// Serve is [Service.Listen] for a host that nobody sits at. It calls ready, which may be nil, once all is
// live, and returns nil when ctx ends or [Stop] is called; the caller then closes the host.
//
// Such a host reloads its settings when they or the project's trust change, and closes every session that
// is idle. It does not start with a mistake in a hook, which is a [*core.SetupError].
func (s *Service) Serve(ctx context.Context, ready func(Status)) error {
	if err := errors.Join(Check(s.host.Config())...); err != nil {
		return &core.SetupError{Err: err}
	}
	st, err := s.open(true)
	if err != nil {
		return err
	}
	for live := st.ready; ; live = nil {
		select {
		case <-live:
			if err := s.host.Ready(ctx); err != nil && ctx.Err() == nil {
				return err
			}
			if ready != nil {
				ready(s.status(true))
			}
			continue
		case <-st.stopped:
		case <-ctx.Done():
		case <-s.life.Done():
		}
		return nil
	}
}

func newStation(s *Service, daemon bool) *station {
	st := &station{
		Service: s, daemon: daemon, started: time.Now(),
		changed: make(chan struct{}, 1), opened: make(chan struct{}, 1), ready: make(chan struct{}), stopped: make(chan struct{}),
	}
	st.stop = sync.OnceFunc(func() { close(st.stopped) })
	st.settings = st.settingsText()
	st.used.Store(&st.started)
	st.duties.Store(&map[string]bool{})
	return st
}

func (s *Service) open(daemon bool) (_ *station, err error) {
	st := newStation(s, daemon)
	if !s.station.CompareAndSwap(nil, st) {
		return nil, errors.New("this host listens already")
	}
	dir, prefix := socketsOf(s.host.Project())
	// The triggers from before go ahead of any new one.
	adopted := make(chan struct{})
	st.server, err = socket.Listen(dir, prefix, func(ctx context.Context, q request, send func(reply)) {
		if q.Op == opTrigger {
			<-adopted
		}
		st.answer(ctx, q, send)
	})
	if err != nil {
		err = fmt.Errorf("`kcode trigger` cannot reach this kcode, which has no socket: %w", err)
	} else {
		st.path.Store(&st.server.Path)
	}
	if daemon && err != nil || !s.spawn(func() { s.adopt(); close(adopted); st.work() }) {
		close(adopted)
		return st, err
	}
	s.spawn(st.tidy)
	return st, err
}

// socket returns the station's own, or "" if there is no station.
func (st *station) socket() string {
	if st == nil || st.path.Load() == nil {
		return ""
	}
	return *st.path.Load()
}

// lastUsed is zero for a host that has no user, or no station.
func (st *station) lastUsed() time.Time {
	if st == nil || !st.host.Attended(st.life) {
		return time.Time{}
	}
	return *st.used.Load()
}

// poke has the duties looked at again, if there is a station.
func (st *station) poke() {
	if st != nil {
		signal(st.changed)
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (st *station) hear(e event.Event) {
	st.sessions.hear(e)
	switch {
	case e.Kind == event.Mounted:
		st.poke()
	case e.Kind == event.SessionOpened:
		signal(st.opened)
	case e.Kind == event.TurnStarted && e.Intent == event.User:
		st.used.Store(new(time.Now()))
	}
}

// tidy sweeps the sessions for as long as some may need closing.
func (st *station) tidy() {
	var due <-chan time.Time
	for {
		select {
		case <-st.opened:
			if due == nil {
				due = time.After(linger)
			}
		case <-due:
			due = nil
			if st.sessions.sweep(st.daemon) {
				due = time.After(linger / 2)
			}
		case <-st.life.Done():
			return
		}
	}
}
