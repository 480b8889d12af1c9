package worker

import (
	"fmt"
	"math"
	"path/filepath"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"kcode.invalid/kcode.git/core/internal/landlock"
)

// restrict takes away files, sockets and other processes, on every thread.
func restrict(dir string) (guards []string, err error) {
	// Both guards need no_new_privs on the calling thread, and pass it on to the others.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != nil {
		return nil, nil
	}
	landlocked, err := denyPaths(dir)
	if landlocked {
		guards = append(guards, "landlock")
	}
	// Only Landlock can hold a worker to one folder, so without it the worker gets none.
	if seccomp(landlocked && dir != "") {
		guards = append(guards, "seccomp")
	}
	return guards, err
}

// denyPaths denies every path outside dir, and reports whether the kernel could.
func denyPaths(dir string) (bool, error) {
	version := landlock.Version()
	if version == 0 {
		return false, nil
	}
	const tcp = unix.LANDLOCK_ACCESS_NET_BIND_TCP | unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	ruleset, err := landlock.New(version, unix.LandlockRulesetAttr{Handled_access_fs: math.MaxUint64, Handled_access_net: tcp})
	if err != nil {
		return false, nil
	}
	defer ruleset.Close()
	if dir != "" {
		if err := allowDir(ruleset, dir); err != nil {
			return false, fmt.Errorf("opening %s to the worker: %w", dir, err)
		}
	}
	if version >= landlock.AllThreads {
		_, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset.Fd(), unix.LANDLOCK_RESTRICT_SELF_TSYNC, 0)
		return errno == 0, nil
	}
	if _, _, errno := syscall.AllThreadsSyscall(unix.SYS_PRCTL, unix.PR_SET_NO_NEW_PRIVS, 1, 0); errno != 0 {
		return false, nil
	}
	_, _, errno := syscall.AllThreadsSyscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset.Fd(), 0, 0)
	return errno == 0, nil
}

func allowDir(ruleset *landlock.Ruleset, dir string) error {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return err
	}
	return ruleset.Allow(dir, unix.LANDLOCK_ACCESS_FS_READ_FILE|unix.LANDLOCK_ACCESS_FS_READ_DIR|unix.LANDLOCK_ACCESS_FS_WRITE_FILE|
		unix.LANDLOCK_ACCESS_FS_MAKE_REG|unix.LANDLOCK_ACCESS_FS_MAKE_DIR|unix.LANDLOCK_ACCESS_FS_TRUNCATE|
		unix.LANDLOCK_ACCESS_FS_REMOVE_FILE|unix.LANDLOCK_ACCESS_FS_REMOVE_DIR)
}
