package content

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/toolname"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/support/suggest"
)

// agent refuses a file whose limits it cannot read, so that no agent runs without them.
func (l *loader) agent(path string, d document) (err error) {
	a := core.Agent{Name: cmp.Or(d.text("name"), stem(path)), Description: d.summary(), Prompt: d.body, Model: d.model()}
	a.UsersOwn, a.Worktree = l.within == "", d.is("isolation", "worktree")
	if l.plugin.Root != "" {
		a.Prompt = l.plugin.Expand(a.Prompt)
	}
	if a.Prompt == "" {
		return errors.New("it has no prompt below its front matter")
	}
	if l.plugin.Foreign != nil {
		delete(d.fields, "permissionmode") // which Claude Code ignores in a plugin
		l.noteUnused(path, d, "mcpServers", "memory")
	} else if d.fields == nil {
		return errors.New("it has no front matter; start it with ---, a name, a description and ---")
	}
	l.noteUnused(path, d, "hooks")
	if !a.Worktree {
		l.noteUnused(path, d, "isolation")
	}
	if err := misspeltLimit(d); err != nil {
		return err
	}
	if a.Mode, err = mode(d.text("permissionmode")); err != nil {
		return err
	}
	if turns := cmp.Or(d.text("maxturns"), d.text("maxrounds")); turns != "" {
		if a.MaxRounds, err = strconv.Atoi(turns); err != nil || a.MaxRounds < 1 {
			return fmt.Errorf("maxTurns is %q, but must be a whole number above zero", turns)
		}
	}
	if a.Skills, err = d.list("skills"); err != nil {
		return err
	}
	if err := l.agentTools(path, d, &a); err != nil {
		return err
	}
	if err := permissions(d, &a); err != nil {
		return err
	}
	if l.claim("agent", a.Name, path) {
		l.ext.Agents = append(l.ext.Agents, a)
	}
	return nil
}

// misspeltLimit lets other unknown keys pass, since other agents read the same files.
func misspeltLimit(d document) error {
	limits := []string{"tools", "disallowedtools", "permissionmode", "maxturns"}
	others := strings.Fields("name description model mode skills color hooks maxrounds maxsteps permission topp topk")
	for _, key := range slices.Sorted(maps.Keys(d.fields)) {
		if slices.Contains(others, key) || slices.Contains(limits, key) {
			continue
		}
		if near := suggest.Nearest(key, slices.Concat(others, limits)); slices.Contains(limits, near) {
			const format = "its key %q is unknown, and looks like one of the limits tools, disallowedTools, permissionMode and maxTurns; " +
				"use that name"
			return fmt.Errorf(format, key)
		}
	}
	return nil
}

func (l *loader) agentTools(path string, d document, a *core.Agent) error {
	denied, err := d.list("disallowedtools")
	if err != nil {
		return err
	}
	var allowed []string
	if switches, ok := d.fields["tools"].(map[string]any); ok {
		for _, name := range slices.Sorted(maps.Keys(switches)) {
			if switches[name] != true {
				denied = append(denied, name)
			}
		}
	} else if allowed, err = d.list("tools"); err != nil {
		return err
	}
	if allowed != nil {
		a.Tools = []string{}
	}
	for _, name := range allowed {
		if strings.Contains(name, "(") {
			l.remark(path, "the agent does not get %s: an agent has a tool whole or not at all, and permission rules narrow it", name)
		} else {
			a.Tools = append(a.Tools, toolname.Group(name)...)
		}
	}
	for _, name := range denied {
		name, _, _ = strings.Cut(name, "(")
		a.DeniedTools = append(a.DeniedTools, toolname.Group(name)...)
	}
	return nil
}

// permissions reads opencode's table, as in {edit: deny, bash: ask}. A tool with patterns is held to
// the strictest of them, since an agent has a tool whole or not at all.
func permissions(d document, a *core.Agent) error {
	table, ok := d.fields["permission"].(map[string]any)
	if !ok && d.fields["permission"] != nil {
		table = map[string]any{"*": d.fields["permission"]}
	}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		effects := []any{table[name]}
		if patterns, ok := table[name].(map[string]any); ok {
			effects = slices.Collect(maps.Values(patterns))
		}
		for _, effect := range effects {
			switch strings.ToLower(fmt.Sprint(effect)) {
			case "allow":
			case "ask":
				a.Mode = string(permission.Mode(a.Mode).Within(permission.Default))
			case "deny":
				a.DeniedTools = append(a.DeniedTools, toolname.Group(name)...)
				if strings.EqualFold(name, "edit") {
					a.DeniedTools = append(a.DeniedTools, toolname.Own("write")) // opencode's "edit" covers both
				}
			default:
				const format = "its permission for %s is %q, but must be allow, ask or deny; a mode goes in permission_mode"
				return fmt.Errorf(format, name, fmt.Sprint(effect))
			}
		}
	}
	return nil
}

func mode(name string) (string, error) {
	switch fold(name) {
	case "":
		return "", nil
	case "plan":
		return "plan", nil
	case "default", "dontask":
		return "default", nil
	case "acceptedits":
		return "accept-edits", nil
	case "bypass", "bypasspermissions":
		return "bypass", nil
	}
	return "", fmt.Errorf("permission_mode is %q, but must be plan, default, accept-edits or bypass", name)
}

func (d document) model() string {
	if d.is("model", "inherit") {
		return ""
	}
	return d.text("model")
}
