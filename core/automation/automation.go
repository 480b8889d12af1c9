package automation

import (
	"context"
	"sync/atomic"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/automation/internal/awake"
	"kcode.invalid/kcode.git/core/automation/internal/control"
	"kcode.invalid/kcode.git/core/automation/internal/delivery"
	"kcode.invalid/kcode.git/core/automation/internal/hook"
	"kcode.invalid/kcode.git/core/automation/internal/runner"
	"kcode.invalid/kcode.git/core/automation/internal/tasks"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/event"
)

// Service is one host's automation. It is safe for concurrent use, and ends with the host.
type Service struct {
	host      *core.Host
	life      context.Context
	tasks     *tasks.Group
	deliverer *delivery.Deliverer
	runner    *runner.Runner
	// server is nil until the host is known to live long.
	server atomic.Pointer[server]
	awake  awake.Keeper
	// cannotKeepAwake is set once the user knows that keep_awake does not work.
	cannotKeepAwake atomic.Bool
}

// Trigger fires the hooks that are on "webhook:NAME".
type Trigger struct {
	Name string `json:"name"`
	// Text reaches the model marked as data. It may have up to 256 KiB.
	Text string `json:"text,omitempty"`
	// Session is the title of a session to use in place of the hooks' own.
	Session string `json:"session,omitempty"`
}

// Attach gives a host its hooks, /hooks and keep_awake. A hook with a mistake is left out, with a warning.
// Attach it before other modules, so that [Stop] returns only when they have closed too.
func Attach(host *core.Host) *Service {
	s := &Service{host: host, life: host.Context(), tasks: tasks.NewGroup(host.Context())}
	s.deliverer = delivery.New(host, s.describeSelf)
	s.runner = runner.New(host, s.tasks, s.deliverer)
	s.loadHooks(s.life)
	host.OnReload(func(ctx context.Context) error {
		s.loadHooks(ctx)
		return nil
	})
	hooks := core.Hooks{TurnStart: s.turnStart, TurnEnd: s.turnEnd}
	delivery.AddHooks(&hooks)
	host.Mount(&core.Extension{Name: "automation", Builtin: true, Commands: []core.Command{s.command()}, Hooks: hooks})
	unsubscribe := host.Events().Subscribe(s.onEvent)
	host.OnClose(func() {
		unsubscribe()
		s.close()
	})
	return s
}

// Check returns the mistakes in the enabled hooks, each with its file and line.
func Check(cfg *config.Config) []error { return hook.Parse(cfg).Mistakes() }

// Fire runs a trigger's hooks from this host, after any triggers that an earlier host left, and waits.
// It returns the hooks' replies, also beside an error. It is for kcode's own modules, and may change in any release.
func (s *Service) Fire(ctx context.Context, t Trigger) (replies []string, _ error) {
	return s.runner.FireAndWait(ctx, control.Trigger(t))
}

// Inject gives a note to the active session, as [core.Session.Inject] does. If another host has that
// session, the note goes there.
//
// It is for kcode's own modules, and may change in any release.
func (s *Service) Inject(in core.Input) error { return s.deliverer.Inject(in) }

func (s *Service) loadHooks(ctx context.Context) {
	hooks := hook.Parse(s.host.Config())
	for _, mistake := range hooks.Mistakes() {
		s.host.Warn(ctx, "%v", mistake)
	}
	s.runner.SetHooks(hooks)
	if srv := s.server.Load(); srv != nil {
		srv.scheduler.Wake()
	}
}

func (s *Service) describeSelf() (socket string, lastUsed time.Time) {
	if srv := s.server.Load(); srv != nil {
		return srv.socketPath(), srv.lastUsed()
	}
	return "", time.Time{}
}

// onEvent is the subscription to the bus. It does not block.
func (s *Service) onEvent(e event.Event) {
	if srv := s.server.Load(); srv != nil {
		srv.onEvent(e)
	}
	s.runner.OnEvent(e)
}

func (s *Service) turnStart(ctx context.Context, session *core.Session) error {
	if s.host.Config().SessionDaemon.KeepAwake && !s.cannotKeepAwake.Load() {
		s.awake.Hold(session.ID(), s.host.Environ(), s.keepAwakeFailed)
	}
	s.runner.AwaitSetup(ctx, session)
	return nil
}

func (s *Service) turnEnd(_ context.Context, session *core.Session) error {
	s.awake.Release(session.ID())
	return nil
}

func (s *Service) keepAwakeFailed(err error) {
	// A run that ends by itself is often on a server, which has no inhibitor and needs none.
	if s.cannotKeepAwake.Swap(true) || s.server.Load() == nil {
		return
	}
	s.tasks.Go(func() {
		s.host.Warn(s.life, "the system may sleep during a turn: %v; mend that, or turn session_daemon.keep_awake off", err)
	})
}

func (s *Service) close() {
	s.tasks.Wait()
	s.runner.Close()
	if srv := s.server.Load(); srv != nil {
		srv.closeSocket()
	}
}
