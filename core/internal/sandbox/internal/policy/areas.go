package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/support/environ"
)

// Layout says where things are. Its paths are absolute and resolved.
type Layout struct {
	// Root is the project, and Home the user's home folder.
	Root, Home string
	// Added are further folders that count as the project.
	Added []string
	// Environ names toolchains and caches.
	Environ []string
	// Read and Write are further folders that are free to read, or to read and write.
	Read, Write []string
	// Build frees what builds write: caches, build output, git's index and new objects, and new files in /tmp.
	Build bool
}

type kind int

const (
	outside kind = iota
	project
	gitDir // the project's repository, where that lies outside it
	scratch
	cache
	cacheFile
	sharedTemp
	system
	readable
	settings
	incidental
)

type area struct {
	path string
	kind kind
}

// Areas is a [Layout] worked out. It looks at the disk once, and can then serve many commands.
type Areas struct {
	Layout
	kinds map[string]kind
	// gitDir and common are the project's own git folder, and the one that it shares with its worktrees.
	gitDir, common string
	// gitSettings holds the user's settings for git, and the files that those or the repository's include.
	gitSettings map[string]bool
	// writable are the folders of kinds scratch and cache.
	writable    []string
	incidentals []string
	// temps are the shared temporary folders, and caches the caches as they are named.
	temps, caches []string
}

// NewAreas works a layout out.
func NewAreas(layout Layout) *Areas {
	a := &Areas{Layout: layout, kinds: map[string]kind{}, gitSettings: map[string]bool{}}
	a.caches = a.expand(caches)
	for _, path := range a.expand(systemFolders) {
		a.kinds[resolve(path)] = system
	}
	for _, path := range a.expand(tempFolders) {
		path = resolve(path)
		if !within(a.Root, path) && path != a.Home && path != filepath.Dir(path) {
			a.kinds[path] = sharedTemp
			a.temps = append(a.temps, path)
		}
	}
	if a.Home != "" {
		a.kinds[a.Home] = outside // it may lie in any of those
	}
	a.addAll(a.programsOnPath(), readable)
	a.addAll(a.expand(toolchains), readable)
	a.addAll(a.Read, readable)
	a.addAll(a.expand(toolSettings), settings)
	a.addAll(a.expand(incidentalFiles), incidental)
	if a.Build {
		a.addAll(a.caches, cache)
		a.addAll(a.expand(cacheFiles), cacheFile)
	} else {
		a.addAll(a.caches, readable)
	}
	a.addGitSettings()
	a.gitDir, a.common = findRepository(a.Root)
	if a.common != "" && !within(a.Root, a.common) {
		a.kinds[a.common] = gitDir
	}
	if a.common != "" {
		a.addIncludedSettings()
	}
	for _, root := range a.roots() {
		a.kinds[root] = project
	}
	for _, path := range a.Write {
		a.kinds[path] = scratch
		a.writable = append(a.writable, path)
	}
	return a
}

func (a *Areas) roots() []string { return append([]string{a.Root}, a.Added...) }

// InProject reports whether a path lies in the project.
func (a *Areas) InProject(path string) bool { return a.find(path).kind == project }

// addAll passes over each path that would open more than it is meant to.
func (a *Areas) addAll(named []string, kind kind) {
	for _, name := range named {
		path := resolve(name)
		overlaps := func(root string) bool { return within(path, root) || within(root, path) && !within(root, a.Home) }
		switch {
		case within(path, a.Home) || slices.ContainsFunc(a.roots(), overlaps):
		case path != name && a.commandsCanLink(name):
		case slices.ContainsFunc(a.temps, func(temp string) bool { return within(path, temp) }):
		case a.find(path).kind == system && (kind == readable || kind == settings): // the system's rule is the quicker one
		default:
			a.kinds[path] = kind
			switch kind {
			case cache:
				a.writable = append(a.writable, path)
			case incidental:
				a.incidentals = append(a.incidentals, path)
			}
		}
	}
}

