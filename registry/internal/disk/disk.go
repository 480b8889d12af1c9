// Package disk reads files that may be anything, and replaces files and folders in one step.
package disk

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

// Open opens a regular file. It looks first, since opening a named pipe would block.
func Open(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return os.Open(path)
}

// Read returns a regular file of at most limit bytes.
func Read(path string, limit int) ([]byte, error) {
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if len(data) > limit {
		return nil, fmt.Errorf("%s is past the limit of %d MB", path, limit>>20)
	}
	return data, err
}

// Exists reports whether there is anything at path, be it a link that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Write replaces a file in one step, and makes its folder. The file is readable by all, as a lock file
// and a layout are shared.
func Write(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := atomic.WriteFile(path, content); err != nil {
		return err
	}
	return os.Chmod(path, 0o644)
}

// Move renames a file or a folder, or copies it to another file system and leaves the original.
func Move(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil || os.Rename(from, to) == nil {
		return err
	}
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	if info.IsDir() {
		// The copy gets its name once it is whole, so a kill never leaves a part that passes for it.
		if err := os.RemoveAll(to + ".part"); err != nil {
			return err
		}
		if err := os.CopyFS(to+".part", os.DirFS(from)); err != nil {
			return errors.Join(err, os.RemoveAll(to+".part"))
		}
		return os.Rename(to+".part", to)
	}
	file, err := Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	return Write(to, file)
}

// Replace puts the folder fresh at target, and what was there at old. All are on one file system. Where
// the system can exchange two folders, there is no moment without one at target.
func Replace(target, fresh, old string) error {
	if !Exists(target) {
		return os.Rename(fresh, target)
	}
	if exchange(fresh, target) == nil {
		return os.Rename(fresh, old)
	}
	if err := os.Rename(target, old); err != nil {
		return err
	}
	if err := os.Rename(fresh, target); err != nil {
		return errors.Join(err, os.Rename(old, target))
	}
	return nil
}
