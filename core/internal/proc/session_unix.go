//go:build unix

package proc

import (
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"kcode.invalid/kcode.git/core/internal/procfs"
)

// Nothing reports the end of a process that is not our child, so those are polled.
const firstPoll, lastPoll = 2 * time.Millisecond, 250 * time.Millisecond

// session is a tree that is known by its session's ID.
type session struct{ cmd *exec.Cmd }

func startSession(cmd *exec.Cmd) (tree, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	reaper.prepare()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s := &session{cmd}
	reaper.add(s)
	return s, nil
}

func (s *session) wait() (Status, bool) {
	_ = s.cmd.Wait() // the status says all there is to say
	if s.cmd.ProcessState == nil {
		return Status{Code: -1}, s.alive()
	}
	return statusOf(s.cmd.ProcessState.Sys().(syscall.WaitStatus)), s.alive()
}

func statusOf(status syscall.WaitStatus) Status {
	if status.Signaled() {
		return Status{Code: 128 + int(status.Signal()), Signal: status.Signal()}
	}
	return Status{Code: status.ExitStatus()}
}

// alive also tells the reaper of the groups that the program has left behind.
func (s *session) alive() bool {
	groups := groupsOf(s.cmd.Process.Pid)
	reaper.set(s, groups)
	return len(groups) > 0
}

func (s *session) waitSurvivors(giveUp <-chan struct{}) {
	for pause := firstPoll; s.alive(); pause = min(pause+pause/4, lastPoll) {
		select {
		case <-giveUp:
			return
		case <-time.After(pause):
		}
	}
}

func (s *session) terminate() { signalSession(s.cmd.Process.Pid, syscall.SIGTERM) }
func (s *session) kill()      { signalSession(s.cmd.Process.Pid, syscall.SIGKILL) }
func (s *session) close()     { reaper.set(s, nil) }

func (s *session) release(outputs []*os.File, _ *Legacy) error {
	reaper.set(s, nil)
	for _, output := range outputs {
		// The shell cannot make a pipe block again, so it tries anew when cat finds it empty.
		drain := exec.Command("/bin/sh", "-c", "until cat; do sleep 1; done", "kcode-drain")
		drain.Stdin = output
		startOrphan(drain)
	}
	return nil
}

// groupsOf returns the process groups of a session. timeout(1), for one, makes a group of its own.
func groupsOf(leader int) (groups []int) {
	if syscall.Kill(-leader, 0) == nil {
		groups = append(groups, leader)
	}
	for _, pid := range procfs.All() {
		if id, err := unix.Getsid(pid); err != nil || id != leader {
			continue
		}
		if group, err := unix.Getpgid(pid); err == nil && group > 1 && !slices.Contains(groups, group) {
			groups = append(groups, group)
		}
	}
	return groups
}

func signalSession(leader int, signal syscall.Signal) {
	for _, group := range groupsOf(leader) {
		_ = syscall.Kill(-group, signal) // it may have ended
	}
}
