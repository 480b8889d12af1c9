package plugin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/plain"
	"kcode.invalid/kcode.git/core/plugin/manifest"
)

// State says whether a plugin is in use.
type State string

// The states. For each but Loaded, [Info.Problem] says more.
const (
	Loaded     State = "loaded"
	Failed     State = "failed"
	Blocked    State = "blocked"    // by policy
	Untrusted  State = "untrusted"  // its project is
	Overridden State = "overridden" // by another of the same name
)

// Info describes a plugin. Its text is the plugin's own, and so untrusted.
type Info struct {
	Name        string `json:"name"`
	Version     string `json:"version,omitempty"`
	Description string `json:"description,omitempty"`
	Kind        Kind   `json:"kind,omitempty"`
	// Scope is "user" or "project" for an installed plugin.
	Scope string `json:"scope,omitempty"`
	Path  string `json:"path"`
	State State  `json:"state"`
	// Problem may be set for a loaded plugin too: then an earlier version of it is running.
	Problem string `json:"problem,omitempty"`
	// Warnings is set by [Validate] only.
	Warnings []string        `json:"warnings,omitempty"`
	Grants   manifest.Grants `json:"grants"`
	// Provides lists what it has registered, by "tools", "commands", "skills", "agents", "styles",
	// "themes", "events", "hooks", "timers" and "keys".
	Provides map[string][]string `json:"provides"`
}

func (i *Info) describe(m *manifest.Manifest) {
	i.Version, i.Description, i.Kind, i.Grants = m.Version, m.Description, Kind(m.Kind), m.Grants
}

// Plugins lists every plugin that was found, by name. It waits for a load that is under way.
func (l *Loader) Plugins() []Info {
	// Only the first pass is waited for: a later one may itself be waiting for a turn to end.
	_ = l.host.Ready(l.life) // the policy's error is no reason not to list
	l.mu.Lock()
	infos := append([]Info{}, l.found...)
	l.mu.Unlock()
	for i, info := range infos {
		infos[i].Provides, infos[i].Grants = map[string][]string{}, append(manifest.Grants{}, info.Grants...)
		if g := l.running(info.Name); g != nil && info.State == Loaded {
			infos[i].Provides, infos[i].Grants = g.provides(), g.withOverrides(info.Grants)
		}
	}
	return infos
}

// report tells the user of each new problem, and records the outcome of a pass.
func (l *Loader) report(ctx context.Context, found []*candidate, quiet bool, scope extent) {
	var infos []Info
	told := map[string]string{}
	for _, c := range found {
		if c.err != nil {
			c.Problem = c.err.Error()
		}
		infos, told[c.Path] = append(infos, c.Info), c.Problem
		switch {
		case c.err == nil || quiet || scope == changed && l.told[c.Path] == c.Problem:
		case c.State == Blocked:
			l.host.Warn(ctx, "%v", c.err)
		case c.State == Failed:
			l.host.Warn(ctx, "plugin %q was not loaded: %v", c.Name, c.err)
		case c.State == Loaded:
			l.host.Warn(ctx, "plugin %q was not reloaded, and runs as before: %v", c.Name, c.err)
		}
	}
	slices.SortStableFunc(infos, func(a, b Info) int { return cmp.Compare(a.Name, b.Name) })
	l.told = told
	l.mu.Lock()
	defer l.mu.Unlock()
	l.found = infos
}

// announce tells an author that a save has taken effect.
func (l *Loader) announce(ctx context.Context, g *guest) {
	l.host.Emit(ctx, event.PluginNotifyData{Plugin: g.slot.name, Title: "loaded", Body: ""})
}

// withOverrides returns a copy of grants, with the built-in tools that a single file has replaced.
func (g *guest) withOverrides(grants manifest.Grants) manifest.Grants {
	grants = append(manifest.Grants{}, grants...)
	if shadows := g.extension().Shadows; g.dialect == Kage && len(shadows) > 0 {
		grants = append(grants, manifest.Grant{Capability: "replace-builtin", Scope: shadows})
	}
	return grants
}

