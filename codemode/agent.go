package codemode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/tool"
)

const (
	extensionName = "codemode"
	// builtinSource is the source of kcode's own tools.
	builtinSource = "kcode"
)

// AttachOptions are the optional settings of [Attach].
type AttachOptions struct {
	// Observer is as in [Options].
	Observer func(Event)
	// Missing reports what the host's tools do not show: the sources that are unavailable, and the
	// tools that a source left out. The Tools of what it returns are ignored.
	Missing func() []Source
	// OnlyIfEnabled offers the tools only while the settings have codemode.enabled.
	OnlyIfEnabled bool
}

// Attach gives a host's agent run_typescript and search_tools in place of its MCP and OpenAPI tools, within the
// limits of the host's settings. A script reaches built-in tools as tools.kcode, and the others under
// their plugin's or server's name. Each of its calls goes through [core.Host.Call].
//
// It takes one [AttachOptions] or none. [core.Host.Reload] applies changed settings to the runs that begin after it.
func Attach(h *core.Host, opts ...*AttachOptions) error {
	at := &attachment{host: h, opts: *cmp.Or(cmp.Or(opts...), &AttachOptions{})}
	if err := at.load(context.Background()); err != nil {
		return err
	}
	h.OnReload(at.load)
	h.OnClose(at.close)
	return nil
}

// attachment keeps what is mounted in step with the host's settings.
type attachment struct {
	host *core.Host
	opts AttachOptions

	mu sync.Mutex
	// current is the mounted engine, made with limits, or nil.
	current *Engine
	limits  Limits
	// engines also holds the earlier ones, which may have runs in progress.
	engines []*Engine
}

func (at *attachment) load(context.Context) error {
	at.mu.Lock()
	defer at.mu.Unlock()
	cfg := at.host.Config()
	if at.opts.OnlyIfEnabled && !cfg.CodeMode.Enabled {
		if at.current != nil {
			at.host.Unmount(extensionName)
			at.replace(nil)
		}
		return nil
	}
	// An agent's script does the work of many rounds, such as a rename across hundreds of files.
	limits := Limits{MaxToolCalls: 2000, TotalBridgeBytes: 128 << 20, WallTimeMs: 600_000}
	if err := errors.Join(limits.configure(cfg)...); err != nil {
		return err
	}
	if at.current != nil && limits == at.limits {
		return nil
	}
	engine, err := mount(at.host, limits, at.opts)
	if err == nil {
		at.replace(engine)
		at.limits, at.engines = limits, append(at.engines, engine)
	}
	return err
}

func (at *attachment) replace(engine *Engine) {
	if at.current != nil {
		at.current.workers.retire()
	}
	at.current = engine
}

func (at *attachment) close() {
	at.mu.Lock()
	defer at.mu.Unlock()
	for _, engine := range at.engines {
		engine.Close()
	}
}

// mount gives the host the tools of a new engine, which the caller closes.
func mount(h *core.Host, limits Limits, opts AttachOptions) (_ *Engine, err error) {
	a := &agent{host: h, missing: opts.Missing}
	// The host's dispatch is the policy.
	if a.engine, err = New(AllowAll, &Options{Limits: limits, Observer: opts.Observer, Ready: a.refresh}); err != nil {
		return nil, err
	}
	tools := a.engine.Tools()
	run := tools[0].Run
	tools[0].Delegates = true
	tools[0].Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		call.OnProgress = nil // the host shows the inner calls themselves
		images := &imageSet{}
		result, err := run(context.WithValue(ctx, imageSetKey{}, images), call)
		images.attach(&result)
		return result, err
	}
	h.Mount(&core.Extension{Name: extensionName, Builtin: true, Tools: tools, Hooks: core.Hooks{Offer: a.offer}})
	return a.engine, nil
}

type agent struct {
	host    *core.Host
	engine  *Engine
	missing func() []Source

	mu sync.Mutex
	// mounted and absent are what the engine's sources were last made from.
	mounted []*core.Extension
	absent  string
}

// offer hides the tools of servers and APIs, and names the sources in their place. An agent that was not given
// run_typescript keeps its tools.
func (a *agent) offer(_ context.Context, _ *core.Session, offer *core.Offer) error {
	tools := offer.Tools
	i := slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == runName })
	if i < 0 { // what this search finds, only a script can call
		offer.Tools = slices.DeleteFunc(tools, func(t tool.Tool) bool { return t.Name == searchName })
		return nil
	}
	var names []string
	for _, t := range tools {
		names = append(names, sourceOf(t))
	}
	tools[i].Description = a.engine.describe(names,
		fmt.Sprintf(" You are shown the last %d images that the calls give, so do not return their data.", maxImages))
	offer.Tools = slices.DeleteFunc(tools, func(t tool.Tool) bool {
		return strings.HasPrefix(t.Source, "mcp:") || strings.HasPrefix(t.Source, "openapi:")
	})
	return nil
}

func sourceOf(t tool.Tool) string {
	if t.Source == "builtin" {
		return builtinSource
	}
	if _, name, ok := strings.Cut(t.Source, ":"); ok {
		return name
	}
	return t.Source
}

// refresh publishes a new catalog if the host's tools have changed.
func (a *agent) refresh(context.Context) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	var missing []Source
	var absent strings.Builder
	if a.missing != nil {
		missing = a.missing()
	}
	for _, s := range missing {
		fmt.Fprintln(&absent, s.Name, s.Err, s.Unsupported)
	}
	if mounted := a.host.Extensions(); !slices.Equal(mounted, a.mounted) || absent.String() != a.absent {
		a.mounted, a.absent = mounted, absent.String()
		a.engine.SetSources(a.sources(missing)...)
	}
	return nil
}

func (a *agent) sources(missing []Source) (sources []Source) {
	byName := map[string]Source{}
	for _, s := range missing {
		byName[s.Name] = Source{Name: s.Name, Err: s.Err, Unsupported: s.Unsupported}
	}
	add := func(name string, t tool.Tool) {
		s := byName[name]
		s.Name, s.Err, s.Tools = name, nil, append(s.Tools, t)
		byName[name] = s
	}
	// The last of a name wins, so this order keeps a server called "kcode" from hiding a built-in.
	for _, t := range slices.Backward(a.host.Tools()) {
		if t.Name == runName || t.Name == searchName {
			continue
		}
		t.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
			result := a.host.Call(ctx, call)
			keepImages(ctx, call, result.Images)
			return result, nil
		}
		add(sourceOf(t), t)
		if a.shadows(t) {
			add(builtinSource, t)
		}
	}
	for _, s := range byName {
		sources = append(sources, s)
	}
	return sources
}

// shadows reports whether t has replaced the built-in tool of its name.
func (a *agent) shadows(t tool.Tool) bool {
	return slices.ContainsFunc(a.mounted, func(e *core.Extension) bool { return e.Name == t.Source && slices.Contains(e.Shadows, t.Name) })
}
