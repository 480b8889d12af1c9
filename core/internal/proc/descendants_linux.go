package proc

import (
	"os"
	"syscall"

	"kcode.invalid/kcode.git/core/internal/proc/internal/procfs"
)

// Parent returns the parent of a process or a thread, or 0 if there is no such process.
func Parent(pid int) int { return procfs.Parent(pid) }

// Descendants returns the processes below one, each before its children.
func Descendants(root int) []int { return procfs.Descendants(root) }

// killWithChildren is for a process that shares its process group with this one, and so spares that.
func killWithChildren(process *os.Process) {
	if process.Signal(syscall.SIGSTOP) != nil { // it has ended, and its number may be another's
		return
	}
	for _, pid := range Descendants(process.Pid) {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	_ = process.Kill()
}
