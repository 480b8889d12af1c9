// Package source holds a plugin as it was read from disk, and reads its files within the limits of a plugin.
package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/foreignplugin"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/core/project"
)

// The limits of one plugin's source. docs/limits.md lists them too.
const (
	MaxLua  = 8 << 20
	MaxWasm = 64 << 20
	// maxFiles counts all that is in a plugin's folder.
	maxFiles = 10_000
)

// Tree is a plugin as it was read from disk. What runs is these bytes, whatever becomes of the files.
type Tree struct {
	// Path is the plugin's folder, or its single file.
	Path string
	// Resolved is Path with no link in it, or "" if that is not known.
	Resolved string
	// Scope is [UserScope] or [ProjectScope] for an installed plugin.
	Scope string
	// HasNamesake says that the other scope has a plugin of the same name.
	HasNamesake bool
	// Manifest is made up for a layout that has none.
	Manifest *manifest.Manifest
	// Foreign is what the files declare, for a plugin that was written for another agent.
	Foreign *foreignplugin.Plugin
	// Files holds the manifest and the code, by slash path. It must not be changed.
	Files map[string][]byte
	// Entry is the key in Files of the code to run. It is empty for a plugin with no code.
	Entry string
	// ContentStamp changes when a command, a skill or another content file does. It is empty if there is none.
	ContentStamp string
}

// The scopes of an installed plugin.
const (
	UserScope    = "user"
	ProjectScope = "project"
)

// DataName returns the name under which a plugin's stored settings and its data folder are kept. Any project can
// bring a plugin of any name, so a project's plugin shares them neither with the user's nor with another project's.
func DataName(p *project.Project, scope, name string) string {
	if scope == ProjectScope {
		return name + "@" + p.Key()
	}
	return name
}

// DataName is the function [DataName] for this plugin.
func (t *Tree) DataName(p *project.Project) string { return DataName(p, t.Scope, t.Manifest.Name) }

// DataDir returns the folder in which the plugin's programs may keep things.
func (t *Tree) DataDir(p *project.Project) string {
	return foreignplugin.DataDir(p.Home, t.DataName(p))
}

// Equal reports whether the two were read from the same, unchanged files.
func (t *Tree) Equal(other *Tree) bool {
	return t.Path == other.Path && t.ContentStamp == other.ContentStamp && t.HasNamesake == other.HasNamesake &&
		maps.EqualFunc(t.Files, other.Files, slices.Equal)
}

// Ignored reports whether a name is hidden, an editor's leftover or a build's, and so no part of a plugin.
func Ignored(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~") || name == "node_modules" || name == "target"
}

// Walk visits a plugin's files by slash path. It follows links to files, as dotfile managers make them, but
// not links to folders.
func Walk(dir string, visit func(name string, info fs.FileInfo) error) error {
	seen := 0
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		seen++
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", dir, err)
		case seen > maxFiles:
			return fmt.Errorf("%s holds more than the %d files that a plugin may have", dir, maxFiles)
		case name != "." && Ignored(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir() || Ignored(entry.Name()):
			return nil
		}
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() {
			return visit(name, info)
		}
		return nil
	})
}

// ErrTooLarge is the error for a file that is past its limit.
var ErrTooLarge = errors.New("is too large")

// ReadFile reads a regular file of at most limit bytes.
func ReadFile(path string, limit int) ([]byte, error) { return read(os.Stat, os.Open, path, limit) }

// ReadFileIn is [ReadFile] for a file that must be inside root, whatever links lead to it.
func ReadFileIn(root *os.Root, name string, limit int) ([]byte, error) {
	return read(root.Stat, root.Open, name, limit)
}

// read looks before it opens, since opening a named pipe would block.
func read(stat func(string) (fs.FileInfo, error), open func(string) (*os.File, error), path string, limit int) ([]byte, error) {
	info, err := stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > int64(limit):
		return nil, fmt.Errorf("%s %w", path, ErrTooLarge)
	}
	file, err := open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, info.Size())
	n, err := io.ReadFull(file, data)
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = nil // it shrank meanwhile
	}
	return data[:n], err
}
