package instance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/process"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/worker"
)

const (
	// loadTime bounds a load that waits for the host, as every turn waits for the load.
	loadTime = 2 * time.Minute
	// maxWarnings is how many different warnings one instance may raise.
	maxWarnings = 100
)

// Instance is one run of a plugin: a process and what it has registered. It is safe for concurrent use.
type Instance struct {
	*Config
	Plugin *Plugin
	Host   *core.Host
	// API is nil for a plugin with no code, as table and process are.
	API     API
	table   bind.Table
	process process.Process
	// compute is the compute token: sending takes it, and receiving gives it back.
	compute chan struct{}
	alarm   alarm
	// invoked says that some handler has begun to run.
	invoked atomic.Bool

	mu sync.Mutex
	// ext is what the instance has registered.
	ext       core.Extension
	handlers  map[handlerKey]Handler
	listeners []*listener
	warned    map[string]bool
	// released holds the IDs of functions that the runtime has yet to be told it may forget.
	released  []string
	timers    map[int]*timer
	lastTimer int
	installed bool
	// running counts invocations. A retired instance is closed when the last one ends.
	running int
	retired bool
}

// load reads the plugin's content and runs its top level, or with replay its recording if there is one.
func load(ctx context.Context, p *Plugin, cfg *Config, replay bool) (*Instance, error) {
	in := &Instance{
		Config: cfg, Plugin: p, Host: p.Group.Host, compute: make(chan struct{}, 1),
		handlers: map[handlerKey]Handler{}, warned: map[string]bool{}, timers: map[int]*timer{},
	}
	if cfg.Content != nil {
		ext, problems := cfg.Content()
		for _, line := range plain.Condense(problems, func() string { return "`kcode plugins validate` lists them" }) {
			in.Warn(ctx, "%s", line)
		}
		in.ext = *ext
		in.ext.Commands = slices.Clone(ext.Commands)
	}
	in.ext.Name = p.Source
	if cfg.Programs != nil {
		cfg.Programs.Start(ctx, in, &in.ext)
	}
	for _, trigger := range cfg.Manifest.Triggers {
		in.ext.Timers = append(in.ext.Timers, core.Timer{Name: trigger.Name, Schedule: trigger.Schedule, Fire: func() {
			in.Host.Emit(core.WithOrigin(p.Context(), "", event.Automation), event.TimerTickData{Name: trigger.Name})
		}})
	}
	if cfg.Entry == "" {
		return in, nil
	}
	if err := in.loadCode(ctx, replay); err != nil {
		in.Close()
		return nil, in.explain(err)
	}
	return in, nil
}

func (in *Instance) loadCode(ctx context.Context, replay bool) (err error) {
	in.API = in.Dialect.Bind(in)
	in.table = in.API.Table()
	code := &abi.Code{
		Name: in.Manifest.Name, API: in.table.Describe(in.Dialect.Name),
		Entry: in.Entry, Files: maps.Clone(in.Files), MemoryMB: in.Limits.MemoryMB,
	}
	delete(code.Files, manifest.File)
	job := process.Job{Kind: abi.Kind(in.Manifest.Kind), Code: code, LoadTime: min(wallFactor*in.Limits.ToolTime, loadTime)}
	group := in.Plugin.Group
	if replay {
		in.process, replay = process.Replay(group.life, &group.Process, job)
	}
	if !replay {
		if in.process, err = process.Start(ctx, &group.Process, job); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, loadTime, fmt.Errorf("it was still loading after %v", loadTime))
	defer cancel()
	_, err = in.run(ctx, abi.RoleLoad, func(ctx context.Context, host abi.HostFunc) (json.RawMessage, error) {
		return nil, in.process.Load(ctx, host)
	})
	return err
}

// explain bounds the text of the code's error, and adds the fix to a worker's.
func (in *Instance) explain(err error) error {
	switch outOfMemory := errors.Is(err, worker.ErrMemory); {
	case outOfMemory && abi.Kind(in.Manifest.Kind) == abi.Wasm:
		// wazero lets a stack grow past most limits before it calls that an overflow.
		return fmt.Errorf("stack overflow or %w; look for recursion without end, hold less, or raise plugin_limits.memory_mb", err)
	case outOfMemory:
		return fmt.Errorf("%w; hold less, or raise plugin_limits.memory_mb", err)
	case len(err.Error()) > wire.MaxMessage:
		return errors.New(wire.Clip(err.Error()))
	}
	return err
}

// Close ends the process at once. It is for an instance that will not be installed after all.
func (in *Instance) Close() {
	in.mu.Lock()
	in.stopTimersLocked()
	in.mu.Unlock()
	if in.process != nil {
		_ = in.process.Close() // nothing is left that could use the error
	}
	if in.Programs != nil {
		in.Programs.Close()
	}
	in.Plugin.Group.untrack(in)
}

