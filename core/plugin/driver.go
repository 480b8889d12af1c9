package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/tool"
)

// driver has the functions of the [Test] dialect.
type driver struct {
	*Rig
	ctx context.Context
}

// act loads the plugin, does something to it as the user, and waits for all that follows.
func (d driver) act(action func(ctx context.Context, g *guest) error) error {
	ctx := d.session.Context(core.WithOrigin(d.ctx, "test", event.User))
	g, err := d.load(ctx)
	if err == nil {
		err = action(ctx, g)
	}
	return cmp.Or(err, d.settle(ctx))
}

func (driver) equal(got, want json.RawMessage) error {
	if a, b := normal(got), normal(want); !reflect.DeepEqual(a, b) {
		return fmt.Errorf("got %s, want %s", show(got), show(want))
	}
	return nil
}

// normal decodes a value with each empty table as one kind.
func normal(value json.RawMessage) (tree any) {
	_ = decode(value, &tree) // a runtime sends valid JSON
	return mapTree(tree, func(leaf any) any { return leaf })
}

// mapTree rebuilds a decoded value with visit applied to each leaf.
func mapTree(node any, visit func(leaf any) any) any {
	table := map[any]any{}
	switch node := node.(type) {
	case []any:
		for i, item := range node {
			table[i] = mapTree(item, visit)
		}
	case map[string]any:
		for key, item := range node {
			if item != nil {
				table[key] = mapTree(item, visit)
			}
		}
	default:
		return visit(node)
	}
	return table
}

func show(value json.RawMessage) string {
	if isNil(value) {
		return "nil"
	}
	return fmt.Sprintf("%.2000s", value)
}

func (driver) contains(got json.RawMessage, part string) error {
	var tree any
	err, found := decode(got, &tree), false
	mapTree(tree, func(leaf any) any {
		text, isText := leaf.(string)
		found = found || isText && strings.Contains(text, part)
		return nil
	})
	if err == nil && !found {
		err = fmt.Errorf("%s does not contain %q", show(got), part)
	}
	return err
}

func (d driver) note(message json.RawMessage) { d.record("output", clip(asText(message))) }

func (d driver) restart() error {
	err := d.settle(d.ctx)
	d.slot().install(nil)
	return err
}

func (d driver) configure(values map[string]any) error {
	if _, unknown, _ := d.bundle.Manifest.Resolve(values); len(unknown) > 0 && d.bundle.dialect != Kage {
		return errors.New(strings.TrimPrefix(unknown[0], "config.toml: "))
	}
	defer func() { d.host.Config().Plugins[d.slot().name] = values }()
	return d.restart()
}

func (d driver) grant(capabilities []any) error {
	if d.bundle.dialect != Kage {
		return errors.New("a plugin with a manifest holds what plugin.toml asks for")
	}
	defer func() { d.host.Config().Plugins["capabilities"] = map[string]any{d.slot().name: capabilities} }()
	return d.restart()
}

func (d driver) write(path string, content Bytes) error {
	return replaceFile(d.host.Project().Root, path, []byte(content))
}

func (d driver) read(path string) (*Bytes, error) {
	root, err := os.OpenRoot(d.host.Project().Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	data, err := root.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return new(Bytes(data)), err
}

func (d driver) kv(key string) (*Bytes, error) { return d.slot().get(key) }

func (d driver) stubTool(name string, reply json.RawMessage) {
	d.offer(name)
	d.script("tool", name, reply)
}

func (d driver) stubFetch(url string, reply json.RawMessage) { d.script("fetch", url, reply) }

func (d driver) stubExec(command string, reply json.RawMessage) { d.script("exec", command, reply) }

func (d driver) answer(value json.RawMessage) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.answers = append(d.answers, value)
}

