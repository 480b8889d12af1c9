// Package rulefiles reads the permission rules that come from files: kcode's settings, those of the projects
// that enclose a submodule, and Claude Code's.
package rulefiles

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/internal/claudesettings"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/project"
)

// Rules is what the files hold together.
type Rules struct {
	Allow, Ask, Deny access.Rules
	// Problems are the rules in Claude Code's files that mean nothing there either.
	Problems []error
}

// Load returns the rules of a project, whose settings are cfg. getenv gives the user's variables.
func Load(p *project.Project, cfg *config.Config, getenv func(string) string) (*Rules, error) {
	r := &Rules{}
	if err := r.add(cfg.Permissions, ""); err != nil {
		return nil, err
	}
	userFolder := p.UserFolder(".claude", getenv("CLAUDE_CONFIG_DIR"))
	// Claude Code starts a relative path from its working directory, which may have been any of these.
	for dir := p.Dir; ; dir = filepath.Dir(dir) {
		from := dir
		if len(dir) <= len(p.Root) {
			from = ""
		}
		if err := r.addClaude(p, slices.Compact([]string{userFolder, filepath.Join(dir, ".claude")}), from); err != nil {
			return nil, err
		}
		if from == "" {
			break
		}
	}
	for _, outer := range p.Enclosing() {
		if err := r.addEnclosing(outer, cfg); err != nil {
			return nil, err
		}
		if err := r.addClaude(p, []string{userFolder, filepath.Join(outer.Root, ".claude")}, outer.Root); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// add takes the rules of some settings. from is the root of their project, or "" for the host's own.
func (r *Rules) add(settings config.Permissions, from string) error {
	allow, allowErr := access.ParseRules(settings.Allow)
	ask, askErr := access.ParseRules(settings.Ask)
	deny, denyErr := access.ParseRules(settings.Deny)
	r.Allow = append(r.Allow, allow.From(from)...)
	r.Ask = append(r.Ask, ask.From(from)...)
	r.Deny = append(r.Deny, deny.From(from)...)
	return errors.Join(allowErr, askErr, denyErr)
}

// addEnclosing takes the rules that would hold had kcode been started in outer. The user's own allow
// rules are left out, so that they do not reach beyond the submodule.
func (r *Rules) addEnclosing(outer *project.Project, own *config.Config) error {
	cfg, _, err := config.Load(outer, nil)
	if err != nil {
		return fmt.Errorf("the rules of the enclosing project cannot be applied: %w", err)
	}
	cfg.Permissions.Allow = slices.DeleteFunc(cfg.Permissions.Allow, func(rule string) bool {
		return slices.Contains(own.Permissions.Allow, rule)
	})
	return r.add(cfg.Permissions, outer.Root)
}

// addClaude takes the deny and ask rules of each settings*.json in the folders. They only restrict, so
// they need no trust.
func (r *Rules) addClaude(p *project.Project, folders []string, from string) error {
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder) // most projects have none
		for _, entry := range entries {
			name := strings.ToLower(entry.Name())
			if !strings.HasPrefix(name, "settings") || !strings.HasSuffix(name, ".json") {
				continue
			}
			if err := r.addClaudeFile(p, filepath.Join(folder, entry.Name()), from); err != nil {
				return fmt.Errorf("the deny and ask rules of Claude Code's settings cannot be applied: %w", err)
			}
		}
	}
	return nil
}

func (r *Rules) addClaudeFile(p *project.Project, path, from string) error {
	rules, err := claudesettings.ReadRestrictions(path)
	if err != nil {
		return err
	}
	name := paths.Short(p.Root, path)
	if rel, atHome := paths.Inside(p.UserHome, path); atHome && filepath.IsAbs(name) {
		name = "~/" + rel
	}
	parse := func(texts []string) (all access.Rules) {
		for _, text := range texts {
			parsed, err := access.ParseClaudeRule(text, name)
			if err != nil {
				r.report(err)
			}
			all = append(all, parsed.From(from)...)
		}
		return all
	}
	r.Ask = append(r.Ask, parse(rules.Ask)...)
	r.Deny = append(r.Deny, parse(rules.Deny)...)
	return nil
}

func (r *Rules) report(problem error) {
	if !slices.ContainsFunc(r.Problems, func(known error) bool { return known.Error() == problem.Error() }) {
		r.Problems = append(r.Problems, problem)
	}
}
