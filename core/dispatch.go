package core

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/oklog/ulid/v2"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/bug"
	"kcode.invalid/kcode.git/core/internal/spill"
	"kcode.invalid/kcode.git/core/internal/suggest"
	"kcode.invalid/kcode.git/core/tool"
)

// maxDepth bounds calls made from within calls.
const maxDepth = 8

// Call runs a tool the way that every call is run, whoever makes it: validate, gates, permission, run,
// error hooks, bound, event. Every failure is an error result.
//
// A call made with the context of another is a part of that one: it has its session and its limits.
// Caller defaults to the user.
func (h *Host) Call(ctx context.Context, call tool.Call) tool.Result {
	if scopeOf(ctx).intent == "" {
		ctx = WithOrigin(ctx, "", event.User)
	}
	return h.dispatch(ctx, call, h.Ready(ctx), nil)
}

// dispatch reports a fault, if given one, in place of running the call. keep, if set, gets the result
// before the event that shows it.
func (h *Host) dispatch(ctx context.Context, call tool.Call, fault error, keep func(tool.Result, CallRecord)) tool.Result {
	call = h.place(ctx, call)
	sc := scopeOf(ctx)
	siblings := sc.made
	sc.made = &innerCalls{}
	ctx = sc.in(ctx)
	h.Emit(ctx, event.ToolStarted, callData(call))
	watcher := call
	call.OnProgress = func(text string) {
		watcher.Progress(text)
		h.Emit(ctx, event.ToolProgress, event.Data{"id": watcher.ID, "caller": watcher.Caller, "text": text})
	}
	var result tool.Result
	var took time.Duration
	if fault == nil {
		result, fault = h.admitAndRun(ctx, &call, &took)
	}
	if fault != nil {
		result = tool.Errorf("%v", fault)
	}
	if result.Text == "" && result.Structured != nil {
		result.Text = string(result.Structured)
	}
	if !result.Denied && failed(call, result) && ctx.Err() == nil {
		result.Text += h.hints(ctx, call, result)
	}
	shown := result
	shown.Text = h.bound(call, result.Text)
	if call.Caller == tool.ByModel {
		result = shown
	}
	record := recordOf(call.Name, result, took)
	record.Calls = sc.made.list()
	siblings.add(record, call.Args, result)
	if keep != nil {
		keep(result, record)
	}
	h.Emit(ctx, event.ToolFinished, finishedData(call, shown, took))
	return result
}

// bound limits text for the model, which can read the rest from a file, and merely cuts it for
// the events of other callers, who get the whole result themselves.
func (h *Host) bound(call tool.Call, text string) string {
	if call.Caller == tool.ByModel {
		return spill.Bound(h.outputDir(), text)
	}
	return strings.ToValidUTF8(text[:min(len(text), tool.MaxText)], "")
}

// place fills in where a call is made.
func (h *Host) place(ctx context.Context, call tool.Call) tool.Call {
	sc := scopeOf(ctx)
	call.Caller, call.Root, call.Dir = cmp.Or(call.Caller, tool.ByUser), h.Project().Root, h.Project().Dir
	if call.ID == "" {
		call.ID = "call_" + ulid.Make().String()
	}
	if sc.session != nil {
		call.Session, call.Root, call.Dir = sc.session.id, sc.session.root, sc.session.dir
	}
	if sc.call != nil {
		call.Parent = sc.call.ID
	}
	if len(bytes.TrimSpace(call.Args)) == 0 {
		call.Args = json.RawMessage("{}")
	}
	return call
}

