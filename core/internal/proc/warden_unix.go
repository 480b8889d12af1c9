//go:build unix

package proc

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
)

// The warden is a shell that ends the groups when this process cannot: after SIGKILL or a crash.
// Each line on its input lists the groups that are running, and the input ends when this process does.
// Linux's parent-death signal would reach only a group's first process.
const wardenScript = `while read -r line; do groups=$line; done
[ -z "$groups" ] || { kill -s TERM -- $groups; sleep 1; kill -s KILL -- $groups; }`

var warden struct {
	sync.Mutex
	input  *os.File
	groups map[*Group]string
}

// entrust has the warden answer for the group until release is called. Without a warden, as where
// there is no shell, the group merely has no such safety net.
func (g *Group) entrust() (release func()) {
	tellWarden(func() { warden.groups[g] = fmt.Sprint(-g.cmd.Process.Pid) })
	return func() { tellWarden(func() { delete(warden.groups, g) }) }
}

func tellWarden(change func()) {
	warden.Lock()
	defer warden.Unlock()
	if warden.groups == nil {
		warden.groups, warden.input = map[*Group]string{}, startWarden()
	}
	change()
	_, _ = fmt.Fprintln(warden.input, strings.Join(slices.Collect(maps.Values(warden.groups)), " "))
}

func startWarden() (input *os.File) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil
	}
	defer r.Close()
	cmd := exec.Command("/bin/sh", "-c", wardenScript, "kcode-warden")
	cmd.Stdin, cmd.Dir, cmd.Env = r, "/", []string{"PATH=" + os.Getenv("PATH")}
	detach(cmd)
	if cmd.Start() == nil {
		_ = cmd.Process.Release() // it outlives this process
	}
	return w
}
