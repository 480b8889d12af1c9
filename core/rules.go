package core

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/suggest"
	"kcode.invalid/kcode.git/core/textfile"
	"kcode.invalid/kcode.git/core/tool/toolname"
)

// rules are the permission rules that come from files: kcode's settings, those of the projects that
// enclose a submodule, and Claude Code's.
type rules struct {
	allow, ask, deny permission.Rules
	// problems are the rules in Claude Code's files that mean nothing there either.
	problems []error
}

func (h *Host) loadRules(cfg *config.Config) (*rules, error) {
	p, r := h.Project(), &rules{}
	if err := r.add(cfg.Permissions, ""); err != nil {
		return nil, err
	}
	userFolder := p.UserFolder(".claude", h.Getenv("CLAUDE_CONFIG_DIR"))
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
func (r *rules) add(settings config.Permissions, from string) error {
	allow, allowErr := permission.ParseRules(settings.Allow)
	ask, askErr := permission.ParseRules(settings.Ask)
	deny, denyErr := permission.ParseRules(settings.Deny)
	r.allow = append(r.allow, allow.From(from)...)
	r.ask = append(r.ask, ask.From(from)...)
	r.deny = append(r.deny, deny.From(from)...)
	return errors.Join(allowErr, askErr, denyErr)
}

// addEnclosing takes the rules that would hold had kcode been started in outer. The user's own allow
// rules are left out, so that they do not reach beyond the submodule.
func (r *rules) addEnclosing(outer *project.Project, own *config.Config) error {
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
func (r *rules) addClaude(p *project.Project, folders []string, from string) error {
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

func (r *rules) addClaudeFile(p *project.Project, path, from string) error {
	ask, deny, err := readClaudeRules(path)
	if err != nil {
		return err
	}
	name := paths.Short(p.Root, path)
	if rel, atHome := paths.Inside(p.UserHome, path); atHome && filepath.IsAbs(name) {
		name = "~/" + rel
	}
	parse := func(texts []string) (all permission.Rules) {
		for _, text := range texts {
			parsed, err := permission.ParseClaudeRule(text, name)
			if err != nil {
				r.report(err)
			}
			all = append(all, parsed.From(from)...)
		}
		return all
	}
	r.ask = append(r.ask, parse(ask)...)
	r.deny = append(r.deny, parse(deny)...)
	return nil
}

func (r *rules) report(problem error) {
	if !slices.ContainsFunc(r.problems, func(known error) bool { return known.Error() == problem.Error() }) {
		r.problems = append(r.problems, problem)
	}
}

// readClaudeRules lets comments and trailing commas pass. It fails for a file that it cannot read and
// that may hold rules, since going on without them could leak what they guard.
func readClaudeRules(path string) (ask, deny []string, err error) {
	// In a clone it may be a link to the terminal, which would never end.
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil, nil, nil
	}
	data, err := textfile.Read(path, 4<<20)
	if err != nil {
		return nil, nil, err
	}
	if lower := bytes.ToLower(data); !bytes.Contains(lower, []byte(`"deny"`)) && !bytes.Contains(lower, []byte(`"ask"`)) {
		return nil, nil, nil
	}
	const mostOpeners = 20_000 // bounds the depth to which the parser can recurse
	if bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > mostOpeners {
		return nil, nil, fmt.Errorf("%s has more than the limit of %d lists and objects", path, mostOpeners)
	}
	var settings struct {
		Permissions struct{ Ask, Deny []string }
	}
	if data, err = hujson.Standardize(append(data, '\n')); err == nil {
		err = json.Unmarshal(data, &settings)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %s; mend it", path, strings.TrimPrefix(err.Error(), "hujson: "))
	}
	return settings.Permissions.Ask, settings.Permissions.Deny, nil
}

// misspeltRules finds the deny and ask rules that stop nothing, as their tool has a slightly different
// name, or another agent's. Any other unknown name may be that of a tool which only some projects have.
func (h *Host) misspeltRules() (problems []error) {
	c, settings := h.catalog.Load(), h.Config().Permissions
	check := func(list string, texts []string) {
		parsed, _ := permission.ParseRules(texts) // they were parsed when the host was set up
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
