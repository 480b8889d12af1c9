package worker

import (
	"fmt"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// restrict takes away files, sockets and other processes, on every thread.
func restrict(dir string) (guards []string, err error) {
	// Both guards need no_new_privs on the calling thread, and pass it on to the others.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != nil {
		return nil, nil
	}
	landlocked, err := landlock(dir)
	if landlocked {
		guards = append(guards, "landlock")
	}
	// Only Landlock can hold a worker to one folder, so without it the worker gets none.
	if seccomp(landlocked && dir != "") {
		guards = append(guards, "seccomp")
	}
	return guards, err
}

// landlock denies every path outside dir, and reports whether the kernel could.
//
// It makes the three system calls itself because go-landlock brings in cgo code, which would make
// every program that imports core link through a C toolchain.
func landlock(dir string) (bool, error) {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return false, nil
	}
	// How many kinds of file access each version of the interface knows.
	rights := [...]uint{1: 13, 2: 14, 3: 15, 4: 15, 5: 16}[min(abi, 5)]
	attr := struct{ files, network uint64 }{files: 1<<rights - 1}
	if abi >= 4 {
		attr.network = unix.LANDLOCK_ACCESS_NET_BIND_TCP | unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return false, nil
	}
	defer unix.Close(int(ruleset))
	if dir != "" {
		if err := allowDir(ruleset, dir, attr.files); err != nil {
			return false, fmt.Errorf("opening %s to the worker: %w", dir, err)
		}
	}
	const allThreadsSince, allThreads = 8, 1 << 3
	if abi >= allThreadsSince {
		_, _, errno = unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, allThreads, 0)
	} else if _, _, errno = syscall.AllThreadsSyscall(unix.SYS_PRCTL, unix.PR_SET_NO_NEW_PRIVS, 1, 0); errno == 0 {
		_, _, errno = syscall.AllThreadsSyscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0)
	}
	return errno == 0, nil
}

func allowDir(ruleset uintptr, dir string, known uint64) error {
	fd, err := unix.Open(dir, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	const access = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR | unix.LANDLOCK_ACCESS_FS_WRITE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_TRUNCATE |
		unix.LANDLOCK_ACCESS_FS_REMOVE_FILE | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access & known, Parent_fd: int32(fd)}
	if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}
