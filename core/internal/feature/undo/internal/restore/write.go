package restore

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/filestate"
)

// write gives the file or link at path a new content. now is what is there, of which a copy is kept.
//
// A file is written in place, so that it keeps its other names, attributes and access list. That is not done
// to one whose other names it did not have before: the command linked somebody else's file here.
func write(path string, now filestate.File, target filestate.State, content []byte) error {
	inPlace := now.Exists() && now.Mode.IsRegular() && !target.IsLink() && (now.Links == 1 || now.Inode == target.Inode)
	if inPlace {
		// Truncating first would have some file systems flush the file as it closes, which is many times slower.
		file, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0)
		if err == nil {
			return fill(file, now, target, content)
		}
		// It is read-only, or a program that is running.
	}
	if now.Exists() {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	if target.IsLink() {
		if err := os.Symlink(string(content), path); err != nil {
			return err
		}
		restoreOwner(path, target)
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, target.Mode.Perm())
	if err != nil {
		return err
	}
	restoreOwner(path, target)
	target.WriteAttributes(path)
	return fill(file, filestate.File{}, target, content)
}

// fill writes an open file from its start, and closes it.
func fill(file *os.File, old filestate.File, target filestate.State, content []byte) error {
	_, err := file.Write(content)
	if err == nil && old.Size > int64(len(content)) {
		err = file.Truncate(int64(len(content)))
	}
	// A write clears the set-user and set-group bits.
	if err == nil && (old.Mode != target.Mode || target.Mode&(fs.ModeSetuid|fs.ModeSetgid) != 0) {
		err = file.Chmod(target.Mode)
	}
	return errors.Join(err, file.Close())
}

// restoreOwner does what the system allows: only root can give a file away.
func restoreOwner(path string, target filestate.State) {
	if target.Inode != 0 && (target.UID != os.Geteuid() || target.GID != os.Getegid()) {
		_ = os.Lchown(path, target.UID, target.GID)
	}
}
