// Package slip mends the harmless slips in a model's call of a built-in tool, each of which would
// otherwise cost a round. A slip is harmless if the call can mean only one thing.
package slip

import (
	"bytes"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"kcode.invalid/kcode.git/core/internal/toolname"
	"kcode.invalid/kcode.git/core/support/rawjson"
	"kcode.invalid/kcode.git/core/tool"
)

// Name returns the built-in tool that a model means by a name which it was not given.
func Name(called string) string {
	for _, namespace := range []string{"functions.", "default_api.", "default_api:", "tools."} {
		called = strings.TrimPrefix(called, namespace)
	}
	return toolname.Own(strings.TrimSpace(called))
}

// remarks are arguments that only explain a call, or ask for what kcode does anyway.
var remarks = []string{
	"description", "explanation", "reason", "justification", "thought", "comment", "instruction", "prompt", "title", "-n",
}

type property struct {
	Type any   `json:"type"`
	Enum []any `json:"enum"`
}

// Arguments returns the call's arguments as the tool's schema wants them. called is the name that the
// model used. The caller checks that the result is valid.
func Arguments(call tool.Call, called string, schema json.RawMessage) json.RawMessage {
	var declared struct{ Properties map[string]property }
	var fields map[string]json.RawMessage
	if json.Unmarshal(schema, &declared) != nil || json.Unmarshal(call.Args, &fields) != nil || fields == nil {
		return call.Args
	}
	// A list that came as text must be a list before its items can be renamed.
	for _, name := range []string{"items", "todos", "plan"} {
		if value, given := fields[name]; given {
			fields[name] = retype(value, property{Type: "array"})
		}
	}
	renamed := toolname.OwnArguments(call.Name, rawjson.Of(fields))
	clear(fields)
	_ = json.Unmarshal(renamed, &fields) // it is an object, as it was before
	for name, value := range toolname.Implied(called) {
		if _, given := fields[name]; !given {
			fields[name] = rawjson.Of(value)
		}
	}
	maps.DeleteFunc(fields, func(name string, value json.RawMessage) bool {
		_, known := declared.Properties[name]
		return !known && (slices.Contains(remarks, name) || isWorkingDirectory(name, value, call.Dir))
	})
	if call.Name == "subagent" {
		delete(fields, "model") // which skills for Claude Code tell the model to give; here the kind decides it
	}
	for name, value := range fields {
		fields[name] = retype(value, declared.Properties[name])
	}
	if _, given := fields["action"]; !given && call.Name == "job" {
		fields["action"] = jobAction(fields)
	}
	// A number can only mean one ID. In place of a path or a text it is more likely a mistake.
	var number json.Number
	if declared.Properties["id"].Type == "string" && json.Unmarshal(fields["id"], &number) == nil && number != "" {
		fields["id"] = rawjson.Of(number.String())
	}
	if command, given := fields["command"]; given && toolname.SubjectOf(call.Name) == toolname.Command {
		fields["command"] = joinCommand(command)
	}
	return rawjson.Of(fields)
}

// jobAction returns the action that a call of job leaves out. Only a write takes input, and a read changes nothing.
func jobAction(fields map[string]json.RawMessage) json.RawMessage {
	var input string
	if json.Unmarshal(fields["input"], &input) == nil && input != "" {
		return rawjson.Of("write")
	}
	return rawjson.Of("read")
}

func isWorkingDirectory(name string, value json.RawMessage, dir string) bool {
	var path string
	if name != "workdir" && name != "cwd" || json.Unmarshal(value, &path) != nil {
		return false
	}
	return filepath.Clean(path) == "." || filepath.Clean(path) == dir
}

// retype takes a number, a boolean or a list out of quotes, and mends the letter case of a choice.
func retype(value json.RawMessage, want property) json.RawMessage {
	var text string
	if !bytes.HasPrefix(value, []byte(`"`)) || json.Unmarshal(value, &text) != nil {
		return value
	}
	text = strings.TrimSpace(text)
	for _, choice := range want.Enum {
		if word, ok := choice.(string); ok && strings.EqualFold(word, text) {
			return rawjson.Of(word)
		}
	}
	if want.Type == "boolean" {
		text = strings.ToLower(text)
	}
	if slices.Contains([]any{"integer", "number", "boolean", "array"}, want.Type) && json.Valid([]byte(text)) {
		return []byte(text)
	}
	return value
}

// joinCommand turns a list of words, as Codex's shell takes, into a command.
func joinCommand(value json.RawMessage) json.RawMessage {
	var words []string
	if json.Unmarshal(value, &words) != nil || len(words) == 0 {
		return value
	}
	isShell := slices.Contains([]string{"bash", "sh"}, filepath.Base(words[0]))
	if len(words) == 1 || len(words) == 3 && isShell && (words[1] == "-c" || words[1] == "-lc") {
		return rawjson.Of(words[len(words)-1])
	}
	for i, word := range words {
		quoted, err := syntax.Quote(word, syntax.LangBash)
		if err != nil {
			return value
		}
		words[i] = quoted
	}
	return rawjson.Of(strings.Join(words, " "))
}
