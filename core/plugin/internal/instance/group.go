package instance

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/plugin/internal/egress"
	"kcode.invalid/kcode.git/core/plugin/internal/process"
	"kcode.invalid/kcode.git/core/plugin/internal/store"
	"kcode.invalid/kcode.git/core/plugin/manifest"
)

const sourcePrefix = "plugin:"

// Options say where a group's code runs, and what it reaches beyond the host's tools, files and dialogs.
// The test host replaces the latter with scripts. Only Give may be nil.
type Options struct {
	Process process.Options
	// Send makes one HTTP request, to an address within reach.
	Send func(*http.Request, egress.Reach) (*http.Response, error)
	// Run runs a program to its end.
	Run func(context.Context, *exec.Cmd) (exitCode int, err error)
	// RunsPrograms lets the hooks, servers and shell commands of another agent's plugin start.
	RunsPrograms bool
	// Inject delivers a note to the agent.
	Inject func(core.Input) error
	// AfterFunc is [time.AfterFunc], which returns the timer's Stop.
	AfterFunc func(time.Duration, func()) (stop func() bool)
	// Failed learns of a handler's error that is otherwise only a warning.
	Failed func(error)
	// Allow says why the policy refuses a plugin with that config, or returns nil.
	Allow func(context.Context, *Config) error
	// Give, which may be nil, records a grant that the user has given to a running plugin.
	Give func(context.Context, *Config, manifest.Grant) error
	// Required reports whether the policy requires the plugin of that name.
	Required func(name string) bool
}

// Group is the plugins of one host. It is safe for concurrent use.
type Group struct {
	Options
	Host *core.Host

	// life ends when the group is closed.
	life        context.Context
	end         context.CancelFunc
	unsubscribe func()
	// plugins is replaced, never changed, so that the bus can read it without a lock.
	plugins atomic.Pointer[map[string]*Plugin]

	// announcing makes it one step to note that a session has opened and to tell the installed plugins,
	// and likewise to install a plugin and tell it of the sessions so far. It guards opened.
	announcing sync.Mutex
	// opened holds the event with which each open session began, oldest first.
	opened []event.Event

	mu sync.Mutex
	// open holds every instance that has not been closed, installed or not.
	open map[*Instance]bool
}

// NewGroup returns a group with no plugins, which passes the host's events on to them. The caller closes it.
func NewGroup(host *core.Host, opts Options) *Group {
	g := &Group{Options: opts, Host: host, open: map[*Instance]bool{}}
	g.life, g.end = context.WithCancel(context.Background())
	g.plugins.Store(&map[string]*Plugin{})
	for _, s := range host.Live() {
		data := event.SessionOpenedData{Parent: s.Status().Parent}
		g.opened = append(g.opened, event.Event{Kind: event.SessionOpened, Source: "embedder", Intent: event.System, Session: s.ID(), Data: data})
	}
	g.unsubscribe = host.Events().Subscribe(g.route)
	return g
}

// Plugins returns every plugin that has been asked for, by name. The map must not be changed.
func (g *Group) Plugins() map[string]*Plugin { return *g.plugins.Load() }

// Plugin returns the plugin of that name, and makes it if need be.
func (g *Group) Plugin(name string) *Plugin {
	g.mu.Lock()
	defer g.mu.Unlock()
	if p := g.Plugins()[name]; p != nil {
		return p
	}
	p := &Plugin{
		Group: g, Name: name, Source: sourcePrefix + name,
		Store: store.Of(g.Host.Project().StateDir(), name),
	}
	plugins := maps.Clone(g.Plugins())
	plugins[name] = p
	g.plugins.Store(&plugins)
	return p
}

// Running returns the installed instance of the named plugin, or nil.
func (g *Group) Running(name string) *Instance {
	if p := g.Plugins()[name]; p != nil {
		return p.Current()
	}
	return nil
}

// track makes an instance end with the group.
func (g *Group) track(in *Instance) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.life.Err() != nil {
		return errors.New("the host has closed")
	}
	g.open[in] = true
	return nil
}

func (g *Group) untrack(in *Instance) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.open, in)
}

// Close ends every instance, and waits for the handlers that were running.
func (g *Group) Close() {
	g.unsubscribe()
	g.end()
	g.mu.Lock()
	open := slices.Collect(maps.Keys(g.open))
	g.mu.Unlock()
	var closing sync.WaitGroup
	for _, in := range open {
		closing.Go(in.Close)
	}
	closing.Wait()
	for _, p := range g.Plugins() {
		_ = p.Drain(context.Background()) // fails only when its context ends
	}
}
