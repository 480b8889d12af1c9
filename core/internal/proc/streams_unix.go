//go:build unix

package proc

import (
	"errors"
	"sync"
	"syscall"
)

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// move delivers one read's worth without blocking. It returns 0 bytes if the pipe is empty, and
// also ended if no writer is left.
func (p *pipe) move(fd uintptr) (n int, ended bool) {
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	p.mu.Lock()
	defer p.mu.Unlock()
	n, err := syscall.Read(int(fd), buffer[:])
	if n <= 0 {
		return 0, !errors.Is(err, syscall.EAGAIN)
	}
	_, _ = p.to.Write(buffer[:n])
	return n, false
}

// copy delivers output until the pipe ends or is closed.
func (p *pipe) copy() {
	defer close(p.ended)
	conn, err := p.file.SyscallConn()
	for ended := false; err == nil && !ended; {
		err = conn.Read(func(fd uintptr) bool {
			var n int
			n, ended = p.move(fd)
			return n > 0 || ended
		})
	}
}

// flush delivers what the pipe holds now, and reports whether it has ended.
func (p *pipe) flush() (ended bool) {
	const largestPipe = 1 << 20 // any more comes from a descendant, which may never stop
	conn, err := p.file.SyscallConn()
	for n, total := 1, 0; err == nil && n > 0 && total <= largestPipe; total += n {
		err = conn.Control(func(fd uintptr) { n, ended = p.move(fd) })
	}
	return ended
}
