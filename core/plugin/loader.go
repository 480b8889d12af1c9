package plugin

import (
	"cmp"
	"context"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/proc"
	"kcode.invalid/kcode.git/core/internal/watch"
	"kcode.invalid/kcode.git/core/plugin/internal/egress"
	"kcode.invalid/kcode.git/core/plugin/internal/instance"
	"kcode.invalid/kcode.git/core/plugin/internal/process"
	"kcode.invalid/kcode.git/core/plugin/internal/source"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/core/plugin/policy"
)

// Options set up the loading of plugins. The zero value loads Content plugins only.
type Options struct {
	// Runtimes run the plugins that have code. Unless InProcess is set, [Worker] must have the same ones.
	Runtimes []Runtime
	// InProcess runs code with no worker. Grants still hold, but memory is not bounded and an endless
	// loop may never be stopped, so it is for plugins that you trust.
	InProcess bool
	// Watch reloads a plugin, between turns, when its files change.
	Watch bool
	// Installer, if set, knows where installed plugins came from. Without one, a policy that asks refuses every plugin.
	Installer Installer
	// Inject delivers a plugin's note to the agent. It defaults to [core.Session.Inject] on the active session.
	Inject func(core.Input) error
}

// Installed is a plugin as it was read from disk, for an [Installer] to look up.
type Installed struct {
	Name string
	// Path is the plugin's folder, or its single file.
	Path string
	// Scope is "user" or "project".
	Scope string
	// Files holds the manifest and the code, by slash path. What runs is these bytes, whatever becomes of the files.
	// It must not be changed.
	Files map[string][]byte
}

func installed(tree *source.Tree) Installed {
	return Installed{Name: tree.Manifest.Name, Path: tree.Path, Scope: tree.Scope, Files: tree.Files}
}

// Installer is what puts plugins into the plugin folders. The module registry has one.
type Installer interface {
	// Origin tells where a plugin came from, or gives nil for one with no lock entry. It is called only
	// when the policy needs to know.
	Origin(ctx context.Context, p Installed) (*policy.Origin, error)
	// Given returns the grants that the user has added to those of another agent's plugin, and Give records one more.
	Given(p Installed) manifest.Grants
	Give(ctx context.Context, p Installed, grant manifest.Grant) error
	// Commands returns more subcommands for /plugins. Run gets what follows the subcommand's name.
	Commands(*Loader) []core.Command
}

// Loader keeps a host's plugins loaded. It is safe for concurrent use, and ends with the host.
type Loader struct {
	host  *core.Host
	opts  Options
	group *instance.Group
	// started is closed when the first load has ended. Every reload waits for that.
	started chan struct{}
	// rules is the policy in force.
	rules atomic.Pointer[policy.Policy]

	// reconciling lets one reconcile run at a time, and guards the next two. It is taken before mu.
	reconciling sync.Mutex
	// reported holds each plugin's latest problem by its path, so that a reload does not repeat it.
	reported map[string]string
	watcher  *watch.Set

	mu    sync.Mutex
	infos []Info
	// unmet is why the policy stops the host's sessions, or nil.
	unmet error
}

// Attach loads the user's and the project's plugins into a host, in the background, and adds /plugins.
// It takes one [Options] or none.
//
// A plugin that fails to load is a warning. A policy that cannot be read or is not met is the error of
// [core.Host.Ready], and stops every session until a reload finds it met.
func Attach(host *core.Host, opts ...*Options) *Loader {
	l := &Loader{host: host, started: make(chan struct{})}
	if given := cmp.Or(opts...); given != nil {
		l.opts = *given
	}
	l.rules.Store(&policy.Policy{})
	l.group = instance.NewGroup(host, l.groupOptions())
	host.Mount(&core.Extension{Name: "plugins", Builtin: true, Commands: []core.Command{l.command()}})
	host.Require(l.unmetPolicy)
	host.OnReload(func(ctx context.Context) error { return l.reload(ctx, reloadAll) })
	host.OnClose(l.close)
	host.Start(func(ctx context.Context) error {
		defer close(l.started)
		_ = l.reconcile(ctx, firstLoad) // the policy's error reaches the host through unmetPolicy
		return nil
	})
	return l
}

func (l *Loader) groupOptions() instance.Options {
	home := l.host.Project().Home
	opts := instance.Options{
		Process: process.Options{
			Runtimes: l.opts.Runtimes, InProcess: l.opts.InProcess,
			CacheDir: process.CacheIn(home), RecordingDir: filepath.Join(home, "cache", "loads"),
		},
		Send:         egress.Network{Getenv: l.host.Getenv}.Send,
		Run:          proc.Run,
		RunsPrograms: true,
		Inject:       l.opts.Inject,
		AfterFunc:    func(d time.Duration, f func()) func() bool { return time.AfterFunc(d, f).Stop },
		Failed:       func(error) {},
		Allow:        l.allow,
		Required:     func(name string) bool { return l.rules.Load().RequiresPlugin(name) },
	}
	if installer := l.opts.Installer; installer != nil {
		opts.Give = func(ctx context.Context, cfg *instance.Config, g manifest.Grant) error {
			return installer.Give(ctx, installed(cfg.Tree), g)
		}
	}
	if opts.Inject == nil {
		opts.Inject = l.injectIntoActive
	}
	return opts
}

func (l *Loader) injectIntoActive(in core.Input) error {
	s, err := l.host.Active()
	if err != nil {
		return err
	}
	s.Inject(in)
	return nil
}

// allow says why the policy refuses a plugin, or returns nil.
func (l *Loader) allow(ctx context.Context, cfg *instance.Config) error {
	name := cfg.Manifest.Name
	subject := policy.Plugin{Name: name, Grants: cfg.Grants, Dev: l.host.Project().Dev(name)}
	if l.opts.Installer != nil {
		subject.Origin = sync.OnceValues(func() (*policy.Origin, error) { return l.opts.Installer.Origin(ctx, installed(cfg.Tree)) })
	}
	return l.rules.Load().Allow(subject)
}

func (l *Loader) unmetPolicy() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.unmet
}

// Reload brings the host in line with the plugin folders, the policy and trust, between turns. Plugins
// that have not changed keep running. It must not be called from within a turn.
// It is for kcode's own modules, and may change in any release.
func (l *Loader) Reload(ctx context.Context) error { return l.reload(ctx, reloadChanged) }

func (l *Loader) reload(ctx context.Context, mode reloadMode) error {
	select {
	case <-l.started:
		return l.reconcile(ctx, mode)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// close runs once the host's context has ended, which cuts short a reconcile that is under way.
func (l *Loader) close() {
	l.reconciling.Lock()
	watcher := l.watcher
	l.reconciling.Unlock()
	if watcher != nil {
		watcher.Close()
	}
	l.group.Close()
}
