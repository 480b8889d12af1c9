package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
)

// ask gets and stores the model's next reply. When the service refuses the conversation for a reason
// that can be mended, it mends that, once for each reason, and asks again.
func (t *turn) ask(ctx context.Context) (*model.Reply, error) {
	mended := map[error]bool{}
	for {
		reply, err := t.request(ctx)
		if err == nil {
			return reply, t.storeReply(ctx, reply)
		}
		var cause error
		for _, known := range []error{model.ErrOverflow, model.ErrStaleThinking, model.ErrImage} {
			if errors.Is(err, known) && !mended[known] {
				cause, mended[known] = known, true
			}
		}
		if cause == nil {
			return nil, err
		}
		if failure := t.recoverFrom(ctx, cause); failure != nil {
			return nil, fmt.Errorf("%w; %w", err, failure)
		}
	}
}

func (t *turn) recoverFrom(ctx context.Context, cause error) (err error) {
	switch {
	case errors.Is(cause, model.ErrOverflow):
		return t.compact(ctx, t, "overflow", "")
	case errors.Is(cause, model.ErrImage):
		t.host.Warn(ctx, "the model service refused an image, so the images so far are left out")
		_, err = t.append(ctx, sessionlog.Entry{Type: sessionlog.RepairEntry, Kind: "images"})
	default:
		_, err = t.append(ctx, sessionlog.Entry{Type: sessionlog.RepairEntry, Kind: "thinking"})
	}
	return err
}

func (t *turn) request(ctx context.Context) (*model.Reply, error) {
	info, err := t.model()
	if err != nil {
		return nil, err
	}
	req := &model.Request{
		Model: info.Name, System: t.system, Messages: t.window().Messages(), Tools: t.offer.specs,
		MaxTokens: info.MaxOutput, Effort: t.effort(), Schema: t.in.Schema, Session: t.id,
	}
	if veto := intercept(ctx, t.Session, "request", req, requestHook); veto != nil {
		return nil, veto
	}
	ctx = WithOrigin(ctx, "", event.Model)
	t.emit(ctx, event.MessageStartData{Round: t.snapshot().Rounds + 1})
	var partial strings.Builder
	reply, err := t.host.provider().Stream(ctx, req, func(d model.Delta) {
		partial.WriteString(d.Text)
		if d.Retry != nil {
			partial.Reset()
		}
		d.Call = cmp.Or(t.offer.tools[d.Call].Name, d.Call)
		t.relay(ctx, d)
	})
	if err != nil {
		if partial.Len() > 0 {
			_, _ = t.append(ctx, sessionlog.Entry{Type: sessionlog.PartialEntry, Text: partial.String()}) // err is the one to report
		}
		return nil, err
	}
	reply.Message.Role, reply.Message.Model = model.Assistant, cmp.Or(reply.Message.Model, req.Model)
	return reply, nil
}

func requestHook(h *Hooks) func(context.Context, *Session, *model.Request) error { return h.Request }

func (h *Host) provider() model.Provider {
	if h.opts.Provider != nil {
		return h.opts.Provider
	}
	return h.Providers()
}

func (s *Session) relay(ctx context.Context, d model.Delta) {
	switch {
	case d.Text != "":
		s.emit(ctx, event.MessageDeltaData{Text: d.Text})
	case d.Thinking != "":
		s.emit(ctx, event.MessageThinkingData{Text: d.Thinking})
	case d.Call != "":
		s.emit(ctx, event.MessageCallData{Tool: d.Call})
	case d.Warning != "":
		s.host.Warn(ctx, "%s", d.Warning)
	case d.Retry != nil:
		s.emit(ctx, event.MessageRetryData{Message: fmt.Sprint(d.Retry.Cause), Attempt: d.Retry.Attempt, Of: d.Retry.Of, WaitMS: d.Retry.Wait.Milliseconds()})
	}
}

func (t *turn) storeReply(ctx context.Context, reply *model.Reply) error {
	ctx = WithOrigin(ctx, "", event.Model)
	text := reply.Message.Text()
	t.record(func(r *Result) { r.Text, r.Rounds = text, r.Rounds+1 })
	id, err := t.append(ctx, sessionlog.Entry{Type: sessionlog.MessageEntry, Message: &reply.Message, Usage: &reply.Usage})
	t.charge(ctx, reply.Usage)
	t.emit(ctx, event.MessageEndData{ID: id, Round: t.snapshot().Rounds, Text: text, Usage: reply.Usage, ToolCalls: len(reply.Message.Calls())})
	return err
}

// charge passes on usage that s has stored: to the turns under way, and to the sessions above s.
func (s *Session) charge(ctx context.Context, usage model.Usage) {
	for t := scopeOf(ctx).turn; t != nil; t = t.outer {
		t.record(func(r *Result) { r.Usage = r.Usage.Add(usage) })
	}
	s.changed(ctx, "usage", "", "")
	for above := s.parent; above != nil; above = above.parent {
		_, _ = above.append(ctx, sessionlog.Entry{Type: sessionlog.UsageEntry, Usage: &usage, Source: s.id}) // its own next entry reports a full disk
		above.changed(ctx, "usage", "", "")
	}
}

// Consult asks a model one question outside the conversation, with no tools, and counts the cost for
// the session. The request passes the Request hooks, as every request must. An empty name is the session's model.
func (s *Session) Consult(ctx context.Context, modelName, system, question string) (string, error) {
	info, err := s.host.model(cmp.Or(modelName, s.modelName()))
	if err != nil {
		return "", err
	}
	req := &model.Request{Model: info.Name, System: system, Messages: []model.Message{model.Text(model.User, question)}, MaxTokens: info.MaxOutput, Session: s.id}
	req.Aside = true
	if veto := intercept(ctx, s, "request", req, requestHook); veto != nil {
		return "", veto
	}
	reply, err := s.host.provider().Stream(ctx, req, func(d model.Delta) {
		if d.Retry != nil {
			s.relay(s.Context(ctx), d)
		}
	})
	if err != nil {
		return "", err
	}
	_, err = s.append(ctx, sessionlog.Entry{Type: sessionlog.UsageEntry, Usage: &reply.Usage})
	s.charge(ctx, reply.Usage)
	if reply.Stop == model.StopRefusal {
		return "", errors.New("the model declined to answer")
	}
	return strings.TrimSpace(reply.Message.Text()), err
}