// retire closes the instance once its running invocations have ended.
func (in *Instance) retire() {
	in.mu.Lock()
	in.retired = true
	in.stopTimersLocked()
	idle := in.running == 0
	in.mu.Unlock()
	if idle {
		in.Close()
	}
}

// acquire keeps the instance open until release, and reports false for one that is retired.
func (in *Instance) acquire() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	if !in.retired {
		in.running++
	}
	return !in.retired
}

func (in *Instance) release() {
	in.mu.Lock()
	in.running--
	last := in.retired && in.running == 0
	in.mu.Unlock()
	if last {
		in.Close()
	}
}

// Edit changes what the instance has registered, and shows that in the host if the instance is installed.
// change must call no method of the instance or of its handlers.
func (in *Instance) Edit(change func(ext *core.Extension)) {
	in.mu.Lock()
	change(&in.ext)
	in.mu.Unlock()
	in.Plugin.remount(in)
}

// Extension returns a copy of what is registered, which later edits leave alone.
func (in *Instance) Extension() *core.Extension {
	in.mu.Lock()
	defer in.mu.Unlock()
	ext := in.ext
	ext.Tools, ext.Shadows, ext.Commands = slices.Clone(ext.Tools), slices.Clone(ext.Shadows), slices.Clone(ext.Commands)
	ext.Timers, ext.Display.Keys = slices.Clone(ext.Timers), slices.Clone(ext.Display.Keys)
	ext.Display.Status, ext.Display.Renderers = maps.Clone(ext.Display.Status), maps.Clone(ext.Display.Renderers)
	return &ext
}

// Warn tells the user of a problem with the plugin, once in the instance's life.
func (in *Instance) Warn(ctx context.Context, format string, args ...any) {
	text := wire.Clip(fmt.Sprintf(format, args...))
	in.mu.Lock()
	fresh := !in.warned[text] && len(in.warned) < maxWarnings
	if fresh {
		in.warned[text] = true
	}
	in.mu.Unlock()
	if fresh {
		in.Host.Warn(core.WithOrigin(ctx, in.Plugin.Source, ""), "plugin %q: %s", in.Plugin.Name, text)
	}
}

// ReportFailure tells the user that the handler of an event has failed, since no caller will.
func (in *Instance) ReportFailure(ctx context.Context, event string, err error) {
	if ctx.Err() == nil {
		in.Plugin.Group.Failed(err)
		in.Warn(ctx, "its handler for %s failed: %v", event, err)
	}
}

// WithShadows returns a copy of grants, with "replace-builtin" added if the code has replaced a tool
// without a manifest that says so.
func (in *Instance) WithShadows(grants manifest.Grants) manifest.Grants {
	grants = append(manifest.Grants{}, grants...)
	if shadows := in.Extension().Shadows; len(shadows) > 0 && !grants.Has("replace-builtin") {
		grants = append(grants, manifest.Grant{Capability: "replace-builtin", Scope: shadows})
	}
	return grants
}

// Provides lists the names of what the instance has registered, by "tools", "commands", "skills", "agents",
// "styles", "themes", "events", "hooks", "servers", "timers" and "keys".
func (in *Instance) Provides() map[string][]string {
	ext, all := in.Extension(), map[string][]string{}
	add := func(kind, name string) {
		if !slices.Contains(all[kind], name) {
			all[kind] = append(all[kind], name)
		}
	}
	for _, t := range ext.Tools {
		add("tools", t.Name)
	}
	for _, c := range ext.Commands {
		add("commands", "/"+c.Name)
	}
	for _, s := range ext.Skills {
		add("skills", s.Name)
	}
	for _, a := range ext.Agents {
		add("agents", a.Name)
	}
	for _, s := range ext.Styles {
		add("styles", s.Name)
	}
	for _, t := range ext.Themes {
		add("themes", t.Name)
	}
	for _, t := range ext.Timers {
		add("timers", t.Name)
	}
	for _, k := range ext.Display.Keys {
		add("keys", k.Chord)
	}
	for _, s := range ext.MCPServers {
		add("servers", s.Name)
	}
	if events, ok := in.Grants.Find(manifest.CommandHooks); ok {
		all["hooks"] = slices.Clone(events.Scope)
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	for key := range in.handlers {
		switch key.role {
		case abi.RoleEvent:
			add("events", key.name)
		case abi.RoleGate, abi.RoleInput, abi.RoleIntercept:
			add("hooks", key.name)
		}
	}
	slices.Sort(all["events"])
	slices.Sort(all["hooks"])
	return all
}
