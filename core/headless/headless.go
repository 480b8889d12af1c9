// Package headless runs one turn with nobody to ask, and prints its outcome for a person or a program.
package headless

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/support/rawjson"
)

// Format is how the outcome is printed.
type Format string

// The formats.
const (
	Text   Format = "text"   // the final reply
	JSON   Format = "json"   // one object
	NDJSON Format = "ndjson" // every event, and last that object as the data of core.app.result
)

// Printer writes runs to a pair of streams.
type Printer struct {
	// Format defaults to [Text].
	Format         Format
	Stdout, Stderr io.Writer
	// Terminal says that Stdout is one, so control codes are removed from text.
	Terminal bool
	// Progress also lists the tool calls on Stderr as they run.
	Progress bool
}

// Job is one run.
type Job struct {
	// Input is a prompt or a slash command, with its bounds. An empty one finishes an interrupted
	// turn, or else repeats the last reply.
	Input core.Input
	// Piped is added to the prompt. It is not searched for @mentions.
	Piped string
}

// Run submits the job, waits for whatever its turn started, and prints the outcome, also of a failure.
// The caller reports the error, which is the cause of ctx if that ended the run.
func (p Printer) Run(ctx context.Context, s *core.Session, job Job) error {
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	stop := p.follow(s.Host(), abandon)
	if limit := job.Input.MaxCost; limit > 0 {
		defer s.Host().Events().Subscribe(budget(limit, abandon))()
	}
	if limit := job.Input.MaxRounds; limit > 0 {
		defer s.LimitRounds(limit)()
	}
	run := watchWholeRun(s, job.Input)
	result, err := submit(ctx, s, job)
	for _, later := range []error{s.Host().Wait(ctx), run.complete(result)} {
		if err == nil {
			err = later
		}
	}
	stop()
	if result.Output.Switch != nil {
		s = result.Output.Switch
	}
	if unprinted := p.print(s.ID(), result, err); unprinted != nil {
		return unprinted
	}
	return err
}

// budget extends a cost limit to the turns that hooks and subagents start after the first.
func budget(limit float64, abandon func(error)) func(event.Event) {
	var mu sync.Mutex
	spent := 0.0
	return func(e event.Event) {
		mu.Lock()
		defer mu.Unlock()
		if reply, ok := e.Data.(event.MessageEndData); ok {
			spent += reply.Usage.Cost
		} else if e.Kind == event.MessageStart && spent >= limit {
			abandon(fmt.Errorf("stopped at the cost limit of %s, having spent %s", plain.Dollars(limit), plain.Dollars(spent)))
		}
	}
}

func submit(ctx context.Context, s *core.Session, job Job) (*core.Result, error) {
	in := job.Input
	in.Unattended = in.Unattended || !s.Host().Attended(ctx)
	if err := s.Host().Ready(ctx); err != nil {
		return &core.Result{}, err
	}
	// The hooks that set a new worktree up go first.
	if root, _ := s.Folders(); root != s.Host().Project().Root {
		if err := s.Host().Wait(ctx); err != nil {
			return &core.Result{}, err
		}
	}
	_, isCommand := s.Host().Command(in.Text)
	if !isCommand {
		s.Attach(ctx, &in)
	}
	if piped := strings.TrimRight(job.Piped, " \t\r\n"); piped != "" && isCommand {
		in.Context = append(in.Context, piped)
	} else if piped != "" {
		in.Text = strings.TrimLeft(in.Text+"\n\n"+piped, "\n")
	}
	return s.Submit(ctx, in)
}

// Fail prints the outcome of a run that could not begin, and returns err.
func (p Printer) Fail(err error) error {
	return errors.Join(err, p.print("", &core.Result{}, err))
}

type outcome struct {
	SessionID  string          `json:"session_id"`
	Result     string          `json:"result"`
	Structured json.RawMessage `json:"structured,omitempty"`
	IsError    bool            `json:"is_error"`
	Error      string          `json:"error,omitempty"`
	Usage      model.Usage     `json:"usage"`
	Rounds     int             `json:"rounds"`
	Denials    []core.Denial   `json:"denials"`
}

func (p Printer) print(session string, r *core.Result, failure error) error {
	o := outcome{
		SessionID: session, Result: cmp.Or(r.Text, r.Output.Text), Structured: r.Structured,
		Usage: r.Usage, Rounds: r.Rounds, Denials: append([]core.Denial{}, r.Denials...),
	}
	text := cmp.Or(string(r.Structured), o.Result)
	if failure != nil {
		o.IsError, o.Error, o.Result = true, failure.Error(), cmp.Or(o.Result, failure.Error())
	}
	switch p.Format {
	case JSON:
		return WriteJSON(p.Stdout, o)
	case NDJSON:
		return WriteJSON(p.Stdout, map[string]any{"kind": event.Result, "source": "headless", "intent": event.User, "data": o})
	}
	if p.Terminal {
		text = plain.Text(text)
	}
	if text == "" {
		return nil
	}
	_, err := fmt.Fprintln(p.Stdout, strings.TrimSuffix(text, "\n"))
	return err
}

// WriteJSON writes v as one line, in which no character can drive a terminal.
// It is for kcode's own modules, and may change in any release.
func WriteJSON(w io.Writer, v any) error {
	line, err := rawjson.Marshal(v)
	if err != nil {
		return err
	}
	var safe strings.Builder
	for _, r := range string(line) {
		if r >= 0x7f && r <= 0x9f { // the control characters that JSON leaves as they are
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	safe.WriteByte('\n')
	_, err = io.WriteString(w, safe.String())
	return err
}
