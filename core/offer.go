package core

import (
	"context"
	"path"
	"slices"

	"kcode.invalid/kcode.git/core/internal/wirename"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/schema"
	"kcode.invalid/kcode.git/core/tool"
)

// offer is the tools that the model has for a turn. It stays the same throughout, as the cached prefix must.
type offer struct {
	specs []model.ToolSpec
	// tools is by the name that the model knows.
	tools map[string]tool.Tool
}

func (s *Session) makeOffer(ctx context.Context, info model.Info) offer {
	noSkills := len(s.host.Skills()) == 0
	tools := slices.DeleteFunc(s.host.Tools(), func(t tool.Tool) bool {
		return !s.mayUse(t.Name) || t.Name == skillTool && t.Source == "builtin" && noSkills
	})
	proposed := Offer{Model: info, Tools: tools}
	s.host.runAllHooks(ctx, "offer", func(m *mount) error {
		if m.Hooks.Offer == nil {
			return nil
		}
		return m.Hooks.Offer(ctx, s, &proposed)
	})
	tools = proposed.Tools
	names := make([]string, len(tools))
	for i, t := range tools {
		names[i] = t.Name
	}
	o := offer{tools: make(map[string]tool.Tool, len(tools))}
	for i, wire := range wirename.Assign(names) {
		o.tools[wire] = tools[i]
		t := tools[i]
		o.specs = append(o.specs, model.ToolSpec{Name: wire, Description: t.Description, Schema: schema.ForModel(t.Schema), FreeForm: t.FreeForm})
	}
	return o
}

func (o offer) has(name string) bool {
	_, ok := o.tools[name]
	return ok
}

// mayUse reports whether the host, the agent of s, and every agent above it, has a tool.
func (s *Session) mayUse(name string) bool {
	matches := func(pattern string) bool {
		ok, _ := path.Match(pattern, name)
		return ok || pattern == name
	}
	if s != nil && s.host.opts.ToolNames != nil && !slices.ContainsFunc(s.host.opts.ToolNames, matches) {
		return false
	}
	for ; s != nil; s = s.parent {
		if a := s.agent; a != nil && (a.Tools != nil && !slices.ContainsFunc(a.Tools, matches) || slices.ContainsFunc(a.DeniedTools, matches)) {
			return false
		}
	}
	return true
}