func (g *guest) provides() map[string][]string {
	ext, all := g.extension(), map[string][]string{}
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
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, h := range g.handlers {
		name := h.key[len(h.role)+1 : strings.LastIndexByte(h.key, ' ')]
		switch h.role {
		case roleEvent:
			add("events", name)
		case roleGate, roleInput, roleIntercept:
			add("hooks", name)
		}
	}
	slices.Sort(all["events"])
	slices.Sort(all["hooks"])
	return all
}

// Summary returns a line for each kind of thing that the plugin provides, such as "tools: a, b".
func (i Info) Summary() (lines []string) {
	for kind := range strings.FieldsSeq("tools commands skills agents styles themes events hooks timers keys") {
		if names := i.Provides[kind]; len(names) > 0 {
			lines = append(lines, kind+": "+strings.Join(names, ", "))
		}
	}
	return lines
}

// command returns /plugins.
func (l *Loader) command() core.Command {
	subcommands := append([]core.Command{{Name: "reload", Run: func(ctx context.Context, _ *core.Session, _ string) (core.Output, error) {
		err := l.Reload(ctx)
		return core.Output{Text: listMarkdown(l.Plugins())}, err
	}}}, l.opts.Subcommands...)
	hints := []string{"NAME"}
	for _, sub := range subcommands {
		hints = append(hints, strings.TrimSpace(sub.Name+" "+sub.Hint))
	}
	hint := "[" + strings.Join(hints, " | ") + "]"
	return core.Command{
		Name: "plugins", Description: "List the plugins and what each may do", Hint: hint,
		Choices: func(*core.Session) (items []core.Item) {
			for _, info := range l.Plugins() {
				if info.State != Overridden {
					items = append(items, core.Item{Label: plain.Line(info.Name), Detail: string(info.State)})
				}
			}
			for _, sub := range subcommands {
				items = append(items, core.Item{Label: sub.Name, Detail: sub.Description})
			}
			return items
		},
		Run: func(ctx context.Context, s *core.Session, args string) (core.Output, error) {
			word, rest, _ := strings.Cut(strings.TrimSpace(args), " ")
			for _, sub := range subcommands {
				if strings.EqualFold(sub.Name, word) {
					return sub.Run(ctx, s, strings.TrimSpace(rest))
				}
			}
			infos := l.Plugins()
			if named := slices.DeleteFunc(slices.Clone(infos), func(i Info) bool { return !strings.EqualFold(i.Name, word) }); len(named) > 0 {
				return core.Output{Text: detailMarkdown(named)}, nil
			}
			if word != "" && word != "list" {
				return core.Output{}, fmt.Errorf("there is no plugin %q; use /plugins %s", word, hint)
			}
			return core.Output{Text: listMarkdown(infos)}, nil
		},
	}
}

func listMarkdown(infos []Info) string {
	if len(infos) == 0 {
		return "No plugins are installed. `kcode plugins scaffold NAME` starts one."
	}
	var text strings.Builder
	for _, i := range infos {
		fmt.Fprintf(&text, "- %s; grants: %s\n", headline(i), plain.Code(i.Grants.String()))
		if i.Problem != "" {
			fmt.Fprintf(&text, "  - %s\n", plain.Code(i.Problem))
		}
	}
	return text.String() + "\n`/plugins NAME` says more."
}

func detailMarkdown(infos []Info) string {
	var text strings.Builder
	for _, i := range infos {
		fmt.Fprintf(&text, "%s\n\n", headline(i))
		for _, line := range append([]string{i.Description, i.Path, i.Problem}, i.Summary()...) {
			if line != "" {
				fmt.Fprintf(&text, "- %s\n", plain.Code(line))
			}
		}
		if len(i.Grants) > 0 {
			text.WriteString("\nIt can:\n\n")
		}
		for _, grant := range i.Grants {
			fmt.Fprintf(&text, "- %s%s\n", map[bool]string{true: "**Risky:** "}[grant.Dangerous()], plain.Code(grant.Describe()))
		}
		text.WriteString("\n")
	}
	return strings.TrimSpace(text.String())
}

func headline(i Info) string {
	return fmt.Sprintf("%s (%s, %s)", plain.Code(strings.TrimSpace(i.Name+" "+i.Version)), i.Scope, i.State)
}
