package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"kcode.invalid/kcode.git/core/capped"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/plugin/internal/kage"
	"kcode.invalid/kcode.git/core/tool"
)

const (
	execTime    = 30 * time.Second
	maxExecTime = 10 * time.Minute
	// maxExecOutput is what is kept of each of a program's streams.
	maxExecOutput = 1 << 20
)

type execSpec struct {
	Cmd     string                     `json:"cmd"`
	Args    kage.List[json.RawMessage] `json:"args"`
	Cwd     string                     `json:"cwd"`
	Seconds float64                    `json:"timeout_secs"`
}

type execResult struct {
	Code      int   `json:"code"`
	Stdout    Bytes `json:"stdout"`
	Stderr    Bytes `json:"stderr"`
	TimedOut  bool  `json:"timed_out"`
	Truncated bool  `json:"truncated"`
}

func (c *call) exec(spec execSpec) (*execResult, error) {
	limit := time.Duration(cmp.Or(spec.Seconds, execTime.Seconds()) * float64(time.Second))
	if spec.Cmd == "" {
		return nil, errors.New(`cmd is missing; the call is exec({cmd = "git", args = {"status"}})`)
	}
	if spec.Seconds < 0 || spec.Seconds > maxExecTime.Seconds() {
		return nil, fmt.Errorf("timeout_secs must be between 0 and %.0f", maxExecTime.Seconds())
	}
	cmd := exec.Command(spec.Cmd)
	for i, arg := range spec.Args {
		if kind := shape(arg); kind != "string" && kind != "number" {
			return nil, fmt.Errorf("item %d of args is a %s, but must be a string or a number", i+1, kind)
		}
		cmd.Args = append(cmd.Args, asText(arg))
	}
	if err := c.place(cmd, spec.Cwd); err != nil {
		return nil, err
	}
	stdout, stderr := capped.Buffer{Limit: maxExecOutput}, capped.Buffer{Limit: maxExecOutput}
	cmd.Stdout, cmd.Stderr, cmd.Env = &stdout, &stderr, append([]string{}, c.host.Environ()...) // nil would be this process's
	ctx, cancel := context.WithTimeout(c.ctx, limit)
	defer cancel()
	code, err := c.slot.loader.outside.run(ctx, cmd)
	timedOut := errors.Is(err, context.DeadlineExceeded) && c.ctx.Err() == nil
	if errors.Is(err, exec.ErrNotFound) {
		return nil, fmt.Errorf("%.80q was not found on PATH; cmd is the name alone, and the rest goes in args", spec.Cmd)
	}
	if err != nil && !timedOut {
		return nil, err
	}
	if timedOut || cmd.ProcessState != nil && !cmd.ProcessState.Exited() {
		code = -1
	}
	return &execResult{code, Bytes(stdout.Bytes()), Bytes(stderr.Bytes()), timedOut, stdout.Cut() || stderr.Cut()}, nil
}

// place gives a command its folder, if it may run. The grant stands in for the user's approval, and
// for nothing that the user has denied to bash.
func (c *call) place(cmd *exec.Cmd, cwd string) (err error) {
	if err := c.mayChange(); err != nil {
		return err
	}
	root, dir := c.folders()
	if cmd.Dir, err = paths.Resolve(dir, "", cmp.Or(cwd, ".")); err != nil {
		return err
	}
	if _, inside := paths.Inside(root, cmd.Dir); !inside {
		return fmt.Errorf("cwd %.200q is outside the project", cwd)
	}
	words := make([]string, len(cmd.Args))
	for i, arg := range cmd.Args {
		if words[i], err = syntax.Quote(arg, syntax.LangBash); err != nil {
			return fmt.Errorf("%.80q cannot be an argument: %w", arg, err)
		}
	}
	verdict := c.host.Judge(c.ctx, tool.Effect{Kind: tool.Exec, Target: strings.Join(words, " ")})
	if verdict.Outcome == permission.Deny || verdict.Outcome == permission.Ask && verdict.ByRule {
		return fmt.Errorf("%.80s was not run: %s", cmd.Args[0], verdict.Reason)
	}
	return nil
}
