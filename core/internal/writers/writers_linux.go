package writers

import (
	"errors"

	"golang.org/x/sys/unix"
)

// Any reports whether a process has the regular file at a path open for writing. The kernel grants a lease for reading
// on no such file. It is not known for another user's file, or on a file system without leases.
func Any(path string) (open, known bool) {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG {
		return false, false
	}
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false, false
	}
	defer unix.Close(fd)
	if _, err := unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_RDLCK); err != nil {
		busy := errors.Is(err, unix.EAGAIN)
		return busy, busy
	}
	_, err = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_UNLCK)
	return false, err == nil
}
