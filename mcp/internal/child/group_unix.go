//go:build unix

package child

import (
	"os"
	"os/exec"
	"syscall"
)

// guardScript leads a process group, and ends it when its input closes. That happens however this
// process dies, SIGKILL included. Linux's parent-death signal would reach only a wrapper script,
// and macOS has none.
const guardScript = `trap '' TERM; read _; kill -TERM 0; sleep 1; kill -KILL 0`

type group struct {
	id      int
	guard   *exec.Cmd
	program *os.Process
}

func startGroup(cmd *exec.Cmd) (*group, error) {
	g := &group{}
	guard := exec.Command("/bin/sh", "-c", guardScript, "kcode-mcp-guard")
	guard.Env, guard.Dir = []string{"PATH=/usr/bin:/bin"}, "/"
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// The pipe stays open until guard.Wait. On a system with no shell the program leads the group.
	if _, err := guard.StdinPipe(); err == nil && guard.Start() == nil {
		g.id, g.guard = guard.Process.Pid, guard
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.id}
	if err := cmd.Start(); err != nil {
		g.kill()
		return nil, err
	}
	g.program = cmd.Process
	if g.guard == nil {
		g.id = cmd.Process.Pid
	}
	return g, nil
}

func (g *group) terminate() { g.signal(syscall.SIGTERM) }

func (g *group) kill() {
	g.signal(syscall.SIGKILL)
	if g.guard != nil {
		_ = g.guard.Wait()
	}
}

func (g *group) signal(signal syscall.Signal) {
	if g.id != 0 {
		_ = syscall.Kill(-g.id, signal)
	}
	if g.program == nil {
		return
	}
	// The program may have made a group of its own.
	if id, err := syscall.Getpgid(g.program.Pid); err == nil && id != g.id && g.program.Signal(syscall.Signal(0)) == nil {
		_ = syscall.Kill(-g.program.Pid, signal)
		_ = g.program.Signal(signal)
	}
}
