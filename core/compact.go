package core

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
)

// The reasons for a summary, as [Compaction.Reason] and the log have them.
const (
	manualSummary   = "manual"
	sizeSummary     = "size"
	overflowSummary = "overflow"
)

var errNothingToSummarise = errors.New("there is nothing to summarise")

// Compact replaces the conversation, for the model, with a summary of it. The log keeps the original.
// advice, which may be empty, says what the summary should dwell on.
func (s *Session) Compact(ctx context.Context, advice string) error {
	ctx, release, err := s.acquire(s.Context(ctx))
	if err != nil {
		return err
	}
	defer release()
	// This turn never runs. It gives the summary's request the same beginning as a round's.
	t := &turn{Session: s}
	info, err := t.prepareModel(ctx)
	if err == nil {
		t.offer = t.makeOffer(ctx, info)
		t.system = t.systemPrompt(ctx, t.offer)
		t.measure()
		err = t.compact(ctx, info, manualSummary, advice)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// measure brings the meter up to date, and returns the window.
func (t *turn) measure() sessionlog.Window {
	window := t.window()
	t.meter.overhead = (&model.Request{System: t.system, Tools: t.offer.specs}).Tokens()
	t.meter.calibrate(window)
	return window
}

// makeRoom keeps the next request within its limits. A summary that fails does not fail the turn, as the
// request may still fit; the error is the log's.
func (t *turn) makeRoom(ctx context.Context) error {
	info, err := t.model()
	if err != nil {
		return nil // The request reports it.
	}
	window, limits := t.measure(), t.host.sizeLimits(info, t.refusedAt)
	if size := t.meter.size(window); size <= limits.summary {
		return t.clearOldResults(ctx, window, limits)
	}
	// Each summary must be worth its price, also when the prompt alone is near the limit.
	keep := t.toKeep(window, sizeSummary, limits)
	if !t.cannotCompact && t.meter.tokens(replaced(window, keep)) >= limits.summary/10 || t.countedOver(window, limits) {
		err := t.compact(ctx, info, sizeSummary, "")
		if _, vetoed := errors.AsType[*Veto](err); vetoed || ctx.Err() != nil {
			return nil
		}
		if err != nil && !errors.Is(err, errNothingToSummarise) {
			t.cannotCompact = true
			t.host.Warn(ctx, "going on with the whole conversation: %v", err)
		}
		window = t.window()
	}
	size, unseen := t.meter.size(window), t.meter.tokens(unseenResults(window))
	rest := size - unseen
	if room := max(limits.results-rest, (limits.window-rest)/2); unseen > room && !t.cannotCompact {
		_, err = t.shortenUnseen(ctx, window, t.meter.bytes(room))
	}
	return err
}

// countedOver reports whether the service finds the conversation past its limit for a reason that the estimate
// cannot see, such as thinking that it keeps to itself.
func (t *turn) countedOver(window sessionlog.Window, limits sizeLimits) bool {
	unexplained := t.meter.size(window) - t.meter.scale(t.meter.overhead) - t.meter.tokens(window)
	return !t.cannotCompact && unexplained >= limits.summary/10
}

// recoverFromOverflow makes the conversation smaller after the service has refused it. The estimate was
// wrong, so from here on nothing is left to it.
func (t *turn) recoverFromOverflow(ctx context.Context) error {
	const smallestWindow = 8000
	info, err := t.model()
	if err != nil {
		return err
	}
	// If the window is known and the conversation seemed to fit, the newest text was dense and the window is right.
	if size := t.meter.size(t.measure()); info.Window == 0 && size >= smallestWindow {
		t.refusedAt = size
	}
	err = t.compact(ctx, info, overflowSummary, "")
	summarised := err == nil
	if !summarised && !errors.Is(err, errNothingToSummarise) {
		return err
	}
	window, limits := t.window(), t.host.sizeLimits(info, t.refusedAt)
	unseen := unseenResults(window)
	room := limits.results - (t.meter.size(window) - t.meter.tokens(unseen)) // in bytes too, at one token for each
	if !summarised {
		room = min(room, estimate(unseen)*model.BytesPerToken/2)
	}
	shortened, err := t.shortenUnseen(ctx, window, room)
	if err == nil && !summarised && !shortened {
		return fmt.Errorf("%w but the prompt itself; shorten it, or choose a model with a larger window", errNothingToSummarise)
	}
	return err
}

// compact stores a summary.
func (t *turn) compact(ctx context.Context, info model.Info, reason, advice string) error {
	window, limits := t.window(), t.host.sizeLimits(info, t.refusedAt)
	keep := t.toKeep(window, reason, limits)
	if len(replaced(window, keep)) == 0 {
		return errNothingToSummarise
	}
	covered := window
	if reason != manualSummary {
		covered = window[:firstUnseen(window)]
	}
	text := transcript(covered)
	instruction := strings.TrimSpace(summaryInstruction + "\n" + advice)
	c := &Compaction{Reason: reason, Tokens: t.meter.size(window), Transcript: text, Instruction: instruction}
	if veto := intercept(ctx, t.Session, "compaction", c, compactionHook); veto != nil {
		return veto
	}
	t.emit(ctx, event.SessionCompactingData{Reason: reason})
	defer t.changed(ctx, "context", "", "")
	if c.Summary == "" {
		// What a hook has rewritten is summarised as it left it.
		if c.Transcript != text || reason == overflowSummary || t.meter.size(covered) > limits.window-min(info.MaxOutput, limits.window/8) {
			covered = nil
		}
		var err error
		if c.Summary, err = t.summarise(ctx, info, c, covered); err != nil {
			return fmt.Errorf("the conversation could not be summarised: %w", err)
		}
	}
	e := sessionlog.Entry{Type: sessionlog.CompactionEntry, Kind: reason, Text: c.Summary, Shortened: map[string]string{}}
	for _, kept := range window {
		if !keep[kept.ID] {
			continue
		}
		e.Refs = append(e.Refs, kept.ID)
		if whole, ok := t.entry(kept.ID); ok && kept.HasRole(model.ToolResult) && whole.Message.Text() != kept.Message.Text() {
			e.Shortened[kept.ID] = kept.Message.Text()
		}
	}
	e.Attached = t.workingState(keep, t.meter.bytes(limits.summary/6))
	t.mu.Lock()
	t.toldMode = ""
	t.mu.Unlock()
	_, err := t.append(ctx, e)
	return err
}

func compactionHook(h *Hooks) func(context.Context, *Session, *Compaction) error { return h.Compaction }

// toKeep returns the IDs of the entries that a summary leaves as they are. An automatic one keeps the last
// prompt and all that the model has yet to see. As far as room allows it then keeps what the user has added
// since the prompt, and, unless the service has already refused the conversation, the latest whole rounds.
func (t *turn) toKeep(window sessionlog.Window, reason string, limits sizeLimits) map[string]bool {
	keep := map[string]bool{}
	if reason == manualSummary {
		return keep
	}
	unseen, start := firstUnseen(window), 0
	for i, e := range window {
		if e.IsPrompt() {
			start = i
		}
		keep[e.ID] = i >= unseen
	}
	if start >= unseen {
		return keep
	}
	keep[window[start].ID] = window[start].IsPrompt()
	since := window[start+1 : unseen]

	const most = 20_000
	room := min(limits.summary/5, most)
	for i, e := range slices.Backward(since) {
		if size := t.meter.tokens(since[i : i+1]); e.HasRole(model.User) && e.Source != noteSource && size <= room {
			keep[e.ID], room = true, room-size
		}
	}
	room -= t.meter.tokens(window[unseen:])
	var round []string
	for i, e := range slices.Backward(since) {
		if e.HasRole(model.User) {
			continue
		}
		room -= t.meter.tokens(since[i : i+1])
		if room < 0 || reason == overflowSummary {
			break
		}
		round = append(round, e.ID)
		if e.HasRole(model.Assistant) {
			for _, id := range round {
				keep[id] = true
			}
			round = nil
		}
	}
	return keep
}

// replaced returns the entries that a summary would stand for, other than the summary before it.
func replaced(window sessionlog.Window, keep map[string]bool) (entries []sessionlog.Entry) {
	for _, e := range window {
		if !keep[e.ID] && e.Kind != sessionlog.SummaryKind {
			entries = append(entries, e)
		}
	}
	return entries
}
