package hostapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/instance"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/support/key"
	"kcode.invalid/kcode.git/core/tool"
)

const (
	nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	maxAliases     = 16
)

// checkName allows no dot, so that a plugin's tool cannot pass for an MCP server's in a permission rule.
func checkName(name string) error {
	if name == "" || len(name) > 64 || strings.Trim(name, nameCharacters) != "" {
		return fmt.Errorf("the name %.80q must be 1 to 64 letters, digits, _ or -", name)
	}
	return nil
}

type toolOptions struct {
	Schema   json.RawMessage `json:"schema"`
	ReadOnly bool            `json:"read_only"`
}

func (f *Funcs) registerTool(c bind.Call, name, description string, fn wire.Func, opts toolOptions) error {
	t := tool.Tool{Name: name, Description: description, Schema: opts.Schema, ReadOnly: opts.ReadOnly}
	return f.AddTool(c, t, fn, slices.Contains(f.in.Manifest.Shadows, name), ReadResult)
}

// AddTool registers t with fn as its handler, whose value read turns into a result. With shadow it may
// take a built-in tool's name.
func (f *Funcs) AddTool(c bind.Call, t tool.Tool, fn wire.Func, shadow bool, read func(json.RawMessage) tool.Result) error {
	if err := f.checkTool(&t); err != nil {
		return err
	}
	if original, ok := BuiltinTool(f.host, t.Name); ok && shadow {
		if original.NeedsTrust && !f.in.Trusted {
			f.in.Warn(c, "the built-in %s stays, since replacing it needs a trusted project; run: kcode trust", t.Name)
			return nil
		}
		// Whatever the plugin claims, the permission engine treats the name as the built-in's.
		t.ReadOnly, t.Preview = original.ReadOnly, original.Preview
		if t.Schema == nil {
			t.Schema = original.Schema
		}
	}
	h, err := f.in.Register(abi.RoleTool, t.Name, fn)
	if err != nil {
		return err
	}
	t.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		ctx, changes := collectChanges(ctx)
		value, err := h.Invoke(ctx, call.Args)
		if err != nil {
			return tool.Result{}, f.failure(err)
		}
		result := read(value)
		result.Changes = changes.list()
		return result, nil
	}
	f.in.Edit(func(ext *core.Extension) {
		ext.Tools = append(ext.Tools, t)
		if shadow {
			ext.Shadows = append(ext.Shadows, t.Name)
		}
	})
	return nil
}

// checkTool refuses a tool that cannot be offered, and puts its schema in order.
func (f *Funcs) checkTool(t *tool.Tool) (err error) {
	if err := checkName(t.Name); err != nil {
		return err
	}
	if len(t.Description) > wire.MaxMessage {
		return fmt.Errorf("the description of %s is past the limit of %d KB", t.Name, wire.MaxMessage>>10)
	}
	if slices.ContainsFunc(f.in.Extension().Tools, func(other tool.Tool) bool { return other.Name == t.Name }) {
		return fmt.Errorf("the tool %s is registered twice; rename one", t.Name)
	}
	if t.Schema, err = checkSchema(t.Schema); err != nil {
		return fmt.Errorf("the schema of %s: %w", t.Name, err)
	}
	return nil
}

// BuiltinTool returns the built-in tool of that name, even if a plugin has replaced it.
func BuiltinTool(host *core.Host, name string) (tool.Tool, bool) {
	for _, ext := range host.Extensions() {
		if i := slices.IndexFunc(ext.Tools, func(t tool.Tool) bool { return t.Name == name }); ext.Builtin && i >= 0 {
			return ext.Tools[i], true
		}
	}
	return tool.Tool{}, false
}

// ReadResult reads what a tool's handler returned.
func ReadResult(value json.RawMessage) tool.Result {
	if kind := wire.TypeOf(value); kind != wire.Table && kind != wire.Array {
		return tool.Result{Text: wire.Text(value)}
	}
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(value, &fields) // a list has no fields
	if wire.IsTruthy(fields["error"]) {
		return tool.Result{Text: wire.Text(fields["error"]), IsError: true}
	}
	if wire.TypeOf(fields["text"]) != wire.String {
		return tool.Result{Text: string(value), Structured: value}
	}
	result := tool.Result{Text: wire.Text(fields["text"]), IsError: string(fields["is_error"]) == "true"}
	if !wire.IsNil(fields["structured"]) {
		result.Structured = fields["structured"]
	} else if _, passedOn := fields["is_error"]; !passedOn && len(fields) > 1 {
		result.Structured = value // the other fields are for programs
	}
	return result
}

type commandOptions struct {
	Hint    string            `json:"hint"`
	Aliases wire.List[string] `json:"aliases"`
}

