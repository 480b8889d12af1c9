// Package landlock builds rulesets for Linux's Landlock.
//
// It makes the system calls itself because go-landlock brings in cgo code, which would make every program
// that imports core link through a C toolchain.
package landlock

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The versions of the interface that brought each feature.
const (
	Refer      = 2
	Truncate   = 3
	Network    = 4
	Devices    = 5
	Scopes     = 6
	AllThreads = 8
)

// Version returns the kernel's version of the interface, or 0 if it has no Landlock or has it turned off.
func Version() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
}

// Ruleset denies the accesses that it handles, except where it is told to allow them.
type Ruleset struct {
	*os.File
	files uint64
}

// New returns a ruleset that handles as much of handled as a version of the interface knows.
func New(version int, handled unix.LandlockRulesetAttr) (*Ruleset, error) {
	knownFileRights := [...]uint{1: 13, Refer: 14, Truncate: 15, Network: 15, Devices: 16}[min(version, Devices)]
	handled.Handled_access_fs &= 1<<knownFileRights - 1
	if version < Network {
		handled.Handled_access_net = 0
	}
	if version < Scopes {
		handled.Scoped = 0
	}
	// An older kernel takes a longer struct, as long as the fields that it does not know are zero.
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	if errno != 0 {
		return nil, errno
	}
	return &Ruleset{os.NewFile(fd, "landlock"), handled.Handled_access_fs}, nil
}

// Allow grants access to the file at path, or to all below the folder there. No part of the path may be a
// symbolic link.
func (r *Ruleset) Allow(path string, access uint64) error {
	fd, err := pin(path)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return r.add(fd, access)
}

// AllowFile is [Ruleset.Allow], but refuses a folder. The rule is for that very file, and not for one that later takes its name.
func (r *Ruleset) AllowFile(path string, access uint64) error {
	fd, err := pin(path)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return err
	}
	if stat.Mode&unix.S_IFMT == unix.S_IFDIR {
		return unix.EISDIR
	}
	return r.add(fd, access)
}

func pin(path string) (fd int, err error) {
	return unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
}

func (r *Ruleset) add(fd int, access uint64) error {
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access & r.files, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, r.Fd(), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}
