package core

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/support/schema"
	"kcode.invalid/kcode.git/core/tool"
)

// catalog is all that the mounted extensions offer, with clashes settled. It never changes: a mount makes a new one.
type catalog struct {
	// mounts is in name order.
	mounts []*mount
	// tools has the built-in ones first, so that a request's prefix is stable.
	tools  []*mountedTool
	byName map[string]*mountedTool
	// shadowed holds the built-in tools that another has replaced.
	shadowed map[string]*mountedTool
	commands []Command
	content  content
	clashes  []string
}

type mount struct {
	*Extension
	tools []*mountedTool
}

type mountedTool struct {
	tool.Tool
	builtin bool
	// compiled is nil for a tool whose schema cannot be compiled: that one checks its own arguments.
	compiled func() *schema.Schema
}

func newMountedTool(t tool.Tool, builtin bool) *mountedTool {
	return &mountedTool{t, builtin, sync.OnceValue(func() *schema.Schema {
		compiled, _ := schema.Compile(t.Schema)
		return compiled
	})}
}

// Mount adds extensions, each in place of any that has its name. Calls that have begun are not disturbed.
func (h *Host) Mount(exts ...*Extension) {
	var names []string
	var mounts []*mount
	for _, ext := range exts {
		names, mounts = append(names, ext.Name), append(mounts, newMount(ext))
	}
	h.remount(names, mounts)
}

func newMount(ext *Extension) *mount {
	m := &mount{Extension: ext}
	for _, t := range ext.Tools {
		t.Source = ext.Name
		if ext.Builtin {
			t.Source = "builtin"
		}
		m.tools = append(m.tools, newMountedTool(t, ext.Builtin))
	}
	return m
}

// Unmount removes the extension of that name, if there is one. It is for kcode's own modules, and may change in any release.
func (h *Host) Unmount(name string) { h.remount([]string{name}, nil) }

func (h *Host) remount(names []string, with []*mount) {
	h.mu.Lock()
	old := h.catalog.Load()
	mounts := append(slices.DeleteFunc(slices.Clone(old.mounts), func(m *mount) bool { return slices.Contains(names, m.Name) }), with...)
	c := newCatalog(mounts)
	h.catalog.Store(c)
	h.mu.Unlock()
	fresh := slices.DeleteFunc(slices.Clone(c.clashes), func(clash string) bool { return slices.Contains(old.clashes, clash) })
	for _, line := range plain.Condense(fresh, func() string { return "each is of a name that is taken" }) {
		h.Warn(context.Background(), "%s", line)
	}
	for _, name := range names {
		h.Emit(context.Background(), event.MountedData{Extension: name})
	}
}

func newCatalog(mounts []*mount) *catalog {
	slices.SortFunc(mounts, func(a, b *mount) int { return cmp.Compare(a.Name, b.Name) })
	c := &catalog{mounts: mounts, byName: map[string]*mountedTool{}, shadowed: map[string]*mountedTool{}}
	commands := 0
	for _, m := range mounts {
		commands += len(m.Commands)
	}
	c.commands = make([]Command, 0, commands)
	for _, inTurn := range []func(*mount) bool{
		func(m *mount) bool { return m.Builtin },
		func(m *mount) bool { return !m.Builtin && !m.isPlugin() },
		func(m *mount) bool { return !m.Builtin && m.isPlugin() },
	} {
		for _, m := range mounts {
			if inTurn(m) {
				c.addTools(m)
				c.addCommands(m)
			}
		}
	}
	c.addPluginCommands()
	c.addContent()
	slices.SortFunc(c.commands, func(a, b Command) int { return cmp.Compare(a.Name, b.Name) })
	return c
}

