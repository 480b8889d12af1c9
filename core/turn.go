package core

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/bug"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/schema"
	"kcode.invalid/kcode.git/core/sessionlog"
)

// Result is what a turn or a command came to.
type Result struct {
	// Text is the model's last reply.
	Text string
	// Structured is that reply as JSON, when [Input.Schema] was set and it fits.
	Structured json.RawMessage
	// Output is a slash command's.
	Output Output
	// Usage includes summaries and subagents. Rounds counts the session's own replies.
	Usage   model.Usage
	Rounds  int
	Denials []Denial
}

// Denial is a call that a gate, a rule or the user refused.
type Denial struct {
	Tool   string          `json:"tool"`
	Args   json.RawMessage `json:"args"`
	Reason string          `json:"reason"`
	// Rules would allow the call.
	Rules []string `json:"rules,omitempty"`
}

// turn is the work between a prompt and the reply that ends it.
type turn struct {
	*Session
	in Input
	// outer is the turn that started this one, a subagent's.
	outer  *turn
	schema *schema.Schema
	system string
	offer  offer
	// What is tried only once or twice in a turn.
	misfits       int
	reviews       int
	cannotCompact bool
	// summarised is the size in tokens that the last summary left.
	summarised int
	loops      loopDetector
	// redirected says that the user has turned down the rest of the calls in the latest reply.
	redirected atomic.Bool

	resultMu sync.Mutex
	result   Result
}

// Prompt runs one turn, once those before it have ended, and returns a result beside any error.
// With no text or images it finishes an interrupted turn, or else returns the last reply,
// which is asked for again if it does not fit [Input.Schema].
func (s *Session) Prompt(ctx context.Context, in Input) (*Result, error) {
	return s.runTurn(ctx, in, false)
}

// runTurn with woken set runs only if messages are still queued when its time comes.
func (s *Session) runTurn(ctx context.Context, in Input, woken bool) (*Result, error) {
	defer s.host.Hold()()
	ctx, err := s.enter(ctx, in)
	if err != nil {
		return &Result{}, err
	}
	ctx, release, err := s.occupy(ctx)
	if err != nil {
		return &Result{}, err
	}
	release = sync.OnceFunc(release)
	defer release()
	sc := scopeOf(ctx)
	t := &turn{Session: s, in: in}
	if s.parent != nil {
		t.outer = sc.turn
	} else {
		sc.call, sc.depth, sc.readOnly = nil, 0, false
	}
	sc.turn, sc.starting = t, false
	ctx = sc.in(ctx)

	if !in.hasContent() {
		if reply, err := s.settled(woken); !errors.Is(err, errUnfinished) {
			if structured, fits := fitting(in.Schema, reply); fits || err != nil {
				return &Result{Text: reply, Structured: structured}, err
			}
		}
	}
	ready := s.host.Ready(ctx)
	endTurn := s.host.beginTurn()
	s.mu.Lock()
	s.steerable = true
	s.mu.Unlock()
	s.emit(ctx, event.TurnStartedData{})
	if err = ready; err == nil {
		err = t.perform(ctx)
	}
	interrupted := err != nil && ctx.Err() != nil
	if interrupted {
		err = context.Cause(ctx)
	}
	s.ending.Lock()
	defer s.ending.Unlock()
	release()
	endTurn()
	return t.finish(ctx, err, interrupted)
}

// awaitEnding returns when the turn that last held the slot has raised its last event.
func (s *Session) awaitEnding() {
	s.ending.Lock()
	defer s.ending.Unlock()
}

func (in Input) hasContent() bool {
	return strings.TrimSpace(in.Text) != "" || len(in.Images) > 0 || len(in.Context) > 0
}

var errUnfinished = errors.New("unfinished")

// settled returns the reply that ends the conversation, or errUnfinished if the model owes one.
func (s *Session) settled(onlyQueued bool) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	last, found := s.log.LastMessage()
	switch {
	case len(s.log.Queued()) > 0:
		return "", errUnfinished
	case onlyQueued:
		return "", nil
	case !found:
		return "", errors.New("the prompt is empty, and the session has no turn to finish")
	case last.HasRole(model.Assistant) && len(last.Message.Calls()) == 0:
		return last.Message.Text(), nil
	}
	return "", errUnfinished
}

