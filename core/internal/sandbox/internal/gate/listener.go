//go:build linux && (amd64 || arm64)

package gate

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// notification is struct seccomp_notif.
type notification struct {
	id uint64
	// thread is the caller's ID.
	thread uint32
	_      uint32
	number int32
	_      uint32 // the architecture, which the filter has checked
	_      uint64
	args   [6]uint64
}

// response is struct seccomp_notif_resp.
type response struct {
	id    uint64
	value int64
	error int32
	flags uint32
}

// addition is struct seccomp_notif_addfd.
type addition struct {
	id                        uint64
	flags, source, _, fdFlags uint32
}

// listener speaks the protocol of seccomp_unotify(2).
type listener struct {
	file *os.File
	fd   int
}

func newListener(file *os.File) listener {
	l := listener{file, int(file.Fd())}
	// From Linux 6.6, caller and gate can take turns on one processor, which is several times quicker.
	_, _, _ = unix.Syscall(unix.SYS_IOCTL, uintptr(l.fd), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	return l
}

func (l listener) control(request uintptr, argument unsafe.Pointer) (int, error) {
	for {
		result, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(l.fd), request, uintptr(argument))
		if errno == 0 {
			return int(result), nil
		}
		if errno != unix.EINTR {
			return 0, errno
		}
	}
}

// receive waits for a call. It reports false when no process is left, or stop has become readable.
func (l listener) receive(stop int) (n notification, ok bool) {
	for {
		polled := [2]unix.PollFd{{Fd: int32(l.fd), Events: unix.POLLIN}, {Fd: int32(stop), Events: unix.POLLIN}}
		if _, err := unix.Poll(polled[:], -1); err != nil && !errors.Is(err, unix.EINTR) {
			return n, false
		}
		if polled[1].Revents != 0 || polled[0].Revents&(unix.POLLHUP|unix.POLLNVAL) != 0 {
			return n, false
		}
		if polled[0].Revents&unix.POLLIN == 0 {
			continue
		}
		// This fails if the caller was interrupted in between.
		if _, err := l.control(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)); err == nil {
			return n, true
		}
		n = notification{}
	}
}

// waiting reports whether a call still waits. If it does, its thread's ID has not come to be another's.
func (l listener) waiting(id uint64) bool {
	_, err := l.control(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&id))
	return err == nil
}

func (l listener) answer(r response) {
	_, _ = l.control(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&r)) // the caller may have been killed
}

// give puts a copy of a descriptor into the caller's table, and returns its number there.
//
// The kernel could answer the call in the same step. But a signal to this thread, such as Go's runtime
// sends, would then leave the call answered with 0 and no descriptor given.
func (l listener) give(id uint64, fd int, closeOnExec bool) (int, error) {
	add := addition{id: id, source: uint32(fd)}
	if closeOnExec {
		add.fdFlags = unix.O_CLOEXEC
	}
	return l.control(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&add))
}
