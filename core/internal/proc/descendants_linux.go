package proc

import (
	"os"
	"syscall"

	"kcode.invalid/kcode.git/core/internal/procfs"
)

// killWithChildren is for a process that shares its process group with this one, and so spares that.
func killWithChildren(process *os.Process) {
	if process.Signal(syscall.SIGSTOP) != nil { // it has ended, and its number may be another's
		return
	}
	for _, pid := range procfs.Descendants(process.Pid) {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	_ = process.Kill()
}
