package core

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/bug"
	"kcode.invalid/kcode.git/core/internal/compaction"
	"kcode.invalid/kcode.git/core/internal/finalreply"
	"kcode.invalid/kcode.git/core/internal/loopdetect"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/support/schema"
)

// Result is what a turn or a command came to.
type Result struct {
	// Text is the model's last reply, with all its parts if it was continued. If the model added to it after
	// a reminder of open work, it holds both.
	Text string
	// Stop says why that reply ended. It is empty if the turn ended before the model had finished.
	Stop model.Stop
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
	// automated says that its prompt came from automation, such as a hook.
	automated bool
	// outer is the turn that started this one, a subagent's.
	outer  *turn
	schema *schema.Schema
	system string
	offer  offer
	ending ending
	meter  compaction.Meter
	// noSummaryBelow is set once a summary has failed. The next is tried at that size, and not in each round.
	noSummaryBelow int
	// fallback is the model that has taken over, if any.
	fallback string
	// refusedAt is the size at which a model of unknown window has found the conversation too long, or 0.
	refusedAt int
	loops     loopdetect.Detector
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

// runTurn waits for the session to be idle, and runs a turn if there is work for one. With onlyQueued,
// nothing but a message that is still queued by then counts as work.
func (s *Session) runTurn(ctx context.Context, in Input, onlyQueued bool) (*Result, error) {
	defer s.host.Hold()()
	ctx, err := s.withInput(ctx, in)
	if err != nil {
		return &Result{}, err
	}
	ctx, release, err := s.acquire(ctx)
	if err != nil {
		return &Result{}, err
	}
	release = sync.OnceFunc(release)
	defer release()
	if result, answered, err := s.answerFromLog(in, onlyQueued); answered {
		return result, err
	}
	s.disallow(in.Disallow, in.hasContent())
	in.Context = slices.Clip(in.Context) // the turn adds to it, and the caller may give it to other sessions too
	t := &turn{Session: s, in: in, automated: in.Intent == event.Automation && !onlyQueued}
	if s.parent != nil {
		t.outer = scopeOf(ctx).turn
	}
	return t.runAndReport(scopeOf(ctx).forTurn(t).in(ctx), release)
}

// runAndReport raises the turn's first and last events around its work. It calls release, which frees
// the turn lock, just before the last.
func (t *turn) runAndReport(ctx context.Context, release func()) (*Result, error) {
	err := t.host.Ready(ctx)
	endTurn := t.host.beginTurn()
	t.openQueue()
	t.emit(ctx, event.TurnStartedData{})
	if err == nil {
		err = t.run(ctx)
	}
	interrupted := err != nil && ctx.Err() != nil
	if interrupted {
		err = context.Cause(ctx)
	}
	t.lastEvent.Lock()
	defer t.lastEvent.Unlock()
	release()
	endTurn()
	return t.finish(ctx, err, interrupted)
}

// answerFromLog deals with an empty input to a conversation in which the model owes no reply.
func (s *Session) answerFromLog(in Input, onlyQueued bool) (result *Result, answered bool, err error) {
	s.mu.Lock()
	queued := len(s.log.Queued()) > 0
	_, found := s.log.LastMessage()
	s.mu.Unlock()
	switch {
	case in.hasContent() || queued:
		return nil, false, nil
	case onlyQueued:
		return &Result{}, true, nil
	case !found:
		return &Result{}, true, errors.New("the prompt is empty, and the session has no turn to finish")
	}
	answer := finalreply.In(s.Entries())
	if !answer.Complete {
		return nil, false, nil
	}
	structured, fits := finalreply.Fitting(in.Schema, answer.Last())
	return &Result{Text: answer.Text(), Structured: structured}, fits, nil
}

// run is the turn's work. A panic in it fails the turn, and no more.
func (t *turn) run(ctx context.Context) error {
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
	unsynced := t.log.Sync()
	if err != nil {
		return err
	}
	return unsynced
}

// prepare fails before anything is stored if the turn could not run.
func (t *turn) prepare(ctx context.Context) error {
	info, err := t.prepareModel(ctx)
	if errors.Is(err, model.ErrUnavailable) {
		return err
	}
	if err != nil {
		return setupError(err)
	}
	if t.agent != nil && t.in.MaxRounds == 0 {
		t.in.MaxRounds = t.agent.MaxRounds
	}
	for _, text := range t.runStartHooks(ctx) {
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

func (t *turn) storePrompt(ctx context.Context) error {
	if !t.in.hasContent() {
		return t.deliverQueued(ctx, sessionlog.PromptKind)
	}
	t.in.Context = append(t.in.Context, t.startNotes...)
	t.startNotes = nil
	if err := t.deliverQueued(ctx, ""); err != nil {
		return err
	}
	if notice := t.modeNotice(); notice != "" {
		t.in.Context = append(t.in.Context, sessionlog.Note(notice))
	}
	told := func(e sessionlog.Entry) bool {
		return e.IsPrompt() && strings.Contains(e.Message.Text(), unattendedNote)
	}
	if scopeOf(ctx).unattended && !slices.ContainsFunc(t.window(), told) {
		t.in.Context = append(t.in.Context, sessionlog.Note(unattendedNote))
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
	if limit := t.spentRounds(); limit > 0 {
		return fmt.Errorf("stopped at the limit of %d rounds before the work was done", limit)
	}
	for ; t != nil; t = t.outer {
		if spent := t.snapshot().Usage.Cost; t.in.MaxCost > 0 && spent >= t.in.MaxCost {
			return fmt.Errorf("stopped at the cost limit of %s, having spent %s", plain.Dollars(t.in.MaxCost), plain.Dollars(spent))
		}
	}
	return nil
}
