package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/core/worker"
)

// spec is one version of a plugin, with all that the user has decided about it.
type spec struct {
	*Bundle
	grants   manifest.Grants
	settings map[string]any
	limits   config.PluginLimits
	trusted  bool
	// content is read once, so that a restart brings in no file that was not checked.
	content func() (*core.Extension, []error)
}

// guest is one life of a plugin: a process and what it has registered. A restart or a reload makes a new one.
type guest struct {
	*spec
	slot *slot
	host *core.Host
	// process is nil for a Content plugin.
	process process
	// turn is held by the one invocation that may compute.
	turn  chan struct{}
	alarm alarm
	// used says that an invocation has begun.
	used atomic.Bool

	mu sync.Mutex
	// ext is what the guest has registered. Change it through edit.
	ext       core.Extension
	handlers  map[string]handler
	listeners []*listener
	// chains holds the handlers of each gate, transform and intercept point.
	chains map[string][]handler
	// keys holds the handler of each chord.
	keys   map[string]handler
	tests  []test
	kage   kageState
	warned map[string]bool
	// running counts invocations. A retired guest is closed when the last one ends.
	running int
	retired bool
}

// handler is a function of the guest's.
type handler struct {
	// key finds the same handler in a later guest of the slot.
	key, role string
	id        funcRef
	owner     *guest
}

// loadTime bounds a load that waits for the host, as every turn waits for the load.
const loadTime = 2 * time.Minute

// start loads a version of the plugin. The guest has no effect on the host until it is installed.
func (s *slot) start(ctx context.Context, version *spec) (*guest, error) {
	g := &guest{
		spec: version, slot: s, host: s.loader.host, turn: make(chan struct{}, 1),
		handlers: map[string]handler{}, chains: map[string][]handler{}, keys: map[string]handler{}, warned: map[string]bool{},
	}
	if g.content != nil {
		ext, problems := g.content()
		for _, problem := range problems {
			g.warn(ctx, "%v", problem)
		}
		g.ext = *ext
		g.ext.Commands = slices.Clone(ext.Commands)
	}
	g.ext.Name = s.source
	for _, trigger := range g.Manifest.Triggers {
		g.ext.Timers = append(g.ext.Timers, core.Timer{Name: trigger.Name, Schedule: trigger.Schedule, Fire: func() {
			g.host.Emit(core.WithOrigin(s.loader.life, s.source, event.Automation), event.TimerTickData{Name: trigger.Name})
		}})
	}
	if g.entry == "" {
		return g, nil
	}
	if err := g.load(ctx); err != nil {
		g.close()
		if errors.Is(err, errStale) {
			return s.start(context.WithValue(ctx, staleKey{}, true), version)
		}
		return nil, g.explain(err)
	}
	return g, nil
}

func (g *guest) load(ctx context.Context) (err error) {
	kind := Kind(g.Manifest.Kind)
	code := &Code{Name: g.Manifest.Name, Dialect: g.dialect, Entry: g.entry, Files: maps.Clone(g.Files), MemoryMB: g.limits.MemoryMB}
	delete(code.Files, manifest.File)
	load := g.record
	if d := g.recorded(ctx, kind, code); d != nil {
		g.process, load = d, d.load
	} else if g.process, err = startProcess(ctx, &g.slot.loader.opts, kind, code, g.slot.loader.cache); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, loadTime, fmt.Errorf("it was still loading after %v", loadTime))
	defer cancel()
	_, err = g.run(ctx, roleLoad, func(ctx context.Context, host Host) (json.RawMessage, error) {
		return nil, load(ctx, kind, code, host)
	})
	return err
}

// explain bounds the text of a guest's error, and adds the fix to a worker's.
func (g *guest) explain(err error) error {
	if errors.Is(err, worker.ErrMemory) && Kind(g.Manifest.Kind) == Wasm {
		// wazero lets a stack grow past most limits before it calls that an overflow.
		return fmt.Errorf("stack overflow or %w; look for recursion without end, hold less, or raise plugin_limits.memory_mb", err)
	}
	if errors.Is(err, worker.ErrMemory) {
		return fmt.Errorf("%w; hold less, or raise plugin_limits.memory_mb", err)
	}
	if text := err.Error(); len(text) > maxMessage {
		return errors.New(clip(text))
	}
	return err
}

func (g *guest) close() {
	if g.process != nil {
		_ = g.process.Close() // nothing is left that could use the error
	}
	g.slot.loader.forget(g)
}

// retire closes the guest once its running invocations have ended.
func (g *guest) retire() {
	g.mu.Lock()
	g.retired = true
	idle := g.running == 0
	g.mu.Unlock()
	if idle {
		g.close()
	}
}

// enter keeps the guest open until leave, and reports false for one that is retired.
func (g *guest) enter() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.retired {
		g.running++
	}
	return !g.retired
}

func (g *guest) leave() {
	g.mu.Lock()
	g.running--
	last := g.retired && g.running == 0
	g.mu.Unlock()
	if last {
		g.close()
	}
}

// handle registers a function under a role and a name. Of several with the same two, each is told
// apart by its place.
func (g *guest) handle(role, name string, id funcRef) (handler, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if id == "" {
		return handler{}, errors.New("its handler must be a function")
	}
	if len(name) > 256 || len(id) > 4096 {
		return handler{}, fmt.Errorf("the name %.80q is past the limit of 256 bytes, or its handler's ID past 4096", name)
	}
	if len(g.handlers) >= maxHandlers {
		return handler{}, fmt.Errorf("a plugin may have %d handlers at most", maxHandlers)
	}
	h := handler{role: role, id: id, owner: g}
	for n := 0; h.key == "" || g.handlers[h.key].owner != nil; n++ {
		h.key = fmt.Sprint(role, " ", name, " ", n)
	}
	g.handlers[h.key] = h
	return h, nil
}

