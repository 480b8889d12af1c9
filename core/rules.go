package core

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/internal/toolname"
	"kcode.invalid/kcode.git/core/support/record"
	"kcode.invalid/kcode.git/core/support/suggest"
)

const savedRulesVersion = 1

// savedRules are the user's "always" answers. They are kept outside the project, whose files a pull can change.
type savedRules struct {
	Version int      `json:"version"`
	Allow   []string `json:"allow"`
}

func (h *Host) savedRulesFile() string { return filepath.Join(h.Project().StateDir(), "allow.json") }

// SavedRules returns the allow rules that [Always] has saved for this project.
func (h *Host) SavedRules() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	texts := make([]string, len(h.saved))
	for i, rule := range h.saved {
		texts[i] = rule.String()
	}
	return texts
}

// ForgetRule removes one of the [Host.SavedRules].
func (h *Host) ForgetRule(rule string) error {
	return h.saveRules(func(rules []string) []string {
		return slices.DeleteFunc(rules, func(saved string) bool { return saved == rule })
	})
}

func (h *Host) saveRules(change func([]string) []string) error {
	err := record.Update(h.savedRulesFile(), savedRulesVersion, func(s *savedRules) error {
		s.Version, s.Allow = savedRulesVersion, slices.Compact(slices.Sorted(slices.Values(change(s.Allow))))
		return nil
	})
	if err != nil {
		return err
	}
	return h.readSavedRules()
}

func (h *Host) readSavedRules() error {
	var saved savedRules
	if err := record.Read(h.savedRulesFile(), savedRulesVersion, &saved); err != nil {
		return err
	}
	rules, err := access.ParseRules(saved.Allow)
	if err != nil {
		return fmt.Errorf("%s: %w", h.savedRulesFile(), err)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.saved = rules
	return nil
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
