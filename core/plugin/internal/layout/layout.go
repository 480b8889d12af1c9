// Package layout finds plugins on disk and reads them, however they are laid out.
//
// It is the only package that knows which layouts and dialects there are. To add a layout, implement
// [Layout] and list it in all: the loader, the policy, validate and test then take its plugins like any other.
package layout

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/hostapi"
	"kcode.invalid/kcode.git/core/plugin/internal/instance"
	"kcode.invalid/kcode.git/core/plugin/internal/kage"
	"kcode.invalid/kcode.git/core/plugin/internal/parallel"
	"kcode.invalid/kcode.git/core/plugin/internal/source"
	"kcode.invalid/kcode.git/core/plugin/manifest"
)

// Layout is one way in which a plugin's files may be arranged.
type Layout interface {
	// Claims reports whether the file or folder at path belongs to this layout, and returns the name of
	// its plugin. The name is empty for a file that is no plugin itself. kind may be that of a link.
	Claims(path string, kind fs.FileMode) (name string, ok bool)
	// Describe reads only enough to list the plugin, for one that is not trusted.
	Describe(path string) (*source.Tree, error)
	// Read reads all that will run. With an error it may still return a tree, whose manifest is good.
	Read(path string) (*source.Tree, error)
	// Configure applies the user's settings. The warnings are about those, and the config is never nil.
	Configure(tree *source.Tree, user instance.User) (_ *instance.Config, warnings []string, _ error)
	// Grantable returns the capabilities that the user's settings may add. It is nil if the manifest decides alone.
	Grantable() []string
	// Tests returns the Lua files of the plugin's tests, as slash paths from dir, and an example of such a path.
	Tests(tree *source.Tree) (dir string, names []string, example string, err error)
}

// all returns the layouts in the order in which they are asked. Folder comes last, as it claims any folder.
func all() []Layout { return []Layout{kage.Layout{}, bundledFile{}, Foreign{}, Folder{}} }

// APIs describes each dialect that a plugin may be written in.
func APIs() []abi.API { return []abi.API{hostapi.API(), kage.API()} }

// SingleFileGrants returns what a plugin with no manifest holds, by the user's settings.
func SingleFileGrants(cfg *config.Config, name string) (manifest.Grants, error) {
	return kage.Grants(cfg, name)
}

// Found is a plugin that has been found, and not yet read.
type Found struct {
	Layout
	Name, Path string
	// Resolved is Path with no link in it, or "" if that is not known.
	Resolved string
}

func claim(path string, kind fs.FileMode) (Found, bool) {
	for _, l := range all() {
		if name, ok := l.Claims(path, kind); ok {
			return Found{Layout: l, Name: name, Path: path}, true
		}
	}
	return Found{}, false
}

// List returns the plugins in a folder, which need not exist.
func List(dir string) ([]Found, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	resolved, _ := filepath.EvalSymlinks(dir) // once for all; if it fails, each plugin reports that
	plugins := make([]Found, len(entries))
	parallel.Each(entries, func(i int, entry fs.DirEntry) {
		plugins[i], _ = claim(filepath.Join(dir, entry.Name()), entry.Type())
		if entry.IsDir() && filepath.IsAbs(resolved) {
			plugins[i].Resolved = filepath.Join(resolved, entry.Name())
		}
	})
	return slices.DeleteFunc(plugins, func(f Found) bool { return f.Name == "" || strings.HasPrefix(f.Name, ".") }), err
}

// Read reads the plugin at path.
func Read(path string) (Layout, *source.Tree, error) { return open(path, Layout.Read) }

// Describe is [Layout.Describe] for the plugin at path.
func Describe(path string) (Layout, *source.Tree, error) { return open(path, Layout.Describe) }

func open(path string, read func(Layout, string) (*source.Tree, error)) (Layout, *source.Tree, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, err
	}
	found, ok := claim(path, info.Mode())
	if !ok {
		return nil, nil, fmt.Errorf("%s is neither a plugin's folder nor a NAME.lua", path)
	}
	tree, err := read(found.Layout, path)
	return found.Layout, tree, err
}
