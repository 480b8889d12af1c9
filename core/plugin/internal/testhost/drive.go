package testhost

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/hostapi"
	"kcode.invalid/kcode.git/core/plugin/internal/instance"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/key"
	"kcode.invalid/kcode.git/core/tool"
)

// act loads the plugin, does something to it as the user, and waits for all that follows.
func act[T any](c bind.Call, h *Host, action func(context.Context, *instance.Instance) (T, error)) (result T, err error) {
	ctx := h.session.Context(core.WithOrigin(c, "test", event.User))
	in, err := h.load(ctx)
	if err == nil {
		err = h.host.Wait(ctx) // for the handlers of the session's start
	}
	if err == nil {
		result, err = action(ctx, in)
	}
	failure := h.wait(ctx)
	if err != nil {
		return result, err
	}
	return result, failure
}

// do is [act] for an action with no result.
func (h *Host) do(c bind.Call, action func(context.Context, *instance.Instance) error) error {
	_, err := act(c, h, func(ctx context.Context, in *instance.Instance) (any, error) { return nil, action(ctx, in) })
	return err
}

func (h *Host) note(_ bind.Call, message json.RawMessage) error {
	h.record("output", wire.Clip(wire.Text(message)))
	return nil
}

func (h *Host) restart(c bind.Call) error {
	err := h.wait(c)
	h.plugin.Install(nil)
	return err
}

func (h *Host) write(c bind.Call, path string, content abi.Bytes) error {
	_, err := hostapi.SaveFile(c, h.host.Project().Root, path, []byte(content))
	return err
}

