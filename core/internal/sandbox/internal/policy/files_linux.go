package policy

import (
	"time"

	"golang.org/x/sys/unix"

	"kcode.invalid/kcode.git/core/internal/writers"
)

// birthOf returns when a file or folder was made, if its file system knows.
func birthOf(path string) (made time.Time, known bool) {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &stat)
	return time.Unix(stat.Btime.Sec, int64(stat.Btime.Nsec)), err == nil && stat.Mask&unix.STATX_BTIME != 0
}

// isSealed reports whether a path is the only name of a regular file that no process has open for writing.
func isSealed(path string) bool {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil || stat.Nlink != 1 {
		return false
	}
	// The gate opened the file for its writer, and a process that kcode started just then holds that until it has begun.
	for wait := time.Millisecond; wait < time.Second; wait *= 2 {
		if open, known := writers.Any(path); !open {
			return known
		}
		time.Sleep(wait)
	}
	return false
}