func (d driver) call(name string, args json.RawMessage) (reply toolReply, err error) {
	err = d.act(func(ctx context.Context, g *guest) error {
		// As a result, a misspelt name would pass each test that expects an error.
		if !slices.ContainsFunc(d.host.Tools(), func(t tool.Tool) bool { return t.Name == name }) {
			return fmt.Errorf("the plugin has no tool %.80q, only %q", name, g.provides()["tools"])
		}
		result := d.host.Call(ctx, tool.Call{Name: name, Args: asObject(args), Caller: tool.ByModel})
		reply = toolReply{result.Text, result.Structured, result.IsError}
		return nil
	})
	return reply, err
}

type shownOutput struct {
	Text   string `json:"text"`
	Prompt string `json:"prompt,omitempty"`
	Draft  string `json:"draft,omitempty"`
	Error  string `json:"error,omitempty"`
}

func showOutput(output core.Output, err error) shownOutput {
	shown := shownOutput{Text: output.Text, Draft: output.Draft}
	if output.Prompt != nil {
		shown.Prompt = output.Prompt.Text
	}
	if err != nil {
		shown.Error = err.Error()
	}
	return shown
}

func (d driver) command(line string) (shown shownOutput, err error) {
	line = "/" + strings.TrimPrefix(line, "/")
	err = d.act(func(ctx context.Context, g *guest) error {
		command, known := d.host.Command(line)
		name := strings.Fields(line)[0]
		if !known || command.Source != g.slot.source {
			return fmt.Errorf("the plugin has no command %.80s, only %q", name, g.provides()["commands"])
		}
		shown = showOutput(command.Run(ctx, d.session, strings.TrimSpace(line[len(name):])))
		return nil
	})
	return shown, err
}

func (d driver) key(text string) (shown shownOutput, err error) {
	err = d.act(func(ctx context.Context, g *guest) error {
		chord, err := parseChord(text)
		for _, key := range g.extension().Display.Keys {
			if key.Chord == chord {
				shown = showOutput(key.Run(ctx, d.session))
				return nil
			}
		}
		return cmp.Or(err, fmt.Errorf("the plugin has not bound %s, only %q", chord, g.provides()["keys"]))
	})
	return shown, err
}

func (d driver) emit(kind string, data event.Fields) error {
	return d.act(func(ctx context.Context, g *guest) error {
		if kind == event.TimerTick {
			ctx = core.WithOrigin(ctx, g.slot.source, event.Automation)
		}
		d.host.Emit(ctx, event.Untyped{Kind: kind, Fields: data})
		return nil
	})
}

func (d driver) tick(name string) error {
	return d.act(func(_ context.Context, g *guest) error {
		timers := slices.DeleteFunc(g.extension().Timers, func(t core.Timer) bool { return t.Name != name })
		for _, timer := range timers {
			timer.Fire()
		}
		if len(timers) == 0 {
			return fmt.Errorf("the plugin has no timer %.80q, only %q", name, g.provides()["timers"])
		}
		return nil
	})
}

// decide runs one of the plugin's chains, and returns what it left under key, with any veto.
func (d driver) decide(key string, run func(context.Context, *guest) (any, error)) (map[string]any, error) {
	outcome := map[string]any{}
	return outcome, d.act(func(ctx context.Context, g *guest) (err error) {
		outcome[key], err = run(ctx, g)
		if veto, ok := errors.AsType[*core.Veto](err); ok {
			outcome["veto"], err = veto.Reason, nil
		}
		return err
	})
}

func (d driver) input(text string) (map[string]any, error) {
	return d.decide("text", func(ctx context.Context, g *guest) (any, error) {
		in := core.Input{Text: text, Source: "test", Intent: event.User}
		err := g.transformInput(ctx, d.session, &in)
		return in.Text, err
	})
}

func (d driver) gate(name string, args json.RawMessage) (map[string]any, error) {
	return d.decide("args", func(ctx context.Context, g *guest) (any, error) {
		call := tool.Call{Name: name, Args: asObject(args), Caller: tool.ByModel}
		err := g.gate(ctx, &call)
		return call.Args, err
	})
}

