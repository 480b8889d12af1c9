// Package watch tells when files change. It watches folders and never files, since many editors save
// by replacing the file.
package watch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
)

// settle is how long the files of a [Set] must rest. It lets a save by rename, or an install, finish.
const settle = 150 * time.Millisecond

// maxFolders bounds what [Folders.AddTree] takes in.
const maxFolders = 5000

// Folders holds, for each folder to watch, the entries that matter in it. Nil means all.
type Folders map[string][]string

// AddFile adds a file or folder that need not exist, by way of the nearest folder above it that does.
func (f Folders) AddFile(file string) {
	for dir := filepath.Dir(file); dir != file; file, dir = dir, filepath.Dir(dir) {
		if _, err := os.Stat(dir); err == nil {
			if only, listed := f[dir]; !listed || only != nil {
				f[dir] = append(only, filepath.Base(file))
			}
			return
		}
	}
}

// AddTree adds dir, which need not exist, and all below it but litter. It follows the links that dir
// itself holds: something under development is often a link to its repository.
func (f Folders) AddTree(dir string, litter func(name string) bool) {
	f.AddFile(dir)
	entries, err := os.ReadDir(dir)
	if err == nil {
		f[dir] = nil
	}
	for _, entry := range entries {
		target, err := filepath.EvalSymlinks(filepath.Join(dir, entry.Name()))
		if err != nil || litter(entry.Name()) {
			continue
		}
		// Whoever reads the files reports what cannot be read.
		_ = filepath.WalkDir(target, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
			case len(f) > maxFolders:
				return fs.SkipAll
			case entry.IsDir() && path != target && litter(entry.Name()):
				return fs.SkipDir
			case entry.IsDir():
				f[path] = nil
			case path == target:
				f.AddFile(path)
			}
			return nil
		})
	}
}

// Set watches some [Folders], and says that something in them changed but not what.
type Set struct {
	notify *fsnotify.Watcher
	litter func(name string) bool
	done   sync.WaitGroup

	mu      sync.Mutex
	folders Folders
}

// NewSet returns a set that watches nothing yet. Until ctx ends it calls changed, one call at a time,
// whenever a change has settled. changed may take long.
func NewSet(ctx context.Context, litter func(name string) bool, changed func()) (*Set, error) {
	notify, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, withAdvice(err)
	}
	s := &Set{notify: notify, litter: litter}
	due := time.NewTimer(settle)
	due.Stop()
	s.done.Go(func() {
		for {
			select {
			case e := <-notify.Events:
				if s.matters(e) {
					due.Reset(settle)
				}
			case <-notify.Errors: // whatever it says, events were lost
				due.Reset(settle)
			case <-ctx.Done():
				return
			}
		}
	})
	s.done.Go(func() {
		for {
			select {
			case <-due.C:
				changed()
			case <-ctx.Done():
				return
			}
		}
	})
	return s, nil
}

// Cover makes folders all that the set watches.
func (s *Set) Cover(folders Folders) (failure error) {
	s.mu.Lock()
	s.folders = folders
	s.mu.Unlock()
	for _, dir := range s.notify.WatchList() {
		if _, wanted := folders[dir]; !wanted {
			_ = s.notify.Remove(dir) // it may be gone already
		}
	}
	for dir := range folders {
		if err := s.notify.Add(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			failure = withAdvice(err)
		}
	}
	return failure
}

func (s *Set) matters(e fsnotify.Event) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	only, name := s.folders[filepath.Dir(e.Name)], filepath.Base(e.Name)
	return e.Op != fsnotify.Chmod && (slices.Contains(only, name) || only == nil && !s.litter(name))
}

// Close waits for a call of changed to return. The set's context must have ended.
func (s *Set) Close() {
	s.done.Wait()
	_ = s.notify.Close() // it has nothing to flush
}

// withAdvice words the system's limits, whose own errors speak of disks and open files.
func withAdvice(err error) error {
	switch {
	case errors.Is(err, syscall.ENOSPC):
		return errors.New("the system has run out of file watches; add large folders to .gitignore, " +
			"or run `sudo sysctl fs.inotify.max_user_watches=524288`")
	case errors.Is(err, syscall.EMFILE):
		return fmt.Errorf("%w; add large folders to .gitignore, raise `ulimit -n`, "+
			"or on Linux run `sudo sysctl fs.inotify.max_user_instances=1024`", err)
	}
	return err
}