// admitAndRun sets took to the time that the tool ran, without the gates and the wait for approval.
func (h *Host) admitAndRun(ctx context.Context, call *tool.Call, took *time.Duration) (_ tool.Result, err error) {
	defer bug.Catch(&err, call.Name)
	sc := scopeOf(ctx)
	t, err := h.findTool(sc, *call)
	if err != nil {
		return tool.Result{}, err
	}
	if call.Args, err = t.validate(call.Args); err != nil {
		return tool.Result{}, err
	}
	// The gates run as a part of the call, so that one which calls a tool cannot recurse without end.
	inner := sc
	inner.call, inner.depth, inner.typed = &tool.Call{ID: call.ID}, sc.depth+1, false
	asked := call.Args
	if veto := h.gate(inner.in(ctx), call); veto != nil {
		return h.deny(ctx, *call, Denial{Reason: veto.Error()}), nil
	}
	if !bytes.Equal(asked, call.Args) {
		if call.Args, err = t.validate(call.Args); err != nil {
			return tool.Result{}, fmt.Errorf("after a gate changed the call: %w", err)
		}
		// The user approved what they typed, and not what a gate made of it.
		sc.typed = sc.typed && sameJSON(asked, call.Args)
		ctx = sc.in(ctx)
	}
	call.Hidden = h.engine(ctx).Hider(*call)
	if denial := h.permit(ctx, t, *call); ctx.Err() != nil {
		return tool.Result{}, errors.New("not run: interrupted")
	} else if denial != nil {
		return h.deny(ctx, *call, *denial), nil
	}
	inner.call, inner.readOnly = call, sc.readOnly || t.ReadOnly
	defer func(began time.Time) { *took = time.Since(began) }(time.Now())
	return run(inner.in(ctx), t, *call)
}

func (h *Host) findTool(sc scope, call tool.Call) (*mountedTool, error) {
	c := h.catalog.Load()
	t := c.find(call.Name, call.Caller)
	switch {
	case t == nil:
		return nil, fmt.Errorf("unknown tool %q%s", call.Name, suggest.Hint(call.Name, c.names()))
	case sc.depth >= maxDepth:
		return nil, fmt.Errorf("%s was not run: calls are nested %d deep, which is the limit", call.Name, maxDepth)
	case call.Caller == tool.ByCodeMode && !sc.session.mayUse(call.Name):
		return nil, fmt.Errorf("this agent does not have the tool %s", call.Name)
	}
	return t, nil
}

func (h *Host) gate(ctx context.Context, call *tool.Call) error {
	return h.each(ctx, "gate", func(hooks *Hooks) error {
		if hooks.Gate == nil {
			return nil
		}
		seen := *call
		err := hooks.Gate(ctx, &seen)
		if err == nil {
			call.Args = seen.Args
		}
		return err
	})
}

func run(ctx context.Context, t *mountedTool, call tool.Call) (tool.Result, error) {
	result, err := t.Run(ctx, call)
	if err != nil && ctx.Err() != nil {
		return result, errors.New(interruptedCall) //nolint:staticcheck // a message for the model
	}
	return result, err
}

// failed includes a command that exited non-zero, which is no error of the tool.
func failed(call tool.Call, result tool.Result) bool {
	return result.IsError || exitCode(call.Name, result) != 0
}

func (h *Host) hints(ctx context.Context, call tool.Call, result tool.Result) (text string) {
	sc := scopeOf(ctx)
	sc.depth++
	if sc.depth > maxDepth {
		return ""
	}
	sc.typed = false // the user spelled out the call that failed, and none that a hook makes
	ctx = sc.in(ctx)
	_ = h.each(ctx, "tool error", func(hooks *Hooks) error { // there is nothing left to veto
		if hooks.ToolError == nil {
			return nil
		}
		hint, err := hooks.ToolError(ctx, call, result)
		if hint != "" && !strings.Contains(result.Text, hint) {
			text += "\n\nHint: " + hint
		}
		return err
	})
	return text
}

func callData(call tool.Call) event.Data {
	args := call.Args
	if !json.Valid(args) {
		args = json.RawMessage("{}")
	}
	return event.Data{"id": call.ID, "tool": call.Name, "args": args, "caller": call.Caller, "parent": call.Parent}
}

func finishedData(call tool.Call, result tool.Result, took time.Duration) event.Data {
	data := callData(call)
	data["is_error"], data["denied"], data["duration_ms"] = result.IsError, result.Denied, took.Milliseconds()
	data["text"], data["diff"] = result.Text, result.Diff
	if n := len(result.Structured); n > 0 && n <= 4*tool.MaxText {
		data["structured"] = result.Structured
	}
	return data
}
