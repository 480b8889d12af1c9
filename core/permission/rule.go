package permission

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"

	"kcode.invalid/kcode.git/core/tool"
)

// Rule picks out calls: "TOOL" or "TOOL(PATTERN)", where "*" in the name matches any text. The
// pattern is a command, a path or a host, as the tool requires.
type Rule struct{ name, pattern string }

// String returns the rule in the form that [ParseRules] reads.
func (r Rule) String() string {
	if r.pattern == "" {
		return r.name
	}
	return r.name + "(" + r.pattern + ")"
}

// Rules is a list of rules, in no order.
type Rules []Rule

// ParseRules reads rules such as "bash(git status*)", "fs_edit(src/**)" and "github.*". It refuses
// one that could never match, since a deny rule must not fail silently.
func ParseRules(texts []string) (Rules, error) {
	var rules Rules
	for _, text := range texts {
		rule, err := parseRule(strings.TrimSpace(text))
		if err != nil {
			return nil, fmt.Errorf("permission rule %q: %w", text, err)
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

func parseRule(text string) (Rule, error) {
	name, rest, hasPattern := strings.Cut(text, "(")
	pattern, closed := strings.CutSuffix(rest, ")")
	rule := Rule{strings.TrimSpace(name), strings.TrimSpace(pattern)}
	if lower := strings.ToLower(rule.name); kindOf(lower) != other {
		rule.name = lower
	}
	switch {
	case rule.name == "":
		return rule, errors.New(`it names no tool; write TOOL or TOOL(PATTERN), such as "bash(git status*)"`)
	case strings.ContainsFunc(rule.name, unicode.IsSpace) || strings.ContainsAny(rule.name, "),"):
		return rule, fmt.Errorf("%q is not one tool's name; a rule for a command is written %q", rule.name, "bash("+rule.name+")")
	case ownName(rule.name) != "":
		return rule, fmt.Errorf("kcode calls that tool %q", ownName(rule.name))
	case !hasPattern:
		return rule, nil
	case !closed:
		return rule, fmt.Errorf("it must end in a parenthesis, as in %q", text+")")
	case rule.pattern == "":
		return rule, fmt.Errorf("its pattern is empty; write %q for every call", rule.name)
	}
	if first, ok := firstOfSeveral(rule); ok {
		return rule, fmt.Errorf("it holds several rules; give each on its own, starting with %q", first)
	}
	return rule, rule.check()
}

// firstOfSeveral recognises "bash(rm *), bash(sudo *)", which would be one pattern that matches nothing.
func firstOfSeveral(r Rule) (first Rule, ok bool) {
	pattern, rest, _ := strings.Cut(r.pattern, ")")
	next, _, opens := strings.Cut(strings.TrimLeft(rest, ",; "), "(")
	return Rule{r.name, pattern}, opens && !strings.Contains(pattern, "(") && (kindOf(strings.ToLower(next)) != other || ownName(next) != "")
}

// ownName returns kcode's name for a tool of another agent, whose rules people copy, or else "".
func ownName(name string) string {
	if rest, ok := strings.CutPrefix(name, "mcp__"); ok {
		server, tool, _ := strings.Cut(rest, "__")
		return server + "." + cmp.Or(tool, "*")
	}
	return map[string]string{"Read": "fs_read", "Write": "fs_write", "Edit": "fs_edit", "WebFetch": "web_fetch", "Task": "subagent"}[name]
}

// check reports a pattern that makes no sense for the tools that the rule names.
func (r Rule) check() error {
	i := slices.IndexFunc(builtins, func(b builtin) bool { return b.argument != "" && r.names(b.name) })
	if i < 0 {
		return fmt.Errorf("only bash, job, memory, web_fetch, skill, subagent and the file tools (fs_read, fs_write, fs_edit, fs_list, glob, grep) take a pattern; write %q for every call", r.name)
	}
	switch builtins[i].kind {
	case command:
		return checkCommandPattern(r.pattern)
	case read, edit:
		return checkPathPattern(r.pattern)
	case fetch:
		return checkURLPattern(r.pattern)
	}
	return nil
}

func (r Rule) names(tool string) bool { return wildcard(r.name, tool) }

// Covers reports whether the rules, taken as allow rules, cover the call. In a path, "~" is the
// home folder of the process.
func (r Rules) Covers(call tool.Call) bool {
	home, _ := os.UserHomeDir() // without one, "~" is a plain name
	req, err := newRequest(call, home)
	return err == nil && r.allow(req)
}

func (r Rules) allow(req *request) bool {
	if r.whole(req.Name) != nil {
		return true
	}
	if req.kind == command {
		return r.allowScript(req)
	}
	return r.find(req.Name, func(pattern string) bool {
		switch req.kind {
		case read, edit:
			return allowsPath(pattern, req)
		case fetch:
			return matchURL(pattern, req.subject)
		}
		return req.kind != other && wildcard(pattern, req.subject)
	}) != nil
}

// whole returns a rule for every call of the tool, or nil.
func (r Rules) whole(tool string) *Rule {
	for i, rule := range r {
		if rule.pattern == "" && rule.names(tool) {
			return &r[i]
		}
	}
	return nil
}

// find returns a rule for the tool that has a matching pattern, or nil.
func (r Rules) find(tool string, match func(pattern string) bool) *Rule {
	for i, rule := range r {
		if rule.pattern != "" && rule.names(tool) && match(rule.pattern) {
			return &r[i]
		}
	}
	return nil
}

// wildcard matches text against a pattern in which "*" is any text and `\*` is a star.
func wildcard(pattern, text string) bool {
	const star = "\x00"
	pieces := strings.Split(strings.ReplaceAll(pattern, `\*`, star), "*")
	for i, piece := range pieces {
		piece = strings.ReplaceAll(piece, star, "*")
		var found bool
		switch {
		case len(pieces) == 1:
			return text == piece
		case i == 0:
			text, found = strings.CutPrefix(text, piece)
		case i == len(pieces)-1:
			found = strings.HasSuffix(text, piece)
		default:
			_, text, found = strings.Cut(text, piece)
		}
		if !found {
			return false
		}
	}
	return true
}

// literal returns the wildcard pattern that matches only text.
func literal(text string) string { return strings.ReplaceAll(text, "*", `\*`) }
