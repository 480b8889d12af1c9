package kage

import (
	"context"
	"slices"

	"github.com/oklog/ulid/v2"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/instance"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/suggest"
	"kcode.invalid/kcode.git/core/tool"
)

// What kcode calls a turn, kage calls a run; and what kcode calls a round, kage calls a turn.
//
// kage's handlers run in step with its loop, so most of its events are raised from hooks here. Those that
// stream come off the plugin's queue, and each hook first waits for that to be empty, to keep the order.

type fields = map[string]any

// hookEvents returns the events that are raised from hooks, and only tell of something.
func hookEvents() []string {
	return []string{
		"before_agent_start", "agent_start", "agent_end", "turn_start", "turn_end", "should_stop_after_turn",
		"message_end", "after_provider_response", "tool_call",
	}
}

// transformEvents returns the events whose handlers may replace the payload.
func transformEvents() []string {
	return []string{"transform_context", "before_provider_request", "compact_prepare"}
}

// busKind returns the kind of event on the bus that a streaming event is made from, or "".
func busKind(name string) string {
	switch name {
	case "message_start":
		return event.MessageStart
	case "message_update":
		return event.MessageDelta
	case "tool_update":
		return event.ToolProgress
	case "tool_result":
		return event.ToolFinished
	case "model_select", "thinking_level_select":
		return event.SessionChanged
	}
	return ""
}

// streamedPayload returns the payload of a streaming event, and whether the event on the bus counts as one.
func streamedPayload(name string, data event.Data, messageID string) (payload fields, ok bool) {
	switch d := data.(type) {
	case event.MessageStartData:
		return fields{"id": messageID}, true
	case event.MessageDeltaData:
		return fields{"id": messageID, "delta": d.Text}, true
	case event.ToolProgressData:
		return fields{"id": d.ID, "content": d.Text}, d.Caller == tool.ByModel
	case event.ToolFinishedData:
		return fields{"id": d.ID, "is_error": d.IsError, "text": d.Text}, d.Caller == tool.ByModel
	case event.SessionChangedData:
		ok = name == "model_select" && d.Field == "model" || name == "thinking_level_select" && d.Field == "effort"
		return fields{"prev": d.From, "next": d.To, "source": "set"}, ok
	}
	return nil, false
}

func (f *funcs) on(c bind.Call, name string, fn wire.Func) (int, error) {
	role := abi.RoleEvent
	switch transforms := slices.Contains(transformEvents(), name); {
	case transforms && !f.Holds("input-transform"):
		f.in.Warn(c, "%v", f.shared.NotGranted(name, "input-transform"))
		return noHandle, nil
	case transforms || name == "should_stop_after_turn":
		role = abi.RoleIntercept
	case busKind(name) == "" && !slices.Contains(hookEvents(), name):
		f.in.Warn(c, "kcode never raises the event %.80q%s", name, suggest.Hint(name, slices.Concat(hookEvents(), transformEvents())))
		return noHandle, nil
	}
	h, err := f.in.Register(role, name, fn)
	if err != nil {
		return noHandle, err
	}
	f.installHooks()
	if busKind(name) == "" {
		return f.handleFor(f.chains.Add(name, h)), nil
	}
	return f.handleFor(f.listen(name, h)), nil
}

func (f *funcs) listen(name string, h instance.Handler) (remove func()) {
	stop := f.in.Listen(busKind(name), func(ctx context.Context, e event.Event) error {
		state := f.session(core.SessionFrom(ctx), nil)
		payload, ok := streamedPayload(name, e.Data, state.messageID)
		if !ok || state.child {
			return nil
		}
		_, err := h.Invoke(ctx, payload)
		return err
	})
	return func() {
		stop()
		h.Unregister()
	}
}

// installHooks puts the instance in the agent's loop. A plugin that uses no event stays out of it.
func (f *funcs) installHooks() {
	if f.hooked {
		return
	}
	f.hooked = true
	f.in.Edit(func(ext *core.Extension) {
		ext.Hooks = core.Hooks{
			Input: f.deliverNotes, Request: f.beforeRequest, Reply: f.afterReply, TurnEnd: f.closeRun, Compaction: f.prepareCompaction,
		}
	})
	f.in.Listen(event.TurnFinished, f.afterRun)
	f.in.Listen(event.TurnError, f.afterRun)
}

