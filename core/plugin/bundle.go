package plugin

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

	"kcode.invalid/kcode.git/core/plugin/manifest"
)

// Bundle is a plugin as it was read from disk. What runs is these bytes, whatever becomes of the files.
type Bundle struct {
	// Path is the plugin's folder, or its single NAME.lua.
	Path string
	// Scope is "user" or "project" for an installed plugin.
	Scope string
	// Manifest is made up for a single file, whose grants come from the user's settings.
	Manifest *manifest.Manifest
	// Files holds the manifest and the code, by slash path. It must not be changed.
	Files map[string][]byte

	dialect Dialect
	entry   string
	// stamp changes when a content file does.
	stamp string
}

const testsFolder = "tests"

func isContent(path string) bool {
	folder, _, _ := strings.Cut(strings.ToLower(path), "/")
	return slices.Contains([]string{"commands", "skills", "agents", "output-styles", "themes"}, folder)
}

// isLitter reports whether a name is hidden, an editor's leftover or a build's.
func isLitter(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~") || name == "node_modules" || name == "target"
}

// readBundle reads a plugin's folder, or a single Lua file.
func readBundle(path string) (*Bundle, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return readSingleFile(path)
	}
	b, err := readManifest(path)
	if err != nil {
		return nil, err
	}
	limit := maxLuaSource
	switch Kind(b.Manifest.Kind) {
	case Lua:
		b.entry = "main.lua"
	case Wasm:
		b.entry, limit = "main.wasm", maxWasmSource
	}
	err = walkBundle(path, func(name string, info fs.FileInfo) (err error) {
		if isContent(name) {
			b.stamp += fmt.Sprintln(name, info.Size(), info.ModTime().UnixNano())
		} else if name == b.entry || b.entry == "main.lua" && strings.HasSuffix(name, ".lua") && !strings.HasPrefix(name, testsFolder+"/") {
			b.Files[name], err = readLimited(filepath.Join(path, name), limit)
			limit -= len(b.Files[name])
		}
		return err
	})
	if _, found := b.Files[b.entry]; err == nil && b.entry != "" && !found {
		err = fmt.Errorf("a %s plugin needs the file %s", b.Manifest.Kind, filepath.Join(path, b.entry))
	}
	if errors.Is(err, errTooLarge) {
		err = fmt.Errorf("%w: a plugin may have %d MB of Lua or %d MB of Wasm", err, maxLuaSource>>20, maxWasmSource>>20)
	}
	return b, err
}

func readManifest(dir string) (*Bundle, error) {
	path := filepath.Join(dir, manifest.File)
	text, err := readLimited(path, 1<<20)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no %s; `kcode plugins scaffold NAME` writes a plugin to start from", dir, manifest.File)
	}
	if err != nil {
		return nil, err
	}
	m, err := manifest.Parse(path, text)
	if err != nil {
		return nil, err
	}
	return &Bundle{Path: dir, Manifest: m, Files: map[string][]byte{manifest.File: text}, dialect: Kcode}, nil
}

func readSingleFile(path string) (*Bundle, error) {
	entry := filepath.Base(path)
	name, ok := singleFileName(entry)
	if !ok {
		return nil, fmt.Errorf("%s is neither a plugin's folder nor a NAME.lua", path)
	}
	if err := manifest.CheckName(strings.ToLower(name)); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	code, err := readLimited(path, maxLuaSource)
	if errors.Is(err, errTooLarge) {
		return nil, fmt.Errorf("%w: a plugin may have %d MB of Lua", err, maxLuaSource>>20)
	}
	if err != nil {
		return nil, err
	}
	m := &manifest.Manifest{Name: name, Kind: string(Lua)}
	return &Bundle{Path: path, Manifest: m, Files: map[string][]byte{entry: code}, dialect: Kage, entry: entry}, nil
}

// singleFileName returns the name of the plugin in a NAME.lua.
func singleFileName(file string) (string, bool) {
	extension := filepath.Ext(file)
	return strings.TrimSuffix(file, extension), strings.EqualFold(extension, ".lua")
}

// walkBundle visits a plugin's files. It follows links to files, as dotfile managers make them, but
// not links to folders.
func walkBundle(dir string, visit func(name string, info fs.FileInfo) error) error {
	seen := 0
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch seen++; {
		case err != nil:
			return fmt.Errorf("%s: %w", dir, err)
		case seen > maxFiles:
			return fmt.Errorf("%s holds more than the %d files that a plugin may have", dir, maxFiles)
		case name != "." && isLitter(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir() || isLitter(entry.Name()):
			return nil
		}
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() {
			return visit(name, info)
		}
		return nil
	})
}

var errTooLarge = errors.New("is too large")

func readLimited(path string, limit int) ([]byte, error) {
	return readFrom(os.Stat, os.Open, path, limit)
}

// readFrom reads a regular file. It looks before it opens, since opening a named pipe would block.
func readFrom(stat func(string) (fs.FileInfo, error), open func(string) (*os.File, error), path string, limit int) ([]byte, error) {
	info, err := stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > int64(limit):
		return nil, fmt.Errorf("%s %w", path, errTooLarge)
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

func (b *Bundle) same(other *Bundle) bool {
	return b.Path == other.Path && b.stamp == other.stamp && maps.EqualFunc(b.Files, other.Files, slices.Equal)
}
