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
	"kcode.invalid/kcode.git/core/support/plain"
)

const (
	// maxBadCalls is how many tool calls in a row the service may reject before the turn fails.
	maxBadCalls = 3
	// maxOverflows is how often one request is made smaller. Once is enough unless the window is unknown.
	maxOverflows = 5
)

// ask gets and stores the model's next reply. When a request fails for a reason that kcode can do
// something about, it does that and asks again.
func (t *turn) ask(ctx context.Context) (*model.Reply, error) {
	tried := map[error]int{}
	for {
		reply, err := t.request(ctx)
		if err == nil {
			return reply, t.storeReply(ctx, reply)
		}
		if err := t.recoverFrom(ctx, err, tried); err != nil {
			return nil, err
		}
	}
}

// recoverFrom returns nil if the request is worth sending again. tried counts the remedies used so far, by cause.
func (t *turn) recoverFrom(ctx context.Context, failure error, tried map[error]int) error {
	is := func(cause error, most int) bool {
		if !errors.Is(failure, cause) || tried[cause] == most {
			return false
		}
		tried[cause]++
		return true
	}
	var err error
	switch {
	case t.deferRefusedTools(ctx, failure):
	case is(model.ErrOverflow, maxOverflows):
		err = t.recoverFromOverflow(ctx)
	case is(model.ErrImage, 1):
		t.host.Warn(ctx, "the model service refused an image, so the images so far are left out")
		_, err = t.append(ctx, sessionlog.Entry{Type: sessionlog.RepairEntry, Kind: "images"})
	case is(model.ErrStaleThinking, 1):
		_, err = t.append(ctx, sessionlog.Entry{Type: sessionlog.RepairEntry, Kind: "thinking"})
	case is(model.ErrBadCall, maxBadCalls):
		t.relay(ctx, model.Delta{Retry: &model.Retry{Attempt: tried[model.ErrBadCall], Of: maxBadCalls, Cause: failure}})
		err = t.appendNote(ctx, "Your last tool call was not run, as the model service found it invalid. "+
			"Send it again, with a tool that you were given and arguments that fit its schema. The service said: "+failure.Error())
	case errors.Is(failure, model.ErrUnavailable) && t.fallBack(ctx, failure):
		t.relay(ctx, model.Delta{Retry: &model.Retry{Attempt: 1, Of: 1, Cause: errors.New("the fallback model takes over")}})
		clear(tried) // Another model has other limits.
	default:
		return failure
	}
	if err != nil {
		return fmt.Errorf("%w; %w", failure, err)
	}
	return nil
}

