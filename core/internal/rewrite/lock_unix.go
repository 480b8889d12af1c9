//go:build unix

package rewrite

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// tryLock reports false if another holds the lock. A file system that has no locks counts as locked.
func tryLock(file *os.File) bool {
	err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	return !errors.Is(err, unix.EWOULDBLOCK) && !errors.Is(err, unix.EINTR)
}

// unlock does not wait for Close, as a child that is being started may share the descriptor for a moment.
func unlock(file *os.File) { _ = unix.Flock(int(file.Fd()), unix.LOCK_UN) }
