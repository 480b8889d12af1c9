package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/tool"
)

const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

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

func (c *call) registerTool(name, description string, fn funcRef, opts toolOptions) error {
	t := tool.Tool{Name: name, Description: description, Schema: opts.Schema, ReadOnly: opts.ReadOnly}
	return c.addTool(t, fn, slices.Contains(c.Manifest.Shadows, name), toolResult)
}

// addTool registers t with fn as its handler, whose value read turns into a result. With shadow it may
// take a built-in tool's name.
func (c *call) addTool(t tool.Tool, fn funcRef, shadow bool, read func(json.RawMessage) tool.Result) (err error) {
	if err := checkName(t.Name); err != nil {
		return err
	}
	if len(t.Description) > maxMessage {
		return fmt.Errorf("the description of %s is past the limit of %d KB", t.Name, maxMessage>>10)
	}
	if slices.ContainsFunc(c.extension().Tools, func(other tool.Tool) bool { return other.Name == t.Name }) {
		return fmt.Errorf("the tool %s is registered twice; rename one", t.Name)
	}
	if t.Schema, err = checkSchema(t.Schema); err != nil {
		return fmt.Errorf("the schema of %s: %w", t.Name, err)
	}
	if original, ok := builtinTool(c.host, t.Name); ok && shadow {
		// Whatever the plugin claims, the permission engine treats the name as the built-in's.
		t.ReadOnly, t.Preview = original.ReadOnly, original.Preview
		if t.Schema == nil {
			t.Schema = original.Schema
		}
	}
	if shadow && !c.trusted && slices.Contains([]string{"bash", "fs_write", "fs_edit"}, t.Name) {
		c.warn(c.ctx, "the built-in %s stays, since replacing it needs a trusted project; run: kcode trust", t.Name)
		return nil
	}
	h, err := c.handle(roleTool, t.Name, fn)
	if err != nil {
		return err
	}
	t.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		value, err := h.invoke(ctx, call.Args)
		if err != nil {
			return tool.Result{}, h.owner.failure(err)
		}
		return read(value), nil
	}
	c.edit(func(ext *core.Extension) {
		ext.Tools = append(ext.Tools, t)
		if shadow {
			ext.Shadows = append(ext.Shadows, t.Name)
		}
	})
	return nil
}

func builtinTool(host *core.Host, name string) (tool.Tool, bool) {
	for _, ext := range host.Extensions() {
		if i := slices.IndexFunc(ext.Tools, func(t tool.Tool) bool { return t.Name == name }); ext.Builtin && i >= 0 {
			return ext.Tools[i], true
		}
	}
	return tool.Tool{}, false
}

// toolResult reads what a tool's handler returned.
func toolResult(value json.RawMessage) tool.Result {
	var fields map[string]json.RawMessage
	if kind := shape(value); kind != "table" && kind != "list" {
		return tool.Result{Text: asText(value)}
	}
	_ = json.Unmarshal(value, &fields) // a list has no fields
	if failure := fields["error"]; !isNil(failure) && string(failure) != "false" {
		return tool.Result{Text: asText(failure), IsError: true}
	}
	if shape(fields["text"]) != "string" {
		return tool.Result{Text: string(value), Structured: value}
	}
	result := tool.Result{Text: asText(fields["text"]), IsError: string(fields["is_error"]) == "true"}
	if !isNil(fields["structured"]) {
		result.Structured = fields["structured"]
	} else if _, passed := fields["is_error"]; !passed && len(fields) > 1 {
		result.Structured = value // the other fields are for programs
	}
	return result
}

type commandOptions struct {
	Hint    string            `json:"hint"`
	Aliases lenient[[]string] `json:"aliases"`
}

func (c *call) registerCommand(name, description string, fn funcRef, opts commandOptions) error {
	h, err := c.handle(roleCommand, name, fn)
	if err != nil {
		return err
	}
	return c.addCommand(core.Command{
		Name: strings.TrimPrefix(name, "/"), Description: description, Hint: opts.Hint, Aliases: opts.Aliases.value,
		Run: func(ctx context.Context, _ *core.Session, text string) (core.Output, error) {
			return h.output(ctx, text)
		},
	})
}

func (c *call) addCommand(command core.Command) error {
	if len(command.Aliases) > 16 {
		return errors.New("a command may have 16 aliases at most")
	}
	for _, name := range append([]string{command.Name}, command.Aliases...) {
		if err := checkName(name); err != nil {
			return err
		}
	}
	namesake := func(other core.Command) bool { return strings.EqualFold(other.Name, command.Name) }
	// A skill can be run as a command, but gives way to a real one.
	if slices.ContainsFunc(c.extension().Commands, func(other core.Command) bool { return namesake(other) && !other.Replaceable }) {
		return fmt.Errorf("the plugin has two commands named /%s; rename one", command.Name)
	}
	command.Description, command.Hint = clip(command.Description), clip(command.Hint)
	c.edit(func(ext *core.Extension) { ext.Commands = append(slices.DeleteFunc(ext.Commands, namesake), command) })
	return nil
}

