// Package ignore walks a project as git sees it: without .git, and without the untracked files that
// .gitignore files, .git/info/exclude and the user's global excludes match. It needs no git program, and
// no repository.
package ignore

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"kcode.invalid/kcode.git/core/support/textfile"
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

// matches reports whether the patterns leave an entry out, given that they leave its folder in.
// The last matching pattern of the nearest file decides.
func (r *rules) matches(path, name string, isDir bool) bool {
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

// folder is what decides on the entries of one folder.
type folder struct {
	rules      *rules
	repository *repository
	// excluded says that a pattern matches the folder or one above it, so that only tracked files count.
	excluded bool
}

// enter returns f with what dir itself adds. A nested repository starts afresh, as it does for git.
func (f folder) enter(dir string, environ []string, has func(name string) bool) folder {
	if has(".git") {
		common := commonDir(dir)
		f = folder{repository: newRepository(dir)}
		f.rules = f.rules.add(dir, excludesFile(dir, common, environ)).add(dir, filepath.Join(common, "info", "exclude"))
	}
	if !f.excluded && has(".gitignore") {
		f.rules = f.rules.add(dir, filepath.Join(dir, ".gitignore"))
	}
	return f
}

// judge decides on an entry of the folder. below is what to enter if the entry is a folder itself.
func (f folder) judge(path, name string, isDir bool) (below folder, ignored bool) {
	if name == ".git" {
		return folder{excluded: true}, true
	}
	f.excluded = f.excluded || f.rules.matches(path, name, isDir)
	return f, f.excluded && !f.repository.tracks(path, isDir)
}

func (r *rules) add(dir, file string) *rules {
	var patterns []pattern
	for line := range strings.SplitSeq(readSmall(file), "\n") {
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

// readSmall returns the bytes of one of git's small files, as git reads them: in no encoding, since they
// are matched against the bytes of names, and without the byte-order mark of UTF-8.
func readSmall(file string) string {
	return textfile.TrimBOM(string(readRegular(file, maxRulesFile)))
}

// readRegular passes over a file that it cannot read, as git does.
func readRegular(file string, limit int64) []byte {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return nil
	}
	data, _ := os.ReadFile(file)
	return data
}

func withSeparator(dir string) string {
	return strings.TrimSuffix(dir, string(filepath.Separator)) + string(filepath.Separator)
}
