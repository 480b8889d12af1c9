package proc

import (
	"context"
	"errors"
	"os/exec"
)

// RunAtTerminal runs a program of the user's that may ask them something, such as a password manager's.
// Unlike a [Group] it keeps this process's terminal, and an agent that it leaves behind runs on, since
// that is what spares the user the next question.
//
// If ctx ends first, the program is killed, on Linux with what it has started, and the cause is returned.
// Otherwise the error is that of [exec.Cmd.Run].
func RunAtTerminal(ctx context.Context, cmd *exec.Cmd) error {
	cmd.WaitDelay = linger // an agent may hold its output open
	if err := cmd.Start(); err != nil {
		return err
	}
	stop := context.AfterFunc(ctx, func() { killWithChildren(cmd.Process) })
	err := cmd.Wait()
	switch {
	case !stop():
		return context.Cause(ctx)
	case errors.Is(err, exec.ErrWaitDelay):
		return nil
	}
	return err
}