// raise calls the handlers of an event in order, until one returns true, and reports whether one did.
func (f *funcs) raise(ctx context.Context, name string, payload any) bool {
	for _, h := range f.chains.Get(name) {
		result, err := h.Invoke(ctx, payload)
		if err != nil {
			f.in.ReportFailure(ctx, name, err)
		}
		if string(result) == "true" {
			return true
		}
	}
	return false
}

// catchUp keeps the order of events, unless the plugin is so far behind that it would hold up the turn.
func (f *funcs) catchUp(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, f.in.Limits.HookTime)
	defer cancel()
	_ = f.in.Plugin.Drain(ctx) // late events are still delivered
}

func (f *funcs) beforeRequest(ctx context.Context, s *core.Session, req *model.Request) error {
	if req.Aside { // a summary or an advisor's request is no turn of the conversation, but may repeat it
		req.Messages = f.session(s, nil).withTransformed(req.Messages)
		return f.transformRequest(ctx, s, req, func() {})
	}
	f.catchUp(ctx)
	var runStarts, turnStarts bool
	state := f.session(s, func(state *sessionState) {
		runStarts = !state.inRun
		if runStarts {
			state.replies, state.inTurn = 0, false
		}
		turnStarts = !state.inTurn // a request that is made again is the same turn
		state.inRun, state.inTurn, state.messageID = true, true, ulid.Make().String()
	})
	if runStarts && !state.child {
		if len(f.chains.Get("before_agent_start")) > 0 {
			f.raise(ctx, "before_agent_start", fields{"system_prompt": req.System, "first_user_message": lastPrompt(s)})
		}
		f.raise(ctx, "agent_start", fields{})
	}
	if turnStarts && !state.child {
		f.raise(ctx, "turn_start", fields{"index": state.replies})
	}
	original := req.Messages
	req.Messages = state.withTransformed(original)
	return f.transformRequest(ctx, s, req, func() {
		f.session(s, func(state *sessionState) { state.original, state.transformed = original, req.Messages })
	})
}

func lastPrompt(s *core.Session) string {
	for _, e := range slices.Backward(s.Entries()) {
		if e.IsPrompt() && len(e.Message.Blocks) > 0 {
			return e.Message.Blocks[0].Text
		}
	}
	return ""
}

func (f *funcs) afterReply(ctx context.Context, s *core.Session, r core.Round) error {
	state := f.session(s, func(state *sessionState) { state.replies, state.inTurn = r.Number, false })
	if state.child {
		return nil
	}
	f.catchUp(ctx)
	if r.ToolCalls > 0 && len(f.chains.Get("tool_call")) > 0 {
		for _, call := range lastReply(s).Calls() {
			f.raise(ctx, "tool_call", fields{"id": call.ID, "name": call.Name, "input": call.Args})
		}
	}
	usage := fields{"input": r.Usage.Input, "output": r.Usage.Output, "cache_read": r.Usage.CacheRead, "cache_write": r.Usage.CacheWrite}
	f.raise(ctx, "message_end", fields{"id": state.messageID, "usage": usage})
	f.raise(ctx, "after_provider_response", fields{"id": state.messageID, "usage": usage})
	turn := fields{"index": r.Number - 1, "had_tool_calls": r.ToolCalls > 0}
	f.raise(ctx, "turn_end", turn)
	turn["usage"] = usage
	if f.raise(ctx, "should_stop_after_turn", turn) && r.ToolCalls > 0 {
		return &core.Veto{Reason: "it ended the run"}
	}
	return nil
}

func lastReply(s *core.Session) model.Message {
	for _, e := range slices.Backward(s.Entries()) {
		if e.Type == sessionlog.MessageEntry && e.Message.Role == model.Assistant {
			return *e.Message
		}
	}
	return model.Message{}
}

// closeRun leaves agent_end to afterRun, since only the turn's last event says how it went.
func (f *funcs) closeRun(_ context.Context, s *core.Session) error {
	f.session(s, func(state *sessionState) {
		if state.inRun && !state.child {
			state.endedRuns++
		}
		state.inRun = false
	})
	return nil
}

func (f *funcs) afterRun(ctx context.Context, e event.Event) error {
	var due bool
	f.session(core.SessionFrom(ctx), func(state *sessionState) {
		due = state.endedRuns > 0
		if due {
			state.endedRuns--
		}
	})
	if due {
		f.raise(ctx, "agent_end", fields{"ok": e.Kind == event.TurnFinished})
	}
	return nil
}
