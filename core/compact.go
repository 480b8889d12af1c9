package core

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/compaction"
	"kcode.invalid/kcode.git/core/internal/logstore"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
)

var errNothingToSummarise = errors.New("there is nothing to summarise")

// Compact replaces the conversation, for the model, with a summary of it. The log keeps the original.
// advice, which may be empty, says what the summary should dwell on.
// It is for kcode's own modules, and may change in any release.
func (s *Session) Compact(ctx context.Context, advice string) error {
	ctx, release, err := s.acquire(s.Context(ctx))
	if err != nil {
		return err
	}
	defer release()
	if in := (Input{Text: advice}); in.hasContent() {
		if err := s.transform(ctx, &in); err != nil {
			return err
		}
		advice = in.Text
	}
	// This turn never runs. It gives the summary's request the same beginning as a round's.
	t := &turn{Session: s}
	info, err := t.prepareModel(ctx)
	if err == nil {
		t.offer = t.makeOffer(ctx, info)
		t.system = t.systemPrompt(ctx, t.offer)
		t.measure()
		err = t.compact(ctx, info, compaction.Manual, advice)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// measure brings the meter up to date, and returns the window.
func (t *turn) measure() logstore.Window {
	window := t.window()
	t.meter.Overhead = (&model.Request{System: t.system, Tools: t.offer.specs}).Tokens()
	t.meter.Calibrate(window)
	return window
}

// makeRoom keeps the next request within its limits. A summary that fails does not fail the turn, as the
// request may still fit; the error is the log's.
func (t *turn) makeRoom(ctx context.Context) error {
	info, err := t.model()
	if err != nil {
		return nil // The request reports it.
	}
	window, limits := t.measure(), t.limits(info)
	size := t.meter.Size(window)
	if size <= limits.Summary {
		return t.clearOldResults(ctx, window, limits)
	}
	// Each summary must be worth its price, also when the prompt alone is near the limit.
	keep := t.meter.ToKeep(window, compaction.ForSize, limits)
	worthIt := t.meter.Tokens(compaction.Replaced(window, keep)) >= limits.Summary/10 || t.countedOver(window, limits)
	if worthIt && size >= t.noSummaryBelow {
		err := t.compact(ctx, info, compaction.ForSize, "")
		if _, vetoed := errors.AsType[*Veto](err); vetoed || ctx.Err() != nil {
			return nil
		}
		if err != nil && !errors.Is(err, errNothingToSummarise) {
			t.noSummaryBelow = size + size/10
			t.host.Warn(ctx, "going on with the whole conversation: %v", err)
		}
		window = t.window()
	}
	size, unseen := t.meter.Size(window), t.meter.Tokens(compaction.UnseenResults(window))
	rest := size - unseen
	if room := max(limits.Results-rest, (limits.Window-rest)/2); unseen > room && t.noSummaryBelow == 0 {
		_, err = t.shortenUnseen(ctx, window, t.meter.Bytes(room))
	}
	return err
}

// countedOver reports whether the service finds the conversation past its limit for a reason that the estimate
// cannot see, such as thinking that it keeps to itself.
func (t *turn) countedOver(window logstore.Window, limits compaction.Limits) bool {
	return t.meter.Unexplained(window) >= limits.Summary/10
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
	if size := t.meter.Size(t.measure()); info.Window == 0 && size >= smallestWindow {
		t.refusedAt = size
	}
	err = t.compact(ctx, info, compaction.ForOverflow, "")
	summarised := err == nil
	if !summarised && !errors.Is(err, errNothingToSummarise) {
		return err
	}
	window, limits := t.window(), t.limits(info)
	unseen := compaction.UnseenResults(window)
	room := limits.Results - (t.meter.Size(window) - t.meter.Tokens(unseen)) // in bytes too, at one token for each
	if !summarised {
		room = min(room, compaction.Estimate(unseen)*model.BytesPerToken/2)
	}
	shortened, err := t.shortenUnseen(ctx, window, room)
	if err == nil && !summarised && !shortened {
		return fmt.Errorf("%w but the prompt itself; shorten it, or choose a model with a larger window", errNothingToSummarise)
	}
	return err
}

// compact stores a summary.
func (t *turn) compact(ctx context.Context, info model.Info, reason, advice string) error {
	window, limits := t.window(), t.limits(info)
	keep := t.meter.ToKeep(window, reason, limits)
	if len(compaction.Replaced(window, keep)) == 0 {
		return errNothingToSummarise
	}
	covered := window
	if reason != compaction.Manual {
		covered = window[:compaction.FirstUnseen(window)]
	}
	text := compaction.Transcript(covered)
	instruction := strings.TrimSpace(compaction.Instruction + "\n" + advice)
	c := &Compaction{Reason: reason, Tokens: t.meter.Size(window), Transcript: text, Instruction: instruction, Advice: advice}
	if veto := intercept(ctx, t.Session, "compaction", c, compactionHook); veto != nil {
		return veto
	}
	t.emit(ctx, event.SessionCompactingData{Reason: reason})
	defer t.changed(ctx, "context", "", "")
	if c.Summary == "" {
		tooLarge := t.meter.Size(covered) > limits.Window-min(info.MaxOutput, limits.Window/8)
		// What a hook has rewritten is summarised as it left it.
		if c.Transcript != text || reason == compaction.ForOverflow || tooLarge {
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
		if whole, ok := t.Entry(kept.ID); ok && kept.HasRole(model.ToolResult) && whole.Message.Text() != kept.Message.Text() {
			e.Shortened[kept.ID] = kept.Message.Text()
		}
	}
	room := t.meter.Bytes(limits.Summary / 6)
	e.Attached = t.host.keptResults().WorkingState(t.Entries(), t.runningJobs(time.Time{}), c.Changed, keep, t.dir, room)
	t.mu.Lock()
	t.toldMode = ""
	t.mu.Unlock()
	if _, err := t.append(ctx, e); err != nil {
		return err
	}
	t.noSummaryBelow = 0
	t.compacted(ctx, *c)
	return nil
}

func compactionHook(h *Hooks) func(context.Context, *Session, *Compaction) error { return h.Compaction }

// keptResults asks every mounted tool, since the conversation may hold results of one that is not on offer now.
func (h *Host) keptResults() compaction.Kept {
	kept := compaction.Kept{}
	for _, t := range h.catalog.Load().tools {
		if t.Keep != 0 {
			kept[t.Name] = t.Keep
		}
	}
	return kept
}

// limits returns the sizes at which the conversation is made smaller.
func (t *turn) limits(info model.Info) compaction.Limits {
	return compaction.LimitsFor(info, t.host.Config().Compaction.AutoCompactTokens, t.refusedAt)
}

// clearOldResults replaces old results with notes, if that is due.
func (t *turn) clearOldResults(ctx context.Context, window logstore.Window, limits compaction.Limits) error {
	results := t.meter.ToClear(window, limits, t.host.Config().Compaction.ClearResultsTokens, t.host.keptResults())
	if len(results) == 0 {
		return nil
	}
	readOnly := map[string]bool{}
	for _, offered := range t.offer.tools {
		readOnly[offered.Name] = offered.ReadOnly
	}
	return t.storeShortened(ctx, compaction.ClearingNotes(results, t.host.outputDir(), readOnly), results[len(results)-1].ID)
}

// shortenUnseen cuts the results that the model has yet to see to room bytes in all, and reports whether any was cut.
func (t *turn) shortenUnseen(ctx context.Context, window logstore.Window, room int) (bool, error) {
	texts := compaction.Shorten(window, room, t.host.outputDir(), t.Entry)
	if len(texts) == 0 {
		return false, nil
	}
	return true, t.storeShortened(ctx, texts)
}

func (t *turn) storeShortened(ctx context.Context, texts map[string]string, lastCleared ...string) error {
	_, err := t.append(ctx, sessionlog.Entry{Type: sessionlog.ShortenEntry, Shortened: texts, Refs: lastCleared})
	t.changed(ctx, "context", "", "")
	return err
}
