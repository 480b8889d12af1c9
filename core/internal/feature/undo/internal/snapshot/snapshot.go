// Package snapshot finds what a command changed when the command does not say, by looking at the project
// before and after it.
//
// A snapshot lists every file and folder that git does not ignore, and holds a copy of each content that
// git has not packed. An ignored file or folder is listed by its identity alone, which is enough to see
// that it was moved. From one command to the next only what has changed is read again.
//
// The list and the copies are on disk, so that a later process can finish the comparison for one that was
// killed. They are deleted when the session closes.
package snapshot

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/filestate"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/journal"
)

const (
	// maxCopied bounds the copies. The smallest files are copied first, and the rest are listed as unread.
	maxCopied = 512 << 20
	// Below these, copying what is new costs less than asking git whether it has it.
	fewFiles, fewBytes = 64, 1 << 20
)

// Files maps paths to what is there.
type Files map[journal.Path]filestate.File

// Options say where a [Snapshot] looks and stores.
type Options struct {
	// Root is the project. Except is a folder in it to leave out.
	Root, Except string
	// Dir is the snapshot's own folder.
	Dir string
	// HashCache, if set, is a file that spares later processes from reading the files that git holds.
	HashCache string
	// Environ is git's environment.
	Environ []string
}

// Snapshot is one session's view of a project. It is not safe for concurrent use.
type Snapshot struct {
	opts  Options
	files Files
	list  list
	pack  *journal.Pack
	repo  repository
	// watched holds some of the ignored files, as the last Take found them.
	watched Files
	// taken is when the last Take ended, by the clock that the system stamps files with.
	taken time.Time
}

// New returns a snapshot that has touched nothing yet.
func New(opts Options) *Snapshot {
	return &Snapshot{
		opts: opts,
		list: list{path: filepath.Join(opts.Dir, "list")},
		pack: journal.NewPack(filepath.Join(opts.Dir, "copies"+journal.PackExt)),
		repo: repository{root: opts.Root, environ: opts.Environ, scratch: filepath.Join(opts.Dir, "git")},
	}
}

// Abandoned returns the snapshot that a killed process took and never compared, or nil. It deletes any other
// that was left in the folder.
func Abandoned(opts Options) (*Snapshot, error) {
	s := New(opts)
	s.files, s.taken = readList(s.list.path)
	if s.taken.IsZero() {
		return nil, s.Delete()
	}
	pack, err := journal.OpenPack(filepath.Join(opts.Dir, "copies"+journal.PackExt))
	if err != nil {
		return nil, err
	}
	s.pack = pack
	return s, nil
}

// FromFiles returns a snapshot with no copies, for a list that was taken at some time by other means.
func FromFiles(opts Options, files Files, taken time.Time) *Snapshot {
	s := New(opts)
	s.files, s.taken = files, taken
	return s
}

// Take looks at the project, and copies what a command could destroy. also names ignored files to cover too.
// [Snapshot.Compare] and [Snapshot.Release] follow it.
func (s *Snapshot) Take(ctx context.Context, also []journal.Path) error {
	known := s.files
	if known == nil && s.opts.HashCache != "" {
		known, _ = readList(s.opts.HashCache)
	}
	covered := withParents(also)
	files, err := scan(ctx, s.opts, known, func(path journal.Path, _ filestate.File, ignored bool) bool {
		return !ignored || covered[path]
	})
	if err != nil {
		return err
	}
	s.dropStaleCopies(files)
	if err := s.copyContents(ctx, files); err != nil {
		s.repo.release()
		return err
	}
	taken, err := s.list.begin(s.files, files)
	if err != nil {
		s.repo.release()
		return err
	}
	s.files, s.taken = files, taken
	s.watchIgnored()
	return nil
}

func withParents(paths []journal.Path) map[journal.Path]bool {
	set := map[journal.Path]bool{}
	for _, path := range paths {
		for more := true; more && !set[path]; path, more = path.Parent() {
			set[path] = true
		}
	}
	return set
}

