//go:build unix

package proc

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// The reaper is a shell that ends the sessions when this process cannot: after SIGKILL or a crash.
// Each line on its input lists the process groups that are running, and the input ends when this process does.
// Linux's parent-death signal would reach only a group's first process, and macOS has none.
const reaperScript = `while read -r line; do groups=$line; done
[ -z "$groups" ] || { kill -s TERM -- $groups; sleep 1; kill -s KILL -- $groups; }`

var reaper reaperShell

// reaperShell talks to the reaper. Where there is no shell, groups merely have no such safety net.
type reaperShell struct {
	mu     sync.Mutex
	input  *os.File
	groups map[*session][]int
}

// prepare starts the reaper unless it runs. That comes before a session starts, since a kill of this process
// between that start and add leaves the session running.
func (r *reaperShell) prepare() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.groups == nil {
		r.groups = map[*session][]int{}
		r.input = startReaper()
	}
}

// add has the reaper answer for a session that has just started.
func (r *reaperShell) add(s *session) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.groups[s] = []int{s.cmd.Process.Pid}
	r.tell()
}

// set gives the process groups of a session that was added. With none, the reaper forgets it for good.
func (r *reaperShell) set(s *session, groups []int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	known, added := r.groups[s]
	if !added || slices.Equal(known, groups) {
		return
	}
	r.groups[s] = groups
	if len(groups) == 0 {
		delete(r.groups, s)
	}
	r.tell()
}

func (r *reaperShell) tell() {
	var line strings.Builder
	for _, groups := range r.groups {
		for _, group := range groups {
			fmt.Fprint(&line, -group, " ")
		}
	}
	_, _ = fmt.Fprintln(r.input, line.String())
}

func startReaper() (input *os.File) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil
	}
	defer r.Close()
	cmd := exec.Command("/bin/sh", "-c", reaperScript, "kcode-reaper")
	cmd.Stdin = r
	startOrphan(cmd)
	return w
}

// startOrphan starts a helper that outlives this process.
func startOrphan(cmd *exec.Cmd) {
	cmd.Dir, cmd.Env = "/", []string{"PATH=" + os.Getenv("PATH")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if cmd.Start() == nil {
		_ = cmd.Process.Release()
	}
}
