package core

import (
	"context"
	"errors"
	"time"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
)

// loop asks the model and runs its tools until it has nothing more to do.
func (t *turn) loop(ctx context.Context) error {
	t.ending.began = time.Now()
	if err := t.resumeReply(ctx); err != nil {
		return err
	}
	for {
		if err := t.withinBounds(); err != nil {
			return err
		}
		if err := t.deliverQueued(ctx, ""); err != nil {
			return err
		}
		if err := t.makeRoom(ctx); err != nil {
			return err
		}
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
			t.record(func(r *Result) { r.Stop = reply.Stop })
			return errors.Join(refusalError(reply), t.skipCalls(ctx, calls, "Not run: the reply was stopped as a refusal."))
		}
		if len(calls) == 0 {
			if done, err := t.conclude(ctx, reply); done || err != nil {
				return err
			}
		} else if err := t.work(ctx, calls, reply.Stop); err != nil {
			return err
		}
		if veto := intercept(ctx, t.Session, "continuation", round, continueHook); veto != nil {
			return nil
		}
	}
}

func replyHook(h *Hooks) func(context.Context, *Session, Round) error    { return h.Reply }
func continueHook(h *Hooks) func(context.Context, *Session, Round) error { return h.Continue }

// work runs a reply's calls, and remarks on it or stops if the model keeps repeating itself.
func (t *turn) work(ctx context.Context, calls []model.Block, stop model.Stop) error {
	t.ending.continued, t.ending.empties, t.ending.continuing = 0, 0, false
	if err := t.runCalls(ctx, calls, stop); err != nil {
		return err
	}
	remark, err := t.loops.EndRound()
	if err != nil {
		return err
	}
	return t.appendNote(ctx, remark)
}

// appendNote adds a message from kcode itself, unless text is empty.
func (t *turn) appendNote(ctx context.Context, text string) error {
	return t.appendNoteOfKind(ctx, "", text)
}

func (t *turn) appendNoteOfKind(ctx context.Context, kind, text string) error {
	if text == "" {
		return nil
	}
	message := model.Text(model.User, sessionlog.Note(text))
	e := sessionlog.Entry{Type: sessionlog.MessageEntry, Kind: kind, Text: text, Source: sessionlog.NoteSource, Message: &message}
	_, err := t.append(ctx, e)
	return err
}
