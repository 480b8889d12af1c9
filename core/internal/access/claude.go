package access

import (
	"fmt"
	"strings"

	"kcode.invalid/kcode.git/core/internal/toolname"
)

// ParseClaudeRule reads a deny or an ask rule of Claude Code's, such as "Read(./.env)", as the rules that
// cover at least as much here. file names the settings in messages. It must not be used for an allow rule.
func ParseClaudeRule(text, file string) (Rules, error) {
	text = strings.TrimSpace(text)
	name, rest, hasPattern := strings.Cut(text, "(")
	pattern, closed := strings.CutSuffix(rest, ")")
	if name = strings.TrimSpace(name); name == "" || hasPattern && !closed {
		return nil, fmt.Errorf("%s: the rule %q is not TOOL or TOOL(PATTERN)", file, text)
	}
	rule := Rule{name: toolname.Own(name), pattern: strings.TrimSpace(pattern), origin: text + " of " + file}
	if name == "NotebookEdit" { // fs_edit does that work here
		rule.name, rule.pattern = editRule, "*.ipynb"
	}
	if rule.pattern == "" || rule.pattern == "*" {
		rule.pattern = ""
		return Rules{rule}, nil
	}
	switch toolname.SubjectOf(rule.name) {
	case toolname.Path:
		return claudePaths(rule), nil
	case toolname.URL:
		rule.pattern = strings.TrimPrefix(rule.pattern, "domain:")
	case toolname.Word:
		rule.pattern = strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(rule.pattern, "/"), ":*"), " *")
	case toolname.None: // kcode cannot tell such calls apart, so the rule covers them all
		rule.pattern = ""
	case toolname.Command:
	}
	return Rules{rule}, nil
}

// claudePaths converts a pattern in the manner of .gitignore, where "//" starts from the file system's
// root and "/" from the project's. People often write "/" for the former, so it is read both ways.
func claudePaths(rule Rule) Rules {
	if checkPathPattern(rule.pattern) != nil {
		rule.pattern = strings.NewReplacer("[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace(rule.pattern)
	}
	patterns := []string{rule.pattern}
	first, below, nested := strings.Cut(rule.pattern, "/")
	switch {
	case strings.HasPrefix(rule.pattern, "//"):
		patterns = []string{below}
	case first == "":
		patterns = append(patterns, "./"+below)
	case first == "." && !strings.Contains(below, "/") && below != "":
		patterns = []string{below}
	case nested && below == "**" && first != "~" && first != "." && first != "..":
		patterns = []string{first}
	}
	var rules Rules
	for _, rule.pattern = range patterns {
		rules = append(rules, rule)
	}
	return rules
}
