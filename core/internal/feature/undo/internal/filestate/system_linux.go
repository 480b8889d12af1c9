package filestate

import (
	"io/fs"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func fromSystem(info fs.FileInfo) File {
	stat := info.Sys().(*syscall.Stat_t)
	return File{
		State:      State{Inode: stat.Ino, UID: int(stat.Uid), GID: int(stat.Gid)},
		ChangeTime: stat.Ctim.Nano(),
		Links:      uint64(stat.Nlink), //nolint:unconvert // it is narrower on arm64
	}
}

func birthTime(path string) (nanoseconds int64, known bool) {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &stat)
	if err != nil || stat.Mask&unix.STATX_BTIME == 0 || stat.Btime.Sec == 0 {
		return 0, false
	}
	return time.Unix(stat.Btime.Sec, int64(stat.Btime.Nsec)).UnixNano(), true
}
