package hostapi

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
)

// Message shows a message as text. Its calls, images and thinking never cross to the plugin, so
// they come back exactly as they were.
type Message struct {
	// Index is the message's place in the request, from 1. A new message has none.
	Index int        `json:"index,omitempty"`
	Role  model.Role `json:"role"`
	Text  string     `json:"text"`
}

func (f *Funcs) interceptRequest(ctx context.Context, _ *core.Session, req *model.Request) error {
	return f.decide(ctx, decision{
		point:   pointRequest,
		redacts: f.Holds("input-transform"),
		payload: func() any { return f.showRequest(req) },
		apply: func(v verdict) error {
			next, err := f.rewriteRequest(*req, v)
			if err == nil {
				*req = next
			}
			return err
		},
	})
}

func (f *Funcs) showRequest(req *model.Request) map[string]any {
	tools := make([]string, len(req.Tools))
	for i, t := range req.Tools {
		tools[i] = t.Name
	}
	payload := map[string]any{"model": req.Model, "max_tokens": req.MaxTokens, "effort": req.Effort, "tools": tools, "aside": req.Aside}
	if f.Holds("input-transform") {
		messages := make([]Message, len(req.Messages))
		for i, m := range req.Messages {
			messages[i] = Message{i + 1, m.Role, m.Text()}
		}
		payload["system"], payload["messages"] = req.System, messages
	}
	return payload
}

func (f *Funcs) rewriteRequest(req model.Request, v verdict) (model.Request, error) {
	edit := struct {
		Model     string              `json:"model"`
		MaxTokens int                 `json:"max_tokens"`
		Effort    string              `json:"effort"`
		System    string              `json:"system"`
		Tools     *wire.List[string]  `json:"tools"`
		Messages  *wire.List[Message] `json:"messages"`
	}{Model: req.Model, MaxTokens: req.MaxTokens, Effort: req.Effort, System: req.System}
	switch err := wire.Decode(v.Rewrite, &edit); {
	case err != nil:
		return req, fmt.Errorf("rewrite: %w", err)
	case (edit.Model != req.Model || edit.System != req.System || edit.Messages != nil) && !f.Holds("input-transform"):
		return req, f.NotGranted("changing the model, system or messages", "input-transform")
	case edit.MaxTokens < 1 && edit.MaxTokens != req.MaxTokens:
		return req, errors.New("max_tokens must be at least 1")
	case edit.Effort != "" && !slices.Contains(model.Efforts(), edit.Effort):
		return req, fmt.Errorf("effort must be one of %q", model.Efforts())
	}
	req.Model, req.MaxTokens, req.Effort, req.System = edit.Model, edit.MaxTokens, edit.Effort, edit.System
	if edit.Tools != nil {
		dropped := func(t model.ToolSpec) bool { return !slices.Contains(*edit.Tools, t.Name) }
		req.Tools = slices.DeleteFunc(slices.Clone(req.Tools), dropped)
	}
	var err error
	if edit.Messages != nil {
		req.Messages, err = rewriteMessages(req.Messages, *edit.Messages)
	}
	return req, err
}

func rewriteMessages(old []model.Message, edits []Message) (messages []model.Message, err error) {
	for _, edit := range edits {
		switch {
		case edit.Index >= 1 && edit.Index <= len(old):
			messages = append(messages, withText(old[edit.Index-1], edit.Text))
		case edit.Index == 0 && edit.Text != "" && (edit.Role == model.User || edit.Role == model.Assistant):
			messages = append(messages, model.Text(edit.Role, edit.Text))
		default:
			return nil, errors.New(`a message needs the index that it came with, or else text and the role "user" or "assistant"`)
		}
	}
	return messages, CheckConversation(messages)
}

// withText puts text in the place of all of a message's text.
func withText(m model.Message, text string) model.Message {
	if text == m.Text() {
		return m
	}
	isText := func(b model.Block) bool { return b.Type == model.TextBlock }
	blocks := slices.Clone(m.Blocks)
	if m.Role == model.ToolResult {
		blocks[0].Text = text
	} else {
		at := slices.IndexFunc(blocks, func(b model.Block) bool { return isText(b) || b.Type == model.CallBlock })
		if at < 0 {
			at = len(blocks)
		}
		blocks = slices.DeleteFunc(blocks, isText)
		if text != "" {
			blocks = slices.Insert(blocks, at, model.Block{Type: model.TextBlock, Text: text})
		}
	}
	m.Blocks = blocks
	return m
}

// CheckConversation refuses what no service would take.
func CheckConversation(messages []model.Message) error {
	unpaired := errors.New("a message with tool calls and their results must be kept or dropped together")
	var open []model.Block
	for _, m := range messages {
		switch {
		case len(m.Blocks) == 0:
			return errors.New("a message is empty; drop it instead")
		case m.Role != model.ToolResult && len(open) == 0:
			open = m.Calls()
		case m.Role == model.ToolResult && len(open) > 0 && open[0].ID == m.Blocks[0].ID:
			open = open[1:]
		default:
			return unpaired
		}
	}
	if len(open) > 0 {
		return unpaired
	}
	if len(messages) == 0 {
		return errors.New("a request needs a message")
	}
	return nil
}
