package filestate

import (
	"io/fs"
	"syscall"
)

func fromSystem(info fs.FileInfo) File {
	stat := info.Sys().(*syscall.Stat_t)
	return File{
		State:      State{Inode: stat.Ino, UID: int(stat.Uid), GID: int(stat.Gid)},
		ChangeTime: stat.Ctimespec.Nano(),
		Links:      uint64(stat.Nlink),
	}
}

func birthTime(path string) (nanoseconds int64, known bool) {
	var stat syscall.Stat_t
	err := syscall.Lstat(path, &stat)
	return stat.Birthtimespec.Nano(), err == nil
}
