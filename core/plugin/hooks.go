package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/suggest"
	"kcode.invalid/kcode.git/core/tool"
)

// The intercept points.
const (
	pointRequest    = "core.provider.request"
	pointCompaction = "core.compaction.gate"
	pointContinue   = "core.continuation.decide"
	pointToolError  = "core.tool.error"
)

// join adds a handler to the chain of a point, and lets set put the point's hook in place.
func (c *call) join(role, point string, fn funcRef, set func(g *guest, hooks *core.Hooks)) error {
	h, err := c.handle(role, point, fn)
	if err == nil {
		c.edit(func(ext *core.Extension) {
			c.chains[point] = append(slices.Clip(c.chains[point]), h)
			set(c.guest, &ext.Hooks)
		})
	}
	return err
}

// verdict is what the handler of a gate, a transform or an intercept returned.
type verdict struct {
	Veto    json.RawMessage `json:"veto"`
	Rewrite json.RawMessage `json:"rewrite"`
	Text    json.RawMessage `json:"text"`
	Args    json.RawMessage `json:"args"`
}

// chain shows each handler of a point the payload as those before it left it. It returns the first
// veto. A handler that fails is reported, and changes nothing.
func (g *guest) chain(ctx context.Context, point string, payload func() any, apply func(verdict) error) error {
	g.mu.Lock()
	handlers := g.chains[point]
	g.mu.Unlock()
	for _, h := range handlers {
		value, err := h.invoke(ctx, payload())
		var v verdict
		switch kind := shape(value); {
		case err != nil || kind == "nil" || isEmpty(value) || string(value) == "true":
		case kind == "string" && h.role == roleInput:
			err = apply(verdict{Text: value})
		// A table such as {block = true} was meant to do something, and must not pass in silence.
		case kind != "table" || json.Unmarshal(value, &v) != nil || v.Veto == nil && v.Rewrite == nil && v.Text == nil && v.Args == nil:
			err = fmt.Errorf(`it returned %.80s; return nil to pass, {veto = "reason"} to refuse, or {%s = ...} to change it`,
				value, cmp.Or(map[string]string{roleInput: "text", roleGate: "args"}[h.role], "rewrite"))
		case !isNil(v.Veto) && string(v.Veto) != "false":
			// The host names the plugin, and so do many plugins.
			return &core.Veto{Reason: clip(strings.TrimPrefix(asText(v.Veto), g.slot.name+": "))}
		default:
			err = apply(v)
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			g.skipped(ctx, point, err)
		}
	}
	return nil
}

// skipped reports a handler of a chain that failed.
func (g *guest) skipped(ctx context.Context, point string, err error) {
	g.slot.loader.outside.failed(err)
	// Unlike the guest's other warnings this one repeats: each is a check that did not happen.
	g.host.Warn(core.WithOrigin(ctx, g.slot.source, ""), "plugin %q: its %s handler failed, and kcode went on without it: %v", g.slot.name, point, err)
}

// field returns what a verdict gives for one field, directly or inside its rewrite.
func (v verdict) field(pick func(verdict) json.RawMessage) json.RawMessage {
	var inner verdict
	if isNil(pick(v)) && json.Unmarshal(v.Rewrite, &inner) == nil {
		v = inner
	}
	return pick(v)
}

func (c *call) onInput(fn funcRef) error {
	return c.join(roleInput, roleInput, fn, func(g *guest, hooks *core.Hooks) { hooks.Input = g.transformInput })
}

func (g *guest) transformInput(ctx context.Context, _ *core.Session, in *core.Input) error {
	return g.chain(ctx, roleInput,
		func() any { return map[string]string{"text": in.Text, "source": in.Source, "intent": in.Intent} },
		func(v verdict) error {
			if err := decode(v.field(func(v verdict) json.RawMessage { return v.Text }), &in.Text); err != nil {
				return fmt.Errorf("text %w", err)
			}
			return nil
		})
}

