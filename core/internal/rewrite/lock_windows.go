package rewrite

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// lockedByte lies far past the end of any file, since Windows keeps everybody from reading a locked range.
func lockedByte() *windows.Overlapped { return &windows.Overlapped{OffsetHigh: 1 << 30} }

// tryLock reports false if another holds the lock. A file system that has no locks counts as locked.
func tryLock(file *os.File) bool {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, lockedByte())
	return !errors.Is(err, windows.ERROR_LOCK_VIOLATION)
}

func unlock(file *os.File) {
	_ = windows.UnlockFileEx(windows.Handle(file.Fd()), 0, 1, 0, lockedByte())
}