func (h *Host) read(_ bind.Call, path string) (*abi.Bytes, error) {
	root, err := os.OpenRoot(h.host.Project().Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	data, err := root.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return new(abi.Bytes(data)), err
}

func (h *Host) kv(_ bind.Call, key string) (*abi.Bytes, error) { return hostapi.Stored(h.plugin, key) }

func (h *Host) call(c bind.Call, name string, args json.RawMessage) (hostapi.ToolReply, error) {
	return act(c, h, func(ctx context.Context, in *instance.Instance) (hostapi.ToolReply, error) {
		// As a result, a misspelt name would pass each test that expects an error.
		if !slices.ContainsFunc(h.host.Tools(), func(t tool.Tool) bool { return t.Name == name }) {
			return hostapi.ToolReply{}, fmt.Errorf("the plugin has no tool %.80q, only %q", name, in.Provides()["tools"])
		}
		return hostapi.ReplyOf(h.host.Call(ctx, tool.Call{Name: name, Args: wire.Object(args), Caller: tool.ByModel})), nil
	})
}

// output is what a command, a key or a turn gave.
type output struct {
	Text   string `json:"text"`
	Prompt string `json:"prompt,omitempty"`
	Draft  string `json:"draft,omitempty"`
	Error  string `json:"error,omitempty"`
}

func outputOf(given core.Output, err error) output {
	shown := output{Text: given.Text, Draft: given.Draft}
	if given.Prompt != nil {
		shown.Prompt = given.Prompt.Text
	}
	if err != nil {
		shown.Error = err.Error()
	}
	return shown
}

func (h *Host) command(c bind.Call, line string) (output, error) {
	line = "/" + strings.TrimPrefix(line, "/")
	return act(c, h, func(ctx context.Context, in *instance.Instance) (output, error) {
		command, known := h.host.Command(line)
		name := strings.Fields(line)[0]
		if !known || command.Source != h.plugin.Source {
			return output{}, fmt.Errorf("the plugin has no command %.80s, only %q", name, in.Provides()["commands"])
		}
		return outputOf(command.Run(ctx, h.session, strings.TrimSpace(line[len(name):]))), nil
	})
}

func (h *Host) key(c bind.Call, text string) (output, error) {
	chord, err := key.Parse(text)
	if err != nil {
		return output{}, err
	}
	return act(c, h, func(ctx context.Context, in *instance.Instance) (output, error) {
		for _, binding := range in.Extension().Display.Keys {
			if binding.Chord == chord.String() {
				return outputOf(binding.Run(ctx, h.session)), nil
			}
		}
		return output{}, fmt.Errorf("the plugin has not bound %s, only %q", chord, in.Provides()["keys"])
	})
}

func (h *Host) emit(c bind.Call, kind string, fields event.Fields) error {
	return h.do(c, func(context.Context, *instance.Instance) error {
		e := event.Event{Source: "test", Intent: event.User, Session: cmp.Or(fields.String("session"), h.session.ID())}
		if kind == event.TimerTick {
			e.Source, e.Intent = h.plugin.Source, event.Automation
		}
		delete(fields, "session")
		e.Data = event.Untyped{Kind: kind, Fields: fields}
		h.host.Events().Publish(e)
		return nil
	})
}

func (h *Host) tick(c bind.Call, name string) error {
	return h.do(c, func(_ context.Context, in *instance.Instance) error {
		timers := slices.DeleteFunc(in.Extension().Timers, func(t core.Timer) bool { return t.Name != name })
		if len(timers) == 0 {
			return fmt.Errorf("the plugin has no timer %.80q, only %q", name, in.Provides()["timers"])
		}
		for _, timer := range timers {
			timer.Fire()
		}
		return nil
	})
}

// outcome returns what a chain left of its payload, under name, with the veto or the question that err is.
func outcome(name string, payload any, err error) (map[string]any, error) {
	if veto, ok := errors.AsType[*core.Veto](err); ok {
		return map[string]any{name: payload, "veto": veto.Reason}, nil
	}
	if question, ok := errors.AsType[*core.Question](err); ok {
		return map[string]any{name: payload, "ask": question.Reason}, nil
	}
	return map[string]any{name: payload}, err
}

func (h *Host) input(c bind.Call, text string) (map[string]any, error) {
	return act(c, h, func(ctx context.Context, in *instance.Instance) (_ map[string]any, err error) {
		input := core.Input{Text: text, Source: "test", Intent: event.User}
		if hook := in.Extension().Hooks.Input; hook != nil {
			err = hook(ctx, h.session, &input)
		}
		return outcome("text", input.Text, err)
	})
}

func (h *Host) gate(c bind.Call, name string, args json.RawMessage) (map[string]any, error) {
	return act(c, h, func(ctx context.Context, in *instance.Instance) (_ map[string]any, err error) {
		call := tool.Call{Name: name, Args: wire.Object(args), Caller: tool.ByModel}
		if hook := in.Extension().Hooks.Gate; hook != nil {
			err = hook(ctx, &call)
		}
		return outcome("args", call.Args, err)
	})
}

func (h *Host) intercept(c bind.Call, point string, payload json.RawMessage) (map[string]any, error) {
	return act(c, h, func(ctx context.Context, in *instance.Instance) (map[string]any, error) {
		funcs, ok := in.API.(*hostapi.Funcs)
		if hooks := in.Provides()["hooks"]; !ok || !slices.Contains(hooks, point) {
			return nil, fmt.Errorf("the plugin does not intercept %.80q, only %q", point, hooks)
		}
		payload, err := funcs.Intercept(ctx, point, wire.Object(payload))
		return outcome("payload", payload, err)
	})
}

func (h *Host) prompt(c bind.Call, text string, replies []json.RawMessage) (output, error) {
	steps := make([]scripted.Step, len(replies))
	for i, reply := range replies {
		if wire.TypeOf(reply) != wire.Table {
			steps[i] = scripted.Say(wire.Text(reply))
			continue
		}
		var call hostapi.ToolCall
		if err := wire.Decode(reply, &call); err != nil {
			return output{}, fmt.Errorf("reply %d: %w", i+1, err)
		}
		steps[i] = scripted.Call(call.Tool, string(wire.Object(call.Args)))
	}
	h.model.play(steps)
	return act(c, h, func(ctx context.Context, _ *instance.Instance) (output, error) {
		result, err := h.session.Prompt(ctx, core.Input{Text: text})
		return outputOf(core.Output{Text: result.Text}, err), nil
	})
}

// history returns the function that gives one kind of record, once the plugin has loaded and its handlers have run.
func (h *Host) history(kind string) func(bind.Call) ([]any, error) {
	return func(c bind.Call) ([]any, error) {
		err := h.do(c, func(context.Context, *instance.Instance) error { return nil })
		return h.recorded(kind), err
	}
}

func (h *Host) messages(bind.Call) ([]hostapi.Message, error) {
	messages := []hostapi.Message{}
	for _, entry := range h.session.Entries() {
		if entry.Type == sessionlog.MessageEntry {
			messages = append(messages, hostapi.Message{Role: entry.Message.Role, Text: entry.Message.Text()})
		}
	}
	return messages, nil
}

func (h *Host) lastRequest(bind.Call) (map[string]any, error) {
	req := h.model.last.Load()
	if req == nil {
		return nil, nil
	}
	messages := []hostapi.Message{}
	for _, m := range req.Messages {
		messages = append(messages, hostapi.Message{Role: m.Role, Text: m.Text()})
	}
	return map[string]any{"model": req.Model, "max_tokens": req.MaxTokens, "system": req.System, "messages": messages}, nil
}
