package hostapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/instance"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/tool"
)

const (
	maxEntryKind = 100
	maxQuestion  = 4 << 20
)

var entryRate = instance.Rate{Name: "entry", Burst: 200, Period: time.Second}

// SessionOf returns the session in which a handler acts.
func SessionOf(c bind.Call) (*core.Session, error) {
	if err := AfterLoad(c); err != nil {
		return nil, err
	}
	s := core.SessionFrom(c)
	if s == nil {
		return nil, errors.New("there is no conversation here; call it from a command, or from an event's handler")
	}
	return s, nil
}

// AppendEntry adds an entry to the session that the user sees and the model does not.
func (f *Funcs) AppendEntry(c bind.Call, kind string, data json.RawMessage) error {
	s, err := SessionOf(c)
	switch {
	case err != nil:
		return err
	case kind == "" || len(kind) > maxEntryKind || strings.HasPrefix(kind, "core."):
		return fmt.Errorf(`the kind must have 1 to %d bytes and not start with "core."; use one such as "%s:note"`, maxEntryKind, f.plugin.Name)
	case len(data) > tool.MaxText:
		return fmt.Errorf("the data has %d bytes, which is past the limit of %d", len(data), tool.MaxText)
	case !f.plugin.Take(entryRate):
		return fmt.Errorf("the limit is %d entries at once, then one a second", entryRate.Burst)
	}
	_, err = s.AppendCustom(kind, wire.Object(data))
	return err
}

// sessionToRead returns the session in which a handler acts. One that acts in none, as a timer that was set
// at the top level does, gets the latest that is no subagent's. It may be nil.
func (f *Funcs) sessionToRead(c bind.Call) *core.Session {
	if s := core.SessionFrom(c); s != nil {
		return s
	}
	for _, s := range slices.Backward(f.host.Live()) {
		if s.Status().Parent == "" {
			return s
		}
	}
	return nil
}

type sessionStatus struct {
	ID            string          `json:"id"`
	Parent        string          `json:"parent,omitempty"`
	Model         string          `json:"model"`
	Effort        string          `json:"effort"`
	Mode          permission.Mode `json:"mode"`
	Busy          bool            `json:"busy"`
	ContextTokens int             `json:"context_tokens"`
	ContextWindow int             `json:"context_window"`
	Input         int             `json:"input_tokens"`
	Output        int             `json:"output_tokens"`
	CacheRead     int             `json:"cache_read_tokens"`
	CacheWrite    int             `json:"cache_write_tokens"`
	Cost          float64         `json:"cost_usd"`
}

// sessionStatus leaves out the title, which is the start of a prompt.
func (f *Funcs) sessionStatus(c bind.Call) (*sessionStatus, error) {
	s := f.sessionToRead(c)
	if s == nil {
		return nil, nil
	}
	status := s.Status()
	spent := status.Usage
	return &sessionStatus{
		ID: s.ID(), Parent: status.Parent, Model: status.Model, Effort: status.Effort, Mode: status.Mode, Busy: status.Busy,
		ContextTokens: status.Context, ContextWindow: status.Window,
		Input: spent.Input, Output: spent.Output, CacheRead: spent.CacheRead, CacheWrite: spent.CacheWrite, Cost: spent.Cost,
	}, nil
}

type sessionMessage struct {
	ID    string     `json:"id"`
	Role  model.Role `json:"role"`
	Text  string     `json:"text"`
	Calls []ToolCall `json:"calls"`
}

func (f *Funcs) sessionMessages(c bind.Call, last int) ([]sessionMessage, error) {
	messages := []sessionMessage{}
	s := f.sessionToRead(c)
	if last < 0 {
		return nil, fmt.Errorf("last is %d, but cannot be below 0", last)
	}
	if s == nil {
		return messages, nil
	}
	size := 0
	for _, e := range slices.Backward(s.Entries()) {
		if e.Type != sessionlog.MessageEntry {
			continue
		}
		m := sessionMessage{ID: e.ID, Role: e.Message.Role, Text: e.Message.Text(), Calls: []ToolCall{}}
		size += len(m.Text)
		for _, call := range e.Message.Calls() {
			m.Calls = append(m.Calls, ToolCall{Tool: call.Name, Args: wire.Object(shallow(call.Args))})
			size += len(call.Args)
		}
		if size > wire.MaxData {
			return nil, fmt.Errorf("the conversation is past the limit of %d MB; ask for its last %d messages at most",
				wire.MaxData>>20, len(messages))
		}
		messages = append(messages, m)
		if len(messages) == last {
			break
		}
	}
	slices.Reverse(messages)
	return messages, nil
}

type askOptions struct {
	System string `json:"system"`
	Model  string `json:"model"`
}

// askingKey marks the context of a plugin's own request, which passes the handlers of requests like any other.
type askingKey struct{}

func (f *Funcs) askModel(c bind.Call, prompt string, opts askOptions) (string, error) {
	if err := AfterLoad(c); err != nil {
		return "", err
	}
	s := f.sessionToRead(c)
	switch size := len(prompt) + len(opts.System); {
	case s == nil:
		return "", errors.New("no session is open that could be charged for it")
	case c.Value(askingKey{}) != nil:
		return "", errors.New("a handler that sees a plugin's request cannot make another; return at once if the payload has aside")
	case strings.TrimSpace(prompt) == "" || size > maxQuestion:
		return "", fmt.Errorf("a prompt must have some text, and with the system prompt %d MB at most", maxQuestion>>20)
	}
	if err := f.Spend(); err != nil {
		return "", err
	}
	ctx := context.WithValue(s.Context(c), askingKey{}, true)
	if opts.Model != "" {
		opts.Model = s.ModelFor(ctx, fmt.Sprintf("plugin %q", f.plugin.Name), opts.Model, false)
	}
	return s.Consult(ctx, opts.Model, opts.System, prompt)
}
