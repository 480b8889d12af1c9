package core

import (
	"context"
	"errors"
	"strings"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
)

// loop asks the model and runs its tools until it has nothing more to do.
func (t *turn) loop(ctx context.Context) error {
	for {
		if err := t.withinBounds(); err != nil {
			return err
		}
		if err := t.deliverQueued(ctx, ""); err != nil {
			return err
		}
		t.compactIfLarge(ctx)
		if err := t.appendNote(ctx, t.modeNotice()); err != nil {
			return err
		}
		if err := t.appendFolderInstructions(ctx); err != nil {
			return err
		}
		if err := t.appendNote(ctx, t.beforeRound(ctx)); err != nil {
			return err
		}
		reply, err := t.ask(ctx)
		if err != nil {
			return err
		}
		calls := reply.Message.Calls()
		round := Round{Number: t.snapshot().Rounds, ToolCalls: len(calls), Usage: reply.Usage}
		if veto := intercept(ctx, t.Session, "reply", round, replyHook); veto != nil {
			return t.skipCalls(ctx, calls, "Not run: "+veto.Error())
		}
		if reply.Stop == model.StopRefusal {
			return errors.Join(refusalError(reply), t.skipCalls(ctx, calls, "Not run: the reply was stopped as a refusal."))
		}
		if len(calls) == 0 {
			if done, err := t.conclude(ctx, reply); done || err != nil {
				return err
			}
		} else if err := t.runCalls(ctx, calls, reply.Stop); err != nil {
			return err
		}
		if err := t.loops.check(calls); err != nil {
			return err
		}
		if veto := intercept(ctx, t.Session, "continuation", round, continueHook); veto != nil {
			return nil
		}
	}
}

func replyHook(h *Hooks) func(context.Context, *Session, Round) error    { return h.Reply }
func continueHook(h *Hooks) func(context.Context, *Session, Round) error { return h.Continue }

// conclude decides whether a reply without calls ends the turn.
func (t *turn) conclude(ctx context.Context, reply *model.Reply) (done bool, err error) {
	t.record(func(r *Result) { r.Stop = reply.Stop })
	switch reply.Stop {
	case model.StopPause:
		return false, nil
	case model.StopLength:
		t.host.Warn(ctx, "the reply was cut off at the model's output limit; ask it to go on")
	default:
		if t.snapshot().Rounds == 1 && strings.TrimSpace(reply.Message.Text()) == "" {
			t.host.Warn(ctx, "the model's reply was empty; ask again, or try another model")
		}
	}
	again, err := t.checkJSON(reply.Message.Text())
	if again == "" && err == nil {
		again = t.review(ctx, reply.Message.Text())
	}
	if again == "" {
		return t.closeQueue(), err
	}
	return false, t.appendNote(ctx, again)
}

// appendNote adds a message from kcode itself, unless text is empty.
func (t *turn) appendNote(ctx context.Context, text string) error {
	if text == "" {
		return nil
	}
	message := model.Text(model.User, sessionlog.Note(text))
	_, err := t.append(ctx, sessionlog.Entry{Type: sessionlog.MessageEntry, Text: text, Source: "kcode", Message: &message})
	return err
}

// maxReviews ends a turn that a hook would keep going for ever.
const maxReviews = 100

// review returns what the extensions want done before the turn ends.
func (t *turn) review(ctx context.Context, reply string) string {
	if t.reviews == maxReviews {
		t.host.Warn(ctx, "the turn was sent back to the model %d times, which is the limit, and ends here", maxReviews)
		return ""
	}
	t.reviews++
	var remarks []string
	t.host.runAllHooks(ctx, "review", func(m *mount) error {
		if m.Hooks.Review == nil {
			return nil
		}
		remark, err := m.Hooks.Review(ctx, t.Session, Review{Number: t.reviews, Reply: reply})
		remarks = append(remarks, remark)
		return err
	})
	return strings.TrimSpace(strings.Join(remarks, "\n\n"))
}
