package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/plugin/internal/kage"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/core/suggest"
	"kcode.invalid/kcode.git/core/tool"
)

// kageState is what a guest in the kage dialect holds beside its registrations. The guest's mu guards it.
type kageState struct {
	// removers are what "off" calls, by handle.
	removers   map[int]func()
	lastHandle int
	// drawers holds the handlers of each part of the display, oldest first.
	drawers  map[string][]drawer
	sessions map[string]*kageSession
	hooked   bool
}

// remover returns a handle for "off".
func (g *guest) remover(remove func()) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.kage.removers == nil {
		g.kage.removers = map[int]func(){}
	}
	g.kage.lastHandle++
	g.kage.removers[g.kage.lastHandle] = remove
	return g.kage.lastHandle
}

func (c *call) off(handle int) {
	c.mu.Lock()
	remove := c.kage.removers[handle]
	delete(c.kage.removers, handle)
	c.mu.Unlock()
	if remove != nil {
		remove()
	}
}

// refuse answers a call that lacks its capability. A single file has no manifest to show what it needs,
// so the user is told, even if the plugin catches the error; and a subscription merely never fires, so
// that the rest of the file loads.
func (c *call) refuse(e *entry) (json.RawMessage, error) {
	err := c.notGranted(e.Name, e.Capability)
	if c.dialect != Kage {
		return nil, err
	}
	c.warn(c.ctx, "%v", err)
	if e.Remover {
		return encode(0)
	}
	return nil, err
}

func (c *call) requestCapabilities(names []string) (map[string]bool, error) {
	answers, line := map[string]bool{}, kageCapabilities(c.host.Config(), c.slot.name)
	var missing []string
	for _, name := range names {
		if !slices.Contains(kageNames(), name) {
			return nil, fmt.Errorf("unknown capability %.80q%s", name, cmp.Or(suggest.Hint(name, kageNames()), "; there are "+strings.Join(kageGrantable(), ", ")))
		}
		grantable := slices.Contains(kageGrantable(), name)
		held := name == "context" || c.holds(name) || !grantable && slices.Contains(line, name)
		answers[name] = held && c.role == roleLoad
		if !held && grantable {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 && c.role == roleLoad {
		c.warn(c.ctx, `it runs without %s; to grant that, put %s = ["%s"] under [plugins.capabilities] in config.toml`,
			strings.Join(missing, " and "), c.slot.name, strings.Join(append(line, missing...), `", "`))
	}
	return answers, nil
}

func (c *call) kageNotify(message, level string) error {
	level = cmp.Or(map[string]string{"": "info", "warn": "warning"}[level], level)
	if !slices.Contains([]string{"info", "warning", "error"}, level) {
		return fmt.Errorf("the level is %.80q; use info, warning or error", level)
	}
	c.notice(event.PluginNotifyData{Title: clip(message), Level: level})
	if level != "info" {
		c.kageLog(level, quote(message))
	}
	return nil
}

func (c *call) kageLog(level string, message json.RawMessage) {
	if slices.Contains([]string{"trace", "debug", "warn", "warning", "error"}, level) {
		message = quote(level + ": " + asText(message))
	}
	c.log(message)
}

func quote(text string) json.RawMessage {
	quoted, _ := encode(text) // a string always encodes
	return quoted
}

func (c *call) pluginConfig() map[string]any {
	if c.settings == nil {
		return map[string]any{}
	}
	return c.settings
}

func (c *call) readText(name string) (string, error) {
	data, err := c.readFile(name)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("%.200q: %w", name, failure.Err)
	} else if err == nil && !utf8.Valid(data) {
		err = fmt.Errorf("%.200q is not UTF-8 text", name)
	}
	return string(data), err
}

type getOptions struct {
	Headers  lenient[map[string]headerValue] `json:"headers"`
	MaxBytes int                             `json:"max_bytes"`
}

func (c *call) get(address string, opts getOptions) (map[string]any, error) {
	const usualLimit = 2 << 20
	reply, err := c.request(address, fetchOptions{Headers: opts.Headers}, min(cmp.Or(max(opts.MaxBytes, 0), usualLimit), maxData))
	if err != nil {
		return nil, err
	}
	return map[string]any{"status": reply.Status, "body": reply.Body, "content_type": reply.Headers["content-type"], "truncated": reply.truncated}, nil
}

type kageTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
	Risk        string          `json:"risk"`
	Execute     funcRef         `json:"execute"`
}

