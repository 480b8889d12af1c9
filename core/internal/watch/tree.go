package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"kcode.invalid/kcode.git/core/internal/ignore"
	"kcode.invalid/kcode.git/core/internal/paths"
)

const (
	// restTime is how long a [Tree] must rest before its changes are reported.
	restTime = 300 * time.Millisecond
	// maxDelay is when they are reported although it does not rest, and maxGitDelay although git holds its lock.
	maxDelay, maxGitDelay = 5 * time.Second, time.Minute
	// maxIgnored bounds the memory of paths that were found to be ignored.
	maxIgnored = 4096
)

// Change is a file that was made, written or removed, or a folder that was moved away.
type Change struct {
	// Path is relative to the root, with slashes.
	Path string
	// At is when its last change was heard of.
	At time.Time
}

// TreeOptions set up a [Tree].
type TreeOptions struct {
	// Except is a folder to leave out.
	Except string
	// Environ is the environment that git would have.
	Environ []string
	// Changed gets each batch in the order of paths, and Failed says why a part is not watched.
	Changed func([]Change)
	Failed  func(error)

	// add stands in for the system in tests.
	add func(dir string) error
}

// Tree watches all of a project that git does not ignore.
type Tree struct {
	root   string
	opts   TreeOptions
	notify *fsnotify.Watcher
	end    context.CancelFunc
	done   chan struct{}
	// output is where this process prints. To report a change of that would be to cause the next.
	output []fs.FileInfo

	// The rest belongs to the tree's goroutine. Its paths are absolute.
	folders, ignored map[string]bool
	// rules is read anew for each batch, and when a .gitignore changes.
	rules *ignore.Cache
	batch map[string]pendingChange
	// began is when the batch got its first change.
	began time.Time
	// stale says that the watches must be made anew, and lost that events were missed too.
	stale, lost bool
	failed      bool
}

type pendingChange struct {
	at time.Time
	// fresh says that the file did not exist before the batch.
	fresh bool
}

// NewTree returns once every folder below root is watched. The caller closes it.
func NewTree(ctx context.Context, root string, opts TreeOptions) (*Tree, error) {
	notify, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, withAdvice(err)
	}
	t := &Tree{
		root: root, opts: opts, notify: notify, done: make(chan struct{}),
		folders: map[string]bool{}, ignored: map[string]bool{}, rules: ignore.NewCache(root, opts.Environ),
	}
	if opts.add == nil {
		t.opts.add = notify.Add
	}
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil {
			t.output = append(t.output, info)
		}
	}
	ctx, t.end = context.WithCancel(ctx)
	t.cover(ctx, root, func(string) {})
	go t.run(ctx)
	return t, nil
}

// Close ends the watch, and drops the changes that have not been reported.
func (t *Tree) Close() {
	t.end()
	<-t.done
	_ = t.notify.Close() // it has nothing to flush
}

func (t *Tree) run(ctx context.Context) {
	defer close(t.done)
	due := time.NewTimer(restTime)
	due.Stop()
	for {
		select {
		case e := <-t.notify.Events:
			if !t.onEvent(ctx, e) {
				continue
			}
		case <-t.notify.Errors: // whatever it says, events were lost
			t.stale, t.lost = true, true
		case <-due.C:
			if time.Since(t.began) > maxGitDelay || !t.gitIsBusy() {
				t.report(ctx)
				continue
			}
			due.Reset(restTime)
		case <-ctx.Done():
			return
		}
		if t.began.IsZero() {
			t.began = time.Now()
		}
		if time.Since(t.began) < maxDelay {
			due.Reset(restTime)
		}
	}
}

// gitIsBusy keeps a slow checkout in one batch. A lock that a crashed git left behind does not count.
func (t *Tree) gitIsBusy() bool {
	info, err := os.Stat(filepath.Join(ignore.GitDir(t.root), "index.lock"))
	return err == nil && time.Since(info.ModTime()) < maxGitDelay
}

// cover watches dir and the folders below it, and returns them. found gets each file. A folder is
// watched before it is read, so that no new file slips between the two.
func (t *Tree) cover(ctx context.Context, dir string, found func(file string)) map[string]bool {
	covered := map[string]bool{}
	add := func(dir string) error {
		if dir == t.opts.Except {
			return fs.SkipDir
		}
		switch err := t.opts.add(dir); {
		case errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission):
			return fs.SkipDir
		case err != nil:
			if !t.failed {
				t.opts.Failed(fmt.Errorf("changes are missed in %s and the folders after it: %w", paths.Short(t.root, dir), withAdvice(err)))
			}
			t.failed = true
			return fs.SkipAll
		}
		covered[dir], t.folders[dir] = true, true
		return nil
	}
	if add(dir) == nil {
		_ = ignore.Walk(ctx, t.root, dir, t.opts.Environ, func(e ignore.Entry) error { // a folder that is gone has its own event
			if e.Dir {
				return add(e.Path)
			}
			found(e.Path)
			return nil
		})
	}
	return covered
}

