package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"kcode.invalid/kcode.git/core/internal/bug"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/filestate"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/journal"
	"kcode.invalid/kcode.git/core/internal/ignore"
)

const maxFiles = 500_000

// ErrTooManyFiles says that a project is too large to compare.
var ErrTooManyFiles = fmt.Errorf("the project has more than the limit of %d files that git does not ignore", maxFiles)

type entry struct {
	path journal.Path
	filestate.File
}

// coverFunc decides whether a file or folder is covered, or is listed by its identity alone. It is told what
// the ignore rules say, and is called from several goroutines at once.
type coverFunc func(path journal.Path, f filestate.File, ignored bool) bool

type scanner struct {
	opts   Options
	known  Files
	covers coverFunc
	rules  *ignore.Cache
	files  Files
	// leaves holds all but folders, which are examined once the walk is over.
	leaves []leaf
}

type leaf struct {
	entry
	ignored bool
}

// scan lists the project and git's index. It reads no file, but takes the hash of an untouched one from known.
func scan(ctx context.Context, opts Options, known Files, covers coverFunc) (Files, error) {
	rules := ignore.NewCache(opts.Root, opts.Environ)
	s := &scanner{opts: opts, known: known, covers: covers, rules: rules, files: make(Files, len(known))}
	if err := s.walk(ctx, opts.Root, ""); err != nil {
		return nil, err
	}
	index := journal.PathOf(opts.Root, filepath.Join(ignore.GitDir(opts.Root), "index"))
	s.leaves = append(s.leaves, leaf{entry: entry{path: index}})
	err := inParallel(ctx, s.leaves, func(l *leaf) error {
		l.File = s.examine(l.path, l.ignored)
		return nil
	})
	for _, l := range s.leaves {
		if l.Exists() {
			s.files[l.path] = l.File
		}
	}
	return s.files, err
}

// walk lists a folder. prefix is its path and a slash, or empty for the root.
func (s *scanner) walk(ctx context.Context, dir string, prefix journal.Path) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	entries, err := readDir(dir, -1)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.carryOver(prefix)
		return nil
	}
	for _, e := range entries {
		path, full := prefix+journal.Path(e.Name()), filepath.Join(dir, e.Name())
		ignored := s.rules.Ignored(full, e.IsDir())
		if !e.IsDir() {
			s.leaves = append(s.leaves, leaf{entry{path: path}, ignored})
			continue
		}
		if full == s.opts.Except {
			continue
		}
		f := s.examine(path, ignored)
		if f.Exists() {
			s.files[path] = f
		}
		if f.IsFolder() {
			if err := s.walk(ctx, full, path+"/"); err != nil {
				return err
			}
		}
	}
	if len(s.leaves) > maxFiles {
		return ErrTooManyFiles
	}
	return nil
}

// readDir is [os.ReadDir] without the sorting, and for most entries unless that is negative.
func readDir(dir string, most int) ([]fs.DirEntry, error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.ReadDir(most)
}

// carryOver takes a folder that cannot be read to hold what it held before, and not to have been emptied.
func (s *scanner) carryOver(prefix journal.Path) {
	for path, f := range s.known {
		if prefix == "" || len(path) > len(prefix) && path[:len(prefix)] == prefix {
			s.files[path] = f
		}
	}
}

func (s *scanner) examine(path journal.Path, ignored bool) filestate.File {
	full := path.Abs(s.opts.Root)
	f, err := filestate.Stat(full)
	was := s.known[path]
	switch {
	case err != nil:
		return was
	case !f.Exists():
		return f
	case f.IsSpecial() || !s.covers(path, f, ignored):
		return filestate.Ignored(full, f)
	case was.IsHashed() && was.Untouched(f):
		return was
	}
	return f
}

// inParallel calls work for each item, roughly in order, and stops at the first error.
func inParallel[T any](ctx context.Context, items []T, work func(*T) error) error {
	const itemsPerWorker, maxWorkers = 128, 8
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range min(1+len(items)/itemsPerWorker, runtime.GOMAXPROCS(0), maxWorkers) {
		group.Go(func() (err error) {
			defer bug.Catch(&err, "undo")
			for i := next.Add(1) - 1; i < int64(len(items)); i = next.Add(1) - 1 {
				if err := context.Cause(ctx); err != nil {
					return err
				}
				if err := work(&items[i]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