func (c *call) addKageTool(spec kageTool, shadow bool) error {
	if spec.Execute == "" {
		return errors.New("execute is missing; it must be a function")
	}
	readOnly := !slices.Contains([]string{"write", "network", "exec"}, spec.Risk)
	return c.addTool(tool.Tool{Name: spec.Name, Description: spec.Description, Schema: spec.Schema, ReadOnly: readOnly}, spec.Execute, shadow, kageToolResult)
}

func (c *call) registerKageTool(spec kageTool) error { return c.addKageTool(spec, false) }

func (c *call) overrideTool(spec kageTool) error {
	if _, ok := builtinTool(c.host, spec.Name); !ok {
		c.warn(c.ctx, "override_tool: no built-in tool is named %.80q, so it is added as a new one", spec.Name)
		return c.registerKageTool(spec)
	}
	// No manifest has told the policy of this.
	declared := *c.spec
	declared.grants = append(slices.Clip(c.grants), manifest.Grant{Capability: "replace-builtin"})
	if err := c.slot.loader.allow(c.ctx, &declared); err != nil {
		return err
	}
	return c.addKageTool(spec, true)
}

// kageToolResult differs from [toolResult] in that a field named "error" is data like any other.
func kageToolResult(value json.RawMessage) tool.Result {
	var fields struct {
		Text       json.RawMessage `json:"text"`
		Structured json.RawMessage `json:"structured"`
		IsError    json.RawMessage `json:"is_error"`
	}
	if shape(value) != "table" || json.Unmarshal(value, &fields) != nil {
		return toolResult(value)
	}
	result := tool.Result{Text: asText(fields.Text), Structured: fields.Structured, IsError: string(fields.IsError) == "true"}
	if isNil(fields.Text) {
		result.Text, result.Structured = string(value), value
	}
	return result
}

type kageCommand struct {
	Name        string            `json:"name"`
	Description string            `json:"description"`
	Aliases     kage.List[string] `json:"aliases"`
	Args        kage.Arguments    `json:"args"`
	Handler     funcRef           `json:"handler"`
}

func (c *call) registerKageCommand(spec kageCommand) error {
	usage, err := kage.Usage(spec.Args)
	if err != nil {
		return err
	}
	h, err := c.handle(roleCommand, spec.Name, spec.Handler)
	if err != nil {
		return err
	}
	return c.addCommand(core.Command{
		Name: spec.Name, Description: spec.Description, Aliases: spec.Aliases, Hint: usage,
		Choices: func(*core.Session) []core.Item { return kage.Choices(spec.Args) },
		Run: func(ctx context.Context, s *core.Session, typed string) (core.Output, error) {
			parsed, err := kage.Parse(spec.Args, typed)
			if err != nil {
				return core.Output{}, fmt.Errorf("%w; the command is /%s %s", err, spec.Name, usage)
			}
			output, err := h.output(ctx, typed, nil, parsed)
			if g := h.owner.slot.current.Load(); g != nil { // the one that ran, even after a restart
				g.settleFork(ctx, s)
			}
			return output, err
		},
	})
}

func (c *call) registerKageKey(chord json.RawMessage, fn funcRef) (int, error) {
	var spec struct{ Key, Description string }
	if json.Unmarshal(chord, &spec.Key) != nil && json.Unmarshal(chord, &spec) != nil {
		return 0, errors.New(`chord must be a string such as "ctrl+alt+k", or {key = ..., description = ...}`)
	}
	remove, err := c.bindKey(spec.Key, fn, spec.Description)
	if err != nil {
		return 0, err
	}
	return c.remover(remove), nil
}
