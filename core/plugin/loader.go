package plugin

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/watch"
	"kcode.invalid/kcode.git/core/plugin/internal/store"
	"kcode.invalid/kcode.git/core/plugin/policy"
	"kcode.invalid/kcode.git/core/proc"
)

const sourcePrefix = "plugin:"

// Options set up the loading of plugins. The zero value loads Content plugins only.
type Options struct {
	// Runtimes run the plugins that have code. Unless InProcess is set, [Worker] must have the same ones.
	Runtimes []Runtime
	// InProcess runs code with no worker. Grants still hold, but memory is not bounded and an endless
	// loop may never be stopped, so it is for plugins that you trust.
	InProcess bool
	// Watch reloads a plugin, between turns, when its files change.
	Watch bool
	// Origin tells where an installed plugin came from, or gives nil for one with no lock entry. It is
	// called only when the policy needs to know. Without it, such a policy refuses every plugin.
	Origin func(ctx context.Context, b *Bundle) (*policy.Origin, error)
	// Inject delivers a plugin's note to the agent. It defaults to [core.Session.Inject] on the active session.
	Inject func(core.Input) error
	// Subcommands are added to /plugins. Run gets what follows the subcommand's name.
	Subcommands []core.Command
}

// Loader keeps a host's plugins loaded. It is safe for concurrent use, and ends with the host.
type Loader struct {
	host *core.Host
	opts Options
	// cache is the folder of compiled code.
	cache string
	// recordings is the folder of recorded loads. With none, each top level runs.
	recordings string
	outside    outside
	life       context.Context
	end        context.CancelFunc
	// slots is replaced, never changed, so that the bus can read it freely.
	slots atomic.Pointer[map[string]*slot]
	// rules is the policy in force.
	rules atomic.Pointer[policy.Policy]

	// syncing lets one pass over the folders run at a time, and guards the next three.
	syncing sync.Mutex
	// told holds each plugin's latest problem, which a pass that changes nothing does not repeat.
	told map[string]string
	// blocked says that the policy has stopped the host's sessions.
	blocked bool
	watcher *watch.Set

	mu    sync.Mutex
	found []Info
	// guests holds every guest that is open, retired ones too.
	guests map[*guest]bool
}

// outside is all that a plugin can reach beyond tools, files and dialogs. A [Rig] replaces it.
type outside struct {
	send   func(*http.Request, reach) (*http.Response, error)
	run    func(context.Context, *exec.Cmd) (exitCode int, err error)
	inject func(core.Input) error
	// failed learns of a handler's error that is otherwise only a warning.
	failed func(error)
}

// Attach loads the user's and the project's plugins into a host, in the background, and adds /plugins.
//
// A plugin that fails to load is a warning. A policy that cannot be read or is not met is the error of
// [core.Host.Ready], and stops every session.
func Attach(host *core.Host, opts *Options) *Loader {
	l := newLoader(host, opts)
	l.recordings = filepath.Join(host.Project().Home, "cache", "loads")
	host.Mount(&core.Extension{Name: "plugins", Builtin: true, Commands: []core.Command{l.command()}})
	host.OnReload(func(ctx context.Context) error { return l.sync(ctx, everything) })
	// Locked here, so that a Reload that follows at once comes second.
	l.syncing.Lock()
	host.Start(func(ctx context.Context) error {
		defer l.syncing.Unlock()
		err := l.pass(ctx, first)
		l.blocked = err != nil
		return err
	})
	return l
}

func newLoader(host *core.Host, opts *Options) *Loader {
	l := &Loader{
		host: host, opts: *cmp.Or(opts, &Options{}), cache: cacheIn(host.Project().Home),
		told: map[string]string{}, guests: map[*guest]bool{},
	}
	l.life, l.end = context.WithCancel(context.Background())
	l.slots.Store(&map[string]*slot{})
	l.rules.Store(&policy.Policy{})
	l.outside = outside{send: network{host.Getenv}.send, run: proc.Run, failed: func(error) {}, inject: func(in core.Input) error {
		s, err := host.Active()
		if err == nil {
			s.Inject(in)
		}
		return err
	}}
	if l.opts.Inject != nil {
		l.outside.inject = l.opts.Inject
	}
	unsubscribe := host.Events().Subscribe(l.route)
	host.OnClose(func() {
		unsubscribe()
		l.close()
	})
	return l
}

// Reload brings the host in line with the plugin folders, the policy and trust, between turns. Plugins
// that have not changed keep running. It must not be called from within a turn.
func (l *Loader) Reload(ctx context.Context) error {
	l.syncing.Lock()
	blocked := l.blocked
	l.syncing.Unlock()
	if blocked {
		return l.host.Reload(ctx) // only that lets the sessions go on
	}
	return l.sync(ctx, changed)
}

func (l *Loader) sync(ctx context.Context, scope extent) error {
	l.syncing.Lock()
	defer l.syncing.Unlock()
	err := l.pass(ctx, scope)
	if ctx.Err() != nil || l.life.Err() != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	if err != nil && !l.blocked {
		l.host.Start(func(context.Context) error { return err })
	}
	l.blocked = err != nil
	return err
}

// slot returns the slot of that name, and makes it if need be.
func (l *Loader) slot(name string) *slot {
	l.mu.Lock()
	defer l.mu.Unlock()
	slots := *l.slots.Load()
	if slots[name] == nil {
		slots = maps.Clone(slots)
		slots[name] = &slot{
			loader: l, name: name, source: sourcePrefix + name,
			store: store.Store(filepath.Join(l.host.Project().StateDir(), "plugins", name+".db")),
		}
		l.slots.Store(&slots)
	}
	return slots[name]
}

// start is [slot.start] for a guest that must end with the loader.
func (l *Loader) start(ctx context.Context, s *slot, version *spec) (*guest, error) {
	g, err := s.start(ctx, version)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	l.guests[g] = true
	l.mu.Unlock()
	if l.life.Err() != nil {
		g.close()
		return nil, errors.New("the host has closed")
	}
	return g, nil
}

func (l *Loader) forget(g *guest) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.guests, g)
}

func (l *Loader) close() {
	l.end()
	l.syncing.Lock()
	watcher := l.watcher
	l.syncing.Unlock()
	if watcher != nil {
		watcher.Close()
	}
	l.mu.Lock()
	guests := slices.Collect(maps.Keys(l.guests))
	l.mu.Unlock()
	var closing sync.WaitGroup
	for _, g := range guests {
		closing.Go(g.close)
	}
	closing.Wait()
	for _, s := range *l.slots.Load() {
		_ = s.drain(context.Background()) // fails only when its context ends
	}
}
