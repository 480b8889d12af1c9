package core

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/allowlist"
	"kcode.invalid/kcode.git/core/internal/logstore"
	"kcode.invalid/kcode.git/core/internal/pending"
	"kcode.invalid/kcode.git/core/internal/readhash"
	"kcode.invalid/kcode.git/core/internal/rulefiles"
	"kcode.invalid/kcode.git/core/internal/sandbox"
	"kcode.invalid/kcode.git/core/internal/spill"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/provider"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/environ"
)

// Host serves one project: it owns the tools, the extensions and the open sessions. It is safe for
// concurrent use.
type Host struct {
	opts  Options
	store logstore.Store
	bus   event.Bus
	// frontEnds holds the listeners of Listen.
	frontEnds event.Bus
	// saidNoSandbox is set once the user has been told why commands are asked about.
	saidNoSandbox atomic.Bool
	setup         atomic.Pointer[setup]
	catalog       atomic.Pointer[catalog]
	// scratch is the temporary folder of a host whose sessions are in memory, or "".
	scratch string
	// readHashes serves the calls that belong to no session.
	readHashes readhash.Table
	// saved holds the user's "always" answers.
	saved allowlist.List
	// sandbox confines the commands of every session.
	sandbox sandbox.Sandbox
	// life ends when the host closes.
	life context.Context
	end  context.CancelFunc

	// starting counts the start-up work, held the work that [Host.Wait] waits for, and turns the running turns.
	starting, held, turns pending.Counter
	// turnGate keeps a turn from beginning while [Host.BetweenTurns] makes its change.
	turnGate sync.Mutex
	// opening makes finding a session and opening it one step.
	opening sync.Mutex
	// worktrees holds the paths of those that resumed sessions have returned to.
	worktrees sync.Map
	closed    sync.Once

	mu       sync.Mutex
	startErr error
	required []func() error
	// addedFolders holds those of [Host.AddFolder].
	addedFolders []string
	live         []*Session
	active       *Session
	onClose      []func()
	onReload     []func(context.Context) error
	// early holds the notices raised before anybody called Listen; listened ends that.
	early    []event.Event
	listened bool
}

// setup is the settings and what is derived from them.
type setup struct {
	config    *config.Config
	providers *provider.Directory
	environ   []string
	rules     *rulefiles.Rules
	mode      permission.Mode
	// folders is permissions.add_dirs, resolved.
	folders []string
}

// Open returns a host with the built-in tools. It makes no request and starts no process.
// The caller closes it.
func Open(ctx context.Context, opts *Options) (*Host, error) {
	h := &Host{}
	if opts != nil {
		h.opts = *opts
	}
	h.bus.Subscribe(h.tellFrontEnds)
	err := h.applyDefaults()
	if err == nil {
		err = h.configure(h.opts.Config)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(h.scratch))
	}
	h.life, h.end = context.WithCancel(context.WithoutCancel(ctx))
	h.catalog.Store(&catalog{})
	h.mountBuiltins()
	if len(h.opts.Tools) > 0 {
		h.Mount(&Extension{Name: "embedder", Tools: h.opts.Tools})
	}
	h.saved.File = filepath.Join(h.Project().StateDir(), "allow.json") // outside the project, whose files a pull can change
	if err := h.saved.Load(); err != nil {
		h.Warn(ctx, "%v", err)
	}
	return h, nil
}

func (h *Host) configure(cfg *config.Config) (err error) {
	s := &setup{config: cfg, providers: provider.Open(cfg, h.Project().Home, h.Getenv)}
	secret := s.providers.SecretEnv()
	s.environ = slices.DeleteFunc(slices.Clone(h.opts.Environ), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(secret, name) || config.MayHoldSecret(name)
	})
	if s.rules, err = rulefiles.Load(h.Project(), cfg, h.Getenv); err != nil {
		return err
	}
	for _, problem := range s.rules.Problems {
		h.Warn(context.Background(), "%v", problem)
	}
	s.folders = h.configuredFolders(cfg)
	if s.mode, err = permission.ParseMode(cfg.Permissions.Mode); err == nil {
		h.setup.Store(s)
	}
	return err
}

// Config returns the settings, which must not be changed. It is for kcode's own modules, and may change in any release.
func (h *Host) Config() *config.Config { return h.setup.Load().config }

// Context returns a context that ends as soon as [Host.Close] is called, for work in the background.
// It is for kcode's own modules, and may change in any release.
func (h *Host) Context() context.Context { return h.life }

// Project returns the project. It is for kcode's own modules, and may change in any release.
func (h *Host) Project() *project.Project { return h.opts.Project }

// Store returns the project's saved sessions. It is for kcode's own modules, and may change in any release.
func (h *Host) Store() sessionlog.Store { return h.store }

// Providers returns the configured model services. It is for kcode's own modules, and may change in any release.
func (h *Host) Providers() *provider.Directory { return h.setup.Load().providers }

// Environ returns the environment for child processes, which lacks the providers' keys.
// It is for kcode's own modules, and may change in any release.
func (h *Host) Environ() []string { return slices.Clip(h.setup.Load().environ) }

// Getenv returns a variable of the host's whole environment. It is for kcode's own modules, and may change in any release.
func (h *Host) Getenv(name string) string {
	return environ.Get(h.opts.Environ, name)
}

func (h *Host) outputDir() string { return spill.Dir(h.Project()) }

// OnReload adds a step to [Host.Reload]. It is for kcode's own modules, and may change in any release.
func (h *Host) OnReload(reload func(ctx context.Context) error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.onReload = append(h.onReload, reload)
}

// Reload reads trust, settings and instructions again, then has the extensions reload themselves.
// It is for kcode's own modules, and may change in any release.
func (h *Host) Reload(ctx context.Context) error {
	h.Project().Recheck()
	if h.opts.Reconfigure != nil {
		cfg, err := h.opts.Reconfigure()
		if err == nil {
			err = h.configure(cfg)
		}
		if err != nil {
			return err
		}
	}
	for _, s := range h.Live() {
		s.forgetInstructions()
	}
	h.mu.Lock()
	steps := h.onReload
	h.mu.Unlock()
	err := h.saved.Load()
	for _, reload := range steps {
		err = errors.Join(err, reload(ctx))
	}
	if err == nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.startErr = nil
	}
	return err
}

// OnClose adds a step to [Host.Close]. Steps run last first, after the sessions have closed.
// It is for kcode's own modules, and may change in any release.
func (h *Host) OnClose(step func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.onClose = append(h.onClose, step)
}

// Close interrupts every turn, closes the sessions, and ends the jobs and the extensions' processes.
func (h *Host) Close() (err error) {
	h.closed.Do(func() {
		h.end()
		_ = h.starting.Wait(context.Background()) // fails only when its context ends
		for _, s := range h.Live() {
			err = errors.Join(err, s.Close())
		}
		h.mu.Lock()
		steps := h.onClose
		h.mu.Unlock()
		for _, step := range slices.Backward(steps) {
			step()
		}
		spill.Prune(h.outputDir())
		err = errors.Join(err, os.RemoveAll(h.scratch))
	})
	return err
}