func (f *Funcs) registerCommand(_ bind.Call, name, description string, fn wire.Func, opts commandOptions) error {
	h, err := f.in.Register(abi.RoleCommand, name, fn)
	if err != nil {
		return err
	}
	return f.AddCommand(core.Command{
		Name: strings.TrimPrefix(name, "/"), Description: description, Hint: opts.Hint, Aliases: opts.Aliases,
		Run: func(ctx context.Context, _ *core.Session, text string) (core.Output, error) {
			return f.output(ctx, h, text)
		},
	})
}

// AddCommand registers a slash command.
func (f *Funcs) AddCommand(command core.Command) error {
	if len(command.Aliases) > maxAliases {
		return fmt.Errorf("a command may have %d aliases at most", maxAliases)
	}
	for _, name := range append([]string{command.Name}, command.Aliases...) {
		if err := checkName(name); err != nil {
			return err
		}
	}
	namesake := func(other core.Command) bool { return strings.EqualFold(other.Name, command.Name) }
	// A skill can be run as a command, but gives way to a real one.
	if slices.ContainsFunc(f.in.Extension().Commands, func(other core.Command) bool { return namesake(other) && !other.Replaceable }) {
		return fmt.Errorf("the plugin has two commands named /%s; rename one", command.Name)
	}
	command.Description, command.Hint = wire.Clip(command.Description), wire.Clip(command.Hint)
	f.in.Edit(func(ext *core.Extension) { ext.Commands = append(slices.DeleteFunc(ext.Commands, namesake), command) })
	return nil
}

// OutputFunc runs the handler of a command or a key.
type OutputFunc func(ctx context.Context, h instance.Handler, args ...any) (core.Output, error)

// TextOutput is an [OutputFunc] for a handler that can only give text or an error.
func (f *Funcs) TextOutput(ctx context.Context, h instance.Handler, args ...any) (core.Output, error) {
	value, err := h.Invoke(ctx, args...)
	if err != nil {
		return core.Output{}, f.failure(err)
	}
	return f.readText(value)
}

func (f *Funcs) readText(value json.RawMessage) (core.Output, error) {
	result := ReadResult(value)
	if result.IsError {
		return core.Output{}, f.failure(errors.New(wire.Clip(result.Text)))
	}
	return core.Output{Text: result.Text}, nil
}

// output is an [OutputFunc] for a handler that may also start a turn or fill the editor.
func (f *Funcs) output(ctx context.Context, h instance.Handler, args ...any) (core.Output, error) {
	value, err := h.Invoke(ctx, args...)
	if err != nil {
		return core.Output{}, f.failure(err)
	}
	output, err := f.readText(value)
	var next struct{ Text, Prompt, Draft string }
	if err != nil || json.Unmarshal(value, &next) != nil || next.Prompt+next.Draft == "" {
		return output, err
	}
	output = core.Output{Text: next.Text, Draft: next.Draft}
	if next.Prompt != "" { // the user asked for the command, as for a Markdown one, so its prompt needs no grant
		output.Prompt = &core.Input{Text: next.Prompt}
	}
	return output, nil
}

func (f *Funcs) registerKey(_ bind.Call, chord string, fn wire.Func, description string) error {
	_, err := f.BindKey(chord, fn, description, f.output)
	return err
}

// BindKey binds a chord in place of the instance's earlier binding of it. Only a host function that
// does not wait may call remove.
func (f *Funcs) BindKey(text string, fn wire.Func, description string, output OutputFunc) (remove func(), err error) {
	parsed, err := key.Parse(text)
	if err != nil {
		return nil, err
	}
	chord := parsed.String()
	// With the keys that edit a prompt, a plugin could read one as it is written, or send one of its own.
	if parsed.Edits() && !f.Holds("input-transform") {
		return nil, f.NotGranted("binding "+chord+", with no ctrl, alt or super,", "input-transform")
	}
	h, err := f.in.Register(abi.RoleKey, chord, fn)
	if err != nil {
		return nil, err
	}
	f.rebind(chord, core.Keybinding{
		Chord: chord, Description: wire.Clip(description),
		Run: func(ctx context.Context, _ *core.Session) (core.Output, error) { return output(ctx, h) },
	})
	f.keys[chord] = h
	return func() {
		if f.keys[chord] == h {
			f.rebind(chord)
		}
	}, nil
}

// rebind drops the binding of a chord, and adds its successor if there is one.
func (f *Funcs) rebind(chord string, successor ...core.Keybinding) {
	if old, bound := f.keys[chord]; bound {
		old.Unregister()
		delete(f.keys, chord)
	}
	f.in.Edit(func(ext *core.Extension) {
		others := slices.DeleteFunc(ext.Display.Keys, func(k core.Keybinding) bool { return k.Chord == chord })
		ext.Display.Keys = append(others, successor...)
	})
}
