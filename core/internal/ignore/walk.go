package ignore

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
)

// Entry is a file or folder that is not ignored.
type Entry struct {
	// Path is absolute.
	Path string
	// Dir and Regular are both false for a symbolic link, which is never followed.
	Dir, Regular bool

	repository *repository
}

// Tracked reports whether git tracks the file, or a file in the folder.
func (e Entry) Tracked() bool { return e.repository.tracks(e.Path, e.Dir) }

// Walk visits what is below dir in the order of names, a folder before its content. The rules from
// root down to dir apply too, unless they ignore dir itself: whoever names it wants to see inside.
// Both paths must be absolute and clean.
//
// visit may return [fs.SkipDir] for a folder, or [fs.SkipAll]. Folders below dir that cannot be read
// are passed over.
func Walk(ctx context.Context, root, dir string, environ []string, visit func(Entry) error) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	outer, _ := NewCache(root, environ).judge(dir, true)
	if outer.excluded {
		outer = folder{repository: outer.repository}
	}
	if err := walk(ctx, outer, dir, environ, entries, visit); !errors.Is(err, fs.SkipAll) {
		return err
	}
	return nil
}

func walk(ctx context.Context, f folder, dir string, environ []string, entries []fs.DirEntry, visit func(Entry) error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	f = f.enter(dir, environ, func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	})
	prefix := withSeparator(dir)
	for _, e := range entries {
		entry := Entry{Path: prefix + e.Name(), Dir: e.IsDir(), Regular: e.Type().IsRegular(), repository: f.repository}
		below, ignored := f.judge(entry.Path, e.Name(), entry.Dir)
		if ignored {
			continue
		}
		err := visit(entry)
		if err == nil && entry.Dir {
			inner, _ := os.ReadDir(entry.Path)
			err = walk(ctx, below, entry.Path, environ, inner, visit)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}