// commandsCanLink reports whether an earlier command could have made a part of the path a link to anywhere.
func (a *Areas) commandsCanLink(path string) bool {
	inFolder := func(folder string) bool { return within(folder, path) && path != folder }
	inTemp := !within(a.Home, path) && slices.ContainsFunc(a.temps, inFolder)
	return inTemp || slices.ContainsFunc(a.roots(), inFolder) || slices.ContainsFunc(a.caches, inFolder)
}

// programsOnPath returns the folders of PATH, and for each that is the bin of an installation, that installation.
func (a *Areas) programsOnPath() (folders []string) {
	for _, dir := range a.expand("$PATH") {
		folders = append(folders, dir)
		prefix := filepath.Dir(dir)
		installed := func(name string) bool { return exists(filepath.Join(prefix, name)) }
		switch {
		case filepath.Base(dir) != "bin" || prefix == filepath.Join(a.Home, ".local") || installed(".git"):
		case installed("lib") || installed("libexec") || installed("pkg/tool"):
			folders = append(folders, prefix)
		}
	}
	return folders
}

// expand returns the absolute paths that a table stands for. A variable may hold a list.
func (a *Areas) expand(table string) (found []string) {
	for entry := range strings.FieldsSeq(table) {
		for _, path := range filepath.SplitList(os.Expand(entry, a.variable)) {
			path = paths.Abs("\x00", a.Home, path)
			if filepath.IsAbs(path) && !strings.Contains(path, "\x00") {
				found = append(found, filepath.Clean(path))
			}
		}
	}
	return found
}

// variable gives a NUL, which no path holds, for one that is not set.
func (a *Areas) variable(name string) string {
	if value := environ.Get(a.Environ, name); value != "" {
		return value
	}
	if value := environ.Get(strings.Fields(defaults), name); value != "" {
		return value
	}
	return "\x00"
}

func resolve(path string) string {
	if resolved, err := paths.Resolve("", "", path); err == nil {
		return resolved
	}
	return path
}

// find returns the nearest area around a path.
func (a *Areas) find(path string) area {
	for {
		if kind, ok := a.kinds[path]; ok {
			return area{path, kind}
		}
		end := strings.LastIndexByte(path, filepath.Separator)
		if end < 0 || len(path) == 1 {
			return area{}
		}
		path = path[:max(end, 1)]
	}
}

// Writable returns the folders in which every change is free. They need not exist.
func (a *Areas) Writable() []string { return a.writable }

// Overlaps reports whether a folder is one of those, lies in one, or holds one.
func (a *Areas) Overlaps(dir string) bool {
	return slices.ContainsFunc(a.writable, func(free string) bool { return within(free, dir) || within(dir, free) })
}

// Records reports whether it can come to matter who made the file at a path.
func (a *Areas) Records(path string) bool {
	kind := a.find(path).kind
	return kind != scratch && kind != cache
}

// InScratch reports whether a path lies in one of the layout's Write folders, which no other program uses.
func (a *Areas) InScratch(path string) bool { return a.find(path).kind == scratch }

// InSharedTemp reports whether a path lies in a temporary folder that other programs use too.
func (a *Areas) InSharedTemp(path string) bool { return a.find(path).kind == sharedTemp }

// leadsTo reports whether a folder has to be made for one of some paths to be.
func leadsTo(dir string, targets []string) bool {
	return slices.ContainsFunc(targets, func(path string) bool { return within(dir, path) })
}

// ProgramFolder returns the folder in which some program keeps its own files, such as ~/.foo or
// ~/.cache/foo, if path lies in one.
func (a *Areas) ProgramFolder(path string) (folder string, ok bool) {
	for _, parent := range append(a.expand(programFolders), a.Home) {
		rel, inside := paths.Inside(resolve(parent), path)
		name, _, deeper := strings.Cut(rel, "/")
		if inside && deeper && (parent != a.Home || strings.HasPrefix(name, ".") && !hasWord(".local .kcode .claude .ssh", name)) {
			return filepath.Join(resolve(parent), name), true
		}
	}
	return "", false
}