// onEvent reports whether the event belongs in the batch.
func (t *Tree) onEvent(ctx context.Context, e fsnotify.Event) bool {
	path := e.Name
	switch {
	case e.Op == fsnotify.Chmod || path == t.root || path == "" || isScratch(filepath.Base(path)) || isUnnamed(e):
		return false
	case t.folders[path] && e.Has(fsnotify.Remove):
		delete(t.folders, path) // its files had their own events
		return true
	case t.folders[path] && e.Has(fsnotify.Rename):
		t.forget(func(dir string) bool { _, inside := paths.Inside(path, dir); return inside })
		t.note(path, false)
		return true
	case filepath.Base(path) == ".gitignore":
		t.stale, t.rules = true, ignore.NewCache(t.root, t.opts.Environ)
		clear(t.ignored)
	}
	if e.Has(fsnotify.Create) {
		if info, err := os.Lstat(path); err == nil && info.IsDir() {
			if t.rules.Ignored(path, true) {
				return false
			}
			t.cover(ctx, path, func(file string) { t.note(file, true) })
			return true
		}
	}
	if _, known := t.batch[path]; !known && (t.folders[path] || t.leavesOut(path)) {
		return t.stale && t.began.IsZero()
	}
	t.note(path, e.Has(fsnotify.Create))
	return true
}

// isScratch knows the files that editors keep beside the one being edited.
func isScratch(name string) bool {
	ext := filepath.Ext(name)
	return strings.HasSuffix(name, "~") || strings.HasPrefix(name, ".#") || name[0] == '#' && name[len(name)-1] == '#' ||
		name[0] == '.' && (ext == ".swp" || ext == ".swo" || ext == ".swx") || name == ".DS_Store"
}

// isUnnamed knows a write to a file that has no name yet, which Linux reports under # and the number of its inode.
func isUnnamed(e fsnotify.Event) bool {
	number, marked := strings.CutPrefix(filepath.Base(e.Name), "#")
	if !marked || e.Op != fsnotify.Write || strings.Trim(number, "0123456789") != "" {
		return false
	}
	_, err := os.Lstat(e.Name)
	return err != nil
}

func (t *Tree) leavesOut(path string) bool {
	if t.ignored[path] {
		return true
	}
	info, err := os.Lstat(path)
	isOutput := err == nil && slices.ContainsFunc(t.output, func(out fs.FileInfo) bool { return os.SameFile(out, info) })
	// What is gone may have been a folder that a rule such as "build/" left out.
	if !isOutput && !t.rules.Ignored(path, err != nil) {
		return false
	}
	if len(t.ignored) >= maxIgnored {
		clear(t.ignored)
	}
	t.ignored[path] = err == nil
	return true
}

func (t *Tree) note(path string, fresh bool) {
	if t.batch == nil {
		t.batch = map[string]pendingChange{}
	}
	if earlier, ok := t.batch[path]; ok {
		fresh = earlier.fresh
	}
	t.batch[path] = pendingChange{time.Now(), fresh}
}

func (t *Tree) forget(unwanted func(dir string) bool) {
	for dir := range t.folders {
		if unwanted(dir) {
			delete(t.folders, dir)
			_ = t.notify.Remove(dir) // it may be gone already
		}
	}
}

// renew follows a change of the rules, or a loss of events, for which the files' times stand in.
func (t *Tree) renew(ctx context.Context) {
	since := t.began.Add(-time.Second)
	covered := t.cover(ctx, t.root, func(file string) {
		if !t.lost {
			return
		}
		if info, err := os.Lstat(file); err == nil && info.ModTime().After(since) && !t.leavesOut(file) {
			t.note(file, false)
		}
	})
	t.forget(func(dir string) bool { return !covered[dir] })
}

func (t *Tree) report(ctx context.Context) {
	t.rules = ignore.NewCache(t.root, t.opts.Environ)
	if t.stale {
		t.renew(ctx)
	}
	changes := make([]Change, 0, len(t.batch))
	for path, seen := range t.batch {
		_, err := os.Lstat(path)
		if err != nil && seen.fresh || isScratch(filepath.Base(path)) || t.stale && t.rules.Ignored(path, false) {
			continue
		}
		changes = append(changes, Change{Path: paths.Short(t.root, path), At: seen.at})
	}
	t.batch, t.began, t.stale, t.lost = nil, time.Time{}, false, false
	if len(changes) > 0 {
		slices.SortFunc(changes, func(a, b Change) int { return cmp.Compare(a.Path, b.Path) })
		t.opts.Changed(changes)
	}
}
