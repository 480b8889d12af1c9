package proc

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Restriction is what the kernel is to enforce on a program and all that it starts.
type Restriction struct {
	// Ruleset is a Landlock ruleset.
	Ruleset *os.File
	// Filter is a seccomp program, as the kernel reads it. It must let a thread fork, exec and exit without a notification.
	Filter []byte
}

// keptCapabilities are what root keeps: its rights over files, and low ports. Without CAP_SETUID and
// CAP_SETGID a restricted program stays the user that this process is.
const keptCapabilities = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID |
	1<<unix.CAP_NET_BIND_SERVICE

// StartRestricted is [Start] under a restriction. It returns the filter's listener, which the caller must
// serve and close. It needs [Main], and never starts a program without the whole restriction.
func StartRestricted(cmd *exec.Cmd, restriction Restriction) (g *Group, listener *os.File, err error) {
	if !HasKeeper() || len(restriction.Filter) == 0 {
		return nil, nil, errors.New("a restricted program needs a keeper and a filter")
	}
	g, err = start(cmd, func(cmd *exec.Cmd) (t tree, err error) {
		t, listener, err = startKept(cmd, &restriction)
		return t, err
	})
	return g, listener, err
}

// forkRestricted starts the program from a thread that restricts itself first, since Go can run no code
// between fork and exec. The last of files is the ruleset.
func (l launch) forkRestricted(files []*os.File) (pid int, listener *os.File, failure *stepError) {
	last := len(files) - 1
	onThrowawayThread(func() {
		if listener, failure = restrictThread(files[last], []byte(l.filter)); failure != nil {
			return
		}
		if pid, failure = l.fork(files[:last]); failure != nil {
			listener.Close()
		}
	})
	return pid, listener, failure
}

// onThrowawayThread runs f on a thread that nothing else will use, and returns when that thread is gone.
// Until then the program shares its Landlock domain, and could signal the keeper through it.
func onThrowawayThread(f func()) {
	ran := make(chan int)
	var run func()
	run = func() {
		runtime.LockOSThread() // a goroutine that ends while it is locked takes its thread with it
		if unix.Gettid() != os.Getpid() {
			f()
			ran <- unix.Gettid()
			return
		}
		// The main thread cannot end. Parked here, it is not chosen again.
		go run()
		select {}
	}
	go run()
	thread := <-ran
	for unix.Tgkill(os.Getpid(), thread, 0) == nil {
		pause := unix.NsecToTimespec(int64(20 * time.Microsecond))
		_ = unix.Nanosleep(&pause, nil) // Go's own timers would take a millisecond
	}
}

func restrictThread(ruleset *os.File, filter []byte) (listener *os.File, _ *stepError) {
	// With no_new_privs, exec gives back no capability that is dropped here.
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return nil, &stepError{"no_new_privs", err}
	}
	if err := dropCapabilities(); err != nil {
		return nil, &stepError{"capset", err}
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset.Fd(), 0, 0); errno != 0 {
		return nil, &stepError{"landlock", errno}
	}
	program := unix.SockFprog{Len: uint16(len(filter) / unix.SizeofSockFilter), Filter: (*unix.SockFilter)(unsafe.Pointer(&filter[0]))}
	// Without WAIT_KILLABLE_RECV a signal would restart a call that has already been carried out.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return nil, &stepError{"seccomp", errno}
	}
	return os.NewFile(fd, "seccomp listener"), nil
}

func dropCapabilities() error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	kept := sets[0].Permitted & keptCapabilities
	sets = [2]unix.CapUserData{{Effective: kept, Permitted: kept}}
	return unix.Capset(&header, &sets[0])
}
