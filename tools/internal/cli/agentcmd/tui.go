package agentcmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
	"kcode.invalid/kcode.git/tools/internal/wiring"
	"kcode.invalid/kcode.git/tui"
)

func (g group) runTUI(ctx context.Context, f *agentFlags) error {
	p, err := g.FindProject()
	if err != nil {
		return err
	}
	in, _ := g.Stdin.(*os.File)
	out, _ := g.Stdout.(*os.File)
	if in == nil || out == nil {
		return command.Usage(tui.ErrNoTerminal)
	}
	prompt := f.job.Input.Text
	if f.pick {
		prompt = "/resume"
	}
	var agent *wiring.Agent
	last, err := tui.Run(ctx, func(ctx context.Context) (_ *core.Session, err error) {
		if agent, err = g.Open(ctx, &wiring.Options{Source: "tui", Watch: true}); err != nil {
			return nil, err
		}
		s, err := g.openSession(ctx, agent, f)
		if err == nil {
			agent.Automation.Listen()
		}
		return s, err
	}, &tui.Options{Project: p, Prompt: prompt, Input: in, Output: out, Environ: g.Environ})
	if errors.Is(err, tui.ErrNoTerminal) {
		return command.Usage(err)
	}
	if last != nil && slices.ContainsFunc(last.Entries(), sessionlog.Entry.IsPrompt) {
		fmt.Fprintln(g.Stderr, "To go on with this session: kcode --resume", last.ID())
	}
	if agent != nil {
		err = errors.Join(err, agent.Host.Close())
	}
	return err
}
