package core

import (
	"context"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/internal/toolname"
	"kcode.invalid/kcode.git/core/support/wildcard"
)

// disallowed is what commands and skills have taken from a session's agent and its subagents. It holds until the
// session's next prompt, and so also for a turn that a subagent's report starts.
type disallowed struct {
	// tools are names or globs.
	tools []string
	rules access.Rules
}

// with returns d and the entries of an [Input.Disallow].
func (d disallowed) with(entries []string) disallowed {
	for _, entry := range entries {
		name, _, narrowed := strings.Cut(entry, "(")
		if rules, err := access.ParseClaudeRule(entry, "disallowed-tools"); narrowed && err == nil {
			d.rules = slices.Concat(d.rules, rules)
		} else { // A pattern that cannot be read takes the whole tool.
			d.tools = slices.Concat(d.tools, toolname.Group(strings.TrimSpace(name)))
		}
	}
	return d
}

// disallow adds to what is disallowed, or with afresh replaces it.
func (s *Session) disallow(entries []string, afresh bool) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if afresh {
		s.disallowed = disallowed{}
	}
	s.disallowed = s.disallowed.with(entries)
}

// allDisallowed includes what holds for the sessions above s, which may be nil.
func (s *Session) allDisallowed() (all disallowed) {
	for ; s != nil; s = s.parent {
		s.mu.Lock()
		all.tools, all.rules = append(all.tools, s.disallowed.tools...), append(all.rules, s.disallowed.rules...)
		s.mu.Unlock()
	}
	return all
}

func (s *Session) disallows(name string) bool {
	return slices.ContainsFunc(s.allDisallowed().tools, func(pattern string) bool { return wildcard.Match(pattern, name) })
}

// disallowedRules returns deny rules for the work of a turn. What the user runs between turns is not bound by them.
func disallowedRules(ctx context.Context) access.Rules {
	if t := scopeOf(ctx).turn; t != nil {
		return t.allDisallowed().rules
	}
	return nil
}
