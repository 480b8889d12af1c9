package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"kcode.invalid/kcode.git/core/internal/paths"
)

// tempPattern is short, since the path of a Unix socket in the folder can have only 107 bytes.
const tempPattern = "kcode-tmp-*"

// tempDir is a sandbox's private temporary folder. Each process that uses it holds a shared lock on it,
// so that the last one can tell that it is.
type tempDir struct {
	path string
	lock *flock.Flock
	// left says that a process which may not have taken its lock yet is to use it.
	left bool
}

func lockOf(dir string) *flock.Flock { return flock.New(dir, flock.SetFlag(os.O_RDONLY)) }

// newTempDir makes a folder in parent, or in the system's if parent is empty or would put it in the project.
func newTempDir(parent, root string) (*tempDir, error) {
	parent, err := filepath.EvalSymlinks(parent)
	if _, inProject := paths.Inside(root, parent); err != nil || !filepath.IsAbs(parent) || inProject {
		if parent, err = filepath.EvalSymlinks("/tmp"); err != nil {
			return nil, err
		}
	}
	go removeAbandoned(parent)
	path, err := os.MkdirTemp(parent, tempPattern)
	if err != nil {
		return nil, err
	}
	return useTempDir(path), nil
}

// removeAbandoned removes the folders in parent that killed processes left. One that was just made or handed on may not be locked yet.
func removeAbandoned(parent string) {
	const grace = 2 * time.Second
	entries, _ := os.ReadDir(parent) // it is only a courtesy
	for _, entry := range entries {
		if matches, _ := filepath.Match("kcode-tmp-[0-9]*", entry.Name()); !matches || !entry.IsDir() {
			continue
		}
		path := filepath.Join(parent, entry.Name())
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < grace {
			continue
		}
		lock := lockOf(path)
		if locked, _ := lock.TryLock(); locked { // where there are no locks, nothing shows that it is unused
			removeTree(path)
		}
		lock.Close()
	}
}

func useTempDir(path string) *tempDir {
	t := &tempDir{path: path, lock: lockOf(path)}
	_, _ = t.lock.TryRLock() // where there are no locks, the first to be done removes it
	return t
}

// intact reports whether the folder is still there. A command may remove it.
func (t *tempDir) intact() bool {
	info, err := os.Lstat(t.path)
	return err == nil && info.IsDir()
}

// remove gives the folder up, and removes it unless another process still uses it.
func (t *tempDir) remove() {
	t.lock.Close()
	if !t.left {
		removeUnused(t.path)
	}
}

func removeUnused(path string) {
	lock := lockOf(path)
	defer lock.Close()
	if locked, err := lock.TryLock(); !locked && err == nil {
		return
	}
	removeTree(path)
}

func removeTree(path string) {
	if os.RemoveAll(path) == nil {
		return
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return
	}
	defer root.Close()
	// Builds leave folders that may not be written.
	_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = root.Chmod(name, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(path) // what is left is the system's to clear
}
