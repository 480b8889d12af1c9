package core

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// This file settles which skill, agent, style or theme a name means, and which model such content may ask for.

// skills returns the skills, by name.
func (h *Host) skills() []Skill { return slices.Clone(h.catalog.Load().content.skills.listed) }

// Agents returns the kinds of subagent, by name. It is for kcode's own modules, and may change in any release.
func (h *Host) Agents() []Agent { return slices.Clone(h.catalog.Load().content.agents.listed) }

// Styles returns the output styles, by name. It is for kcode's own modules, and may change in any release.
func (h *Host) Styles() []Style { return slices.Clone(h.catalog.Load().content.styles) }

// Themes returns the theme files, by name. It is for kcode's own modules, and may change in any release.
func (h *Host) Themes() []Theme { return slices.Clone(h.catalog.Load().content.themes) }

// content is the parts of the mounted extensions that are not code, each name once.
type content struct {
	skills named[Skill]
	agents named[Agent]
	styles []Style
	themes []Theme
}

func (m *mount) isPlugin() bool { return strings.HasPrefix(m.Name, "plugin:") }

// contentRank puts the project's and the user's own files first, and plugins last. A plugin needs no
// grant for content, so it must not change what a name that the user relies on means.
func (m *mount) contentRank() int {
	switch {
	case m.isPlugin():
		return 2
	case m.Builtin:
		return 1
	}
	return 0
}

func (c *catalog) addContent() {
	mounts := slices.Clone(c.mounts)
	slices.SortStableFunc(mounts, func(a, b *mount) int { return cmp.Compare(a.contentRank(), b.contentRank()) })
	c.content = content{
		skills: nameAll(c, mounts, func(m *mount) []Skill { return m.Skills }, func(s *Skill) (*string, []string) { return &s.Name, s.Aliases }),
		agents: nameAll(c, mounts, func(m *mount) []Agent { return m.Agents }, func(a *Agent) (*string, []string) { return &a.Name, nil }),
		styles: firstOfEachName(c, mounts, "style", func(m *mount) []Style { return m.Styles }, func(s Style) string { return s.Name }),
		themes: firstOfEachName(c, mounts, "theme", func(m *mount) []Theme { return m.Themes }, func(t Theme) string { return t.Name }),
	}
}

// firstOfEachName gathers one kind of content, whose names are the same in any letter case. What a
// plugin loses is noted as a clash.
func firstOfEachName[T any](c *catalog, mounts []*mount, kind string, of func(*mount) []T, name func(T) string) []T {
	var kept []T
	holders := map[string]*mount{}
	for _, m := range mounts {
		for _, item := range of(m) {
			key := strings.ToLower(name(item))
			holder := holders[key]
			if holder == nil {
				holders[key] = m
				kept = append(kept, item)
				continue
			}
			if m.isPlugin() {
				const format = "%s: the %s %q is left out, as %s has one of that name; rename it"
				c.clashes = append(c.clashes, fmt.Sprintf(format, m.Name, kind, name(item), holder.owner()))
			}
		}
	}
	slices.SortFunc(kept, func(a, b T) int { return cmp.Compare(name(a), name(b)) })
	return kept
}

func (m *mount) owner() string {
	if m.Builtin {
		return "kcode"
	}
	return m.Name
}

// ModelFor returns the model that an agent's or a command's file asks for, or "" and a warning if the
// session's must be used in its place. who, such as "the agent reviewer", is for the warning.
//
// Such files are shared between people and agents, so a name in one is no choice of who gets to see the
// project. Work goes to another provider than the session's only if the file is the user's own, names
// the provider, and the settings have a table for it.
//
// It is for kcode's own modules, and may change in any release.
func (s *Session) ModelFor(ctx context.Context, who, name string, usersOwn bool) string {
	h := s.host
	if name == "" || h.opts.Provider != nil {
		return name
	}
	if h.CheckModel(name) != nil {
		h.Warn(ctx, "%s asks for the model %s, which is not set up here, so it gets the session's", who, name)
		return ""
	}
	provider := h.providerOf(name)
	_, configured := h.Config().Providers[provider]
	if provider == h.providerOf(s.modelName()) || usersOwn && configured && strings.HasPrefix(name, provider+"/") {
		return name
	}
	h.Warn(ctx, "%s asks for the model %s, which would send its work to the provider %s, so it gets the session's", who, name, provider)
	return ""
}

func (h *Host) providerOf(modelName string) string {
	info, _ := h.model(modelName) // a model that cannot be found has no provider
	provider, _, _ := strings.Cut(info.Name, "/")
	return provider
}