// drop forgets a handler that has been replaced or removed.
func (h handler) drop() {
	h.owner.mu.Lock()
	defer h.owner.mu.Unlock()
	delete(h.owner.handlers, h.key)
}

// invoke runs the handler. If its guest has been replaced, it runs the successor's.
func (h handler) invoke(ctx context.Context, args ...any) (json.RawMessage, error) {
	encoded, err := encode(append([]any{}, args...))
	if err != nil {
		return nil, err
	}
	for attempts := 3; ; {
		g, err := h.owner.slot.live()
		if err != nil {
			return nil, err
		}
		result, err := g.invoke(ctx, h, encoded)
		switch {
		case errors.Is(err, errGone) && g.used.Load():
			// It only queued. Each such restart has cost another call, so they cannot go on for ever.
		case !errors.Is(err, errGone) && (!errors.Is(err, errStranded) || !h.repeatable(ctx)):
			return result, err
		default:
			attempts--
			if attempts == 0 {
				return nil, err
			}
		}
	}
}

// repeatable reports whether a run that was cut short may begin again. To ask a check twice is better
// than to fail open, and a read-only tool has changed nothing but its own store.
func (h handler) repeatable(ctx context.Context) bool {
	return h.role == roleGate || h.role == roleInput || h.role == roleIntercept || h.role == roleTool && core.ReadOnly(ctx)
}

func (g *guest) invoke(ctx context.Context, h handler, args json.RawMessage) (json.RawMessage, error) {
	if !g.enter() {
		return nil, errGone
	}
	defer g.leave()
	if h.owner != g {
		g.mu.Lock()
		h = g.handlers[h.key]
		g.mu.Unlock()
		if h.owner == nil {
			return nil, errors.New("it was loaded again, and no longer has that handler")
		}
	}
	if d, ok := g.process.(*dormant); ok { // before the handler's clock starts
		if err := d.wake(ctx); err != nil {
			return nil, err
		}
	}
	result, err := g.run(ctx, h.role, func(ctx context.Context, host Host) (json.RawMessage, error) {
		return g.process.Invoke(ctx, Invocation{Handler: string(h.id), Role: h.role, Args: args}, host)
	})
	switch {
	case err != nil:
		return nil, g.explain(err)
	case len(result) > maxData:
		return nil, resultTooLarge(len(result))
	case len(result) > 0 && !json.Valid(result):
		return nil, fmt.Errorf("its result is not JSON, or is nested too deeply: %.80q", result)
	}
	return result, nil
}

// edit changes what the guest has registered, and shows it in the host if the guest is installed.
// change runs under g.mu.
func (g *guest) edit(change func(ext *core.Extension)) {
	g.mu.Lock()
	change(&g.ext)
	g.mu.Unlock()
	g.slot.refresh(g)
}

// extension returns a copy of what is registered, which later edits leave alone.
func (g *guest) extension() *core.Extension {
	g.mu.Lock()
	defer g.mu.Unlock()
	ext := g.ext
	ext.Tools, ext.Shadows, ext.Commands = slices.Clone(ext.Tools), slices.Clone(ext.Shadows), slices.Clone(ext.Commands)
	ext.Timers, ext.Display.Keys = slices.Clone(ext.Timers), slices.Clone(ext.Display.Keys)
	ext.Display.Status, ext.Display.Renderers = maps.Clone(ext.Display.Status), maps.Clone(ext.Display.Renderers)
	return &ext
}

// warn tells the user, once in the guest's life.
func (g *guest) warn(ctx context.Context, format string, args ...any) {
	const most = 100
	text := clip(fmt.Sprintf(format, args...))
	g.mu.Lock()
	fresh := !g.warned[text] && len(g.warned) < most
	if fresh {
		g.warned[text] = true
	}
	g.mu.Unlock()
	if fresh {
		g.host.Warn(core.WithOrigin(ctx, g.slot.source, ""), "plugin %q: %s", g.slot.name, text)
	}
}

// failure names the plugin in the error of one of its handlers.
func (g *guest) failure(err error) error { return fmt.Errorf("plugin %q: %w", g.slot.name, err) }

// holds reports whether a capability, as the guest's dialect spells it, is granted.
func (g *guest) holds(capability string) bool { return g.grants.Has(policyName(capability)) }

func (g *guest) notGranted(what, capability string) error {
	if g.dialect == Kage {
		names := append(kageCapabilities(g.host.Config(), g.slot.name), capability)
		return fmt.Errorf(`%s needs the capability %q; to grant it, put %s = ["%s"] under [plugins.capabilities] in config.toml`,
			what, capability, g.slot.name, strings.Join(names, `", "`))
	}
	value := map[string]string{"fs.read": `["GLOB"]`, "fs.write": `["GLOB"]`, "net.http": `["HOST"]`}[capability]
	if value == "" {
		value = "true"
	}
	return fmt.Errorf("%s needs the capability %q; add %q = %s under [capabilities] in %s",
		what, capability, capability, value, filepath.Join(g.Path, manifest.File))
}
