package kage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/hostapi"
	"kcode.invalid/kcode.git/core/plugin/internal/kage/translate"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/core/tool"
)

type toolSpec struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
	Risk        string          `json:"risk"`
	Execute     wire.Func       `json:"execute"`
}

func (f *funcs) addTool(c bind.Call, spec toolSpec, shadow bool) error {
	if spec.Execute == "" {
		return errors.New("execute is missing; it must be a function")
	}
	readOnly := !slices.Contains([]string{"write", "network", "exec"}, spec.Risk)
	t := tool.Tool{Name: spec.Name, Description: spec.Description, Schema: spec.Schema, ReadOnly: readOnly}
	return f.shared.AddTool(c, t, spec.Execute, shadow, readResult)
}

func (f *funcs) registerTool(c bind.Call, spec toolSpec) error { return f.addTool(c, spec, false) }

func (f *funcs) overrideTool(c bind.Call, spec toolSpec) error {
	if _, ok := hostapi.BuiltinTool(f.host, spec.Name); !ok {
		f.in.Warn(c, "override_tool: no built-in tool is named %.80q, so it is added as a new one", spec.Name)
		return f.registerTool(c, spec)
	}
	// No manifest has told the policy of this.
	declared := *f.in.Config
	declared.Grants = append(slices.Clip(declared.Grants), manifest.Grant{Capability: "replace-builtin"})
	if err := f.in.Plugin.Group.Allow(c, &declared); err != nil {
		return err
	}
	return f.addTool(c, spec, true)
}

// readResult differs from [hostapi.ReadResult] in that a field named "error" is data like any other.
func readResult(value json.RawMessage) tool.Result {
	var fields struct {
		Text       json.RawMessage `json:"text"`
		Structured json.RawMessage `json:"structured"`
		IsError    json.RawMessage `json:"is_error"`
	}
	if wire.TypeOf(value) != wire.Table || json.Unmarshal(value, &fields) != nil {
		return hostapi.ReadResult(value)
	}
	result := tool.Result{Text: wire.Text(fields.Text), Structured: fields.Structured, IsError: string(fields.IsError) == "true"}
	if wire.IsNil(fields.Text) {
		result.Text, result.Structured = string(value), value
	}
	return result
}

type commandSpec struct {
	Name        string              `json:"name"`
	Description string              `json:"description"`
	Aliases     wire.List[string]   `json:"aliases"`
	Args        translate.Arguments `json:"args"`
	Handler     wire.Func           `json:"handler"`
}

func (f *funcs) registerCommand(_ bind.Call, spec commandSpec) error {
	usage, err := translate.Usage(spec.Args)
	if err != nil {
		return err
	}
	h, err := f.in.Register(abi.RoleCommand, spec.Name, spec.Handler)
	if err != nil {
		return err
	}
	return f.shared.AddCommand(core.Command{
		Name: spec.Name, Description: spec.Description, Aliases: spec.Aliases, Hint: usage,
		Choices: func(*core.Session) []core.Item { return translate.Choices(spec.Args) },
		Run: func(ctx context.Context, s *core.Session, typed string) (core.Output, error) {
			parsed, err := translate.Parse(spec.Args, typed)
			if err != nil {
				return core.Output{}, fmt.Errorf("%w; the command is /%s %s", err, spec.Name, usage)
			}
			output, err := f.shared.TextOutput(ctx, h, typed, nil, parsed)
			f.current().applyFork(ctx, s)
			return output, err
		},
	})
}

// current returns the functions of the instance that ran the latest handler, which after a restart is not f's.
func (f *funcs) current() *funcs {
	if in := f.in.Plugin.Current(); in != nil {
		if successor, ok := in.API.(*funcs); ok {
			return successor
		}
	}
	return f
}

func (f *funcs) registerKey(c bind.Call, chord json.RawMessage, fn wire.Func) (int, error) {
	var spec struct{ Key, Description string }
	if json.Unmarshal(chord, &spec.Key) != nil && json.Unmarshal(chord, &spec) != nil {
		return noHandle, errors.New(`chord must be a string such as "ctrl+alt+k", or {key = ..., description = ...}`)
	}
	remove, err := f.shared.BindKey(spec.Key, fn, spec.Description, f.shared.TextOutput)
	if _, refused := errors.AsType[*hostapi.NotGrantedError](err); refused {
		f.in.Warn(c, "%v", err)
		return noHandle, nil
	}
	if err != nil {
		return noHandle, err
	}
	return f.handleFor(remove), nil
}
