// Package builtin holds what the built-in tools share. The tools are in the packages below it: the
// shell, files, the web and a task list.
//
// Every host has them, so they stand below core and know only [tool]. They check no permissions
// themselves: each declares its effects, and leaves out what a call hides.
package builtin

import (
	"context"
	"encoding/json"
	"strings"

	"kcode.invalid/kcode.git/core/tool"
)

// MaxText leaves room for a tool's notes, so that the host need not shorten the text again.
const MaxText = tool.MaxText - 1000

// Object returns the schema of an object with these properties, given as JSON, and no others.
func Object(properties string, required ...string) json.RawMessage {
	schema := `{"type":"object","properties":{` + properties + `},`
	if len(required) > 0 {
		schema += `"required":["` + strings.Join(required, `","`) + `"],`
	}
	return json.RawMessage(schema + `"additionalProperties":false}`)
}

// WithIntegers is [tool.Func] for arguments with integers, which a schema lets a model write as 10.0.
func WithIntegers[Args any](
	run func(context.Context, tool.Call, Args) (tool.Result, error),
) func(context.Context, tool.Call) (tool.Result, error) {
	return tool.Func(func(ctx context.Context, call tool.Call, fields map[string]any) (_ tool.Result, err error) {
		if call.Args, err = json.Marshal(fields); err != nil {
			return tool.Result{}, err
		}
		return tool.Func(run)(ctx, call)
	})
}

// Result pairs the text for a model with the same outcome for programs.
func Result(text string, structured any) (tool.Result, error) {
	data, err := json.Marshal(structured)
	return tool.Result{Text: text, Structured: data}, err
}

// WithNote puts a remark of the tool's own on a line after some output.
func WithNote(text, note string) string {
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text + "[" + note + "]"
}
