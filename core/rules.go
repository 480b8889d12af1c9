package core

import (
	"fmt"
	"strings"

	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/internal/allowlist"
	"kcode.invalid/kcode.git/core/internal/toolname"
	"kcode.invalid/kcode.git/core/support/suggest"
)

// SavedRules returns the allow rules that [Always] has saved for this project.
// It is for kcode's own modules, and may change in any release.
func (h *Host) SavedRules() *allowlist.List { return &h.saved }

// AllowedRules returns the allow rules that [ForSession] has added, which hold for the session's subagents too.
// A nil session has none. It is for kcode's own modules, and may change in any release.
func (s *Session) AllowedRules() *allowlist.List {
	if s == nil {
		return nil
	}
	return &s.Top().rules
}

// misspeltRules finds the deny and ask rules that stop nothing, as their tool has a slightly different
// name, or another agent's. Any other unknown name may be that of a tool which only some projects have.
func (h *Host) misspeltRules() (problems []error) {
	c, settings := h.catalog.Load(), h.Config().Permissions
	check := func(list string, texts []string) {
		parsed, _ := access.ParseRules(texts) // they were parsed when the host was set up
		for _, rule := range parsed {
			name, _, _ := strings.Cut(rule.String(), "(")
			if c.byName[name] != nil || strings.Contains(name, "*") || rule.IsBuiltin() {
				continue
			}
			hint := suggest.Hint(name, c.names())
			if own := toolname.Own(name); own != name {
				hint = fmt.Sprintf("; kcode calls that tool %q", own)
			}
			if hint != "" {
				problems = append(problems, fmt.Errorf("the %s rule %q names no tool here, so it stops nothing%s", list, rule, hint))
			}
		}
	}
	check("deny", settings.Deny)
	check("ask", settings.Ask)
	return problems
}
