package keeper

import (
	"os"
	"runtime"
	"syscall"
	"time"
	"unsafe"
)

// keptCapabilities are what root keeps: its rights over files, and low ports. Without CAP_SETUID and
// CAP_SETGID a restricted program stays the user that this process is.
const keptCapabilities = 1<<capChown | 1<<capDACOverride | 1<<capFowner | 1<<capFsetid | 1<<capNetBindService

// forkRestricted starts the program from a thread that restricts itself first, since Go can run no code
// between fork and exec.
func (l Launch) forkRestricted() (pid int, listener *os.File, failure *stepError) {
	onThrowawayThread(func() {
		if listener, failure = restrictThread(l.Ruleset, []byte(l.Filter)); failure != nil {
			return
		}
		if pid, failure = l.fork(); failure != nil {
			listener.Close()
		}
	})
	return pid, listener, failure
}

// onThrowawayThread runs f on a thread that nothing else will use, and returns when that thread is gone.
// Until then the program shares its Landlock domain, and could signal the keeper through it.
//
// The main thread could not end, but it is never chosen: during init it belongs to the caller.
func onThrowawayThread(f func()) {
	ran := make(chan int)
	go func() {
		runtime.LockOSThread() // a goroutine that ends while it is locked takes its thread with it
		f()
		ran <- syscall.Gettid()
	}()
	thread := <-ran
	for syscall.Tgkill(os.Getpid(), thread, 0) == nil {
		pause := syscall.NsecToTimespec(int64(20 * time.Microsecond))
		_ = syscall.Nanosleep(&pause, nil) // Go's own timers would take a millisecond
	}
}

func prctl(option, value uintptr) error {
	if _, _, errno := syscall.RawSyscall6(syscall.SYS_PRCTL, option, value, 0, 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func restrictThread(ruleset *os.File, filter []byte) (listener *os.File, _ *stepError) {
	// With no_new_privs, exec gives back no capability that is dropped here.
	if err := prctl(setNoNewPrivs, 1); err != nil {
		return nil, &stepError{"no_new_privs", err}
	}
	if err := dropCapabilities(); err != nil {
		return nil, &stepError{"capset", err}
	}
	if _, _, errno := syscall.Syscall(sysLandlockRestrictSelf, ruleset.Fd(), 0, 0); errno != 0 {
		return nil, &stepError{"landlock", errno}
	}
	program := syscall.SockFprog{Len: uint16(len(filter) / syscall.SizeofSockFilter)}
	program.Filter = (*syscall.SockFilter)(unsafe.Pointer(&filter[0]))
	// Without WAIT_KILLABLE_RECV a signal would restart a call that has already been carried out.
	const flags = seccompNewListener | seccompWaitKillableRecv | seccompSpecAllow
	fd, _, errno := syscall.Syscall(sysSeccomp(), seccompSetModeFilter, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return nil, &stepError{"seccomp", errno}
	}
	return os.NewFile(fd, "seccomp listener"), nil
}

// capabilityHeader and capabilitySets are the arguments of capget(2). The second of the sets is for the capabilities from 32 on.
type (
	capabilityHeader struct{ version, thread uint32 }
	capabilitySets   [2]struct{ effective, permitted, inheritable uint32 }
)

func (s *capabilitySets) call(number uintptr) error {
	header := capabilityHeader{version: capabilityVersion3, thread: 0} // 0 is the caller
	if _, _, errno := syscall.RawSyscall(number, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(s)), 0); errno != 0 {
		return errno
	}
	return nil
}

func dropCapabilities() error {
	var held capabilitySets
	if err := held.call(syscall.SYS_CAPGET); err != nil {
		return err
	}
	kept := held[0].permitted & keptCapabilities
	lowered := capabilitySets{{effective: kept, permitted: kept, inheritable: 0}}
	return lowered.call(syscall.SYS_CAPSET)
}
