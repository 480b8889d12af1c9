package layout

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/feature/content"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/hostapi"
	"kcode.invalid/kcode.git/core/plugin/internal/instance"
	"kcode.invalid/kcode.git/core/plugin/internal/source"
	"kcode.invalid/kcode.git/core/plugin/manifest"
)

const (
	maxManifest = 1 << 20
	testsPrefix = "tests/"
)

// Folder is kcode's own layout: a folder with plugin.toml, and main.lua or main.wasm if it has code.
type Folder struct{}

// Claims takes all but regular files, so that a link which leads nowhere is reported.
func (Folder) Claims(path string, kind fs.FileMode) (name string, ok bool) {
	return filepath.Base(path), !kind.IsRegular()
}

// Describe reads the manifest.
func (Folder) Describe(dir string) (*source.Tree, error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	file := filepath.Join(dir, manifest.File)
	text, err := source.ReadFile(file, maxManifest)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no %s; `kcode plugins scaffold NAME` writes a plugin to start from", dir, manifest.File)
	}
	if err != nil {
		return nil, err
	}
	m, err := manifest.Parse(file, text)
	if err != nil {
		return nil, err
	}
	return &source.Tree{Path: dir, Manifest: m, Files: map[string][]byte{manifest.File: text}}, nil
}

// Read reads the manifest and the code, and takes the stamp of the content files.
func (f Folder) Read(dir string) (*source.Tree, error) {
	tree, err := f.Describe(dir)
	if err != nil {
		return nil, err
	}
	kind, room := abi.Kind(tree.Manifest.Kind), source.MaxLua
	switch kind {
	case abi.Lua:
		tree.Entry = "main.lua"
	case abi.Wasm:
		tree.Entry, room = "main.wasm", source.MaxWasm
	}
	var stamp strings.Builder
	err = source.Walk(dir, func(name string, info fs.FileInfo) (err error) {
		isModule := kind == abi.Lua && path.Ext(name) == ".lua" && !strings.HasPrefix(name, testsPrefix)
		if isContent(name) {
			fmt.Fprintln(&stamp, name, info.Size(), info.ModTime().UnixNano())
		} else if name == tree.Entry || isModule {
			tree.Files[name], err = source.ReadFile(filepath.Join(dir, name), room)
			room -= len(tree.Files[name])
		}
		return err
	})
	tree.ContentStamp = stamp.String()
	if errors.Is(err, source.ErrTooLarge) {
		return tree, fmt.Errorf("%w: a plugin may have %d MB of Lua or %d MB of Wasm", err, source.MaxLua>>20, source.MaxWasm>>20)
	}
	if _, found := tree.Files[tree.Entry]; err == nil && tree.Entry != "" && !found {
		return tree, fmt.Errorf("a %s plugin needs the file %s", kind, filepath.Join(dir, tree.Entry))
	}
	return tree, err
}

func isContent(name string) bool {
	folder, _, _ := strings.Cut(strings.ToLower(name), "/")
	return slices.Contains(content.Kinds(), folder)
}

// Configure lays the user's values over the settings that the manifest declares.
func (Folder) Configure(tree *source.Tree, user instance.User) (*instance.Config, []string, error) {
	m := tree.Manifest
	c := &instance.Config{
		Tree: tree, Dialect: hostapi.Dialect(), Grants: m.Grants, Limits: user.Config.PluginLimits,
		Trusted: len(m.Shadows) > 0 && user.Project.Trusted(),
	}
	if tree.ContentStamp != "" {
		c.Content = sync.OnceValues(func() (*core.Extension, []error) {
			return content.Load(content.Plugin{Name: m.Name, Variables: Variables(c, user)})
		})
	}
	given, warnings, err := GivenSettings(tree, user)
	if err != nil {
		return c, warnings, err
	}
	return c, warnings, applySettings(c, given)
}

// Grantable returns nil.
func (Folder) Grantable() []string { return nil }

// Tests returns the Lua below tests/.
func (Folder) Tests(tree *source.Tree) (dir string, names []string, example string, err error) {
	err = source.Walk(tree.Path, func(name string, _ fs.FileInfo) error {
		if strings.HasPrefix(name, testsPrefix) && path.Ext(name) == ".lua" {
			names = append(names, name)
		}
		return nil
	})
	return tree.Path, names, testsPrefix + "main_test.lua", err
}
