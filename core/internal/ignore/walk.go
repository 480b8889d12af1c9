package ignore

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/paths"
)

// Entry is a file or folder that is not ignored.
type Entry struct {
	// Path is absolute.
	Path string
	// Dir and Regular are both false for a symbolic link, which is never followed.
	Dir, Regular bool
}

// Walk visits what is below dir in the order of names, a folder before its content. The rules from
// root down to dir apply too, unless they ignore dir itself: whoever names it wants to see inside.
// Both paths must be absolute and clean.
//
// visit may return [fs.SkipDir] for a folder, or [fs.SkipAll]. Folders below dir that cannot be read
// are passed over.
func Walk(ctx context.Context, root, dir string, visit func(Entry) error) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	outer, _ := descend(root, dir, true)
	if err := walk(ctx, outer, dir, entries, visit); !errors.Is(err, fs.SkipAll) {
		return err
	}
	return nil
}

func walk(ctx context.Context, r *rules, dir string, entries []fs.DirEntry, visit func(Entry) error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	r = r.enter(dir, func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	})
	prefix := withSeparator(dir)
	for _, e := range entries {
		entry := Entry{Path: prefix + e.Name(), Dir: e.IsDir(), Regular: e.Type().IsRegular()}
		if r.ignores(entry.Path, e.Name(), entry.Dir) {
			continue
		}
		err := visit(entry)
		if err == nil && entry.Dir {
			inner, _ := os.ReadDir(entry.Path)
			err = walk(ctx, r, entry.Path, inner, visit)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

// Ignored reports whether a walk of root would leave out the file or folder at path, which need not
// exist. It reads the rules afresh, so it never goes stale. A path outside root is not ignored.
func Ignored(root, path string, isDir bool) bool {
	_, ignored := descend(root, path, isDir)
	return ignored
}

// descend returns the rules of the folder that holds path, or none if path is ignored.
func descend(root, path string, isDir bool) (r *rules, ignored bool) {
	rel, inside := paths.Inside(root, path)
	if !inside || rel == "." {
		return nil, false
	}
	at, names := root, strings.Split(rel, "/")
	for i, name := range names {
		r = r.enter(at, func(name string) bool {
			_, err := os.Lstat(filepath.Join(at, name))
			return err == nil
		})
		at = filepath.Join(at, name)
		if r.ignores(at, name, isDir || i < len(names)-1) {
			return nil, true
		}
	}
	return r, false
}
