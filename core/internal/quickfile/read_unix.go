//go:build unix

package quickfile

import "syscall"

func read(path string, buffer []byte) (int, error) {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC|syscall.O_NOFOLLOW|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return 0, err
	}
	defer syscall.Close(fd)
	var info syscall.Stat_t
	if err := syscall.Fstat(fd, &info); err != nil {
		return 0, err
	}
	if info.Mode&syscall.S_IFMT != syscall.S_IFREG || info.Size >= int64(len(buffer)) {
		return 0, errUnusual
	}
	n, err := syscall.Read(fd, buffer)
	if err == nil && int64(n) != info.Size { // it has changed meanwhile, or comes in parts
		return 0, errUnusual
	}
	return n, err
}
