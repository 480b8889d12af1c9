package access

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core/internal/buildoutput"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/internal/secret"
	"kcode.invalid/kcode.git/core/support/git"
)

// This file knows the two kinds of file that need approval even inside the project: secrets, and the
// settings that decide what runs later.

// Secret reports whether the file at an absolute path holds keys or passwords, as .env does. A file that
// the project has committed is none, since git would show it to anybody. The file need not exist yet.
func (j *Judge) Secret(path string) bool { return secret.Is(path) && !j.committed(path) }

func (j *Judge) touchesSecret(req *request) bool {
	if !slices.ContainsFunc(req.paths(), j.Secret) {
		return false
	}
	_, err := os.Lstat(req.Target)
	return !os.IsNotExist(err)
}

// commits remembers, by work tree, which files its last commit holds.
type commits struct {
	mu    sync.Mutex
	files map[string]map[string]bool
}

// committed goes by the last commit and not by the index, which a command can change unasked.
func (j *Judge) committed(path string) bool {
	tree := j.workTreeOf(path)
	// A command may make a repository in build output unasked, so there only a submodule's word counts.
	if tree == "" || slices.ContainsFunc(strings.Split(paths.Short(j.root, tree), "/"), buildoutput.IsFolder) && !j.committed(tree) {
		return false
	}
	j.commits.mu.Lock()
	defer j.commits.mu.Unlock()
	if j.commits.files == nil {
		j.commits.files = map[string]map[string]bool{}
	}
	if j.commits.files[tree] == nil {
		j.commits.files[tree] = committedFiles(tree, j.engine.Environ)
	}
	return j.commits.files[tree][paths.Short(tree, path)]
}

// workTreeOf returns the nearest work tree around path that is the project or lies in it, or "".
func (j *Judge) workTreeOf(path string) string {
	for dir := path; dir != j.root; {
		dir = filepath.Dir(dir)
		if _, inside := paths.Inside(j.root, dir); !inside {
			return ""
		}
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return ""
}

// committedFiles returns none if git cannot tell, so that in doubt a file stays a secret.
// A symbolic link does not count: what it leads to may be anything.
func committedFiles(tree string, environ []string) map[string]bool {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	files := map[string]bool{}
	out, err := git.Output(ctx, tree, environ, "ls-tree", "-r", "-z", "HEAD")
	if err != nil {
		return files
	}
	for entry := range strings.SplitSeq(string(out), "\x00") {
		_, name, _ := strings.Cut(entry, "\t")
		if strings.HasPrefix(entry, "100") || strings.HasPrefix(entry, "160") { // a file or a submodule
			files[name] = true
		}
	}
	return files
}

// protectedNames are the files and folders that decide what kcode, git or another agent will run.
var protectedNames = []string{".git", ".kcode", ".claude", ".mcp.json"}

// setting is a place that one of the protected names leads to.
type setting struct {
	name string
	area area
}

// Protected returns ".git", ".kcode", ".claude" or ".mcp.json" if the absolute path is such a file or
// folder of the project, at any depth, or lies in one, or is where a link of that name leads. Otherwise
// it returns "".
func (j *Judge) Protected(path string) string {
	rel, inside := paths.Inside(j.root, path)
	for _, folder := range j.engine.Added {
		if below, ok := paths.Inside(folder, path); ok && !inside {
			rel += "/" + filepath.Base(folder) + "/" + below
		}
	}
	for name := range strings.SplitSeq(strings.ToLower(rel), "/") {
		// Windows ignores dots and spaces at the end of a name, and takes ":" to start a stream's.
		name, _, _ = strings.Cut(name, ":")
		name = strings.TrimRight(name, ". ")
		if slices.Contains(protectedNames, name) {
			return name
		}
	}
	for _, s := range j.settings() {
		if s.area.holds(strings.ToLower(path)) {
			return s.name
		}
	}
	return ""
}

// findSettings follows the links that users make to keep settings elsewhere in a project, or their own
// settings in a repository of dotfiles.
func (j *Judge) findSettings() []setting {
	files := []string{".kcode/config.toml", ".claude/settings.json", ".claude/settings.local.json", ".git/config", ".git/hooks"}
	var found []setting
	if _, holdsProject := paths.Inside(j.engine.Home, j.root); j.engine.Home != "" && !holdsProject {
		found = append(found, setting{".kcode", area{strings.ToLower(resolved(j.engine.Home)), "**"}})
	}
	for _, base := range append([]string{j.root, j.engine.UserHome}, j.engine.Added...) {
		for _, file := range slices.Concat(protectedNames, files) {
			target := resolved(filepath.Join(base, file))
			// The project may itself lie in such a folder, as a worktree does.
			if _, holdsProject := paths.Inside(target, j.root); base != "" && !holdsProject {
				name, _, _ := strings.Cut(file, "/")
				found = append(found, setting{name, area{strings.ToLower(target), "**"}})
			}
		}
	}
	return found
}
