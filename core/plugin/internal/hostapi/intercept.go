package hostapi

import (
	"context"
	"fmt"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/tool"
)

// The intercept points.
const (
	pointRequest    = "core.provider.request"
	pointCompaction = "core.compaction.gate"
	pointContinue   = "core.continuation.decide"
	pointToolError  = "core.tool.error"
	pointToolResult = "core.tool.result"
)

func (f *Funcs) intercept(_ bind.Call, point string, fn wire.Func) error {
	var setHook func(*core.Hooks)
	switch point {
	case pointRequest:
		setHook = func(hooks *core.Hooks) { hooks.Request = f.interceptRequest }
	case pointCompaction:
		setHook = func(hooks *core.Hooks) { hooks.Compaction = f.interceptCompaction }
	case pointContinue:
		setHook = func(hooks *core.Hooks) { hooks.Continue = f.interceptContinue }
	case pointToolResult, pointToolError:
		setHook = func(hooks *core.Hooks) {
			hooks.ToolResult = f.onToolResult
			hooks.Redacts = hooks.Redacts || point == pointToolResult && f.Holds("input-transform")
		}
	default:
		points := []string{pointRequest, pointCompaction, pointContinue, pointToolResult, pointToolError}
		return fmt.Errorf("unknown point %.80q%s", point, bind.HintOrList(point, points))
	}
	return f.addToChain(abi.RoleIntercept, point, fn, setHook)
}

func (f *Funcs) interceptCompaction(ctx context.Context, _ *core.Session, c *core.Compaction) error {
	return f.decide(ctx, decision{point: pointCompaction, payload: func() any {
		return map[string]any{"reason": c.Reason, "tokens": c.Tokens, "tools_in_flight": 0}
	}})
}

func (f *Funcs) interceptContinue(ctx context.Context, _ *core.Session, r core.Round) error {
	return f.decide(ctx, decision{point: pointContinue, payload: func() any {
		return map[string]any{"rounds": r.Number, "tool_calls": r.ToolCalls, "usage": r.Usage}
	}})
}

func (f *Funcs) interceptToolError(ctx context.Context, call tool.Call, result *tool.Result) error {
	if len(f.chains.Get(pointToolError)) == 0 || result.Denied || !result.Failed() || ctx.Err() != nil {
		return nil
	}
	type hinted struct {
		Hint string `json:"hint,omitempty"`
	}
	payload := struct {
		ToolCall
		Message string `json:"message"`
		hinted
	}{ToolCall: ToolCall{call.Name, call.Args, call.Caller}, Message: wire.Clip(result.Text)}
	err := f.decide(ctx, decision{
		point:   pointToolError,
		payload: func() any { return payload },
		apply:   func(v verdict) error { return wire.Decode(v.Rewrite, &payload.hinted) },
	})
	if hint := wire.Clip(payload.Hint); hint != "" && !strings.Contains(result.Text, hint) {
		result.Text += "\n\nHint: " + hint
	}
	return err
}
