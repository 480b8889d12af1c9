//go:build linux && (amd64 || arm64)

package gate

import "golang.org/x/sys/unix"

// This file handles System V shared memory, semaphores and queues. Any process of the user's may use those
// of another, and the kernel does not say who made one. So the gate makes them, and lets commands use no others.
// The arguments that it judges are in registers, and cannot be swapped.

// ipcObject is the number of the call that makes such objects, and the ID that it gave.
type ipcObject [2]int32

// getIPC answers shmget, semget and msgget. To learn the ID of an object that exists gives no use of it.
func (c *call) getIPC(number int32, a [6]uint64) error {
	flags := &a[2]
	if number == unix.SYS_MSGGET {
		flags = &a[1]
	}
	if int32(a[0]) != unix.IPC_PRIVATE && *flags&unix.IPC_CREAT == 0 {
		return errContinue
	}
	if err := c.stillWaiting(); err != nil {
		return err
	}
	*flags |= unix.IPC_EXCL
	id, _, errno := unix.Syscall(uintptr(number), uintptr(a[0]), uintptr(a[1]), uintptr(a[2]))
	if errno == unix.EEXIST {
		return errContinue
	}
	if errno != 0 {
		return errno
	}
	c.Shared.recordIPC(ipcObject{number, int32(id)})
	c.listener.answer(response{id: c.id, value: int64(id)})
	return errAnswered
}

// useIPC lets a call go on if a command made the object that it names.
func (c *call) useIPC(kind int32, id uint64) error {
	if !c.Shared.madeIPC(ipcObject{kind, int32(id)}) {
		c.Judge.Impossible("use another program's shared memory, semaphores or queue")
		return unix.EACCES
	}
	return errContinue
}

func (s *Shared) recordIPC(object ipcObject) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ipc[object] = true
}

func (s *Shared) madeIPC(object ipcObject) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.ipc[object]
}
