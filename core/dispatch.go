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
	"kcode.invalid/kcode.git/core/internal/logstore"
	"kcode.invalid/kcode.git/core/internal/picture"
	"kcode.invalid/kcode.git/core/internal/spill"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/rawjson"
	"kcode.invalid/kcode.git/core/support/suggest"
	"kcode.invalid/kcode.git/core/tool"
)

// maxDepth bounds calls made from within calls.
const maxDepth = 8

// Call runs a tool the way that every call is run, whoever makes it: validate, gates, permission, run,
// result hooks, bound, event. Every failure is an error result.
//
// A call made with the context of another is a part of that one: it has its session and its limits.
// Caller defaults to the user.
func (h *Host) Call(ctx context.Context, call tool.Call) tool.Result { return h.call(ctx, call, false) }

func (h *Host) call(ctx context.Context, call tool.Call, typed bool) tool.Result {
	if scopeOf(ctx).intent == "" {
		ctx = WithOrigin(ctx, "", event.User)
	}
	return h.dispatch(ctx, call, dispatchOptions{typed: typed, fault: h.Ready(ctx)})
}

// dispatchOptions holds what is true of one call only. It is an argument, and no part of the context,
// so that the calls which this one makes cannot inherit it.
type dispatchOptions struct {
	// typed marks a call that the user spelled out, which is its own approval.
	typed bool
	// fault, if set, is reported in place of running the call.
	fault error
	// part is set if the call is one of several that are approved together.
	part *part
	// store, if set, gets the result before the event that shows it.
	store func(tool.Result, sessionlog.CallRecord)
}

func (h *Host) dispatch(ctx context.Context, call tool.Call, opts dispatchOptions) tool.Result {
	call = h.locate(ctx, call)
	sc := scopeOf(ctx)
	siblings := sc.made
	sc.made = &logstore.InnerCalls{}
	ctx = sc.in(ctx)
	started := eventCall(call)
	t, fault := h.prepareCall(sc, &call)
	started.Effects = call.Effects
	h.Emit(ctx, event.ToolStartedData{Call: started})
	if opts.fault != nil {
		fault = opts.fault
	}
	if fault != nil {
		call.Effects = nil // they served to show the call, and nothing will come of them
	}
	watcher := call
	call.OnProgress = func(text string) {
		watcher.Progress(text)
		h.Emit(ctx, event.ToolProgressData{ID: watcher.ID, Caller: watcher.Caller, Text: text})
	}
	var result tool.Result
	var took time.Duration
	if fault == nil {
		result, fault = h.admitAndRun(ctx, t, &call, opts, &took)
	}
	if fault != nil {
		result = tool.Errorf("%v", fault)
	}
	if result.Text == "" && result.Structured != nil {
		result.Text = string(result.Structured)
	}
	h.toolResult(insideCall(ctx, call), call, &result)
	if call.Caller == tool.ByModel {
		images, note := picture.FitAll(result.Images)
		result.Images, result.Text = images, result.Text+note
	}
	shown := result
	shown.Text = h.bound(call, result.Text)
	if call.Caller == tool.ByModel {
		result = shown
	}
	record := logstore.RecordOf(call.Name, result, took)
	record.Calls = sc.made.List()
	siblings.Add(record, call.Args, result)
	if opts.store != nil {
		opts.store(result, record)
	}
	h.Emit(ctx, finished(call, shown, took))
	return result
}

// bound limits text for the model, which can read the rest from a file, and merely cuts it for
// the events of other callers, who get the whole result themselves.
func (h *Host) bound(call tool.Call, text string) string {
	if call.Caller == tool.ByModel {
		return spill.BoundTo(h.outputDir(), text, cmp.Or(call.MaxText, tool.MaxText))
	}
	return strings.ToValidUTF8(text[:min(len(text), tool.MaxText)], "")
}

