package access

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"

	"kcode.invalid/kcode.git/core/internal/toolname"
	"kcode.invalid/kcode.git/core/support/wildcard"
	"kcode.invalid/kcode.git/core/tool"
)

// The names that stand in a rule for a kind of effect, whoever has it. writeRule does so only in a deny
// or an ask rule.
const (
	readRule  = "fs_read"
	editRule  = "fs_edit"
	writeRule = "fs_write"
	execRule  = "bash"
	fetchRule = "web_fetch"
	netRule   = "net"
)

// kindRule returns the name that stands for a kind of effect, or "".
func kindRule(kind tool.EffectKind) string {
	switch kind {
	case tool.Read:
		return readRule
	case tool.Write:
		return editRule
	case tool.Exec:
		return execRule
	case tool.Fetch:
		return fetchRule
	case tool.Connect:
		return netRule
	}
	return ""
}

// Rule picks out calls: "TOOL" or "TOOL(PATTERN)", where "*" in the name matches any text. The
// pattern is a command, a path or a host, as the tool requires.
type Rule struct {
	name, pattern string
	// root, if set, is where a relative path starts, in place of the call's root.
	root string
	// origin, if set, is how messages name a rule that the user wrote differently or elsewhere.
	origin string
}

// String returns the rule in the form that [ParseRules] reads.
func (r Rule) String() string {
	if r.pattern == "" {
		return r.name
	}
	return r.name + "(" + r.pattern + ")"
}

// Origin returns the rule as another agent's settings write it, with their file. It is "" for one of kcode's.
func (r Rule) Origin() string { return r.origin }

// Root returns the root of the project that the rule came from, or "" for the one that a call is made in.
func (r Rule) Root() string { return r.root }

// IsBuiltin reports whether the rule names a built-in tool or a kind of effect.
func (r Rule) IsBuiltin() bool { return isOwnName(r.name) }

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

// From returns the rules of another project, at root, so that their paths still start from there.
func (r Rules) From(root string) Rules {
	moved := slices.Clone(r)
	for i := range moved {
		moved[i].root = root
	}
	return moved
}

func parseRule(text string) (Rule, error) {
	name, rest, hasPattern := strings.Cut(text, "(")
	pattern, closed := strings.CutSuffix(rest, ")")
	rule := Rule{name: strings.TrimSpace(name), pattern: strings.TrimSpace(pattern)}
	if lower := strings.ToLower(rule.name); isOwnName(lower) {
		rule.name = lower
	}
	switch {
	case rule.name == "":
		return rule, errors.New(`it names no tool; write TOOL or TOOL(PATTERN), such as "bash(git status*)"`)
	case strings.ContainsFunc(rule.name, unicode.IsSpace) || strings.ContainsAny(rule.name, "),"):
		return rule, fmt.Errorf("%q is not one tool's name; a rule for a command is written %q", rule.name, execRule+"("+rule.name+")")
	case toolname.IsClaude(rule.name) || hasPattern && toolname.Own(rule.name) != rule.name:
		return rule, fmt.Errorf("kcode calls that tool %q", toolname.Own(rule.name))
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

func isOwnName(name string) bool { return name == netRule || toolname.IsBuiltin(name) }

// firstOfSeveral recognises "bash(rm *), bash(sudo *)", which would be one pattern that matches nothing.
func firstOfSeveral(r Rule) (first Rule, ok bool) {
	pattern, rest, _ := strings.Cut(r.pattern, ")")
	next, _, opens := strings.Cut(strings.TrimLeft(rest, ",; "), "(")
	named := isOwnName(strings.ToLower(next)) || toolname.IsClaude(next)
	return Rule{name: r.name, pattern: pattern}, opens && named && !strings.Contains(pattern, "(")
}

// check reports a pattern that makes no sense for the tools that the rule names.
func (r Rule) check() error {
	if r.name == netRule {
		return checkHostPattern(r.pattern)
	}
	tools := toolname.WithSubject()
	i := slices.IndexFunc(tools, r.names)
	if i < 0 {
		return fmt.Errorf("only %s and %s take a pattern; write %q for every call", strings.Join(tools, ", "), netRule, r.name)
	}
	switch toolname.SubjectOf(tools[i]) {
	case toolname.Command:
		return checkCommandPattern(r.pattern)
	case toolname.Path:
		return checkPathPattern(r.pattern)
	case toolname.URL:
		return checkURLPattern(r.pattern)
	default:
		return nil
	}
}

func (r Rule) names(tool string) bool { return tool != "" && wildcard.Match(r.name, tool) }

// takesPaths reports whether the rule's pattern, if it has one, is a path.
func (r Rule) takesPaths() bool {
	return r.pattern == "" || strings.Contains(r.name, "*") || toolname.SubjectOf(r.name) == toolname.Path
}

// allowsKind reports whether an allow rule is about such an effect of that tool.
func (r Rule) allowsKind(name string, kind tool.EffectKind) bool {
	return r.names(name) || r.names(kindRule(kind))
}

// restrictsKind is allowsKind for a deny or an ask rule. What may not be read may not be edited, either
// name for writing covers the other, and a host that is closed is closed however it is reached.
func (r Rule) restrictsKind(name string, kind tool.EffectKind) bool {
	switch {
	case r.allowsKind(name, kind):
		return true
	case kind == tool.Write:
		return r.names(readRule) || r.names(writeRule)
	case kind == tool.Fetch:
		return r.pattern != "" && r.names(netRule)
	case kind == tool.Connect:
		return r.pattern != "" && r.names(fetchRule)
	}
	return false
}

// Covers reports whether the rules that name the call's tool, taken as allow rules, cover all its
// Effects. In a path, "~" is the home folder of the process.
func (r Rules) Covers(call tool.Call) bool {
	r = r.where(func(rule Rule) bool { return rule.names(call.Name) })
	if _, found := r.find(func(rule Rule) bool { return rule.pattern == "" }); found {
		return true
	}
	home, _ := os.UserHomeDir() // without one, "~" is a plain name
	j := Engine{UserHome: home}.For(call)
	uncovered := func(effect tool.Effect) bool { return !j.allows(r, newRequest(effect)) }
	return len(call.Effects) > 0 && !slices.ContainsFunc(call.Effects, uncovered)
}

func (r Rules) where(keep func(Rule) bool) (kept Rules) {
	for _, rule := range r {
		if keep(rule) {
			kept = append(kept, rule)
		}
	}
	return kept
}

func (r Rules) find(match func(Rule) bool) (Rule, bool) {
	if i := slices.IndexFunc(r, match); i >= 0 {
		return r[i], true
	}
	return Rule{}, false
}
