package procfs

import (
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// Parent returns the parent of a process or a thread, or 0 if there is no such process.
func Parent(pid int) int {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The name, in parentheses, may hold anything. A space, a letter for the state, a space and the parent follow it.
	afterName := len(stat)
	for afterName > 0 && stat[afterName-1] != ')' {
		afterName--
	}
	rest := stat[min(afterName+len(" S "), len(stat)):]
	parent, _ := strconv.Atoi(string(rest[:max(slices.Index(rest, ' '), 0)]))
	return parent
}

// Descendants returns the processes below one, each before its children.
func Descendants(root int) []int {
	children := map[int][]int{}
	for _, pid := range All() {
		parent := Parent(pid)
		children[parent] = append(children[parent], pid)
	}
	found := []int{root}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
		delete(children, found[i])
	}
	return found[1:]
}

// SignalDescendants reports whether the signal reached anybody.
func SignalDescendants(root int, signal syscall.Signal) (reached bool) {
	for _, pid := range Descendants(root) {
		// A signal to a process group also reaches a child that is being forked. No group here has a member outside the tree,
		// since the tree starts with a session of its own.
		if group, err := syscall.Getpgid(pid); err == nil && signal == syscall.SIGKILL && group > 1 && group != root {
			_ = syscall.Kill(-group, signal)
		}
		reached = syscall.Kill(pid, signal) == nil || reached
	}
	return reached
}

// KillDescendants goes on until none is left, since one may fork while the others are listed. It gives
// up on those that a kill does not end, such as one that waits for a lost disk.
func KillDescendants(root int) {
	for deadline := time.Now().Add(2 * time.Second); SignalDescendants(root, syscall.SIGKILL) && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
}
