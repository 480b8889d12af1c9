//go:build amd64 || arm64

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"golang.org/x/sys/unix"

	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/internal/landlock"
	"kcode.invalid/kcode.git/core/internal/proc"
	"kcode.invalid/kcode.git/core/internal/sandbox/internal/policy"
	"kcode.invalid/kcode.git/core/permission"
)

// Expect is [Probe] as far as that can be told without starting a process.
func Expect() Status { return expect(landlock.Version(), proc.HasKeeper()) }

func expect(version int, hasKeeper bool) Status {
	status := Status{Landlock: version}
	switch {
	case !hasKeeper:
		status.Reason = "this program cannot start the sandbox's keeper"
		status.Fix = "call sandbox.Main at the top of main"
	case version == 0:
		status.Reason = "the kernel has no Landlock, or a container hides it"
		status.Fix = "use Linux 5.19 or later, with landlock in the kernel's lsm= list"
	case version < landlock.Refer:
		status.Reason = "the kernel's Landlock is too old to let a file move between folders"
		status.Fix = "use Linux 5.19 or later"
	default:
		status.Available = true
	}
	if status.Available && version < landlock.Scopes {
		status.Limits = []string{"before Linux 6.12, kcode checks each signal itself, which slows programs that send many"}
	}
	return status
}

func probe() Status {
	status := Expect()
	if err := borrowOwnFile(); err != nil {
		status.Available = false
		status.Reason = "the system refuses pidfd_getfd, as Docker's default profile does"
		status.Fix = "start the container with --cap-add SYS_PTRACE, which commands do not get"
		return status
	}
	err := tryProgram()
	switch {
	case err == nil:
		return status
	case errors.Is(err, unix.EBUSY):
		status.Reason = "kcode runs under another program that answers system calls, and there can be only one"
		status.Fix = "run it outside that sandbox; under WSL 2, turn mirrored networking off"
	default:
		status.Reason = "a trial of it failed: " + err.Error()
		status.Fix = "check that /proc is mounted, loopback is up, and kernel.yama.ptrace_scope is 0 or 1"
	}
	status.Available, status.Limits = false, nil
	return status
}

func borrowOwnFile() error {
	self, err := unix.PidfdOpen(os.Getpid(), 0)
	if err != nil {
		return err
	}
	defer unix.Close(self)
	borrowed, err := unix.PidfdGetfd(self, self, 0)
	if err == nil {
		unix.Close(borrowed)
	}
	return err
}

// tryProgram runs a shell that must be able to open one file, and unable to open another.
func tryProgram() error {
	const root = "/nonexistent"
	permissions := func() (access.Engine, permission.Mode) { return access.Engine{}, permission.Plan }
	areas := policy.NewAreas(policy.Layout{Root: root})
	run := &Run{sandbox: &Sandbox{}, judge: newJudge(Profile{Root: root, Permissions: permissions}, areas)}
	cmd := exec.Command("/bin/sh", "-c", `true </dev/null && ! true </proc/$PPID/maps`)
	cmd.Dir, cmd.Env = "/", []string{}
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	start := proc.Launcher(func(cmd *exec.Cmd) (*proc.Group, error) { return run.sandbox.enforcer.start(run, cmd) })
	code, err := start.Run(ctx, cmd)
	if err == nil && code != 0 {
		return fmt.Errorf("its shell ended with exit code %d", code)
	}
	return err
}