// locate fills in where a call is made.
func (h *Host) locate(ctx context.Context, call tool.Call) tool.Call {
	sc := scopeOf(ctx)
	call.Caller, call.Root, call.Dir = cmp.Or(call.Caller, tool.ByUser), h.Project().Root, h.Project().Dir
	if call.ID == "" {
		call.ID = "call_" + ulid.Make().String()
	}
	call.ReadHashes = h.readHashes.For(call.Caller)
	if sc.session != nil {
		call.ReadHashes = sc.session.readHashes.For(call.Caller)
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
func (h *Host) admitAndRun(
	ctx context.Context, t *mountedTool, call *tool.Call, opts dispatchOptions, took *time.Duration,
) (_ tool.Result, err error) {
	defer bug.Catch(&err, call.Name)
	denial, err := h.admitCall(ctx, t, call, opts)
	if err != nil {
		return tool.Result{}, err
	}
	if opts.part != nil && opts.part.abandoned {
		return tool.Result{}, errOtherPartFailed
	}
	if denial != nil {
		return h.deny(ctx, *call, *denial), nil
	}
	if opts.part != nil {
		if err := opts.part.awaitTurn(); err != nil {
			return tool.Result{}, err
		}
	}
	inner := scopeOf(insideCall(ctx, *call))
	inner.call = call
	inner.readOnly = inner.readOnly || t.ReadOnly
	ctx = inner.in(ctx)
	admitted := *call
	lasting := context.WithoutCancel(ctx)
	call.OnChange = func(path string) error { return h.fileChange(lasting, admitted, FileChange{Path: path}) }
	call.OnBuild = func(path string) error { return h.fileChange(lasting, admitted, FileChange{Path: path, Output: true}) }
	call.OnMove = func(from, to string) error {
		return h.fileChange(lasting, admitted, FileChange{Path: to, MovedFrom: from})
	}
	defer h.shareWithCommands(admitted)()
	defer func(began time.Time) { *took = time.Since(began) }(time.Now())
	return run(ctx, t, *call)
}

// admitCall takes a prepared call through all that may refuse it, and leaves it as it is to run.
func (h *Host) admitCall(ctx context.Context, t *mountedTool, call *tool.Call, opts dispatchOptions) (*Denial, error) {
	asked := call.Args
	question, veto := h.gate(insideCall(ctx, *call), call, t)
	if veto != nil {
		return &Denial{Reason: veto.Error()}, nil
	}
	if !bytes.Equal(asked, call.Args) {
		if err := t.prepare(call); err != nil {
			return nil, fmt.Errorf("after a gate changed the call: %w", err)
		}
		// The user approved what they typed, and not what a gate made of it.
		opts.typed = opts.typed && rawjson.Equal(asked, call.Args)
	}
	h.restrict(ctx, call)
	denial := h.permit(ctx, t, call, opts, question)
	if ctx.Err() != nil {
		return nil, errors.New("not run: interrupted")
	}
	if denial != nil {
		return denial, nil
	}
	if veto := h.toolStart(insideCall(ctx, *call), *call); veto != nil {
		return &Denial{Reason: veto.Error()}, nil
	}
	return nil, nil
}

// prepareCall finds a call's tool, and prepares the call for it.
func (h *Host) prepareCall(sc scope, call *tool.Call) (t *mountedTool, err error) {
	defer bug.Catch(&err, call.Name)
	if t, err = h.findTool(sc, *call); err != nil {
		return nil, err
	}
	return t, t.prepare(call)
}

// prepare validates a call's arguments, and fills in its effects. It gives what effects it can for arguments that are
// not valid, so that a front end can say which file a failed call was about.
func (t *mountedTool) prepare(call *tool.Call) error {
	var invalid error
	call.Args, invalid = t.validate(call.Args)
	err := bug.Run(call.Name, func() (err error) {
		call.Effects, err = t.effects(*call)
		return err
	})
	if invalid != nil {
		return invalid
	}
	return err
}

func (t *mountedTool) effects(call tool.Call) ([]tool.Effect, error) {
	if t.Effects == nil {
		return nil, nil
	}
	return t.Effects(call)
}

func (h *Host) findTool(sc scope, call tool.Call) (*mountedTool, error) {
	c := h.catalog.Load()
	t := c.find(call.Name, call.Caller)
	if call.Caller == tool.ByModel && sc.turn != nil {
		t = cmp.Or(sc.turn.offer.finders[call.Name], t)
	}
	switch {
	case t == nil:
		return nil, fmt.Errorf("unknown tool %q%s", call.Name, suggest.Hint(call.Name, c.names()))
	case sc.depth >= maxDepth:
		return nil, fmt.Errorf("%s was not run: calls are nested %d deep, which is the limit", call.Name, maxDepth)
	case call.Caller == tool.ByModel && sc.session.disallows(call.Name):
		return nil, fmt.Errorf("%s was not run: a command or a skill that is in use has it in its disallowed-tools", call.Name)
	case call.Caller == tool.ByCodeMode && !sc.session.mayUse(call.Name):
		return nil, fmt.Errorf("this agent does not have the tool %s", call.Name)
	}
	return t, nil
}

func run(ctx context.Context, t *mountedTool, call tool.Call) (tool.Result, error) {
	result, err := t.Run(ctx, call)
	if err != nil && ctx.Err() != nil {
		return result, errors.New(logstore.InterruptedCall) //nolint:staticcheck // a message for the model
	}
	return result, err
}

// validate returns the arguments to run with, which are args unless optional ones were null.
func (t *mountedTool) validate(args json.RawMessage) (json.RawMessage, error) {
	args, err := t.compiled().Arguments(args)
	if err != nil {
		return args, fmt.Errorf("invalid arguments for %s: %w", t.Name, err)
	}
	return args, nil
}
