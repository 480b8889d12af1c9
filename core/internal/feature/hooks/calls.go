package hooks

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/internal/hookfile"
	"kcode.invalid/kcode.git/core/internal/slip"
	"kcode.invalid/kcode.git/core/internal/toolname"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/support/rawjson"
	"kcode.invalid/kcode.git/core/tool"
)

// ofCall is an occurrence about a call. more, which may be nil, returns the event's further input.
func (e *Engine) ofCall(event hookfile.Event, call tool.Call, more func() fields) occurrence {
	names := append(slices.Clip(toolname.Claude(call.Name)), call.Name)
	return occurrence{event: event, names: names, call: &call, input: func() fields {
		input := e.describeCall(call)
		if more != nil {
			maps.Copy(input, more())
		}
		return input
	}}
}

func (e *Engine) describeCall(call tool.Call) fields {
	return fields{"tool_name": toolname.Claude(call.Name)[0], "tool_use_id": call.ID, "tool_input": e.claudeArguments(call)}
}

func (e *Engine) claudeArguments(call tool.Call) json.RawMessage {
	return toolname.ClaudeArguments(call.Name, call.Args, call.Dir, e.host.Project().UserHome)
}

// ownArguments is the reverse of [Engine.claudeArguments]. It drops what only Claude Code's tool takes, such as a description.
func (e *Engine) ownArguments(call tool.Call, input json.RawMessage) json.RawMessage {
	t, found := e.host.Tool(call.Name)
	if !found || !toolname.IsBuiltin(call.Name) {
		return input
	}
	call.Args = input
	return slip.Arguments(call, call.Name, t.Schema)
}

// meets reports whether a call matches a hook's "if". It is matched as a deny rule is: on each command
// of a script, and in doubt it does match.
func (e *Engine) meets(call tool.Call, rule string) bool {
	name, _, _ := strings.Cut(rule, "(")
	own := toolname.Own(strings.TrimSpace(name))
	// A rule about files would also match a command that names them.
	if toolname.SubjectOf(own) == toolname.Path && own != call.Name && (own != "fs_edit" || call.Name != "fs_write") {
		return false
	}
	rules, _ := access.ParseClaudeRule(rule, "") // it was parsed when the hook was read
	return access.Engine{Deny: rules, UserHome: e.host.Project().UserHome}.Judge(permission.Bypass, call, true).Outcome != permission.Allow
}

// gate fires PreToolUse. What the user runs by hand is no call of the agent's, and fires nothing.
func (e *Engine) gate(ctx context.Context, call *tool.Call) error {
	if call.Caller == tool.ByUser {
		return nil
	}
	st := e.stateOf(core.SessionFrom(ctx))
	if veto := st.halted(); veto != nil {
		return veto
	}
	a := e.fire(ctx, e.ofCall(hookfile.PreToolUse, *call, nil))
	st.addNote(e.note(hookfile.PreToolUse, a.context...))
	switch {
	case a.blocked:
		return &core.Veto{Reason: e.bound(a.reason)}
	case a.halt != "":
		return &core.Veto{Reason: e.bound(a.halt)}
	case a.input == nil || rawjson.Equal(a.input, e.claudeArguments(*call)):
	case e.owner.May(ctx, Rewrite):
		call.Args = e.ownArguments(*call, a.input)
	default:
		a.approved = false // it was the changed call that the hook approved
	}
	pending := &pendingCall{}
	if a.approved {
		pending.approved = call.Args
	}
	st.change(func(st *state) { st.calls[call.ID] = pending })
	if a.question != "" {
		return &core.Question{Reason: e.bound(a.question)}
	}
	return nil
}

// permission uses a PreToolUse hook's approval, unless a later gate has changed the call, or else fires PermissionRequest.
func (e *Engine) permission(ctx context.Context, call tool.Call) (bool, error) {
	var known, approved bool
	e.stateOf(core.SessionFrom(ctx)).change(func(st *state) {
		pending := st.calls[call.ID]
		known, approved = pending != nil, pending != nil && rawjson.Equal(pending.approved, call.Args)
	})
	if known && !approved {
		a := e.fire(ctx, e.ofCall(hookfile.PermissionRequest, call, func() fields { return fields{"permission_suggestions": []any{}} }))
		if a.blocked {
			return false, &core.Veto{Reason: e.bound(a.reason)}
		}
		// It is too late to change the call, so an approval of another call is none.
		approved = a.approved && (a.input == nil || rawjson.Equal(a.input, e.claudeArguments(call)))
	}
	return approved && !e.leavesSandbox(call) && e.owner.May(ctx, Approve), nil
}

// leavesSandbox reports whether approving a call would let a command run with all of the user's rights, where
// others are confined. No hook was written with that in mind.
func (e *Engine) leavesSandbox(call tool.Call) bool {
	return slices.ContainsFunc(call.Effects, func(effect tool.Effect) bool { return effect.Kind == tool.Exec }) && e.host.Sandbox().Available
}

func (e *Engine) toolStart(ctx context.Context, call tool.Call) error {
	e.stateOf(core.SessionFrom(ctx)).change(func(st *state) {
		if pending := st.calls[call.ID]; pending != nil {
			pending.started = time.Now()
		}
	})
	return nil
}

// toolResult fires PostToolUse or PostToolUseFailure for a call that has run. What the hooks say comes as a note
// before the next round, since the model is told to follow nothing that a tool returns, and sees no result of a nested call.
func (e *Engine) toolResult(ctx context.Context, call tool.Call, result *tool.Result) error {
	st := e.stateOf(core.SessionFrom(ctx))
	var started time.Time
	st.change(func(st *state) {
		if pending := st.calls[call.ID]; pending != nil {
			started = pending.started
		}
		delete(st.calls, call.ID)
	})
	if started.IsZero() || ctx.Err() != nil {
		return nil
	}
	took := time.Since(started).Milliseconds()
	f := e.ofCall(hookfile.PostToolUse, call, func() fields { return fields{"tool_response": e.response(call, *result), "duration_ms": took} })
	if result.Failed() {
		f = e.ofCall(hookfile.PostToolUseFailure, call, func() fields {
			return fields{"error": failure(*result), "is_interrupt": false, "duration_ms": took}
		})
	}
	a := e.fire(ctx, f)
	st.addNote(e.note(f.event, append(a.context, a.reason)...))
	if a.output != nil && e.owner.May(ctx, Rewrite) {
		// The other forms of the result would still hold what the hook may have taken out.
		result.Text, result.Structured, result.Content = textOf(a.output), nil, nil
	}
	if e.has(hookfile.PostToolBatch) && core.SessionFrom(ctx) != nil {
		finished := e.describeCall(call)
		finished["tool_response"] = result.Text
		st.change(func(st *state) { st.batch = append(st.batch[max(0, len(st.batch)-maxNotes):], finished) })
	}
	return nil
}

func failure(result tool.Result) string {
	if result.ExitCode != 0 {
		return fmt.Sprintf("Exit code %d\n%s", result.ExitCode, result.Text)
	}
	return result.Text
}
