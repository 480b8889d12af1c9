package gate

import "golang.org/x/sys/unix"

// modernize turns an old call into the "at" form that does the same.
func modernize(number int32, a [6]uint64) (int32, [6]uint64) {
	const here = 1<<32 + unix.AT_FDCWD
	type args = [6]uint64
	switch number {
	case unix.SYS_OPEN:
		return unix.SYS_OPENAT, args{here, a[0], a[1], a[2]}
	case unix.SYS_CREAT:
		return unix.SYS_OPENAT, args{here, a[0], unix.O_CREAT | unix.O_WRONLY | unix.O_TRUNC, a[1]}
	case unix.SYS_MKDIR:
		return unix.SYS_MKDIRAT, args{here, a[0], a[1]}
	case unix.SYS_MKNOD:
		return unix.SYS_MKNODAT, args{here, a[0], a[1], a[2]}
	case unix.SYS_SYMLINK:
		return unix.SYS_SYMLINKAT, args{a[0], here, a[1]}
	case unix.SYS_LINK:
		return unix.SYS_LINKAT, args{here, a[0], here, a[1]}
	case unix.SYS_UNLINK:
		return unix.SYS_UNLINKAT, args{here, a[0]}
	case unix.SYS_RMDIR:
		return unix.SYS_UNLINKAT, args{here, a[0], unix.AT_REMOVEDIR}
	case unix.SYS_RENAME:
		return unix.SYS_RENAMEAT, args{here, a[0], here, a[1]}
	case unix.SYS_CHMOD:
		return unix.SYS_FCHMODAT, args{here, a[0], a[1]}
	case unix.SYS_CHOWN:
		return unix.SYS_FCHOWNAT, args{here, a[0], a[1], a[2]}
	case unix.SYS_LCHOWN:
		return unix.SYS_FCHOWNAT, args{here, a[0], a[1], a[2], unix.AT_SYMLINK_NOFOLLOW}
	}
	return number, a
}

// legacyChange handles the old calls that have no such form, since they count time otherwise.
func (c *call) legacyChange(number int32, a [6]uint64) error {
	switch number {
	case unix.SYS_UTIME:
		return c.setTimes(named(a[0], 0), a[1], seconds)
	case unix.SYS_UTIMES:
		return c.setTimes(named(a[0], 0), a[1], microseconds)
	case unix.SYS_FUTIMESAT:
		return c.setTimes(timed(a[0], a[1], 0), a[2], microseconds)
	}
	return unix.ENOSYS
}