// dropStaleCopies starts the pack anew once it is large and mostly holds contents that no file has any more.
func (s *Snapshot) dropStaleCopies(files Files) {
	if s.pack.Size() < maxCopied/8 {
		return
	}
	var live int64
	for _, f := range files {
		if s.pack.Has(f.Content) {
			live += f.Size
		}
	}
	if live < s.pack.Size()/2 {
		_ = s.pack.Close() // nothing in it is wanted
		path := filepath.Join(s.opts.Dir, "copies"+journal.PackExt)
		os.Remove(path)
		s.pack = journal.NewPack(path)
	}
}

// copyContents hashes each file, and copies it unless git holds it. A file for which there is no room becomes unread.
func (s *Snapshot) copyContents(ctx context.Context, files Files) error {
	s.repo.refresh(ctx, false)
	wanted, size := s.uncopied(files)
	if len(wanted) > fewFiles || size > fewBytes {
		s.repo.refresh(ctx, true)
		wanted, _ = s.uncopied(files)
	}
	slices.SortFunc(wanted, func(a, b entry) int { return cmp.Compare(a.Size, b.Size) })
	var borrowed atomic.Int64
	err := inParallel(ctx, wanted, func(e *entry) error {
		e.File = e.Unread()
		hasRoom := s.pack.Size()+e.Size <= maxCopied
		if !hasRoom && s.repo.packed[e.path] == "" {
			return nil
		}
		read, content := e.Read(e.path.Abs(s.opts.Root))
		switch {
		case !read.IsHashed():
		case s.repo.packed[e.path] == read.Content:
			borrowed.Add(1)
			e.File = read
		case hasRoom:
			e.File = read
			return s.pack.Put(read.Content, content)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, e := range wanted {
		files[e.path] = e.File
	}
	if borrowed.Load() > fewFiles && s.opts.HashCache != "" {
		_ = writeList(s.opts.HashCache, files) // it is only a cache
	}
	return nil
}

// uncopied returns the files whose content is neither in the pack nor in git's.
func (s *Snapshot) uncopied(files Files) (wanted []entry, size int64) {
	for path, f := range files {
		held := f.IsHashed() && (s.repo.packed[path] == f.Content || s.pack.Has(f.Content))
		if !held && (f.IsHashed() || f.IsUnread()) && f.Size <= filestate.MaxSize {
			wanted = append(wanted, entry{path, f})
			size += f.Size
		}
	}
	return wanted, size
}

// At returns what the snapshot has for a path. It is false for a path that it does not cover.
func (s *Snapshot) At(path journal.Path) (f filestate.File, covered bool) {
	f, listed := s.files[path]
	if listed {
		return f, !f.IsIgnored()
	}
	parent, below := path.Parent()
	if below {
		return f, s.files[parent].IsFolder()
	}
	return f, parent == "."
}

// Set tells the snapshot of a change that is recorded by other means, so that Compare does not find it again.
func (s *Snapshot) Set(path journal.Path, f filestate.File, content []byte) error {
	if _, covered := s.At(path); !covered {
		return nil
	}
	if f.IsHashed() {
		if err := s.pack.Put(f.Content, content); err != nil {
			return err
		}
	}
	if f.Exists() {
		s.files[path] = f
	} else {
		delete(s.files, path)
	}
	return s.list.append(appendEntry(nil, path, f))
}

// CopyEarlier puts the contents that changes replaced into a pack. What git no longer has is left out.
func (s *Snapshot) CopyEarlier(ctx context.Context, changes []journal.Change, into *journal.Pack) error {
	var fromGit []string
	for _, c := range changes {
		if !c.Before.IsHashed() || into.Has(c.Before.Content) {
			continue
		}
		content, err := s.pack.Get(c.Before.Content)
		if errors.Is(err, journal.ErrNotKept) {
			fromGit = append(fromGit, c.Before.Content)
			continue
		}
		if err != nil {
			return err
		}
		if err := into.Put(c.Before.Content, content); err != nil {
			return err
		}
	}
	return s.repo.copyBlobs(ctx, fromGit, into)
}

// Release says that what Compare found has been stored, so that no later process compares again.
func (s *Snapshot) Release() error {
	s.repo.release()
	return s.list.end()
}

// Delete removes the snapshot from the disk. It must not be used again.
func (s *Snapshot) Delete() error {
	s.repo.release()
	return errors.Join(s.pack.Close(), s.list.close(), os.RemoveAll(s.opts.Dir))
}