func (t *turn) request(ctx context.Context) (*model.Reply, error) {
	info, err := t.host.modelToAsk(ctx, t.modelName())
	if err != nil {
		return nil, err
	}
	req := &model.Request{
		Model: info.Name, System: t.system, Messages: t.window().Messages(), Tools: t.offer.specs,
		MaxTokens: info.MaxOutput, Effort: t.effort(), Schema: t.in.Schema, Session: t.id,
	}
	if t.ending.continuing {
		req.Schema = nil // The service would hold the rest of the reply to the whole schema.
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

func (s *Session) relay(ctx context.Context, d model.Delta) {
	switch {
	case d.Text != "":
		s.emit(ctx, event.MessageDeltaData{Text: d.Text})
	case d.Thinking != "":
		s.emit(ctx, event.MessageThinkingData{Text: d.Thinking})
	case d.Call != "":
		s.emit(ctx, event.MessageCallData{Tool: d.Call})
	case d.Args != "":
		s.emit(ctx, event.MessageArgumentsData{Text: d.Args})
	case d.Warning != "":
		s.host.Warn(ctx, "%s", d.Warning)
	case d.Retry != nil:
		r := d.Retry
		s.emit(ctx, event.MessageRetryData{Message: fmt.Sprint(r.Cause), Attempt: r.Attempt, Of: r.Of, WaitMS: r.Wait.Milliseconds()})
	}
}

func (t *turn) storeReply(ctx context.Context, reply *model.Reply) error {
	ctx = WithOrigin(ctx, "", event.Model)
	text := reply.Message.Text()
	t.record(func(r *Result) {
		r.Rounds++
		if !t.ending.reminded && !t.ending.continuing { // Otherwise the answer so far stays until the next is whole.
			r.Text = text
		}
	})
	if shared := t.sharedRounds(); shared != nil {
		shared.used.Add(1)
	}
	e := sessionlog.Entry{Type: sessionlog.MessageEntry, Message: &reply.Message, Usage: &reply.Usage}
	if reply.Stop == model.StopLength {
		e.Kind = sessionlog.CutOffKind
	}
	id, err := t.append(ctx, e)
	t.charge(ctx, reply.Usage)
	t.emit(ctx, event.MessageEndData{ID: id, Round: t.snapshot().Rounds, Text: text, Usage: reply.Usage,
		ToolCalls: len(reply.Message.Calls())})
	return err
}

// charge passes on usage that s has stored: to the turns under way, and to the sessions above s.
func (s *Session) charge(ctx context.Context, usage model.Usage) {
	for t := scopeOf(ctx).turn; t != nil; t = t.outer {
		t.record(func(r *Result) { r.Usage = r.Usage.Add(usage) })
	}
	s.changed(ctx, "usage", "", "")
	for above := s.parent; above != nil; above = above.parent {
		_, _ = above.append(ctx, sessionlog.Entry{Type: sessionlog.UsageEntry, Usage: &usage,
			Source: s.id}) // its own next entry reports a full disk
		above.changed(ctx, "usage", "", "")
	}
}

// Consult asks a model one question outside the conversation, with no tools, and counts the cost for
// the session. The request passes the Request hooks, as every request must. An empty name is the session's model.
// It is for kcode's own modules, and may change in any release.
func (s *Session) Consult(ctx context.Context, modelName, system, question string) (string, error) {
	reply, err := s.consult(ctx, modelName, system, question)
	if err != nil {
		return "", err
	}
	if reply.Stop == model.StopLength {
		return "", errors.New("the answer was cut off at the model's output limit")
	}
	return strings.TrimSpace(reply.Message.Text()), nil
}

func (s *Session) consult(ctx context.Context, modelName, system, question string) (*model.Reply, error) {
	info, err := s.host.modelToAsk(ctx, cmp.Or(modelName, s.modelName()))
	if err != nil {
		return nil, err
	}
	messages := []model.Message{model.Text(model.User, question)}
	return s.askAside(ctx, &model.Request{Model: info.Name, System: system, Messages: messages, MaxTokens: info.MaxOutput})
}

// askAside sends a request whose reply is no part of the conversation. A refusal is an error.
func (s *Session) askAside(ctx context.Context, req *model.Request) (*model.Reply, error) {
	req.Aside, req.Session = true, s.id
	if veto := intercept(ctx, s, "request", req, requestHook); veto != nil {
		return nil, veto
	}
	reply, err := s.host.provider().Stream(ctx, req, func(d model.Delta) {
		if d.Retry != nil || d.Warning != "" {
			s.relay(s.Context(ctx), d)
		}
	})
	if err != nil {
		return nil, err
	}
	_, err = s.append(ctx, sessionlog.Entry{Type: sessionlog.UsageEntry, Usage: &reply.Usage})
	s.charge(ctx, reply.Usage)
	if reply.Stop == model.StopRefusal {
		return nil, refusalError(reply)
	}
	return reply, err
}

// refusalError gives the service's explanation of a refusal, or else the model's own words.
func refusalError(reply *model.Reply) error {
	const advice = "reword the request, or try another model"
	if why := plain.Clip(plain.Line(cmp.Or(reply.Refusal, reply.Message.Text())), 1000); why != "" {
		return fmt.Errorf("the model declined to answer (%s); %s", why, advice)
	}
	return errors.New("the model declined to answer; " + advice)
}
