package plugin

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/oklog/ulid/v2"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/plugin/internal/kage"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/suggest"
	"kcode.invalid/kcode.git/core/tool"
)

// kage calls a turn a run, and a round a turn. Its handlers run in step with the loop, so most of its
// events are raised from hooks. Those that stream come off the plugin's queue, which each hook first
// lets run dry.

const (
	hookedEvents  = "before_agent_start agent_start agent_end turn_start turn_end should_stop_after_turn message_end after_provider_response tool_call"
	chainedEvents = "transform_context before_provider_request compact_prepare"
)

// streamed returns the kind of bus event that a kage event is made from, and its payload, which is nil
// for a bus event that does not count.
func streamed(name string) (kind string, payload func(data event.Fields, message string) any) {
	selected := func(field string) func(event.Fields, string) any {
		return func(data event.Fields, _ string) any {
			return onlyIf(data["field"] == field, event.Fields{"prev": data["from"], "next": data["to"], "source": "set"})
		}
	}
	switch name {
	case "message_start":
		return event.MessageStart, func(_ event.Fields, message string) any { return event.Fields{"id": message} }
	case "message_update":
		return event.MessageDelta, func(data event.Fields, message string) any { return event.Fields{"id": message, "delta": data["text"]} }
	case "tool_update":
		return event.ToolProgress, func(data event.Fields, _ string) any {
			return onlyIf(data["caller"] == tool.ByModel, event.Fields{"id": data["id"], "content": data["text"]})
		}
	case "tool_result":
		return event.ToolFinished, func(data event.Fields, _ string) any {
			return onlyIf(data["caller"] == tool.ByModel, event.Fields{"id": data["id"], "is_error": data["is_error"], "text": data["text"]})
		}
	case "model_select":
		return event.SessionChanged, selected("model")
	case "thinking_level_select":
		return event.SessionChanged, selected("effort")
	}
	return "", nil
}

func onlyIf(counts bool, payload any) any {
	if !counts {
		return nil
	}
	return payload
}

func (c *call) on(name string, fn funcRef) (int, error) {
	kind, payload := streamed(name)
	known := strings.Fields(hookedEvents + " " + chainedEvents)
	role := roleEvent
	switch chained := slices.Contains(strings.Fields(chainedEvents), name); {
	case chained && !c.holds("input-transform"):
		c.warn(c.ctx, "%v", c.notGranted(name, "input-transform"))
		return 0, nil
	case chained || name == "should_stop_after_turn":
		role = roleIntercept
	case kind == "" && !slices.Contains(known, name):
		c.warn(c.ctx, "kcode never raises the event %.80q%s", name, suggest.Hint(name, known))
		return 0, nil
	}
	h, err := c.handle(role, name, fn)
	if err != nil {
		return 0, err
	}
	g := c.guest
	g.hookKage()
	if kind == "" {
		return g.remover(g.link(name, h)), nil
	}
	stop := g.listen(kind, func(ctx context.Context, e event.Event) (err error) {
		state := g.session(core.SessionFrom(ctx), nil)
		if arg := payload(e.Fields(), state.message); arg != nil && !state.child {
			_, err = h.invoke(ctx, arg)
		}
		return err
	})
	return g.remover(func() {
		stop()
		h.drop()
	}), nil
}

// link adds a handler to the end of a chain.
func (g *guest) link(name string, h handler) (remove func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.chains[name] = append(slices.Clip(g.chains[name]), h)
	return func() {
		g.mu.Lock()
		g.chains[name] = slices.DeleteFunc(slices.Clone(g.chains[name]), func(other handler) bool { return other == h })
		g.mu.Unlock()
		h.drop()
	}
}

func (g *guest) linked(name string) []handler {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.chains[name]
}

