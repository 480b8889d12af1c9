// Package cli is kcode's command line. It holds the root of the command tree; each group of commands
// is a package below it, such as mcpcmd, and package command has what they share.
//
// A command turns flags into calls, and prints what they return. Whatever another front end could
// also need belongs in package wiring or in the module that it is about.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
	"kcode.invalid/kcode.git/tools/internal/wiring"
)

// Main runs the program, and returns its exit status.
func Main() int {
	wiring.ServeAsHelper()
	ctx, interrupt := context.WithCancelCause(context.Background())
	defer interrupt(nil)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	// A write to a closed stdout then fails like any other, and the children are still cleaned up.
	// Ignoring the signal would do that too, but they would inherit it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		for range signals {
			interrupt(core.ErrInterrupted)
			signal.Reset(os.Interrupt) // a second Ctrl+C need not wait for the clean-up
		}
	}()
	env := &command.Env{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	env.Environ = os.Environ()
	return Run(ctx, env, os.Args[1:])
}

// Run runs one command line, without the program's name, and returns its exit status.
func Run(ctx context.Context, env *command.Env, args []string) int {
	err := newRoot(env, args).ExecuteContext(ctx)
	if err != nil && !errors.Is(err, command.ErrReported) {
		fmt.Fprintln(env.Stderr, "kcode:", plain.Text(err.Error()))
	}
	return command.ExitStatus(err)
}
