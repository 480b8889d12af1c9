package filter

import (
	"slices"

	"golang.org/x/sys/unix"
)

const architecture = unix.AUDIT_ARCH_X86_64

// legacy covers the calls that later architectures have only in their "at" forms, or not at all.
func legacy(options Options) code {
	return slices.Concat(
		when(unix.SYS_OPEN, open(1, options)),
		whenAny([]uint32{
			unix.SYS_CREAT, unix.SYS_MKDIR, unix.SYS_MKNOD, unix.SYS_SYMLINK, unix.SYS_LINK, unix.SYS_UNLINK, unix.SYS_RMDIR,
			unix.SYS_RENAME, unix.SYS_CHMOD, unix.SYS_CHOWN, unix.SYS_LCHOWN, unix.SYS_UTIME, unix.SYS_UTIMES, unix.SYS_FUTIMESAT,
		}, notify()),
		when(unix.SYS_USELIB, fail(unix.ENOSYS)),
	)
}
