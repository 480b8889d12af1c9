//go:build linux && (amd64 || arm64)

package gate

import (
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"kcode.invalid/kcode.git/core/internal/procfs"
)

// This file handles the calls that name a process. That is in a register, so it cannot be swapped.

// owns reports whether a process or a thread is the command's.
func (c *call) owns(pid int) bool { return pid == int(c.thread) || c.includes(pid) }

// includes takes a negative number for a process group. A group lies within one session, and so within one command.
func (g *Gate) includes(pid int) bool {
	if pid < 0 {
		return slices.ContainsFunc(g.processes(), func(member int) bool {
			group, err := unix.Getpgid(member)
			return err == nil && group == -pid
		})
	}
	keeper := g.keeper()
	for keeper != 0 && pid > 1 {
		pid = procfs.Parent(pid)
		if pid == keeper {
			return true
		}
	}
	return false
}

// ifOwn lets a call go on if its target is one of the command's own processes.
func (c *call) ifOwn(pid int) error {
	if pid == 0 || c.owns(pid) {
		return errContinue
	}
	if err := unix.Kill(pid, 0); err != nil {
		return err
	}
	return unix.EPERM
}

// kill also lets a command end the server that an earlier one started, which Landlock alone would not.
func (c *call) kill(pid int, signal unix.Signal) error {
	switch {
	case pid == -1:
		return unix.EPERM
	case pid == 0 || c.owns(pid):
		return errContinue
	case signal == 0 || slices.ContainsFunc(c.Shared.running(), func(other *Gate) bool { return other.includes(pid) }):
		return unix.Kill(pid, signal)
	}
	if err := unix.Kill(pid, 0); err != nil {
		return err
	}
	c.Judge.Impossible("signal process " + strconv.Itoa(pid) + ", which it did not start")
	return unix.EPERM
}
