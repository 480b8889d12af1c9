package core

import (
	"encoding/json"
	"time"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/tool"
)

func eventCall(call tool.Call) event.Call {
	args := call.Args
	if !json.Valid(args) {
		args = json.RawMessage("{}")
	}
	return event.Call{ID: call.ID, Tool: call.Name, Args: args, Caller: call.Caller, Parent: call.Parent, Effects: call.Effects}
}

func finished(call tool.Call, result tool.Result, took time.Duration) event.ToolFinishedData {
	data := event.ToolFinishedData{
		Call:       eventCall(call),
		IsError:    result.IsError,
		Denied:     result.Denied,
		DurationMS: took.Milliseconds(),
		Text:       result.Text,
		Diff:       result.Diff,
		ExitCode:   result.ExitCode,
		Changes:    result.Changes,
	}
	if len(result.Structured) <= 4*tool.MaxText {
		data.Structured = result.Structured
	}
	return data
}
