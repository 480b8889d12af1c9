package shell

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/internal/builtin"
	"kcode.invalid/kcode.git/core/tool"
)

const (
	// usualWait is how long a pattern or a port is waited for, and answerWait the answer to some input, unless a call says.
	usualWait  = 30 * time.Second
	answerWait = time.Second
	// writeTimeout is how long a job may take to accept input.
	writeTimeout = 10 * time.Second
)

type jobArgs struct {
	ID      string   `json:"id"`
	Action  string   `json:"action"`
	Input   string   `json:"input"`
	Wait    *float64 `json:"wait_seconds"`
	Pattern string   `json:"pattern"`
	Port    int      `json:"port"`
}

func (s *Set) jobTool() tool.Tool {
	const properties = `"id":{"type":"string"},"action":{"type":"string","enum":["read","write","eof","stop"]},"input":{"type":"string"},` +
		`"wait_seconds":{"type":"number"},"pattern":{"type":"string"},"port":{"type":"integer"}`
	return tool.Tool{
		Name: "job",
		View: tool.View{Title: "Job"},
		Description: "Read a background command's new output, write a line of input to it, or stop it. " +
			"Waits up to wait_seconds for it to end, print the regex pattern, or listen on port. You are told when it ends.",
		Schema: builtin.Object(properties, "id", "action"),
		Run:    builtin.WithIntegers(s.job),
		Effects: tool.EffectsOf(func(_ tool.Call, args struct{ ID, Action string }) ([]tool.Effect, error) {
			// What could start unasked can be written to and stopped so.
			if j, err := s.jobs.find(args.ID); args.Action == "read" || err == nil && j.confined != nil {
				return []tool.Effect{{Kind: tool.Use, Target: args.Action}}, nil
			}
			return []tool.Effect{{Kind: tool.Control, Target: args.Action}}, nil
		}),
	}
}

func (s *Set) job(ctx context.Context, call tool.Call, args jobArgs) (tool.Result, error) {
	j, err := s.jobs.find(args.ID)
	if err != nil {
		return tool.Result{}, err
	}
	if err := args.check(); err != nil {
		return tool.Result{}, err
	}
	switch args.Action {
	case "write":
		err = s.write(ctx, call, j, args.Input)
	case "eof":
		j.closeInput()
	}
	if err != nil {
		return tool.Result{}, err
	}
	outcome, err := j.wait(ctx, args)
	if err != nil {
		return tool.Result{}, err
	}
	if args.Action == "stop" {
		j.stop("it was stopped")
	}
	state := j.describe() // before the output, so that an ended job's is complete
	text := j.output.take()
	shown, _ := s.withRefusals(ctx, j, text, state.ExitCode != 0)
	note := j.id + " is running"
	if !state.Running {
		note = j.id + " " + j.ending()
		j.told.CompareAndSwap(false, call.Session == j.watcher() && call.Caller == tool.ByModel)
	}
	note += outcome
	if text == "" {
		note += "; no new output"
	}
	return builtin.Result(builtin.WithNote(shown, note), struct {
		Job
		Output string `json:"output"`
	}{state, text})
}

func (a jobArgs) check() error {
	switch {
	case a.Port < 0 || a.Port > 65535:
		return errors.New("port must be from 1 to 65535")
	case a.Wait != nil && *a.Wait < 0:
		return errors.New("wait_seconds must not be negative")
	case a.Input != "" && a.Action != "write":
		return errors.New(`input is sent only with the action "write"`)
	}
	return nil
}

// write sends a line to a job. The job may be a shell, so the deny rules see the text as they would a command.
func (s *Set) write(ctx context.Context, call tool.Call, j *job, text string) error {
	if j.input == nil {
		return fmt.Errorf("%s takes no input; only a command that is started with background does", j.id)
	}
	if s.options.Forbidden != nil {
		if reason := s.options.Forbidden(ctx, call, text); reason != "" {
			return errors.New("the input was not sent: " + reason)
		}
	}
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	written := make(chan error, 1)
	go func() { // it ends with the job at the latest
		_, err := j.input.WriteString(text)
		written <- err
	}()
	select {
	case err := <-written:
		if err != nil {
			return fmt.Errorf("%s has ended, or its input is closed", j.id)
		}
		return nil
	case <-time.After(writeTimeout):
		return fmt.Errorf("%s is not reading its input; the rest will reach it if it does", j.id)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// wait waits until the job has ended, all that the call asks for has happened, or the time is up. It returns
// what the result's note adds about that.
func (j *job) wait(ctx context.Context, args jobArgs) (outcome string, err error) {
	var limit time.Duration
	switch {
	case args.Wait != nil:
		limit = seconds(*args.Wait)
	case args.Pattern != "" || args.Port != 0:
		limit = usualWait
	case args.Action == "write" || args.Action == "eof":
		limit = answerWait
	}
	waiting, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	printed := func() bool { return true }
	if args.Pattern != "" {
		e := j.output.expect(compilePattern(args.Pattern))
		defer j.output.forget(e)
		printed = e.met.Load
	}
	listens := func() bool { return args.Port == 0 || isListening(args.Port) }
	var poll <-chan time.Time
	if args.Pattern != "" || args.Port != 0 {
		poll = time.Tick(25 * time.Millisecond)
	}
	for over := false; !over && (poll == nil || !printed() || !listens()); {
		select {
		case <-poll:
		case <-j.group.Done():
			over = true
		case <-waiting.Done():
			over = true
		}
	}
	if args.Pattern != "" && !printed() {
		outcome += "; it has not printed the pattern"
	}
	if !listens() {
		outcome += fmt.Sprintf("; nothing listens on port %d", args.Port)
	} else if args.Port != 0 {
		outcome += fmt.Sprintf("; port %d is open", args.Port)
	}
	return outcome, context.Cause(ctx)
}

// compilePattern takes text that is no regular expression, such as "ready (", as it is.
func compilePattern(pattern string) *regexp.Regexp {
	if re, err := regexp.Compile("(?m)" + pattern); err == nil {
		return re
	}
	return regexp.MustCompile(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "")))
}
