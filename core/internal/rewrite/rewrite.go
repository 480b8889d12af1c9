// Package rewrite changes the content of users' files, and nothing else about them: hard links, the
// owner, the mode, extended attributes and access lists all stay.
//
// Where a new file can be made equal to the old one in all of those, it is renamed over it, so that a
// crash or a full disk leaves the old content whole. Any other file is written in place.
//
// A file is locked from reading to saving, so that no change is lost to another kcode's. The lock is
// advisory: it does not stop an editor.
package rewrite

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// ErrLocked is the error for a file that another program has kept locked for too long.
var ErrLocked = errors.New("another program keeps it locked")

const (
	lockTimeout = 30 * time.Second
	lockRetry   = 5 * time.Millisecond
)

// File is a regular file that is open and locked. It is for one goroutine.
type File struct {
	root *os.Root
	name string
	file *os.File
	// replaced holds the files that Save has renamed others over. They stay locked until Close.
	replaced []*os.File
	content  []byte
}

// Open locks and reads the file at name below root, which must stay open until [File.Close]. The last
// part of name must not be a symbolic link. Open fails for a file that may not be written, or that has
// more than limit bytes.
func Open(ctx context.Context, root *os.Root, name string, limit int64) (*File, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, lockTimeout, ErrLocked)
	defer cancel()
	for {
		file, err := tryOpen(root, name)
		if err != nil {
			return nil, err
		}
		if file != nil {
			return read(&File{root: root, name: name, file: file}, limit)
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(lockRetry):
		}
	}
}

// tryOpen returns no file and no error if another process is changing the file.
func tryOpen(root *os.Root, name string) (*os.File, error) {
	named, err := root.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !named.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "open", Path: name, Err: errors.New("it is not a regular file")}
	}
	file, err := root.OpenFile(name, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	if tryLock(file) && isAt(file, root, name) {
		return file, nil
	}
	return nil, file.Close()
}

// isAt reports whether file still has the name. The last holder of the lock may have renamed another over it.
func isAt(file *os.File, root *os.Root, name string) bool {
	opened, err := file.Stat()
	if err != nil {
		return false
	}
	named, err := root.Lstat(name)
	return err == nil && os.SameFile(opened, named)
}

func read(f *File, limit int64) (*File, error) {
	var content bytes.Buffer
	if info, err := f.file.Stat(); err == nil {
		content.Grow(int(min(info.Size(), limit)) + bytes.MinRead)
	}
	n, err := content.ReadFrom(io.LimitReader(f.file, limit+1))
	if err == nil && n > limit {
		err = fmt.Errorf("it is larger than the limit of %d MB", limit>>20)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	f.content = content.Bytes()
	return f, nil
}

// Content returns what the file holds. The caller must not change it.
func (f *File) Content() []byte { return f.content }

// Save replaces the content. If it fails, the file holds what it did before.
func (f *File) Save(content []byte) error {
	done, err := f.renameOver(content)
	if !done && err == nil {
		err = f.overwrite(content)
	}
	if err == nil {
		f.content = content
	}
	return err
}

// renameOver reports false, with no error, for a file that must be written in place.
func (f *File) renameOver(content []byte) (done bool, err error) {
	if !replaceable(f.file) {
		return false, nil
	}
	name := DraftOf(f.name)
	_ = f.root.Remove(name) // a process that was killed may have left one, and the lock keeps any other away
	next, err := f.root.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return false, nil //nolint:nilerr // a file can be writable in a folder that is not
	}
	defer func() {
		if !done {
			next.Close()
			_ = f.root.Remove(name) // the error that counts is the one before
		}
	}()
	if _, err := next.Write(content); err != nil {
		return false, err
	}
	// Writing clears set-user-ID bits and capabilities, so the metadata comes after it.
	if copyMetadata(next, f.file) != nil {
		return false, nil //nolint:nilerr // as for a file that belongs to another user
	}
	if err := next.Sync(); err != nil {
		return false, err
	}
	tryLock(next)
	if f.root.Rename(name, f.name) != nil {
		return false, nil //nolint:nilerr // as for a file that is mounted into a container
	}
	f.replaced = append(f.replaced, f.file)
	f.file = next
	return true, nil
}

// overwrite writes what goes past the old end first, so that a full disk shows before any old byte is gone.
func (f *File) overwrite(content []byte) error {
	shared := min(len(content), len(f.content))
	if _, err := f.file.WriteAt(content[shared:], int64(shared)); err != nil {
		return errors.Join(err, f.file.Truncate(int64(len(f.content))))
	}
	err := f.fill(content[:shared], len(content))
	if err == nil {
		return nil
	}
	if f.fill(f.content, len(f.content)) != nil {
		return fmt.Errorf("%w; its old content could not be put back either, so it may be damaged", err)
	}
	return err
}

// fill writes start at the beginning of the file, and sets its size.
func (f *File) fill(start []byte, size int) error {
	if _, err := f.file.WriteAt(start, 0); err != nil {
		return err
	}
	if err := f.file.Truncate(int64(size)); err != nil {
		return err
	}
	return f.file.Sync()
}

// Close unlocks the file.
func (f *File) Close() {
	for _, file := range append(f.replaced, f.file) {
		unlock(file)
		file.Close()
	}
}

// Create makes a new file below root, with its folders. The umask narrows mode. Create fails with
// [fs.ErrExist] if the name is taken, and leaves no file behind if it fails.
func Create(root *os.Root, name string, content []byte, mode fs.FileMode) error {
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	if done, err := createWhole(root, name, content, mode); done || err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	tryLock(file)
	_, err = file.Write(content)
	err = errors.Join(err, file.Sync())
	unlock(file)
	err = errors.Join(err, file.Close())
	if err != nil {
		_ = root.Remove(name) // the error that counts is the one before
	}
	return err
}

// Resemble gives the file at path, which was made to take the place of another, that one's mode and, as far
// as the system permits, its owner, attributes and access list.
func Resemble(path, other string) error {
	from, err := os.Open(other)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.Open(path)
	if err != nil {
		return err
	}
	defer to.Close()
	if copyMetadata(to, from) == nil {
		return nil
	}
	info, err := from.Stat()
	if err != nil {
		return err
	}
	return os.Chmod(path, info.Mode())
}

// DraftOf returns where a file's new content is written before it takes the file's place. A kill can leave it there.
func DraftOf(name string) string {
	sum := sha256.Sum256([]byte(filepath.Base(name)))
	return filepath.Join(filepath.Dir(name), fmt.Sprintf(".kcode-draft-%x.tmp", sum[:8]))
}