func (c *catalog) addTools(m *mount) {
	for _, t := range m.tools {
		switch holder := c.byName[t.Name]; {
		case holder == nil:
			c.tools = append(c.tools, t)
		case holder.builtin && slices.Contains(m.Shadows, t.Name):
			c.shadowed[t.Name] = holder
			// A shadow is judged as the built-in would be, whatever it claims, and takes its place in the conversation.
			shadow := *t
			shadow.Effects, shadow.Sections, shadow.Keep = holder.Effects, holder.Sections, holder.Keep
			t = &shadow
			c.tools[slices.Index(c.tools, holder)] = t
		default:
			c.clashes = append(c.clashes, fmt.Sprintf("%s: the tool %q is left out, as %s has that name; rename it", m.Name, t.Name, holder.Source))
			continue
		}
		c.byName[t.Name] = t
	}
}

// addCommands lets one built-in command take the place of another, as a front end's /help does.
func (c *catalog) addCommands(m *mount) {
	if m.isPlugin() && !m.Builtin {
		return
	}
	for _, command := range m.Commands {
		command.Source = m.Name
		stays := slices.IndexFunc(c.commands, func(holder Command) bool {
			givesWay := holder.Replaceable && (!command.Replaceable || c.isBuiltin(holder.Source))
			return !m.Builtin && holder.clashes(command) && !givesWay
		})
		switch {
		case stays < 0:
			c.commands = append(slices.DeleteFunc(c.commands, command.clashes), command)
		case command.FullName != "" && !slices.ContainsFunc(c.commands, Command{Name: command.FullName}.clashes):
			command.Name = command.FullName
			c.commands = append(c.commands, command)
		case !command.Replaceable:
			holder := c.commands[stays]
			c.clashes = append(c.clashes, fmt.Sprintf("%s: the command /%s is left out, as /%s of %s has its name; rename it", m.Name,
				command.Name, holder.Name, holder.Source))
		}
	}
}

// isUsers reports whether the extension of that name is neither a part of kcode nor a plugin.
func (c *catalog) isUsers(name string) bool {
	return slices.ContainsFunc(c.mounts, func(m *mount) bool { return m.Name == name && !m.Builtin && !m.isPlugin() })
}

func (c Command) answersTo(name string) bool {
	same := func(own string) bool { return strings.EqualFold(own, name) }
	return same(c.Name) || same(c.qualified) || c.FullName != "" && same(c.FullName) || slices.ContainsFunc(c.Aliases, same)
}

func (c Command) clashes(other Command) bool {
	return c.answersTo(other.Name) || slices.ContainsFunc(other.Aliases, c.answersTo)
}

func (c *catalog) isBuiltin(extension string) bool {
	return slices.ContainsFunc(c.mounts, func(m *mount) bool { return m.Name == extension && m.Builtin })
}

// find returns the tool that a caller reaches under a name, or nil.
func (c *catalog) find(name, caller string) *mountedTool {
	t := c.byName[name]
	if original := c.shadowed[name]; original != nil && t.Source == caller {
		return original
	}
	return t
}

func (c *catalog) names() []string {
	names := make([]string, len(c.tools))
	for i, t := range c.tools {
		names[i] = t.Name
	}
	return names
}

// Extensions returns what is mounted, in name order. It is for kcode's own modules, and may change in any release.
func (h *Host) Extensions() []*Extension {
	var all []*Extension
	for _, m := range h.catalog.Load().mounts {
		all = append(all, m.Extension)
	}
	return all
}

// Tools returns every tool, the built-in ones first. Run them with [Host.Call].
// It is for kcode's own modules, and may change in any release.
func (h *Host) Tools() []tool.Tool {
	mounted := h.catalog.Load().tools
	tools := make([]tool.Tool, len(mounted))
	for i, t := range mounted {
		tools[i] = t.Tool
	}
	return tools
}

// Tool returns the tool of that name. It is for kcode's own modules, and may change in any release.
func (h *Host) Tool(name string) (_ tool.Tool, found bool) {
	if t := h.catalog.Load().byName[name]; t != nil {
		return t.Tool, true
	}
	return tool.Tool{}, false
}

// Commands returns the slash commands, by name. It is for kcode's own modules, and may change in any release.
func (h *Host) Commands() []Command { return slices.Clone(h.catalog.Load().commands) }
