package core

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/toolbudget"
	"kcode.invalid/kcode.git/core/internal/wirename"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/support/schema"
	"kcode.invalid/kcode.git/core/support/wildcard"
	"kcode.invalid/kcode.git/core/tool"
)

// offer is the tools that the model has for a turn. It stays the same throughout, as the cached prefix
// must, unless a service refuses it.
type offer struct {
	// specs go in each request.
	specs []model.ToolSpec
	// tools is by the name that the model knows, and also holds those that it must search for.
	tools map[string]tool.Tool
	// wireNames gives that name for each tool's own.
	wireNames map[string]string
	// renamed gives, by tool, the real name of each argument that the model knows by another.
	renamed map[string]map[string]string
	// finders holds search_tools and call_tool, which exist only here. skills are those that they stand in for.
	finders map[string]*mountedTool
	skills  []toolbudget.Skill
	// proposed and model are what the offer was made from.
	proposed []tool.Tool
	model    model.Info
}

func (s *Session) makeOffer(ctx context.Context, info model.Info) offer {
	noSkills := len(s.host.skills()) == 0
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
	return s.fitOffer(proposed.Tools, info)
}

// fitOffer defers what is past the budget, and adapts the rest to what services take.
func (s *Session) fitOffer(proposed []tool.Tool, info model.Info) offer {
	o := offer{
		tools: map[string]tool.Tool{}, wireNames: map[string]string{}, renamed: map[string]map[string]string{},
		finders: map[string]*mountedTool{}, proposed: proposed, model: info,
	}
	offered, deferred := s.toolBudget(info).Divide(proposed)
	if slices.ContainsFunc(offered, func(t tool.Tool) bool { return t.Name == skillTool }) {
		o.skills = s.deferredSkills(info)
	}
	if len(deferred)+len(o.skills) > 0 {
		offered, deferred = o.addFinders(offered, deferred)
	}
	all := slices.Concat(offered, deferred)
	names := make([]string, len(all))
	for i, t := range all {
		names[i] = t.Name
	}
	for i, wire := range wirename.Assign(names) {
		t := all[i]
		o.tools[wire], o.wireNames[t.Name] = t, wire
		if i < len(offered) {
			spec := model.ToolSpec{Name: wire, Description: t.Description, FreeForm: t.FreeForm}
			spec.Schema, o.renamed[wire] = schema.ForModel(t.Schema)
			o.specs = append(o.specs, spec)
		}
	}
	return o
}

// addFinders gives the model a way to what is deferred. Code Mode brings a search of its own, whose
// tools are called from scripts. A plugin's tool that has a finder's name keeps it, and the finder takes another.
func (o *offer) addFinders(offered, deferred []tool.Tool) (_, _ []tool.Tool) {
	own := slices.IndexFunc(offered, func(t tool.Tool) bool { return t.Name == toolbudget.SearchName && !toolbudget.Deferrable(t) })
	if own >= 0 {
		if len(o.skills) > 0 {
			offered[own] = toolbudget.NewFinder(nil, o.skills).Extend(offered[own])
			o.finders[toolbudget.SearchName] = newMountedTool(offered[own], true)
		}
		return offered, deferred
	}
	for _, finder := range toolbudget.NewFinder(deferred, o.skills).Tools() {
		for slices.ContainsFunc(o.proposed, func(t tool.Tool) bool { return t.Name == finder.Name }) {
			finder.Name = "kcode_" + finder.Name
		}
		o.finders[finder.Name] = newMountedTool(finder, true)
		offered = append(offered, finder)
	}
	return offered, deferred
}

// resolve returns a reply's calls as they are meant: with the tool that each call_tool names in its
// place, and with the arguments under their real names. Gates, rules and front ends see only those.
func (o offer) resolve(calls []model.Block) []model.Block {
	calls = slices.Clone(calls)
	for i := range calls {
		call := &calls[i]
		call.Args = schema.RestoreNames(call.Args, o.renamed[call.Name])
		if o.finders[call.Name] != nil && strings.HasSuffix(call.Name, toolbudget.CallName) {
			if name, args := toolbudget.Unwrap(call.Args); name != "" {
				call.Name, call.Args = name, args
			}
		}
		if !o.has(call.Name) {
			call.Name = cmp.Or(o.wireNames[call.Name], call.Name)
		}
	}
	return calls
}

func (o offer) has(name string) bool {
	_, ok := o.tools[name]
	return ok
}

// mayUse reports whether the host, the agent of s, and every agent above it, has a tool.
func (s *Session) mayUse(name string) bool {
	matches := func(pattern string) bool {
		ok, _ := path.Match(pattern, name)
		return ok || wildcard.Match(pattern, name) // for which a slash is like any character
	}
	if s.disallows(name) {
		return false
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
