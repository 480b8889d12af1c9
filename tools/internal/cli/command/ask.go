package command

import (
	"context"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"
)

// ReadLine asks for a line on the terminal. The end of the input is an empty line.
func (e *Env) ReadLine(ctx context.Context, prompt string) (string, error) {
	fmt.Fprint(e.Stderr, prompt)
	answer, err := UntilDone(ctx, func() (string, error) {
		line := make([]byte, 4096)
		n, _ := e.Stdin.Read(line) // a terminal gives one line
		return strings.TrimSpace(string(line[:n])), nil
	})
	if err != nil {
		fmt.Fprintln(e.Stderr)
	}
	return answer, err
}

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