func (d driver) intercept(point string, payload json.RawMessage) (map[string]any, error) {
	return d.decide("payload", func(ctx context.Context, g *guest) (any, error) {
		if hooks := g.provides()["hooks"]; !slices.Contains(hooks, point) {
			return nil, fmt.Errorf("the plugin does not intercept %.80q, only %q", point, hooks)
		}
		payload = asObject(payload)
		err := g.chain(ctx, point, func() any { return payload }, func(v verdict) error {
			if !isNil(v.Rewrite) {
				payload = v.Rewrite
			}
			return nil
		})
		return payload, err
	})
}

func (d driver) prompt(text string, replies []json.RawMessage) (shown shownOutput, err error) {
	steps := make([]scripted.Step, len(replies))
	for i, reply := range replies {
		var call callPayload
		steps[i] = scripted.Say(asText(reply))
		if shape(reply) == "table" {
			if err := decode(reply, &call); err != nil {
				return shown, fmt.Errorf("reply %d: %w", i+1, err)
			}
			steps[i] = scripted.Call(call.Tool, string(asObject(call.Args)))
		}
	}
	d.model.play(steps)
	err = d.act(func(ctx context.Context, _ *guest) error {
		result, err := d.session.Prompt(ctx, core.Input{Text: text})
		shown = showOutput(core.Output{Text: result.Text}, err)
		return nil
	})
	return shown, err
}

// history returns one kind of record, once the plugin has loaded and its handlers have run.
func (d driver) history(kind string) ([]any, error) {
	err := d.act(func(context.Context, *guest) error { return nil })
	return d.recorded(kind), err
}

func (d driver) logs() ([]any, error)          { return d.history("logs") }
func (d driver) warnings() ([]any, error)      { return d.history("warnings") }
func (d driver) notifications() ([]any, error) { return d.history("notifications") }
func (d driver) calls() ([]any, error)         { return d.history("calls") }
func (d driver) fetches() ([]any, error)       { return d.history("fetches") }
func (d driver) execs() ([]any, error)         { return d.history("execs") }
func (d driver) dialogs() ([]any, error)       { return d.history("dialogs") }
func (d driver) injected() ([]any, error)      { return d.history("injected") }

func (d driver) messages() []requestMessage {
	messages := []requestMessage{}
	for _, entry := range d.session.Entries() {
		if entry.Type == sessionlog.MessageEntry {
			messages = append(messages, requestMessage{Role: entry.Message.Role, Text: entry.Message.Text()})
		}
	}
	return messages
}

func (d driver) lastRequest() map[string]any {
	req := d.model.last.Load()
	if req == nil {
		return nil
	}
	messages := []requestMessage{}
	for _, m := range req.Messages {
		messages = append(messages, requestMessage{Role: m.Role, Text: m.Text()})
	}
	return map[string]any{"model": req.Model, "max_tokens": req.MaxTokens, "system": req.System, "messages": messages}
}

func (d driver) status() (items []string, err error) {
	items = []string{}
	err = d.act(func(_ context.Context, g *guest) error {
		status := g.extension().Display.Status
		for _, key := range slices.Sorted(maps.Keys(status)) {
			items = append(items, status[key])
		}
		return nil
	})
	return items, err
}

// rigModel gives a test's replies, and then says "done".
type rigModel struct {
	mu    sync.Mutex
	steps []scripted.Step
	last  atomic.Pointer[model.Request]
}

func (m *rigModel) play(steps []scripted.Step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.steps = steps
}

func (m *rigModel) Stream(ctx context.Context, req *model.Request, emit func(model.Delta)) (*model.Reply, error) {
	m.last.Store(req)
	step := scripted.Say("done")
	m.mu.Lock()
	if len(m.steps) > 0 {
		step, m.steps = m.steps[0], m.steps[1:]
	}
	m.mu.Unlock()
	return scripted.New(step).Stream(ctx, req, emit)
}
