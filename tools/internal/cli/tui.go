package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/tui"
)

func (a *app) runTUI(ctx context.Context, f *agentFlags) error {
	p, err := a.project()
	if err != nil {
		return err
	}
	in, _ := a.stdin.(*os.File)
	out, _ := a.stdout.(*os.File)
	if in == nil || out == nil {
		return usage(tui.ErrNoTerminal)
	}
	var host *core.Host
	last, err := tui.Run(ctx, func(ctx context.Context) (_ *core.Session, err error) {
		if host, err = a.open(ctx, "tui"); err != nil {
			return nil, err
		}
		s, err := a.session(host, f)
		if err == nil {
			a.automation.Listen()
		}
		return s, err
	}, &tui.Options{Project: p, Prompt: f.job.Input.Text, Input: in, Output: out, Environ: a.environ})
	if errors.Is(err, tui.ErrNoTerminal) {
		return usage(err)
	}
	if last != nil && slices.ContainsFunc(last.Entries(), sessionlog.Entry.IsPrompt) {
		fmt.Fprintln(a.stderr, "To go on with this session: kcode --resume", last.ID())
	}
	if host != nil {
		err = errors.Join(err, host.Close())
	}
	return err
}

func keymapProblems(cfg *config.Config) (problems []error) {
	for _, problem := range tui.CheckKeymap(cfg) {
		problems = append(problems, errors.New(problem))
	}
	return problems
}