func (c *call) onTool(fn funcRef) error {
	return c.join(roleGate, roleGate, fn, func(g *guest, hooks *core.Hooks) { hooks.Gate = g.gate })
}

type callPayload struct {
	Tool   string          `json:"tool"`
	Args   json.RawMessage `json:"args"`
	Caller string          `json:"caller,omitempty"`
}

func (g *guest) gate(ctx context.Context, call *tool.Call) error {
	// A runtime would fail to read them, and whoever wrote the call would have opened the gate.
	if nestsDeeper(call.Args, maxArgumentDepth) {
		return &core.Veto{Reason: fmt.Sprintf("arguments that are nested more than %d deep cannot be checked", maxArgumentDepth)}
	}
	return g.chain(ctx, roleGate,
		func() any { return callPayload{call.Name, call.Args, call.Caller} },
		func(v verdict) error {
			args := v.field(func(v verdict) json.RawMessage { return v.Args })
			if isNil(args) {
				return nil
			}
			if args = asObject(args); shape(args) != "table" {
				return errors.New("args must be a table with named fields")
			}
			changed := *call
			changed.Args = args
			changed.Effects, _ = g.host.Effects(ctx, changed) // no pattern covers a call that has none
			if call.Caller == g.slot.source {
				if err := g.mayRun(changed); err != nil {
					return err
				}
			}
			*call = changed
			return nil
		})
}

func (c *call) intercept(point string, fn funcRef) error {
	points := []string{pointRequest, pointCompaction, pointContinue, pointToolError}
	if !slices.Contains(points, point) {
		return fmt.Errorf("unknown point %.80q%s", point, cmp.Or(suggest.Hint(point, points), "; there are "+strings.Join(points, ", ")))
	}
	return c.join(roleIntercept, point, fn, func(g *guest, hooks *core.Hooks) {
		switch point {
		case pointRequest:
			hooks.Request, hooks.Compaction = g.interceptRequest, g.interceptCompaction
		case pointCompaction:
			hooks.Compaction = g.interceptCompaction
		case pointContinue:
			hooks.Continue = g.interceptContinue
		case pointToolError:
			hooks.ToolResult = g.interceptToolError
		}
	})
}

// nothingToRewrite is for the points that only decide.
func nothingToRewrite(verdict) error { return nil }

func (g *guest) interceptCompaction(ctx context.Context, s *core.Session, c *core.Compaction) error {
	err := g.chain(ctx, pointCompaction, func() any {
		return map[string]any{"reason": c.Reason, "tokens": c.Tokens, "tools_in_flight": 0}
	}, nothingToRewrite)
	if err != nil || !g.holds("input-transform") {
		return err
	}
	return screenTranscript(s, c, func(req *model.Request) error { return g.interceptRequest(ctx, s, req) })
}

func (g *guest) interceptContinue(ctx context.Context, _ *core.Session, r core.Round) error {
	return g.chain(ctx, pointContinue, func() any {
		return map[string]any{"rounds": r.Number, "tool_calls": r.ToolCalls, "usage": r.Usage}
	}, nothingToRewrite)
}

func (g *guest) interceptToolError(ctx context.Context, call tool.Call, result *tool.Result) error {
	if result.Denied || !result.Failed() || ctx.Err() != nil {
		return nil
	}
	type hinted struct {
		Hint string `json:"hint,omitempty"`
	}
	payload := struct {
		callPayload
		Message string `json:"message"`
		hinted
	}{callPayload: callPayload{call.Name, call.Args, call.Caller}, Message: clip(result.Text)}
	err := g.chain(ctx, pointToolError, func() any { return payload }, func(v verdict) error { return decode(v.Rewrite, &payload.hinted) })
	if hint := clip(payload.Hint); hint != "" && !strings.Contains(result.Text, hint) {
		result.Text += "\n\nHint: " + hint
	}
	return err
}
