package prompt

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"kcode.invalid/kcode.git/core/internal/paths"
)

// This file reads the rules folder of Claude Code: Markdown files of instructions, each of which may name in its
// front matter the paths that it is about.

const (
	// maxRuleEntries bounds the files and folders that are looked at in one rules folder.
	maxRuleEntries = 2000
	// maxAlternatives bounds the patterns that the braces of one glob stand for.
	maxAlternatives = 1000
)

type rule struct {
	path string
	// globs is empty for a rule that always holds.
	globs []string
}

// rules reads those in a .claude folder that always hold.
func (r *reader) rules(claude string) {
	for _, rule := range r.list(claude) {
		if len(rule.globs) == 0 {
			r.file(rule.path, 0, true)
		}
	}
}

// rulesFor reads those in a .claude folder that are about a file. Their paths start from base.
func (r *reader) rulesFor(claude, base, file string) {
	rel, _ := paths.Inside(base, file)
	for _, rule := range r.list(claude) {
		if slices.ContainsFunc(rule.globs, func(glob string) bool { return matches(glob, rel) }) {
			r.file(rule.path, 0, true)
		}
	}
}

// matches follows .gitignore: a glob with no slash holds at any depth, and one for a folder covers all in it.
func matches(glob, rel string) bool {
	glob = strings.TrimSuffix(glob, "/")
	if !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
	return doublestar.MatchUnvalidated(glob, rel) || doublestar.MatchUnvalidated(glob+"/**", rel)
}

// list returns the rules in a .claude folder, in the order of their names. It follows links, as people share rules so.
func (r *reader) list(claude string) []rule {
	if found, known := r.listed[claude]; known || claude == "" {
		return found
	}
	var found []rule
	visited, entries := map[string]bool{}, 0
	var walk func(path string)
	walk = func(path string) {
		resolved, err := filepath.EvalSymlinks(path)
		entries++
		if err != nil || visited[resolved] || entries > maxRuleEntries {
			return
		}
		visited[resolved] = true
		if _, inside := paths.Inside(r.within, resolved); r.within != "" && !inside {
			r.problems = append(r.problems, fmt.Errorf("the instructions in %s are skipped: it lies outside the project", path))
			return
		}
		if strings.EqualFold(filepath.Ext(path), ".md") {
			found = append(found, r.readRule(path, resolved))
			return
		}
		if info, err := os.Stat(resolved); err != nil || !info.IsDir() {
			return
		}
		children, _ := os.ReadDir(resolved) // one that cannot be listed has no rules for us
		for _, child := range children {
			walk(filepath.Join(path, child.Name()))
		}
	}
	walk(filepath.Join(claude, "rules"))
	if entries > maxRuleEntries {
		r.problems = append(r.problems, fmt.Errorf("the rules in %s past the limit of %d files are skipped", claude, maxRuleEntries))
	}
	r.listed[claude] = found
	return found
}

// readRule takes a file that it cannot read for a rule that always holds, so that [reader.file] says what is wrong.
func (r *reader) readRule(path, resolved string) rule {
	if r.Hidden(resolved) {
		return rule{path: path}
	}
	text, _ := ReadText(resolved)
	front, _ := cutFrontMatter(text)
	globs := globsIn(front)
	for i, glob := range globs {
		if !doublestar.ValidatePattern(glob) || tooManyAlternatives(glob) {
			const format = "%s: %.80q under paths is no glob, or has over %d alternatives, so it matches nothing"
			r.problems = append(r.problems, fmt.Errorf(format, path, glob, maxAlternatives))
			globs[i] = "\x00"
		}
	}
	return rule{path, globs}
}

func tooManyAlternatives(glob string) bool {
	count := 1
	for group := range strings.SplitSeq(glob, "{") {
		count *= strings.Count(group, ",") + 1
		if count > maxAlternatives {
			return true
		}
	}
	return false
}

func cutFrontMatter(text string) (front []string, body string) {
	lines := strings.Split(text, "\n")
	isFence := func(line string) bool { return strings.TrimRight(line, " \t") == "---" }
	end := slices.IndexFunc(lines[1:], isFence) + 1
	if !isFence(lines[0]) || end == 0 {
		return nil, text
	}
	return lines[1:end], strings.TrimSpace(strings.Join(lines[end+1:], "\n"))
}

// ruleText returns a rule's instructions, after the paths that they are about.
func ruleText(text string) string {
	front, body := cutFrontMatter(text)
	if globs := globsIn(front); len(globs) > 0 && body != "" {
		return "For `" + strings.Join(globs, "`, `") + "`:\n" + body
	}
	return body
}

// globsIn returns the items of the key "paths". It does not use YAML, to which a bare **/*.go is a mistake.
func globsIn(front []string) (globs []string) {
	inPaths := false
	for _, line := range front {
		item, isItem := strings.CutPrefix(strings.TrimSpace(line), "- ")
		if key, value, isKey := strings.Cut(line, ":"); isKey && !isItem && !strings.HasPrefix(line, " ") && !strings.HasPrefix(line, "#") {
			inPaths, item = strings.EqualFold(strings.TrimSpace(key), "paths"), value
		}
		if inPaths {
			item, _, _ = strings.Cut(" "+item, " #")
			globs = append(globs, splitGlobs(strings.TrimSpace(item))...)
		}
	}
	return globs
}

// splitGlobs parts a list at the commas outside braces, and takes the list's brackets and the quotes off.
func splitGlobs(list string) (globs []string) {
	if inner, opens := strings.CutPrefix(list, "["); opens && (inner == "" || strings.HasSuffix(inner, "]") || strings.HasSuffix(inner, ",")) {
		list = strings.TrimSuffix(inner, "]")
	} else if strings.Count(list, "]") > strings.Count(list, "[") {
		list = strings.TrimSuffix(list, "]")
	}
	depth := 0
	parts := strings.FieldsFunc(list, func(c rune) bool {
		switch c {
		case '{':
			depth++
		case '}':
			depth--
		}
		return c == ',' && depth <= 0
	})
	for _, part := range parts {
		if glob := strings.Trim(part, " \t\"'"); glob != "" {
			globs = append(globs, glob)
		}
	}
	return globs
}
