package kage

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

	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/support/capped"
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
	Args    wire.List[json.RawMessage] `json:"args"`
	Cwd     string                     `json:"cwd"`
	Seconds float64                    `json:"timeout_secs"`
}

type execResult struct {
	Code      int       `json:"code"`
	Stdout    abi.Bytes `json:"stdout"`
	Stderr    abi.Bytes `json:"stderr"`
	TimedOut  bool      `json:"timed_out"`
	Truncated bool      `json:"truncated"`
}

func (f *funcs) exec(c bind.Call, spec execSpec) (*execResult, error) {
	if spec.Seconds < 0 || spec.Seconds > maxExecTime.Seconds() {
		return nil, fmt.Errorf("timeout_secs must be between 0 and %.0f", maxExecTime.Seconds())
	}
	cmd, err := f.command(c, spec)
	if err != nil {
		return nil, err
	}
	if err := f.mayExec(c, cmd.Args); err != nil {
		return nil, err
	}
	stdout, stderr := capped.Buffer{Limit: maxExecOutput}, capped.Buffer{Limit: maxExecOutput}
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	ctx, cancel := context.WithTimeout(c, cmp.Or(time.Duration(spec.Seconds*float64(time.Second)), execTime))
	defer cancel()
	code, err := f.in.Plugin.Group.Run(ctx, cmd)
	timedOut := errors.Is(err, context.DeadlineExceeded) && c.Err() == nil
	if errors.Is(err, exec.ErrNotFound) {
		return nil, fmt.Errorf("%.80q was not found on PATH; cmd is the name alone, and the rest goes in args", spec.Cmd)
	}
	if err != nil && !timedOut {
		return nil, err
	}
	if timedOut || cmd.ProcessState != nil && !cmd.ProcessState.Exited() {
		code = -1
	}
	return &execResult{code, abi.Bytes(stdout.Bytes()), abi.Bytes(stderr.Bytes()), timedOut, stdout.Cut() || stderr.Cut()}, nil
}

// command returns the program that spec describes, in a folder of the project.
func (f *funcs) command(c bind.Call, spec execSpec) (cmd *exec.Cmd, err error) {
	if spec.Cmd == "" {
		return nil, errors.New(`cmd is missing; the call is exec({cmd = "git", args = {"status"}})`)
	}
	cmd = exec.Command(spec.Cmd)
	cmd.Env = append([]string{}, f.host.Environ()...) // nil would be this process's
	for i, arg := range spec.Args {
		if !wire.IsScalar(arg) {
			return nil, fmt.Errorf("item %d of args is a %s, but must be a string or a number", i+1, wire.TypeOf(arg))
		}
		cmd.Args = append(cmd.Args, wire.Text(arg))
	}
	root, dir := f.shared.Folders(c)
	if cmd.Dir, err = paths.Resolve(dir, "", cmp.Or(spec.Cwd, ".")); err != nil {
		return nil, err
	}
	if _, inside := paths.Inside(root, cmd.Dir); !inside {
		return nil, fmt.Errorf("cwd %.200q is outside the project", spec.Cwd)
	}
	return cmd, nil
}

// mayExec holds a program to the user's rules for commands.
func (f *funcs) mayExec(c bind.Call, args []string) (err error) {
	if err := f.shared.MayChange(c); err != nil {
		return err
	}
	words := make([]string, len(args))
	for i, arg := range args {
		if words[i], err = syntax.Quote(arg, syntax.LangBash); err != nil {
			return fmt.Errorf("%.80q cannot be an argument: %w", arg, err)
		}
	}
	if err := f.shared.Permit(c, tool.Effect{Kind: tool.Exec, Target: strings.Join(words, " ")}); err != nil {
		return fmt.Errorf("%.80s was not run: %w", args[0], err)
	}
	return nil
}