func (t *turn) perform(ctx context.Context) error {
	if err := bug.Run("kcode", func() error { return t.prepare(ctx) }); err != nil {
		return err
	}
	announce(ctx, t.Session, "turn start", func(h *Hooks) sessionHook { return h.TurnStart })
	err := t.storePrompt(ctx)
	if err == nil {
		err = bug.Run("kcode", func() error { return t.loop(ctx) })
	}
	announce(context.WithoutCancel(ctx), t.Session, "turn end", func(h *Hooks) sessionHook { return h.TurnEnd })
	t.mu.Lock()
	defer t.mu.Unlock()
	return cmp.Or(err, t.log.Sync())
}

// prepare fails before anything is stored if the turn could not run.
func (t *turn) prepare(ctx context.Context) error {
	info, err := t.model()
	if err == nil {
		err = t.host.CheckModel(info.Name)
	}
	if err != nil {
		return setupError(err)
	}
	if t.in.MaxCost > 0 && info.InputPrice == 0 && info.OutputPrice == 0 {
		t.host.Warn(ctx, "the prices of %s are not known, so the cost limit cannot be reached; set them under [models.%q]", info.Name, info.Name)
	}
	if t.agent != nil && t.in.MaxRounds == 0 {
		t.in.MaxRounds = t.agent.MaxRounds
	}
	for _, text := range t.start(ctx) {
		t.startNotes = append(t.startNotes, sessionlog.Note(text))
	}
	if t.in.hasContent() {
		if err := t.transform(ctx, &t.in); err != nil {
			return err
		}
	}
	t.offer = t.makeOffer(ctx, info)
	t.system = t.systemPrompt(ctx, t.offer)
	return setupError(t.askForJSON())
}

func (t *turn) model() (model.Info, error) { return t.host.model(cmp.Or(t.in.Model, t.modelName())) }

func (t *turn) storePrompt(ctx context.Context) error {
	if !t.in.hasContent() {
		return t.deliver(ctx, sessionlog.PromptKind)
	}
	t.in.Context = append(t.in.Context, t.startNotes...)
	t.startNotes = nil
	if err := t.deliver(ctx, ""); err != nil {
		return err
	}
	if notice := t.modeNotice(); notice != "" {
		t.in.Context = append(t.in.Context, sessionlog.Note(notice))
	}
	e := t.userEntry(ctx, t.in)
	e.Kind = sessionlog.PromptKind
	_, err := t.append(ctx, e)
	return err
}

func (t *turn) finish(ctx context.Context, err error, interrupted bool) (*Result, error) {
	result := t.snapshot()
	if err != nil {
		t.emit(ctx, event.TurnErrorData{Message: err.Error(), Interrupted: interrupted})
	} else {
		t.emit(ctx, event.TurnFinishedData{Rounds: result.Rounds, Usage: result.Usage})
	}
	return &result, err
}

func (t *turn) snapshot() Result {
	t.resultMu.Lock()
	defer t.resultMu.Unlock()
	return t.result
}

// record changes the result, which parallel calls and subagents add to.
func (t *turn) record(change func(*Result)) {
	t.resultMu.Lock()
	defer t.resultMu.Unlock()
	change(&t.result)
}

// withinBounds also applies the cost limits of the turns around this one.
func (t *turn) withinBounds() error {
	if limit := t.in.MaxRounds; limit > 0 && t.snapshot().Rounds >= limit {
		return fmt.Errorf("stopped at the limit of %d rounds before the work was done", limit)
	}
	for ; t != nil; t = t.outer {
		if spent := t.snapshot().Usage.Cost; t.in.MaxCost > 0 && spent >= t.in.MaxCost {
			return fmt.Errorf("stopped at the cost limit of $%g, having spent $%.4f", t.in.MaxCost, spent)
		}
	}
	return nil
}
