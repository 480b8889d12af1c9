// Package command has what kcode's commands share: the streams and common flags, exit statuses,
// reading input, printing, and completion.
package command

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/headless"
	"kcode.invalid/kcode.git/tools/internal/wiring"
)

// Env is one run of the program. The flags that work on every command fill in its Setup.
type Env struct {
	wiring.Setup
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// AddAllowFlag gives a command --allow.
func (e *Env) AddAllowFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&e.Allow, "allow", nil, "for this run, allow calls that match `RULE`, such as 'fs_edit(src/**)'; repeatable")
}

// Config returns the settings, and prints their warnings.
func (e *Env) Config() (*config.Config, error) {
	cfg, warnings, err := e.LoadConfig()
	if err != nil {
		return nil, err
	}
	for _, message := range e.StartWarnings(warnings) {
		e.Warn(message)
	}
	return cfg, nil
}

// WithAgent runs work once an agent has started, with its warnings on stderr. It then waits for what
// work set off, and closes the agent.
func (e *Env) WithAgent(ctx context.Context, opts *wiring.Options, work func(*wiring.Agent) error) error {
	agent, err := e.Open(ctx, opts)
	if err != nil {
		return err
	}
	host := agent.Host
	defer e.Printer(headless.Text).Follow(host)()
	if err := host.Ready(ctx); err != nil {
		return errors.Join(Usage(err), host.Close())
	}
	return errors.Join(work(agent), host.Wait(ctx), host.Close())
}
