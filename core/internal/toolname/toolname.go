// Package toolname is the one table of the built-in tools' names, and of what other agents call those
// tools and their arguments. Rules, agent files, hooks and models all bring such names.
package toolname

import (
	"cmp"
	"slices"
	"strings"
)

// Subject is what a pattern in a permission rule for a tool is matched against.
type Subject int

// The subjects.
const (
	None Subject = iota
	Command
	Path
	URL
	Word // an action or a name
)

func find(name string) (builtin, bool) {
	for _, b := range table() {
		if b.name == name {
			return b, true
		}
	}
	return builtin{}, false
}

// IsBuiltin reports whether name is that of a built-in tool.
func IsBuiltin(name string) bool {
	_, found := find(name)
	return found
}

// SubjectOf returns the subject of a built-in tool, or [None].
func SubjectOf(name string) Subject {
	b, _ := find(name)
	return b.subject
}

// WithSubject returns the built-in tools that have a subject.
func WithSubject() []string {
	var names []string
	for _, b := range table() {
		if b.subject != None {
			names = append(names, b.name)
		}
	}
	return names
}

// Own returns kcode's name for a tool that another agent names so, in any letter case. "mcp__SERVER__TOOL"
// gives "SERVER.TOOL", and "mcp__SERVER" gives "SERVER.*". A name that it does not know is returned as it is.
func Own(name string) string {
	if rest, ok := strings.CutPrefix(name, "mcp__"); ok {
		server, tool, _ := strings.Cut(rest, "__")
		return server + "." + cmp.Or(tool, "*")
	}
	same := func(other string) bool { return strings.EqualFold(other, name) }
	for _, b := range table() {
		if same(b.name) || slices.ContainsFunc(b.claude, same) || slices.ContainsFunc(b.others, same) {
			return b.name
		}
	}
	return name
}

// IsClaude reports whether name is spelled exactly as one of Claude Code's. The other agents' names,
// such as "read_file", could well be those of a plugin's tools.
func IsClaude(name string) bool {
	return strings.HasPrefix(name, "mcp__") || slices.ContainsFunc(table(), func(b builtin) bool { return slices.Contains(b.claude, name) })
}

// Claude returns Claude Code's names for one of kcode's tools, the usual one first. "SERVER.TOOL" gives
// "mcp__SERVER__TOOL", and a tool that Claude Code lacks keeps its name.
func Claude(name string) []string {
	if server, tool, ok := strings.Cut(name, "."); ok {
		return []string{"mcp__" + server + "__" + tool}
	}
	if b, _ := find(name); b.claude != nil {
		return slices.Clone(b.claude)
	}
	return []string{name}
}

// Group returns the tools that a name stands for in an agent's list of tools. A shell comes with the
// tool that follows its jobs, and a patch is made of edits and writes.
func Group(name string) []string {
	own := Own(name)
	switch own {
	case "bash":
		return []string{own, "job"}
	case "apply_patch":
		return []string{"fs_edit", "fs_write"}
	}
	return []string{own}
}
