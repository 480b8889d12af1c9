// Package launch lets other modules start programs as core does: with no terminal, and so that they end with this
// process, together with all that they start. It is the public face of core/internal/proc.
//
// It is for kcode's own modules, and may change in any release.
package launch

import (
	"context"
	"os/exec"

	"kcode.invalid/kcode.git/core/internal/proc"
)

// Group is a running program and its descendants. Its methods are safe for concurrent use.
type Group interface {
	// Exited is closed when the program itself has ended and all that it wrote has been delivered.
	Exited() <-chan struct{}
	// Status waits for the program, and says how it ended.
	Status() proc.Status
	// Stop asks the group to end, kills it if it does not, and waits.
	Stop()
}

// Func starts a program. [Start] is one, and a plugin's server brings one that confines it.
type Func func(cmd *exec.Cmd) (Group, error)

// Start starts the program that cmd describes. The caller makes no other use of cmd, which must not come
// from [exec.CommandContext].
func Start(cmd *exec.Cmd) (Group, error) {
	group, err := proc.Start(cmd)
	if err != nil {
		return nil, err
	}
	return group, nil
}

// Run runs cmd to its end, and stops whatever it leaves running. If ctx ends first, it stops the program and returns the cause.
func Run(ctx context.Context, cmd *exec.Cmd) (exitCode int, err error) { return proc.Run(ctx, cmd) }
