package plugin

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

// quiet is how long the files must rest before a reload. It lets a save by rename, or an install, finish.
const quiet = 150 * time.Millisecond

// watcher watches folders and never files, since many editors save by replacing the file.
type watcher struct {
	notify *fsnotify.Watcher
	done   sync.WaitGroup

	mu sync.Mutex
	// names holds, for each watched folder, the entries that matter. Nil means all.
	names map[string][]string
}

// watch starts the watcher, or has it cover the folders that there are now. l.syncing is held.
func (l *Loader) watch(ctx context.Context) {
	var err error
	if l.watcher == nil {
		var notify *fsnotify.Watcher
		if notify, err = fsnotify.NewWatcher(); err == nil {
			l.watcher = &watcher{notify: notify}
			l.watcher.start(l)
		}
	}
	if err == nil {
		err = l.watcher.cover(l.watched())
	}
	if err != nil {
		l.host.Warn(ctx, "plugins will not reload when they are saved, so use /reload: %v; on Linux, raise the limits in /proc/sys/fs/inotify", err)
	}
}

// watched returns the folders to watch, each with the entries that matter in it.
func (l *Loader) watched() map[string][]string {
	p := l.host.Project()
	names := map[string][]string{}
	// add watches for a file in the nearest folder above it that exists.
	add := func(file string) {
		for dir := filepath.Dir(file); dir != file; file, dir = dir, filepath.Dir(dir) {
			if _, err := os.Stat(dir); err == nil {
				if only, listed := names[dir]; !listed || only != nil {
					names[dir] = append(only, filepath.Base(file))
				}
				return
			}
		}
	}
	add(filepath.Join(p.StateDir(), "trust.json"))
	for _, folder := range pluginFolders(p) {
		for _, name := range []string{"plugins", "policy.toml", "plugins.lock"} {
			add(filepath.Join(filepath.Dir(folder.path), name))
		}
		names[folder.path] = nil
		entries, _ := os.ReadDir(folder.path)
		for _, entry := range entries {
			// A plugin under development is often a link to its repository.
			target, err := filepath.EvalSymlinks(filepath.Join(folder.path, entry.Name()))
			if err != nil || isLitter(entry.Name()) {
				continue
			}
			_ = filepath.WalkDir(target, func(path string, entry fs.DirEntry, err error) error { // the load reports what cannot be read
				switch {
				case err != nil:
				case len(names) > maxFiles:
					return fs.SkipAll
				case entry.IsDir() && path != target && isLitter(entry.Name()):
					return fs.SkipDir
				case entry.IsDir():
					names[path] = nil
				case path == target:
					add(path)
				}
				return nil
			})
		}
	}
	return names
}

func (w *watcher) cover(names map[string][]string) (failure error) {
	w.mu.Lock()
	w.names = names
	w.mu.Unlock()
	for _, dir := range w.notify.WatchList() {
		if _, wanted := names[dir]; !wanted {
			_ = w.notify.Remove(dir) // it may be gone already
		}
	}
	for dir := range names {
		if err := w.notify.Add(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			failure = err
		}
	}
	return failure
}

func (w *watcher) matters(e fsnotify.Event) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	only, name := w.names[filepath.Dir(e.Name)], filepath.Base(e.Name)
	return e.Op != fsnotify.Chmod && (slices.Contains(only, name) || only == nil && !isLitter(name))
}

func (w *watcher) start(l *Loader) {
	due := time.NewTimer(quiet)
	due.Stop()
	w.done.Go(func() {
		for {
			select {
			case e := <-w.notify.Events:
				if w.matters(e) {
					due.Reset(quiet)
				}
			case <-w.notify.Errors: // events were lost
				due.Reset(quiet)
			case <-l.life.Done():
				return
			}
		}
	})
	// A reload can wait long for a turn to end, so it has a goroutine of its own.
	w.done.Go(func() {
		for told := ""; ; {
			select {
			case <-due.C:
			case <-l.life.Done():
				return
			}
			if err := l.Reload(l.life); err == nil {
				told = ""
			} else if err.Error() != told && l.life.Err() == nil {
				told = err.Error()
				l.host.Warn(l.life, "%v", err)
			}
		}
	})
}

// close is called once the loader's life has ended.
func (w *watcher) close() {
	w.done.Wait()
	_ = w.notify.Close() // it has nothing to flush
}
