//go:build unix

package proc

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// detach gives the program a session of its own, which has no controlling terminal.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// signal also reaches the other groups of the session, such as the one that timeout(1) makes.
func (g *Group) signal(sig syscall.Signal) {
	leader := g.cmd.Process.Pid
	groups := []int{leader}
	for _, pid := range processes() {
		if session, err := unix.Getsid(pid); err == nil && session == leader {
			if group, err := unix.Getpgid(pid); err == nil && group > 1 && !slices.Contains(groups, group) {
				groups = append(groups, group)
			}
		}
	}
	for _, group := range groups {
		_ = syscall.Kill(-group, sig) // it may have ended
	}
}

func (g *Group) alive() bool { return syscall.Kill(-g.cmd.Process.Pid, 0) == nil }
func (g *Group) terminate()  { g.signal(syscall.SIGTERM) }
func (g *Group) kill()       { g.signal(syscall.SIGKILL) }

func exitCode(state *os.ProcessState) int {
	if state == nil {
		return -1
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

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
