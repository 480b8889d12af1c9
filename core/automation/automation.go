// Package automation makes a host work while nobody types. It runs the [[hooks]] of the settings and
// the timers of extensions, watches the project, and answers the other kcode processes on a socket.
//
// [Attach] is enough for the hooks on a host's own events. [Service.Listen] or [Service.Serve] adds
// the rest to a host that lives long. [Hosts], [Send], [Reconnect] and [Stop] reach those from outside.
package automation

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/automation/internal/awake"
	"kcode.invalid/kcode.git/core/automation/internal/spool"
	"kcode.invalid/kcode.git/core/event"
)

// sourcePrefix starts the source of all that a hook does.
const sourcePrefix = "hook:"

var errClosing = errors.New("kcode is closing")

// Service is one host's automation. It is safe for concurrent use, and ends with the host.
type Service struct {
	host  *core.Host
	life  context.Context
	hooks atomic.Pointer[[]*hook]
	// station is nil until the host is known to live long.
	station  atomic.Pointer[station]
	spool    *spool.Spool
	ledger   ledger
	edits    edits
	sessions sessions
	awake    awake.Keeper
	// problems holds what was wrong with each hook's latest firing, by its name.
	problems sync.Map
	// sleepless is set once the user knows that keep_awake does not work.
	sleepless atomic.Bool

	// spawning orders the start of work against the wait for it.
	spawning sync.Mutex
	work     sync.WaitGroup

	mu     sync.Mutex
	lanes  map[string]*lane
	setups []setup
}

// Attach gives a host its hooks, /hooks and keep_awake. A hook with a mistake is left out, with a warning.
// Attach it before other modules, so that [Stop] returns only when they have closed too.
func Attach(host *core.Host) *Service {
	state := host.Project().StateDir()
	s := &Service{
		host: host, life: host.Context(), lanes: map[string]*lane{},
		spool: spool.New(filepath.Join(state, "triggers")), ledger: ledger(filepath.Join(state, "hooks.json")),
	}
	s.sessions.host = host
	_ = s.load(s.life) // it only warns
	host.OnReload(s.load)
	host.Mount(&core.Extension{
		Name: "automation", Builtin: true, Commands: []core.Command{s.command()},
		Hooks: core.Hooks{TurnStart: s.turnStarts, TurnEnd: func(_ context.Context, session *core.Session) error {
			s.awake.Release(session.ID())
			return nil
		}},
	})
	unsubscribe := host.Events().Subscribe(s.hear)
	host.OnClose(func() {
		unsubscribe()
		s.close()
	})
	return s
}

func (s *Service) load(ctx context.Context) error {
	hooks := parseHooks(s.host.Config())
	for _, h := range hooks {
		if h.mistake != nil {
			s.host.Warn(ctx, "%v", h.mistake)
		}
	}
	s.hooks.Store(&hooks)
	s.station.Load().poke()
	return nil
}

// listening returns the working hooks on one source.
func (s *Service) listening(on string) (found []*hook) {
	for _, h := range *s.hooks.Load() {
		if h.works() && strings.EqualFold(h.On, on) {
			found = append(found, h)
		}
	}
	return found
}

// hook returns the working hook of that name, or nil.
func (s *Service) hook(name string) *hook {
	hooks := *s.hooks.Load()
	if i := slices.IndexFunc(hooks, func(h *hook) bool { return h.works() && h.Name == name }); i >= 0 {
		return hooks[i]
	}
	return nil
}

// hear is the subscription to the bus. It only queues.
func (s *Service) hear(e event.Event) {
	if st := s.station.Load(); st != nil {
		st.hear(e)
	}
	switch e.Kind {
	case event.TurnFinished:
		for _, h := range s.listening(onTurnFinished) {
			session := s.sessions.live(e.Session)
			if session != nil && session.Status().Parent == "" && (!strings.HasPrefix(e.Source, sourcePrefix) || !h.submits()) {
				s.fire(h, &firing{origin: session.ID()})
			}
		}
	case event.WorktreeCreated:
		s.worktreeCreated(e)
	}
}

func (s *Service) turnStarts(ctx context.Context, session *core.Session) error {
	s.stayAwake(session)
	s.awaitSetup(ctx, session)
	return nil
}

func (s *Service) stayAwake(session *core.Session) {
	if s.host.Config().SessionDaemon.KeepAwake && !s.sleepless.Load() {
		s.awake.Hold(session.ID(), s.host.Environ(), func(err error) {
			// A run that ends by itself is often on a server, which has no inhibitor and needs none.
			if !s.sleepless.Swap(true) && s.station.Load() != nil {
				s.spawn(func() {
					s.host.Warn(s.life, "the system may sleep during a turn: %v; mend that, or turn session_daemon.keep_awake off", err)
				})
			}
		})
	}
}

// spawn runs work in the background, unless the host is closing. The host waits for it as it closes.
func (s *Service) spawn(work func()) bool {
	s.spawning.Lock()
	defer s.spawning.Unlock()
	if s.life.Err() == nil {
		s.work.Go(work)
		return true
	}
	return false
}

func (s *Service) close() {
	s.spawning.Lock()
	st := s.station.Load() // no work starts after this
	s.spawning.Unlock()
	s.work.Wait()
	s.abandon()
	s.spool.Close()
	if st != nil && st.server != nil {
		st.server.Close()
	}
}
