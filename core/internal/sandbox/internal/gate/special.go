//go:build linux && (amd64 || arm64)

package gate

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"kcode.invalid/kcode.git/core/internal/procfs"
	"kcode.invalid/kcode.git/core/internal/sandbox/internal/policy"
)

// This file judges the files in /proc and /dev, where the kernel would go by who opens them.

// inProcess splits a path in a process's folder of /proc, or in that of one of its threads.
func inProcess(path string) (pid int, rest string, ok bool) {
	rest, ok = strings.CutPrefix(path, "/proc/")
	if !ok {
		return 0, "", false
	}
	number, rest, _ := strings.Cut(rest, "/")
	pid, err := strconv.Atoi(number)
	if inThread, found := strings.CutPrefix(rest, "task/"); found {
		_, rest, _ = strings.Cut(inThread, "/")
	}
	return pid, rest, err == nil
}

// admitInProcess shows of other processes what ps needs, and nothing of their memory or environment.
func (o opening) admitInProcess(f *file, pid int, rest string) error {
	first, _, _ := strings.Cut(rest, "/")
	public := []string{"", "task", "stat", "statm", "status", "cmdline", "comm", "cgroup", "limits", "mounts", "mountinfo", "net", "loginuid"}
	changeable := []string{"comm", "oom_score_adj", "coredump_filter", "clear_refs", "mem"}
	switch {
	case !o.writes() && slices.Contains(public, first) && f.stat.Mode&unix.S_IROTH != 0:
		return nil
	case !o.owns(pid) || o.writes() && !slices.Contains(changeable, rest):
		return unix.EACCES
	}
	return o.stillWaiting()
}

// The major numbers of devices.
const memoryDevices, terminalDevices, pseudoTerminals = 1, 5, 136

// isSink reports whether a file is /dev/null, zero, full, random or urandom.
func isSink(f *file) bool {
	return f.is(unix.S_IFCHR) && f.stat.Rdev_major == memoryDevices && slices.Contains([]uint32{3, 5, 7, 8, 9}, f.stat.Rdev_minor)
}

func (o opening) admitDevice(f *file) error {
	const ownTerminal, newTerminal = 0, 2
	major, minor := f.stat.Rdev_major, f.stat.Rdev_minor
	switch {
	case isSink(f):
		return nil
	case f.is(unix.S_IFCHR) && major == terminalDevices && (minor == ownTerminal || minor == newTerminal):
		if o.guarded() {
			return errContinue
		}
		if minor == ownTerminal {
			return o.openOwnTerminal()
		}
		return unix.ENXIO
	case f.is(unix.S_IFCHR) && major == pseudoTerminals:
		if !o.holdsTerminal(minor) {
			return unix.EACCES
		}
		return o.stillWaiting()
	}
	var action policy.Action
	for _, use := range o.uses(f) {
		action.Needs = append(action.Needs, policy.Need{Use: use, Class: policy.Outside})
	}
	return o.require(action)
}

// openOwnTerminal opens the pseudo-terminal that /dev/tty means to the caller. To the gate it means the user's.
func (o opening) openOwnTerminal() error {
	stat, _ := os.ReadFile("/proc/" + o.threadName() + "/stat") // a caller that is gone has no terminal
	// The name, in parentheses, may hold anything. The state, parent, group, session and terminal follow it.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) < 5 {
		return unix.ENXIO
	}
	device, _ := strconv.ParseUint(fields[4], 10, 32) // 0 is none
	if unix.Major(device) != pseudoTerminals {
		return unix.ENXIO
	}
	f, err := o.findFrom(unix.AT_FDCWD, "/dev/pts/"+strconv.Itoa(int(unix.Minor(device))), false)
	if err != nil {
		return err
	}
	if err := o.admitDevice(f); err != nil {
		return err
	}
	return o.give(o.reopen(f))
}

// holdsTerminal reports whether one of the command's processes has the other side of a pseudo-terminal open.
func (g *Gate) holdsTerminal(index uint32) bool {
	line := "\ntty-index:\t" + strconv.Itoa(int(index)) + "\n"
	for _, pid := range g.processes() {
		descriptors, _ := filepath.Glob("/proc/" + strconv.Itoa(pid) + "/fdinfo/*") // the pattern is well formed
		for _, descriptor := range descriptors {
			if info, _ := os.ReadFile(descriptor); strings.Contains(string(info), line) {
				return true
			}
		}
	}
	return false
}

func (g *Gate) processes() []int {
	keeper := g.keeper()
	if keeper == 0 {
		return nil
	}
	return procfs.Descendants(keeper)
}
