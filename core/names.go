package core

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// This file names the commands, skills and agents of plugins. Each answers to PLUGIN:NAME, and is listed
// under its short name where that is free.

// qualified returns PLUGIN:NAME.
func (m *mount) qualified(name string) string {
	return strings.TrimPrefix(m.Name, "plugin:") + ":" + name
}

// belongsToAnother reports whether a name starts with that of another plugin, which alone may have it.
func (c *catalog) belongsToAnother(m *mount, name string) bool {
	prefix, _, isQualified := strings.Cut(name, ":")
	return isQualified && slices.ContainsFunc(c.mounts, func(other *mount) bool {
		return other != m && strings.EqualFold(other.Name, "plugin:"+prefix)
	})
}

// addPluginCommands comes after the commands of all other extensions.
func (c *catalog) addPluginCommands() {
	if !slices.ContainsFunc(c.mounts, (*mount).isPlugin) {
		return
	}
	holders := map[string]int{} // each name and alias, in lower case, to its command's index
	hold := func(i int) {
		for _, name := range append([]string{c.commands[i].Name}, c.commands[i].Aliases...) {
			holders[strings.ToLower(name)] = i
		}
	}
	for i := range c.commands {
		hold(i)
	}
	for _, m := range c.mounts {
		if m.Builtin || !m.isPlugin() {
			continue
		}
		for _, command := range m.Commands {
			command.Source, command.qualified = m.Name, m.qualified(command.Name)
			if command.FullName != "" {
				command.FullName = m.qualified(command.FullName)
			}
			var rivals []int
			free := true
			for _, name := range append([]string{command.Name}, command.Aliases...) {
				free = free && !c.belongsToAnother(m, name)
				if i, taken := holders[strings.ToLower(name)]; taken && c.commands[i].answersTo(name) {
					rivals = append(rivals, i)
				}
			}
			stays := slices.IndexFunc(rivals, func(i int) bool { return !c.givesWay(c.commands[i], command) })
			if stays >= 0 && !command.Replaceable {
				holder := c.commands[rivals[stays]]
				c.clashes = append(c.clashes, fmt.Sprintf("%s: the command /%s is only /%s, as /%s of %s has its name; rename it",
					m.Name, command.Name, command.qualified, holder.Name, holder.Source))
			}
			if stays >= 0 || !free {
				command.Name, command.Aliases, rivals = command.qualified, nil, nil
			}
			for _, i := range rivals { // a built-in one is left with no name, and a plugin's with its long one
				c.commands[i].Name, c.commands[i].Aliases = c.commands[i].qualified, nil
			}
			// Of a plugin's own command and skill that share a name, the first has the long one too.
			i, taken := holders[strings.ToLower(command.qualified)]
			if taken && command.Name == command.qualified {
				continue
			}
			if taken && c.commands[i].Source == m.Name {
				c.commands[i].Name = ""
			}
			c.commands = append(c.commands, command)
			hold(len(c.commands) - 1)
			holders[strings.ToLower(command.qualified)] = len(c.commands) - 1
		}
	}
	c.commands = slices.DeleteFunc(c.commands, func(command Command) bool { return command.Name == "" })
}

// givesWay reports whether a plugin's command takes a name from its holder. The command of a user's skill
// gives way to the user's other commands, but not to a plugin's.
func (c *catalog) givesWay(holder, command Command) bool {
	if holder.SetsPermissions {
		return false
	}
	return holder.Replaceable && !c.isUsers(holder.Source) && (!command.Replaceable || c.isBuiltin(holder.Source))
}

// named is one kind of content, each name once.
type named[T any] struct {
	// listed is sorted by name.
	listed []T
	// byName has every name that an item answers to, in lower case.
	byName map[string]*T
}

func (n named[T]) find(name string) (item T, found bool) {
	if held := n.byName[strings.ToLower(strings.TrimPrefix(strings.TrimSpace(name), "/"))]; held != nil {
		return *held, true
	}
	return item, false
}

// nameAll gathers one kind of content from mounts, of which the first wins a name. names returns the place of
// an item's name, and its aliases, which count only where no item has them as its name.
func nameAll[T any](c *catalog, mounts []*mount, of func(*mount) []T, names func(*T) (*string, []string)) named[T] {
	all := named[T]{byName: map[string]*T{}}
	aliased := map[string]*T{}
	var listed []*T
	add := func(to map[string]*T, name string, item *T) {
		if _, taken := to[strings.ToLower(name)]; !taken {
			to[strings.ToLower(name)] = item
		}
	}
	for _, m := range mounts {
		items := slices.Clone(of(m)) // whose names may change
		for i := range items {
			item := &items[i]
			name, aliases := names(item)
			short := *name
			if _, taken := all.find(short); m.isPlugin() && (taken || c.belongsToAnother(m, short)) {
				*name = m.qualified(short)
			}
			if _, taken := all.find(*name); taken {
				continue
			}
			listed = append(listed, item)
			add(all.byName, *name, item)
			if m.isPlugin() {
				add(all.byName, m.qualified(short), item)
			}
			for _, alias := range aliases {
				add(aliased, alias, item)
				if m.isPlugin() {
					add(aliased, m.qualified(alias), item)
				}
			}
		}
	}
	for alias, item := range aliased {
		add(all.byName, alias, item)
	}
	slices.SortFunc(listed, func(a, b *T) int {
		first, _ := names(a)
		second, _ := names(b)
		return cmp.Compare(*first, *second)
	})
	all.listed = slices.Grow(all.listed, len(listed))
	for _, item := range listed {
		all.listed = append(all.listed, *item)
	}
	return all
}

// Skill returns the skill that a name means, in any letter case. A plugin's also answers to PLUGIN:NAME.
// It is for kcode's own modules, and may change in any release.
func (h *Host) Skill(name string) (Skill, bool) { return h.catalog.Load().content.skills.find(name) }

// Agent is [Host.Skill] for a kind of subagent. It is for kcode's own modules, and may change in any release.
func (h *Host) Agent(name string) (Agent, bool) {
	agents := h.catalog.Load().content.agents
	agent, found := agents.find(name)
	if parts := strings.Split(name, ":"); !found && len(parts) > 2 { // Claude Code calls one in a subfolder PLUGIN:FOLDER:NAME
		return agents.find(parts[0] + ":" + parts[len(parts)-1])
	}
	return agent, found
}
