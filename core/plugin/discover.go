package plugin

import (
	"fmt"
	"path/filepath"

	"kcode.invalid/kcode.git/core/plugin/internal/instance"
	"kcode.invalid/kcode.git/core/plugin/internal/layout"
	"kcode.invalid/kcode.git/core/plugin/internal/source"
	"kcode.invalid/kcode.git/core/project"
)

type pluginFolder struct{ path, scope string }

// pluginFolders returns the user's plugin folder and then the project's.
func pluginFolders(p *project.Project) []pluginFolder {
	folders := []pluginFolder{{filepath.Join(p.Home, "plugins"), source.UserScope}}
	if !p.AtHome() {
		folders = append(folders, pluginFolder{filepath.Join(p.Root, ".kcode", "plugins"), source.ProjectScope})
	}
	return folders
}

// entry is one item of a plugin folder, and what one reconcile has made of it so far.
type entry struct {
	Info
	layout layout.Layout
	// resolved is [layout.Found.Resolved].
	resolved    string
	hasNamesake bool
	tree        *source.Tree
	// instance is what should be installed afterwards, which may be the one that is.
	instance *instance.Instance
	err      error
}

// discover lists what is in the plugin folders, the user's first.
func discover(p *project.Project, unreadable func(error)) (entries []*entry) {
	byName := map[string]*entry{}
	for _, folder := range pluginFolders(p) {
		plugins, err := layout.List(folder.path)
		if err != nil {
			unreadable(err)
		}
		for _, found := range plugins {
			info := Info{Name: found.Name, Scope: folder.scope, Path: found.Path}
			e := &entry{Info: info, layout: found.Layout, resolved: found.Resolved}
			if other := byName[e.Name]; other != nil && other.Scope != e.Scope {
				e.hasNamesake, other.hasNamesake = true, true
			} else {
				byName[e.Name] = e
			}
			entries = append(entries, e)
		}
	}
	return entries
}

// read reads the whole plugin, or only enough of it to list it.
func (e *entry) read(whole bool) {
	if whole {
		e.tree, e.err = e.layout.Read(e.Path)
	} else {
		e.tree, e.err = e.layout.Describe(e.Path)
	}
	if e.tree == nil {
		return
	}
	m := e.tree.Manifest
	e.tree.Scope, e.tree.Resolved, e.tree.HasNamesake = e.Scope, e.resolved, e.hasNamesake
	e.describe(m)
	if e.err == nil && m.Name != e.Name {
		e.err = fmt.Errorf("%s holds the plugin %q; give the folder that name", e.Path, m.Name)
	}
}
