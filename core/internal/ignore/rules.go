// Package ignore walks a project as git sees it: without .git, and without what .gitignore files,
// .git/info/exclude and the user's global excludes leave out. It needs no git program, and no repository.
package ignore

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// maxRulesFile is the largest file of rules that is read.
const maxRulesFile = 4 << 20

// rules is one file of patterns, on top of those of the folders above. Nil ignores nothing.
type rules struct {
	outer *rules
	// dir is the folder that the patterns start from, ending in a separator.
	dir      string
	patterns []pattern
}

type pattern struct {
	glob                       string
	negated, dirOnly, anchored bool
	// prefix and suffix are the glob's plain ends, which rule out most names cheaply.
	prefix, suffix string
}

const special = `*?[]\`

func parsePattern(line string) (p pattern, ok bool) {
	line = strings.TrimSuffix(line, "\r")
	trimmed := strings.TrimRight(line, " ")
	if backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); backslashes%2 == 1 && trimmed != line {
		trimmed += " "
	}
	if strings.HasPrefix(trimmed, "#") {
		return p, false
	}
	trimmed, p.negated = strings.CutPrefix(trimmed, "!")
	trimmed, p.dirOnly = strings.CutSuffix(trimmed, "/")
	p.anchored = strings.Contains(trimmed, "/")
	trimmed = strings.TrimPrefix(trimmed, "/")
	if i := strings.IndexAny(trimmed, special); i >= 0 {
		p.prefix = trimmed[:i]
		p.suffix = strings.TrimPrefix(trimmed[strings.LastIndexAny(trimmed, special)+1:], "/")
	} else {
		p.prefix = trimmed
	}
	p.glob = toDoublestar(trimmed)
	return p, trimmed != "" && doublestar.ValidatePattern(p.glob)
}

// toDoublestar bridges where the two differ: git has no braces, and its "dir/**" is not dir itself.
func toDoublestar(glob string) string {
	var out strings.Builder
	for i := 0; i < len(glob); i++ {
		switch {
		case glob[i] == '{' || glob[i] == '}':
			out.WriteByte('\\')
		case glob[i] == '\\' && i+1 < len(glob):
			out.WriteByte('\\')
			i++
		}
		out.WriteByte(glob[i])
	}
	if strings.HasSuffix(glob, "/**") {
		out.WriteString("/*")
	}
	return out.String()
}

func (p pattern) matches(rel, name string, isDir bool) bool {
	if p.anchored {
		name = rel
	}
	return (isDir || !p.dirOnly) && strings.HasPrefix(name, p.prefix) && strings.HasSuffix(name, p.suffix) &&
		doublestar.MatchUnvalidated(p.glob, name)
}

// ignores reports whether an entry is left out, given that its folder is not. The last matching
// pattern of the nearest file decides.
func (r *rules) ignores(path, name string, isDir bool) bool {
	if name == ".git" {
		return true
	}
	for ; r != nil; r = r.outer {
		rel := filepath.ToSlash(path[len(r.dir):])
		for _, p := range slices.Backward(r.patterns) {
			if p.matches(rel, name, isDir) {
				return !p.negated
			}
		}
	}
	return false
}

// enter returns the rules inside dir. A nested repository starts afresh, as it does for git.
func (r *rules) enter(dir string, has func(name string) bool) *rules {
	if has(".git") {
		common := commonDir(dir)
		r = (*rules)(nil).add(dir, excludesFile(dir, common)).add(dir, filepath.Join(common, "info", "exclude"))
	}
	if has(".gitignore") {
		r = r.add(dir, filepath.Join(dir, ".gitignore"))
	}
	return r
}

func (r *rules) add(dir, file string) *rules {
	var patterns []pattern
	for line := range strings.SplitSeq(strings.TrimPrefix(readSmall(file), "\uFEFF"), "\n") {
		if p, ok := parsePattern(line); ok {
			patterns = append(patterns, p)
		}
	}
	if patterns == nil {
		return r
	}
	return &rules{r, withSeparator(dir), patterns}
}

// GitDir returns the folder that holds a work tree's index. It need not exist.
func GitDir(workTree string) string {
	dir := filepath.Join(workTree, ".git")
	if link, ok := strings.CutPrefix(readSmall(dir), "gitdir:"); ok {
		return follow(workTree, link)
	}
	return dir
}

// commonDir returns the repository's own folder, which for a linked work tree is elsewhere.
func commonDir(workTree string) string {
	dir := GitDir(workTree)
	return follow(dir, readSmall(filepath.Join(dir, "commondir")))
}

func follow(from, to string) string {
	if to = strings.TrimSpace(to); filepath.IsAbs(to) {
		return to
	}
	return filepath.Join(from, to)
}

// readSmall returns a regular file's text. Like git, it passes over one that it cannot read.
func readSmall(file string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxRulesFile {
		return ""
	}
	data, _ := os.ReadFile(file)
	return string(data)
}

func withSeparator(dir string) string {
	return strings.TrimSuffix(dir, string(filepath.Separator)) + string(filepath.Separator)
}
