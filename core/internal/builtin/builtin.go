// Package builtin holds the tools that every agent has: the shell, files, search, the web and a
// task list. They check no permissions themselves, beyond leaving out what a call hides.
package builtin

import (
	"context"
	"encoding/json"
	"os/exec"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core/tool"
)

// Options configures a [Set].
type Options struct {
	// Environ returns the environment of the next command, with credentials already removed.
	Environ func() []string
	// OutputDir is where long output is saved. It is made on demand; empty saves nothing.
	OutputDir string
	// UserHome is what "~" means in a path. It must be the permission engine's.
	UserHome string
	// Denies, if set, reports whether the rules refuse a call. It is asked about the target of a redirect.
	Denies func(context.Context, tool.Call) bool
}

// Set is the built-in tools and their state. It is safe for concurrent use.
type Set struct {
	options Options
	shell   func() (string, error)
	jobs    jobs
	seen    sightings
	// changing is held from loading a file to saving it, so that no change is lost to another.
	changing sync.Mutex
}

// New returns the tools. [Set.Close] ends the commands that they leave running.
func New(options Options) *Set {
	return &Set{
		options: options,
		seen:    sightings{all: map[string]map[sighting]string{}, fresh: map[string]map[string]string{}},
		shell: sync.OnceValues(func() (string, error) {
			if path, err := exec.LookPath("bash"); err == nil {
				return path, nil
			}
			return exec.LookPath("/bin/sh")
		}),
	}
}

// Tools returns the tools, always in the same order.
func (s *Set) Tools() []tool.Tool {
	return []tool.Tool{
		s.bashTool(), s.jobTool(), s.readTool(), s.writeTool(), s.editTool(),
		s.listTool(), s.globTool(), s.grepTool(), s.fetchTool(), todoTool(),
	}
}

// Close stops every command and waits for them. It is safe to call twice.
func (s *Set) Close() { s.jobs.close() }

// object returns the schema of an object with these properties, given as JSON, and no others.
func object(properties string, required ...string) json.RawMessage {
	schema := `{"type":"object","properties":{` + properties + `},`
	if len(required) > 0 {
		schema += `"required":["` + strings.Join(required, `","`) + `"],`
	}
	return json.RawMessage(schema + `"additionalProperties":false}`)
}

// counting is [tool.Func] for arguments with integers, which a schema lets a model write as 10.0.
func counting[Args any](run func(context.Context, tool.Call, Args) (tool.Result, error)) func(context.Context, tool.Call) (tool.Result, error) {
	return tool.Func(func(ctx context.Context, call tool.Call, fields map[string]any) (_ tool.Result, err error) {
		if call.Args, err = json.Marshal(fields); err != nil {
			return tool.Result{}, err
		}
		return tool.Func(run)(ctx, call)
	})
}

// result pairs the text for a model with the same outcome for programs.
func result(text string, structured any) (tool.Result, error) {
	data, err := json.Marshal(structured)
	return tool.Result{Text: text, Structured: data}, err
}

// withNote puts a remark of the tool's own on a line after some output.
func withNote(text, note string) string {
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text + "[" + note + "]"
}