// hookKage puts the guest in the loop. A plugin that uses no event stays out of it.
func (g *guest) hookKage() {
	g.mu.Lock()
	hooked := g.kage.hooked
	g.kage.hooked = true
	g.mu.Unlock()
	if hooked {
		return
	}
	g.edit(func(ext *core.Extension) {
		ext.Hooks = core.Hooks{Input: g.deliverNotes, Request: g.beforeRequest, Reply: g.afterReply, TurnEnd: g.closeRun, Compaction: g.prepareCompaction}
	})
	g.listen(event.TurnFinished, g.afterRun)
	g.listen(event.TurnError, g.afterRun)
}

// raise calls the handlers of an event in order, and reports whether one returned true.
func (g *guest) raise(ctx context.Context, name string, payload any) bool {
	for _, h := range g.linked(name) {
		result, err := h.invoke(ctx, payload)
		if string(result) == "true" {
			return true
		}
		if err != nil && ctx.Err() == nil {
			g.slot.loader.outside.failed(err)
			g.warn(ctx, "its handler for %s failed: %v", name, err)
		}
	}
	return false
}

// transform passes a payload down a chain, and returns what came out, or nil if no handler returned
// anything. The payload is made only if there is a handler.
func (g *guest) transform(ctx context.Context, name string, payload func() any) (changed json.RawMessage) {
	for _, h := range g.linked(name) {
		var arg any = changed
		if changed == nil {
			arg = payload()
		}
		if result, err := h.invoke(ctx, arg); !isNil(result) {
			changed = result
		} else if err != nil && ctx.Err() == nil {
			g.skipped(ctx, name, err)
		}
	}
	return changed
}

// catchUp keeps the order of events, unless the plugin is so far behind that it would hold up the turn.
func (g *guest) catchUp(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, g.limits.HookTime)
	defer cancel()
	_ = g.slot.drain(ctx) // late events are still delivered
}

func (g *guest) beforeRequest(ctx context.Context, s *core.Session, req *model.Request) error {
	g.catchUp(ctx)
	var opening, fresh bool
	state := g.session(s, func(state *kageSession) {
		if opening = !state.running; opening {
			state.running, state.replies, state.asked = true, 0, false
		}
		fresh, state.asked, state.message = !state.asked, true, ulid.Make().String()
	})
	if opening && !state.child {
		if len(g.linked("before_agent_start")) > 0 {
			g.raise(ctx, "before_agent_start", event.Fields{"system_prompt": req.System, "first_user_message": lastPrompt(s)})
		}
		g.raise(ctx, "agent_start", event.Fields{})
	}
	if fresh && !state.child { // a request that is made again is the same turn
		g.raise(ctx, "turn_start", event.Fields{"index": state.replies})
	}
	// What transform_context returned stands for the history that it was made from, for as long as the
	// conversation goes on from there.
	original := req.Messages
	if n := len(state.original); n > 0 && n <= len(original) && reflect.DeepEqual(state.original, original[:n]) {
		req.Messages = slices.Concat(state.history, original[n:])
	}
	return g.runTransforms(ctx, s, req, func() {
		g.session(s, func(state *kageSession) { state.original, state.history = original, req.Messages })
	})
}

// runTransforms passes a request down both chains, and calls replaced if the first gave a new history.
func (g *guest) runTransforms(ctx context.Context, s *core.Session, req *model.Request, replaced func()) error {
	if err := g.transformContext(ctx, s, req, replaced); err != nil {
		return &core.Veto{Reason: clip("transform_context returned a malformed conversation: " + err.Error())}
	}
	if err := g.transformRequest(ctx, s, req); err != nil {
		return &core.Veto{Reason: clip("before_provider_request returned a malformed request: " + err.Error())}
	}
	return nil
}

func lastPrompt(s *core.Session) string {
	for _, e := range slices.Backward(s.Entries()) {
		if e.IsPrompt() && len(e.Message.Blocks) > 0 {
			return e.Message.Blocks[0].Text
		}
	}
	return ""
}

