package hostapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/tool"
)

// interruptGrace is how long the handlers of a result may still take once its call has been interrupted.
const interruptGrace = 5 * time.Second

// onToolResult is the hook behind core.tool.result and then core.tool.error.
func (f *Funcs) onToolResult(ctx context.Context, call tool.Call, result *tool.Result) error {
	f.interceptResult(ctx, call, result)
	return f.interceptToolError(ctx, call, result)
}

// resultFields are the parts of a result that a handler may change.
type resultFields struct {
	Text       string          `json:"text"`
	Structured json.RawMessage `json:"structured,omitempty"`
	Diff       string          `json:"diff,omitempty"`
	IsError    bool            `json:"is_error"`
}

func (f *Funcs) interceptResult(ctx context.Context, call tool.Call, result *tool.Result) {
	if len(f.chains.Get(pointToolResult)) == 0 {
		return
	}
	// What an interrupted command printed is stored too, so an interruption must not skip a redaction.
	lasting, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(interruptGrace, stop) })()
	d := decision{
		point: pointToolResult,
		payload: func() any {
			return struct {
				ToolCall
				resultFields
				Denied bool `json:"denied"`
			}{ToolCall{call.Name, shallow(call.Args), call.Caller}, fieldsOf(result), result.Denied}
		},
		apply: func(v verdict) error { return f.rewriteResult(result, v) },
	}
	// A handler that may redact must not be skipped. The call has run, so the turn goes on without its result.
	if f.Holds("input-transform") {
		d.failed = func(err error) {
			f.plugin.Group.Failed(err)
			f.host.Warn(core.WithOrigin(ctx, f.plugin.Source, ""),
				"plugin %q: its %s handler failed, so the result was withheld: %v", f.plugin.Name, pointToolResult, err)
			withhold(result, fmt.Sprintf("The call ran, but its result was withheld, since %s failed to check it. "+
				"If it is large, ask for less.", f.plugin.Name))
		}
	}
	err := f.decide(lasting, d)
	switch veto, vetoed := errors.AsType[*core.Veto](err); {
	case err == nil:
	case vetoed && f.Holds("input-transform"):
		withhold(result, fmt.Sprintf("The call ran, but its result was withheld by %s: %s", f.plugin.Name, veto.Reason))
	case vetoed:
		f.reportSkipped(ctx, pointToolResult, f.NotGranted("withholding a result", "input-transform"))
	case f.Holds("input-transform"):
		withhold(result, fmt.Sprintf("The call was interrupted before %s had seen its result.", f.plugin.Name))
	}
}

// shallow leaves out a value that a runtime would fail to read, which would skip the handler.
func shallow(value json.RawMessage) json.RawMessage {
	if wire.NestsDeeper(value, maxArgumentDepth) || !json.Valid(value) {
		return nil
	}
	return value
}

func fieldsOf(result *tool.Result) resultFields {
	return resultFields{Text: result.Text, Structured: shallow(result.Structured), Diff: result.Diff, IsError: result.IsError}
}

func withhold(result *tool.Result, text string) {
	result.Text, result.IsError = text, true
	result.Structured, result.Content, result.Images, result.Diff = nil, nil, nil, ""
}

// rewriteResult applies a verdict. A result says the same thing in several forms, so when a handler takes
// something out of the text, each other form that it has left as it was is dropped: it may still hold that.
func (f *Funcs) rewriteResult(result *tool.Result, v verdict) error {
	shown := fieldsOf(result)
	edit := resultFields{Text: shown.Text, Diff: shown.Diff, IsError: shown.IsError}
	if err := wire.Decode(v.Rewrite, &edit); err != nil {
		return fmt.Errorf("rewrite: %w", err)
	}
	if err := wire.Decode(v.Text, &edit.Text); err != nil {
		return fmt.Errorf("text %w", err)
	}
	// Text that is not UTF-8 does not come back from a plugin byte for byte, and that is no change.
	oldText, oldDiff := wire.AsSent(shown.Text), wire.AsSent(shown.Diff)
	newText := edit.Text != shown.Text && edit.Text != oldText
	newDiff := edit.Diff != shown.Diff && edit.Diff != oldDiff
	newStructured := !wire.IsNil(edit.Structured) && !wire.Equal(edit.Structured, shown.Structured)
	if !newText && !newDiff && !newStructured && edit.IsError == shown.IsError {
		return nil
	}
	if !f.Holds("input-transform") {
		return f.NotGranted("changing a result", "input-transform")
	}
	if newText && !strings.Contains(edit.Text, oldText) {
		result.Structured, result.Diff = nil, ""
	}
	if newStructured {
		result.Structured = edit.Structured
	}
	if newDiff {
		result.Diff = edit.Diff
	}
	result.Text, result.Content = edit.Text, nil
	result.IsError = edit.IsError || result.Denied
	return nil
}