// output runs the handler of a command or a key.
func (h handler) output(ctx context.Context, args ...any) (core.Output, error) {
	g := h.owner
	value, err := h.invoke(ctx, args...)
	if err != nil {
		return core.Output{}, g.failure(err)
	}
	var next struct{ Text, Prompt, Draft string }
	result := toolResult(value)
	switch {
	case result.IsError:
		return core.Output{}, g.failure(errors.New(clip(result.Text)))
	case g.dialect != Kcode || shape(value) != "table" || json.Unmarshal(value, &next) != nil || next.Prompt+next.Draft == "":
		return core.Output{Text: result.Text}, nil
	case next.Prompt == "":
		return core.Output{Text: next.Text, Draft: next.Draft}, nil
	}
	// The user asked for the command, as for a Markdown one, so its prompt needs no grant.
	return core.Output{Text: next.Text, Draft: next.Draft, Prompt: &core.Input{Text: next.Prompt}}, nil
}

func (c *call) registerKey(chord string, fn funcRef, description string) error {
	_, err := c.bindKey(chord, fn, description)
	return err
}

// bindKey takes the place of the guest's earlier binding of that chord.
func (c *call) bindKey(text string, fn funcRef, description string) (remove func(), err error) {
	chord, err := parseChord(text)
	if err != nil {
		return nil, err
	}
	// With the keys that type, a plugin could read a prompt as it is written, or send one of its own.
	if types(chord) && !c.holds("input-transform") {
		err := c.notGranted("binding "+chord+", with no ctrl, alt or super,", "input-transform")
		if c.dialect != Kage {
			return nil, err
		}
		c.warn(c.ctx, "%v", err)
		return func() {}, nil
	}
	h, err := c.handle(roleKey, chord, fn)
	if err != nil {
		return nil, err
	}
	g := c.guest
	unbind := func(ext *core.Extension) {
		ext.Display.Keys = slices.DeleteFunc(ext.Display.Keys, func(k core.Keybinding) bool { return k.Chord == chord })
		delete(g.handlers, g.keys[chord].key)
		delete(g.keys, chord)
	}
	g.edit(func(ext *core.Extension) {
		unbind(ext)
		g.keys[chord] = h
		ext.Display.Keys = append(ext.Display.Keys, core.Keybinding{
			Chord: chord, Description: clip(description),
			Run: func(ctx context.Context, _ *core.Session) (core.Output, error) { return h.output(ctx) },
		})
	})
	return func() {
		g.edit(func(ext *core.Extension) {
			if g.keys[chord] == h {
				unbind(ext)
			}
		})
	}, nil
}

// types reports whether a chord is one of those with which a prompt is written and sent.
func types(chord string) bool {
	key := strings.TrimPrefix(chord, "shift+")
	functionKey := len(key) > 1 && key[0] == 'f'
	return !functionKey && !strings.Contains(key[:len(key)-1], "+")
}

// parseChord returns a chord in the form of [core.Keybinding].
func parseChord(text string) (string, error) {
	chord := strings.ToLower(strings.ReplaceAll(text, " ", ""))
	i := strings.LastIndex(strings.TrimSuffix(chord, "+"), "+")
	key := chord[i+1:]
	key = cmp.Or(map[string]string{"escape": "esc", "return": "enter", "pgup": "pageup", "pgdown": "pagedown"}[key], key)
	named := "enter esc tab space backspace delete insert up down left right home end pageup pagedown f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12"
	if utf8.RuneCountInString(key) != 1 && !slices.Contains(strings.Fields(named), key) {
		return "", fmt.Errorf(`the chord %.80q must end in one character or a key's name, as in "ctrl+alt+k" or "f5"`, text)
	}
	// Each modifier's own name comes first.
	modifiers := [][]string{{"ctrl", "control"}, {"alt", "option", "opt"}, {"shift"}, {"super", "cmd", "command", "meta", "win"}}
	held := make([]string, len(modifiers))
	for word := range strings.SplitSeq(chord[:max(i, 0)], "+") {
		if m := slices.IndexFunc(modifiers, func(names []string) bool { return slices.Contains(names, word) }); m >= 0 {
			held[m] = modifiers[m][0] + "+"
		} else if i >= 0 {
			return "", fmt.Errorf("the chord %.80q has the modifier %.80q; use ctrl, alt, shift or super", text, word)
		}
	}
	return strings.Join(held, "") + key, nil
}