func (g *guest) transformContext(ctx context.Context, s *core.Session, req *model.Request, replaced func()) error {
	var translator kage.Translator
	changed := g.transform(ctx, "transform_context", func() any {
		translator.Entries = s.Entries()
		return translator.Messages(req.Messages)
	})
	if changed == nil {
		return nil
	}
	var messages []kage.Message
	if err := decode(changed, &messages); err != nil {
		return err
	}
	if err := translator.SetMessages(req, messages); err != nil {
		return err
	}
	if err := checkConversation(req.Messages); err != nil {
		return err
	}
	replaced()
	return nil
}

func (g *guest) transformRequest(ctx context.Context, s *core.Session, req *model.Request) error {
	var translator kage.Translator
	changed := g.transform(ctx, "before_provider_request", func() any {
		translator.Entries = s.Entries()
		return translator.Request(req)
	})
	if changed == nil {
		return nil
	}
	var request struct {
		kage.Request
		Temperature, Thinking json.RawMessage
	}
	if err := decode(changed, &request); err != nil {
		return err
	}
	if err := translator.SetRequest(req, request.Request); err != nil {
		return err
	}
	if !isNil(request.Temperature) || !isNil(request.Thinking) {
		g.warn(ctx, "before_provider_request: temperature and thinking have no effect in kcode; level sets how much the model thinks")
	}
	return checkConversation(req.Messages)
}

func (g *guest) afterReply(ctx context.Context, s *core.Session, r core.Round) error {
	state := g.session(s, func(state *kageSession) { state.replies, state.asked = r.Number, false })
	if state.child {
		return nil
	}
	g.catchUp(ctx)
	if r.ToolCalls > 0 && len(g.linked("tool_call")) > 0 {
		for _, call := range lastReply(s).Calls() {
			g.raise(ctx, "tool_call", event.Fields{"id": call.ID, "name": call.Name, "input": call.Args})
		}
	}
	usage := map[string]int{"input": r.Usage.Input, "output": r.Usage.Output, "cache_read": r.Usage.CacheRead, "cache_write": r.Usage.CacheWrite}
	g.raise(ctx, "message_end", event.Fields{"id": state.message, "usage": usage})
	g.raise(ctx, "after_provider_response", event.Fields{"id": state.message, "usage": usage})
	turn := event.Fields{"index": r.Number - 1, "had_tool_calls": r.ToolCalls > 0}
	g.raise(ctx, "turn_end", turn)
	turn["usage"] = usage
	if g.raise(ctx, "should_stop_after_turn", turn) && r.ToolCalls > 0 {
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
func (g *guest) closeRun(_ context.Context, s *core.Session) error {
	g.session(s, func(state *kageSession) {
		if state.running && !state.child {
			state.unannounced++
		}
		state.running = false
	})
	return nil
}

func (g *guest) afterRun(ctx context.Context, e event.Event) error {
	var due bool
	g.session(core.SessionFrom(ctx), func(state *kageSession) { due, state.unannounced = state.unannounced > 0, max(state.unannounced-1, 0) })
	if due {
		g.raise(ctx, "agent_end", event.Fields{"ok": e.Kind == event.TurnFinished})
	}
	return nil
}

func (g *guest) prepareCompaction(ctx context.Context, s *core.Session, c *core.Compaction) error {
	plan := struct {
		Transcript  string `json:"transcript"`
		Instruction string `json:"instruction"`
		Prompt      string `json:"prompt"`
		Model       string `json:"model"`
		Summary     string `json:"summary,omitempty"`
	}{Transcript: c.Transcript, Instruction: c.Instruction, Prompt: c.Transcript, Summary: c.Summary}
	changed := g.transform(ctx, "compact_prepare", func() any {
		plan.Model = s.Status().Model
		return plan
	})
	if err := decode(changed, &plan); err != nil {
		return fmt.Errorf("compact_prepare: %w", err)
	}
	c.Transcript, c.Instruction, c.Summary = plan.Prompt, plan.Instruction, plan.Summary
	return screenTranscript(s, c, func(req *model.Request) error { return g.runTransforms(ctx, s, req, func() {}) })
}
