package rewrite

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// createWhole fills a file that has no name, and then names it, so that a kill leaves all of it or nothing. It reports
// false, with no error, where that cannot be done, as on a file system without such files or for a name that is taken.
func createWhole(root *os.Root, name string, content []byte, mode fs.FileMode) (done bool, err error) {
	folder, err := root.OpenFile(filepath.Dir(name), unix.O_PATH|unix.O_DIRECTORY, 0)
	if err != nil {
		return false, err
	}
	defer folder.Close()
	fd, err := unix.Openat(int(folder.Fd()), ".", unix.O_TMPFILE|unix.O_WRONLY|unix.O_CLOEXEC, uint32(mode.Perm()))
	if err != nil {
		return false, nil //nolint:nilerr // as on NFS
	}
	file := os.NewFile(uintptr(fd), name)
	defer file.Close()
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync()); err != nil {
		return false, err
	}
	unnamed := "/proc/self/fd/" + strconv.Itoa(fd)
	return unix.Linkat(unix.AT_FDCWD, unnamed, int(folder.Fd()), filepath.Base(name), unix.AT_SYMLINK_FOLLOW) == nil, nil
}
