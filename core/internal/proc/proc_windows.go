package proc

import (
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
)

func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

// entrust does nothing: here a group outlives a process that is killed.
func (g *Group) entrust() (release func()) { return func() {} }

// alive reports false: here a descendant is known only by the pipes that it holds.
func (g *Group) alive() bool { return false }

func (g *Group) terminate() {
	select {
	case <-g.exited: // its number may belong to another process by now
	default:
		_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(g.cmd.Process.Pid)).Run() // kill follows if this fails
	}
}

func (g *Group) kill() { _ = g.cmd.Process.Kill() }

func exitCode(state *os.ProcessState) int { return state.ExitCode() }

func (p *pipe) copy() {
	defer close(p.ended)
	_, _ = io.Copy(p.to, p.file)
}

// flush waits briefly for the pipe's end, since a pipe cannot be read without blocking.
func (p *pipe) flush() bool {
	select {
	case <-p.ended:
		return true
	case <-time.After(grace):
		return false
	}
}
