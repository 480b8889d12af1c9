package command

import (
	"context"
	"fmt"
	"os"

	"golang.org/x/term"
)

// ReadHidden asks for a line that is not shown as it is typed. Standard input must be a terminal.
func (e *Env) ReadHidden(ctx context.Context, prompt string) (string, error) {
	fd := int(e.Stdin.(*os.File).Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	defer func() {
		_ = term.Restore(fd, state) // An interrupted read leaves the echo off.
		fmt.Fprintln(e.Stderr)
	}()
	fmt.Fprint(e.Stderr, prompt)
	return UntilDone(ctx, func() (string, error) {
		line, err := term.ReadPassword(fd)
		return string(line), err
	})
}
