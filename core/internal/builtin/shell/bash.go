package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"kcode.invalid/kcode.git/core/internal/builtin"
	"kcode.invalid/kcode.git/core/tool"
)

const maxTimeout = 24 * time.Hour

type bashArgs struct {
	Command    string  `json:"command"`
	Timeout    float64 `json:"timeout_seconds"`
	Background bool    `json:"background"`
	// Unconfined is the reason for which the command is to run outside the sandbox.
	Unconfined string `json:"unconfined"`
}

type bashResult struct {
	ExitCode int    `json:"exit_code"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	Job      string `json:"job,omitempty"`
}

func (s *Set) bashTool() tool.Tool {
	description := "Run a shell command. Each call starts afresh in the working directory, with no terminal or stdin. " +
		"Becomes a job after 120 s; timeout_seconds kills instead. For servers and watchers set background, then use job. " +
		"Long output is shortened and saved for you, so add no cd, head or tail"
	properties := `"command":{"type":"string"},"timeout_seconds":{"type":"number"},"background":{"type":"boolean"}`
	if s.options.Sandbox.Expected {
		description += ". " + sandboxRules
	} else {
		description += ": each part may need approval."
	}
	const outputs = `"exit_code":{"type":"integer"},"stdout":{"type":"string"},"stderr":{"type":"string"},"job":{"type":"string"}`
	return tool.Tool{
		Name:         "bash",
		View:         tool.View{Title: "Run", Text: withoutAdvice},
		NeedsTrust:   true,
		Description:  description,
		Schema:       builtin.Object(properties+`,"unconfined":{"type":"string"}`, "command"),
		OutputSchema: builtin.Object(outputs, "exit_code", "stdout", "stderr"),
		Unconfined:   reasonToLeave,
		Effects: tool.EffectsOf(func(_ tool.Call, args bashArgs) ([]tool.Effect, error) {
			return []tool.Effect{{Kind: tool.Exec, Target: args.Command}}, nil
		}),
		Run: tool.Func(s.bash),
	}
}

// unattended switches off whatever would wait for a person. Git's editor succeeds without changing
// anything, so `git rebase --continue` goes through and `git commit` stops at its empty message.
func unattended(environ []string) []string {
	return append(slices.Clip(environ),
		"TERM=dumb", "NO_COLOR=1", "PAGER=cat", "GIT_PAGER=cat", "GH_PAGER=cat", "MANPAGER=cat",
		"EDITOR=false", "VISUAL=false", "GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true",
		"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=never",
		"SUDO_ASKPASS=", "GH_PROMPT_DISABLED=1", "DEBIAN_FRONTEND=noninteractive")
}

func seconds(n float64) time.Duration {
	return time.Duration(min(n, maxTimeout.Seconds()) * float64(time.Second))
}

func (s *Set) bash(ctx context.Context, call tool.Call, args bashArgs) (tool.Result, error) {
	if args.Timeout < 0 {
		return tool.Result{}, errors.New("timeout_seconds must be positive; leave it out for the default")
	}
	if err := context.Cause(ctx); err != nil {
		return tool.Result{}, err
	}
	j, cmd, err := s.prepare(ctx, call, args)
	if err != nil {
		return tool.Result{}, err
	}
	if j.confined != nil && !j.confined.AskEarly(ctx, args.Command, call.Dir) {
		text, _ := s.withRefusals(ctx, j, "The command was not started.", true)
		return tool.Result{Text: text, IsError: true, Denied: true}, context.Cause(ctx)
	}
	if err := s.start(j, cmd, args.Background); err != nil {
		return tool.Result{}, err
	}
	timeout := seconds(args.Timeout)
	if args.Background {
		id := s.jobs.adopt(j, timeout)
		s.announce(j)
		result, err := builtin.Result("Started as "+id+"; "+s.advice()+".", bashResult{Job: id})
		result.Background = j.group.Done()
		return result, err
	}
	return s.await(ctx, j, timeout)
}

func (s *Set) prepare(ctx context.Context, call tool.Call, args bashArgs) (*job, *exec.Cmd, error) {
	if strings.TrimSpace(args.Command) == "" || strings.ContainsRune(args.Command, 0) {
		return nil, nil, errors.New("command is empty or holds a NUL; give the shell command to run")
	}
	shell, err := s.shell()
	if err != nil {
		return nil, nil, errors.New("bash is not on PATH; ask the user to install it (on Windows it comes with Git)")
	}
	j := &job{command: args.Command, call: call, output: newOutput(s.outputDir(), call.MaxText), toBackground: make(chan struct{}, 1)}
	j.kept = make(chan struct{})
	switch {
	case args.Background:
	case !s.redacted():
		j.output.watch(call.OnProgress)
	case call.Caller != tool.ByModel: // a script needs stdout and stderr; the model reads only the text
		j.output.watch(nil)
	}
	cmd := exec.Command(shell, "-c", "--", args.Command)
	variables := call.Environ
	if variables == nil {
		variables = s.options.Environ()
	}
	cmd.Dir, cmd.Env = call.Dir, append(unattended(variables), "PWD="+call.Dir)
	cmd.Stdout, cmd.Stderr = &j.output.stdout, &j.output.stderr
	if call.Confined {
		j.confined, err = s.options.Sandbox.Prepare(ctx, call, args.Command, cmd.Env)
	}
	return j, cmd, err
}

func (s *Set) start(j *job, cmd *exec.Cmd, background bool) error {
	err := s.jobs.start(j, cmd, background)
	if err == nil {
		return nil
	}
	if errors.Is(err, syscall.E2BIG) {
		return fmt.Errorf("the command, at %d bytes, is too long for the system; save it with fs_write and run the file", len(j.command))
	}
	if _, missing := os.Stat(cmd.Dir); missing != nil {
		return fmt.Errorf("the working directory %s is gone", cmd.Dir)
	}
	return err
}

// await waits for a command in the foreground, for the default time if timeout is 0. What it leaves running becomes a job.
func (s *Set) await(ctx context.Context, j *job, timeout time.Duration) (tool.Result, error) {
	// A plugin or a script could not tell a job from an outcome, so only the model's own command becomes one.
	becomesJob := timeout == 0 && j.call.Caller == tool.ByModel
	timeout = cmp.Or(timeout, s.defaultTimeout)
	expired, cancel := j.confined.Expiry(timeout)
	defer cancel()
	var failure string
	select {
	case <-j.group.Exited():
	case <-j.toBackground:
		return s.leaveRunning(j, "the user moved it to the background")
	case <-expired:
		if becomesJob && s.jobs.hasRoom() {
			return s.leaveRunning(j, fmt.Sprintf("it has run for %v, and goes on", timeout))
		}
		failure = fmt.Sprintf("timed out after %s and was killed; raise timeout_seconds, or set background", timeout)
	case <-ctx.Done():
		failure = "interrupted, and killed"
	}
	if failure != "" {
		j.group.Stop()
	}
	text, outcome := j.output.detach()
	outcome.ExitCode = j.group.Status().Code
	text, refused := s.withRefusals(ctx, j, text, outcome.ExitCode != 0)
	switch {
	case failure != "":
		text = builtin.WithNote(text, failure)
	case outcome.ExitCode != 0:
		text = builtin.WithNote(text, fmt.Sprintf("exit code %d", outcome.ExitCode))
	case text == "":
		text = "[no output]"
	}
	if j.group.Running() {
		j.leftBehind = true
		outcome.Job = s.jobs.adopt(j, 0)
		s.announce(j)
		text = builtin.WithNote(text, "what it left running is "+outcome.Job+"; "+s.advice())
	} else {
		s.jobs.release(j)
	}
	res, err := builtin.Result(text, outcome)
	res.IsError = failure != "" || refused
	res.ExitCode = outcome.ExitCode
	if outcome.Job != "" {
		res.Background = j.group.Done()
	}
	return res, err
}

// leaveRunning makes a job of a command in the foreground, and returns its output so far.
func (s *Set) leaveRunning(j *job, why string) (tool.Result, error) {
	text, outcome := j.output.detach()
	outcome.Job = s.jobs.adopt(j, 0)
	s.announce(j)
	result, err := builtin.Result(builtin.WithNote(text, why+" as "+outcome.Job+"; "+s.advice()), outcome)
	result.Background = j.group.Done()
	return result, err
}
