package codemode

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/tool"
)

// builtinSource is the source of kcode's own tools.
const builtinSource = "kcode"

// AttachOptions are the optional settings of [Attach].
type AttachOptions struct {
	// Observer is as in [Options].
	Observer func(Event)
	// Missing reports what the host's tools do not show: the sources that are unavailable, and the
	// tools that a source left out. The Tools of what it returns are ignored.
	Missing func() []Source
}

// Attach gives a host's agent run_typescript and search_tools in place of its MCP tools, within the
// limits of the host's settings. A script reaches built-in tools as tools.kcode, and the others under
// their plugin's or server's name. Each of its calls goes through [core.Host.Call].
func Attach(h *core.Host, opts *AttachOptions) error {
	opts = cmp.Or(opts, &AttachOptions{})
	a := &agent{host: h, missing: opts.Missing}
	engineOpts := Options{Observer: opts.Observer, Ready: a.refresh}
	for name, value := range h.Config().CodeMode.Limits {
		if err := engineOpts.Limits.Set(fmt.Sprintf("%s=%d", name, value)); err != nil {
			return fmt.Errorf("[codemode.limits]: %w", err)
		}
	}
	var err error
	if a.engine, err = New(AllowAll, &engineOpts); err != nil { // the host's dispatch is the policy
		return err
	}
	h.OnClose(a.engine.Close)

	tools := a.engine.Tools()
	run := tools[0].Run
	tools[0].Delegates = true
	tools[0].Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		call.OnProgress = nil // the host shows the inner calls themselves
		return run(ctx, call)
	}
	h.Mount(&core.Extension{Name: "codemode", Builtin: true, Tools: tools, Hooks: core.Hooks{Offer: a.offer}})
	return nil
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

// offer hides the MCP tools, and names the sources in their place. An agent that was not given
// run_typescript keeps its tools.
func (a *agent) offer(_ *core.Session, tools []tool.Tool) []tool.Tool {
	i := slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == runName })
	if i < 0 {
		return tools
	}
	var names []string
	for _, t := range tools {
		names = append(names, sourceOf(t))
	}
	tools = slices.Clone(tools)
	tools[i].Description = a.engine.describe(names)
	return slices.DeleteFunc(tools, func(t tool.Tool) bool { return strings.HasPrefix(t.Source, "mcp:") })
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
		t.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) { return a.host.Call(ctx, call), nil }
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
