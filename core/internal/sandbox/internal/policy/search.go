package policy

import (
	"os"
	"path/filepath"
	"slices"

	"kcode.invalid/kcode.git/core/support/environ"
)

// This file serves searches, whose files are judged before they start and not one by one.

// Searchable returns the folders in which a search may read all but the files that are hidden from it, and those
// which that leaves out, should they lie in one. They need not exist.
func (a *Areas) Searchable() (whole, closed []string) {
	for path, kind := range a.kinds {
		if isSearchable(kind) && kind != project {
			whole = append(whole, path)
		}
	}
	if a.common != "" {
		whole = append(whole, a.common)
	}
	return whole, append(a.roots(), a.Home)
}

// SearchedByFile reports whether a path lies where people save files, so that a search may read only those that were judged.
func (a *Areas) SearchedByFile(path string) bool {
	return a.InProject(path) && (a.common == "" || !within(a.common, path))
}

func isSearchable(k kind) bool {
	return slices.Contains([]kind{project, gitDir, scratch, cache, system, readable}, k)
}

// ForSearch classifies the reading of a file in one of those folders, and reports false for any other.
// It looks at the file only where it has to, since a search may have many.
func (p *Policy) ForSearch(path string) (need Need, ok bool) {
	need.Use = Use{Op: Read, Path: path}
	area := p.find(path)
	if !isSearchable(area.kind) || within("/proc", path) {
		return need, false
	}
	if (area.kind != system || area.path == installed) && p.Classify(need.Use) == Free {
		return need, true
	}
	info, err := os.Lstat(path)
	if err != nil {
		return need, false
	}
	need.Dir, need.Private = info.IsDir(), info.Mode()&0o004 == 0
	need.Class = p.Classify(need.Use)
	return need, true
}

// ProgramsAreTrusted reports whether the environment leads programs to no code that a command may have written.
func (a *Areas) ProgramsAreTrusted() bool {
	for _, name := range []string{"PATH", "LD_LIBRARY_PATH", "LD_PRELOAD", "LD_AUDIT", "BASH_ENV", "ENV", "RIPGREP_CONFIG_PATH"} {
		for _, path := range filepath.SplitList(environ.Get(a.Environ, name)) {
			if !filepath.IsAbs(path) || a.commandsCanWrite(filepath.Clean(path)) || a.commandsCanWrite(resolve(path)) {
				return false
			}
		}
	}
	return true
}

func (a *Areas) commandsCanWrite(path string) bool {
	return a.Overlaps(path) || a.commandsCanLink(filepath.Join(path, "program"))
}
