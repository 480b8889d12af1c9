package automation

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/automation/internal/control"
	"kcode.invalid/kcode.git/core/automation/internal/hook"
	"kcode.invalid/kcode.git/core/automation/internal/reload"
	"kcode.invalid/kcode.git/core/automation/internal/scheduler"
	"kcode.invalid/kcode.git/core/automation/internal/socket"
	"kcode.invalid/kcode.git/core/event"
)

// server is what only a long-lived host has: the socket, the timers and the watchers. It does nothing
// while nothing happens.
type server struct {
	service   *Service
	scheduler *scheduler.Scheduler
	reloader  *reload.Reloader
	daemon    bool
	started   time.Time
	// socket stays nil if none could be made.
	socket atomic.Pointer[socket.Server]
	// used is when a person last did something.
	used atomic.Pointer[time.Time]
	// adopted is closed once earlier hosts' triggers are queued, and ready once the hooks and watchers are live.
	adopted, ready chan struct{}
	// stopped is closed by stop, when another process has asked the daemon to end.
	stopped chan struct{}
	stop    func()
}

// Listen starts the socket, the timers and the watchers, for a host with a front end, and returns at
// once. Call it once, when the other modules are attached. What fails is a warning.
// It is for kcode's own modules, and may change in any release.
func (s *Service) Listen() {
	if _, err := s.startServer(false); err != nil {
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
	srv, err := s.startServer(true)
	if err != nil {
		return err
	}
	if srv.endsBefore(ctx, srv.ready) {
		return nil
	}
	if err := s.host.Ready(ctx); err != nil && ctx.Err() == nil {
		return err
	}
	if ready != nil {
		ready(s.status())
	}
	srv.endsBefore(ctx, nil)
	return nil
}

// endsBefore waits for a channel, and reports whether the daemon was told to end first.
func (srv *server) endsBefore(ctx context.Context, c <-chan struct{}) bool {
	select {
	case <-c:
		return false
	case <-srv.stopped:
	case <-ctx.Done():
	case <-srv.service.life.Done():
	}
	return true
}

func newServer(s *Service, daemon bool) *server {
	srv := &server{
		service: s, scheduler: scheduler.New(s.host, s.runner), reloader: reload.New(s.host, daemon),
		daemon: daemon, started: time.Now(),
		adopted: make(chan struct{}), ready: make(chan struct{}), stopped: make(chan struct{}),
	}
	srv.stop = sync.OnceFunc(func() { close(srv.stopped) })
	srv.used.Store(&srv.started)
	return srv
}

// startServer starts a front end's timers and watchers even if it returns an error about the socket.
func (s *Service) startServer(daemon bool) (*server, error) {
	srv := newServer(s, daemon)
	if !s.server.CompareAndSwap(nil, srv) {
		return nil, errors.New("this host listens already")
	}
	dir, prefix := control.Sockets(s.host.Project())
	listener, err := socket.Listen(dir, prefix, srv.answer)
	if err != nil {
		err = fmt.Errorf("`kcode trigger` cannot reach this kcode, which has no socket: %w", err)
	}
	srv.socket.Store(listener)
	if daemon && err != nil || !s.tasks.Go(srv.run) {
		close(srv.adopted)
		srv.closeSocket()
		return srv, err
	}
	s.tasks.Go(func() { s.deliverer.Sessions.CloseIdle(daemon) })
	return srv, err
}

func (srv *server) run() {
	s := srv.service
	s.runner.AdoptTriggers()
	close(srv.adopted)
	_ = s.host.Ready(s.life) // the turns report it
	defer srv.scheduler.Stop()
	defer srv.reloader.Start()()
	srv.scheduler.Reconcile()
	srv.checkCommands()
	close(srv.ready)
	srv.scheduler.Run()
}

// checkCommands names a mistyped command now, and not only when its hook fires.
func (srv *server) checkCommands() {
	s := srv.service
	for _, h := range s.runner.Hooks() {
		if _, known := s.host.Command(h.Run); h.Works() && h.Run != "" && !known {
			s.host.Warn(s.life, "hook %q runs /%s, but there is no such command; /help lists them", h.Name, hook.CommandName(h.Run))
		}
	}
}

func (srv *server) closeSocket() {
	if listener := srv.socket.Swap(nil); listener != nil {
		listener.Close()
	}
}

func (srv *server) socketPath() string {
	if listener := srv.socket.Load(); listener != nil {
		return listener.Path
	}
	return ""
}

// lastUsed is zero for a host that has no user.
func (srv *server) lastUsed() time.Time {
	if !srv.service.host.Attended(srv.service.life) {
		return time.Time{}
	}
	return *srv.used.Load()
}

func (srv *server) isReady() bool {
	select {
	case <-srv.ready:
		return true
	default:
		return false
	}
}

func (srv *server) onEvent(e event.Event) {
	srv.service.deliverer.Sessions.OnEvent(e)
	switch {
	case e.Kind == event.Mounted:
		srv.scheduler.Wake()
	case e.Kind == event.TurnStarted && e.Intent == event.User:
		srv.used.Store(new(time.Now()))
	}
}
