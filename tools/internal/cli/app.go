// Package cli is kcode's command line. It turns flags into calls of the other modules, and prints what they return.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/term"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/headless"
	"kcode.invalid/kcode.git/core/plain"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/provider"
)

// app is one run of the program.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	environ        []string

	// The flags that work on every command.
	projectDir, configFile, model, effort, mode string
	trust                                       bool

	// allow holds the rules of --allow.
	allow []string

	found *project.Project
	parts
}

// Main runs the program, and returns its exit status.
func Main() int {
	serveAsWorker()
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
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, environ: os.Environ()}
	return a.run(ctx, os.Args[1:])
}

func (a *app) run(ctx context.Context, args []string) int {
	err := a.root(args).ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if !errors.Is(err, errReported) {
		fmt.Fprintln(a.stderr, "kcode:", plain.Text(err.Error()))
	}
	if _, ok := errors.AsType[usageError](err); ok || errors.Is(err, provider.ErrNoKey) {
		return 2
	}
	return 1
}

// errReported fails a command that has already said why.
var errReported = errors.New("failed")

type usageError struct{ error }

func (u usageError) Unwrap() error { return u.error }

// usage marks an error as bad usage or configuration, for exit status 2.
func usage(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

func (a *app) project() (*project.Project, error) {
	if a.found == nil {
		p, err := project.Find(a.projectDir, "")
		if err != nil {
			return nil, usage(err)
		}
		a.found = p
		if a.trust {
			p.TrustOnce()
		}
	}
	return a.found, nil
}

// loadConfig prints nothing.
func (a *app) loadConfig() (*config.Config, []config.Warning, error) {
	p, err := a.project()
	if err != nil {
		return nil, nil, err
	}
	opts := &config.Options{File: a.configFile, Environ: a.environ}
	for _, flag := range []config.Flag{
		{Name: "--model", Key: "default_model", Value: a.model},
		{Name: "--effort", Key: "default_effort", Value: a.effort},
		{Name: "--permission-mode", Key: "permissions.mode", Value: a.mode},
	} {
		if flag.Value != "" {
			opts.Flags = append(opts.Flags, flag)
		}
	}
	cfg, warnings, err := config.Load(p, opts)
	if err == nil {
		cfg.Permissions.Allow = append(cfg.Permissions.Allow, a.allow...)
	}
	return cfg, warnings, usage(err)
}

// configAndWarnings adds what trust kept out to the mistakes in the settings.
func (a *app) configAndWarnings() (*config.Config, []string, error) {
	cfg, all, err := a.loadConfig()
	if err != nil {
		return nil, nil, err
	}
	var warnings []string
	for _, w := range all {
		if !w.NoEffect {
			warnings = append(warnings, w.Message)
		}
	}
	if notice := a.found.Notice(); notice != "" {
		warnings = append(warnings, notice)
	}
	return cfg, warnings, nil
}

// config returns the settings, and prints their warnings.
func (a *app) config() (*config.Config, error) {
	cfg, warnings, err := a.configAndWarnings()
	for _, warning := range warnings {
		a.warn(warning)
	}
	return cfg, err
}

func (a *app) warn(message string) { fmt.Fprintln(a.stderr, "kcode: warning:", plain.Text(message)) }

// open returns a host with every module attached, whose start-up goes on in the background. Its
// warnings wait for Host.Listen. The caller closes it.
func (a *app) open(ctx context.Context, source string) (*core.Host, error) {
	cfg, warnings, err := a.configAndWarnings()
	if err != nil {
		return nil, err
	}
	var host *core.Host
	host, err = core.Open(ctx, &core.Options{Project: a.found, Config: cfg, Environ: a.environ, Source: source, Reconfigure: func() (*config.Config, error) {
		cfg, warnings, err := a.loadConfig()
		for _, w := range warnings {
			if !w.NoEffect {
				host.Warn(ctx, "%s", w.Message)
			}
		}
		return cfg, err
	}})
	if err != nil {
		return nil, usage(err)
	}
	for _, warning := range warnings {
		host.Warn(ctx, "%s", warning)
	}
	if err := a.attach(host, source); err != nil {
		return nil, errors.Join(err, host.Close())
	}
	return host, nil
}

// withHost runs work once start-up is over, with the host's warnings on stderr, and waits for what it started.
func (a *app) withHost(ctx context.Context, work func(*core.Host) error) error {
	host, err := a.open(ctx, "headless")
	if err != nil {
		return err
	}
	defer a.printer(headless.Text).Follow(host)()
	if err = usage(host.Ready(ctx)); err == nil {
		err = errors.Join(work(host), host.Wait(ctx))
	}
	return errors.Join(err, host.Close())
}

func (a *app) printer(format headless.Format) headless.Printer {
	return headless.Printer{Format: format, Stdout: a.stdout, Stderr: a.stderr, Terminal: isTerminal(a.stdout)}
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// printJSON writes v to stdout on one line.
func (a *app) printJSON(v any) error { return headless.WriteJSON(a.stdout, v) }

// printTable writes rows to stdout in aligned columns.
func (a *app) printTable(rows [][]string) error {
	widths := map[int]int{}
	for _, row := range rows {
		for i := range row {
			row[i] = plain.Line(row[i])
			widths[i] = max(widths[i], len([]rune(row[i])))
		}
	}
	var out strings.Builder
	for _, row := range rows {
		line := ""
		for i, cell := range row {
			line += fmt.Sprintf("%-*s  ", widths[i], cell)
		}
		out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	_, err := io.WriteString(a.stdout, out.String())
	return err
}

func (a *app) getenv(name string) string {
	for _, variable := range slices.Backward(a.environ) {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}
