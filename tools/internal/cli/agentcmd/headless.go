package agentcmd

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/headless"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/support/textfile"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
	"kcode.invalid/kcode.git/tools/internal/wiring"
)

func (g group) runHeadless(ctx context.Context, f *agentFlags) (err error) {
	printer := g.Printer(headless.Format(f.format))
	printer.Progress = command.IsTerminal(g.Stderr)
	if f.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, f.timeout, fmt.Errorf("stopped at the time limit of %v", f.timeout))
		defer cancel()
	}
	if f.job.Input.Schema, err = readSchema(f.schemaFile); err != nil {
		return printer.Fail(command.Usage(fmt.Errorf("--json-schema: %w", err)))
	}
	job := f.job // the flags would keep a second copy of the piped text for the whole run
	if job.Piped, err = g.ReadPiped(ctx); err != nil {
		return printer.Fail(err)
	}
	if strings.TrimSpace(job.Input.Text) == "" && strings.TrimSpace(job.Piped) == "" && !f.session.Continues() {
		return printer.Fail(command.Usage(errors.New(`-p needs a prompt, as an argument or piped in: kcode -p "fix the failing test"`)))
	}
	opts := &wiring.Options{}
	if f.keepJobs {
		opts.KeepJob = g.sayKept
	}
	agent, err := g.Open(ctx, opts)
	if err != nil {
		return printer.Fail(err)
	}
	defer func() { err = errors.Join(err, agent.Host.Close()) }()
	s, err := g.openSession(ctx, agent, f)
	if err != nil {
		g.Printer(headless.Text).Follow(agent.Host)() // the warnings may say why
		return printer.Fail(err)
	}
	err = printer.Run(ctx, s, job)
	if _, misconfigured := errors.AsType[*core.SetupError](err); misconfigured || errors.Is(err, core.ErrUnknownCommand) {
		return command.Usage(err)
	}
	return err
}

// sayKept tells the user what is still running, and what to end to be rid of it.
func (g group) sayKept(script string, pids []int) {
	line := "kcode: left running: " + plain.Clip(script, 200)
	if len(pids) > 0 {
		line += " (pid " + strings.Trim(fmt.Sprint(pids), "[]") + ")"
	}
	fmt.Fprintln(g.Stderr, line)
}

func readSchema(path string) (json.RawMessage, error) {
	const limit = 16 << 20
	if path == "" {
		return nil, nil
	}
	file, err := os.Open(path) // it may be a pipe, as in <(jq .schema api.json)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := textfile.ReadFrom(path, file, limit)
	if err != nil {
		return nil, err
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, text); err != nil {
		return nil, fmt.Errorf("%s is not JSON: %w", path, err)
	}
	return compact.Bytes(), nil
}
