package project

import (
	"os"
	"path/filepath"
	"strings"

	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/support/textfile"
)

// workTree returns the nearest git work tree that holds dir, or "". The search ends below the home
// folder: a repository of dotfiles there does not make one project of all that the user has.
func workTree(dir, userHome string) string {
	for at := dir; at != userHome; at = filepath.Dir(at) {
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			return at
		}
		if at == filepath.Dir(at) {
			break
		}
	}
	return ""
}

// Enclosing returns the project that has p as a submodule, then the one that has that, and so on.
// Their rules, policies and instructions hold in p too. It is for kcode's own modules, and may change
// in any release.
func (p *Project) Enclosing() []*Project {
	var all []*Project
	for root := p.Root; root != filepath.Dir(root); {
		outer := workTree(filepath.Dir(root), p.UserHome)
		if outer == "" || !hasSubmodule(outer, root) {
			break
		}
		p.mu.Lock()
		all = append(all, &Project{Root: outer, Dir: outer, Home: p.Home, UserHome: p.UserHome, isolated: p.isolated, once: p.once})
		p.mu.Unlock()
		root = outer
	}
	return all
}

// hasSubmodule goes by .gitmodules, or by where inner keeps its repository if it is not listed there.
func hasSubmodule(outer, inner string) bool {
	rel, _ := paths.Inside(outer, inner)
	for line := range strings.Lines(smallFile(filepath.Join(outer, ".gitmodules"))) {
		key, value, _ := strings.Cut(line, "=")
		if strings.EqualFold(strings.TrimSpace(key), "path") && strings.Trim(value, " \t\r\n\"/") == rel {
			return true
		}
	}
	link, linked := strings.CutPrefix(smallFile(filepath.Join(inner, ".git")), "gitdir:")
	gitDir := filepath.Clean(paths.Abs(inner, "", strings.TrimSpace(link)))
	_, inside := paths.Inside(filepath.Join(outer, ".git", "modules"), gitDir)
	return linked && inside
}

// smallFile returns "" for anything that is not a small file of text.
func smallFile(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, _ := textfile.Read(path, 1<<20)
	return string(text)
}
