// Package translate converts between kcode's values and the shapes that plugins in the kage dialect use.
package translate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/sessionlog"
)

// Message is a step of the conversation.
type Message struct {
	Role    string           `json:"role"`
	Content wire.List[Block] `json:"content"`
	ID      string           `json:"id"`
	Parent  string           `json:"parent,omitempty"`
	Time    string           `json:"ts,omitempty"`
	Model   string           `json:"model,omitempty"`
}

// Block is a part of a [Message]. Replay and Images are kcode's own, and only have to come back.
type Block struct {
	Type    string          `json:"type"`
	Text    *string         `json:"text,omitempty"`
	Source  string          `json:"source,omitempty"`
	Mime    string          `json:"mime,omitempty"`
	ID      string          `json:"id,omitempty"`
	Name    string          `json:"name,omitempty"`
	Input   json.RawMessage `json:"input,omitempty"`
	CallID  string          `json:"call_id,omitempty"`
	Output  *string         `json:"output,omitempty"`
	IsError *bool           `json:"is_error,omitempty"`
	Images  []string        `json:"images,omitempty"`
	Replay  string          `json:"replay,omitempty"`
}

// Request is what before_provider_request sees.
type Request struct {
	Model     string             `json:"model"`
	Messages  wire.List[Message] `json:"messages"`
	System    string             `json:"system"`
	Tools     wire.List[Tool]    `json:"tools"`
	MaxTokens int                `json:"max_output_tokens"`
	Level     string             `json:"level,omitempty"`
}

// Tool is one that a [Request] offers.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
}

// Translator carries one request to a plugin and back. Images stay behind, and a handle goes in their place.
type Translator struct {
	// Entries are the session's, which give messages their IDs and times.
	Entries []sessionlog.Entry
	images  []model.Image
}

// identity returns what a stored message has in common with its copy in a request.
func identity(m *model.Message) any {
	switch {
	case len(m.Blocks) == 0:
		return nil
	case m.Role == model.ToolResult:
		return m.Blocks[0].ID
	}
	return &m.Blocks[0]
}

// Messages returns a conversation as a plugin sees it.
func (t *Translator) Messages(messages []model.Message) wire.List[Message] {
	stored := map[any]sessionlog.Entry{}
	for _, e := range t.Entries {
		if e.Message != nil {
			stored[identity(e.Message)] = e
		}
	}
	out := make(wire.List[Message], len(messages))
	for i, m := range messages {
		e := stored[identity(&m)]
		out[i] = Message{
			Role: string(m.Role), ID: cmp.Or(e.ID, strconv.Itoa(i)), Parent: e.Parent,
			Model: m.Model, Time: timestamp(cmp.Or(e.Time, time.Now())),
		}
		for _, b := range m.Blocks {
			out[i].Content = append(out[i].Content, t.block(b))
		}
	}
	return out
}

func timestamp(t time.Time) string { return t.Local().Format(time.RFC3339) }

func (t *Translator) block(b model.Block) Block {
	out := Block{Type: string(b.Type), Replay: string(b.Replay)}
	for _, image := range b.Images {
		out.Images, out.Mime = append(out.Images, "image:"+strconv.Itoa(len(t.images))), image.MediaType
		t.images = append(t.images, image)
	}
	switch {
	case b.Type == model.ImageBlock && len(out.Images) > 0:
		out.Source, out.Images = out.Images[0], out.Images[1:]
	case b.Type == model.CallBlock:
		out.ID, out.Name, out.Input = b.ID, b.Name, b.Args
	case b.Type == model.ResultBlock:
		out.Type, out.CallID, out.Output, out.IsError = "tool_result_block", b.ID, &b.Text, &b.IsError
	default:
		out.Text = &b.Text
	}
	return out
}

// SetMessages puts what a plugin returned in req, which an error leaves as it was.
func (t *Translator) SetMessages(req *model.Request, messages []Message) error {
	var out []model.Message
	system := req.System
	for i, m := range messages {
		message := model.Message{Role: model.Role(m.Role), Model: m.Model}
		for _, b := range m.Content {
			block, err := t.restore(b)
			if err != nil {
				return fmt.Errorf("message %d %w", i+1, err)
			}
			if b.Type != "custom" {
				message.Blocks = append(message.Blocks, block)
			}
		}
		switch message.Role {
		case "system":
			system += "\n\n" + message.Text()
		case model.User, model.Assistant:
			if len(message.Blocks) > 0 { // a model's reply can be empty, and no service takes that back
				out = append(out, message)
			}
		case model.ToolResult:
			for _, b := range message.Blocks {
				out = append(out, model.Message{Role: model.ToolResult, Blocks: []model.Block{b}})
			}
		default:
			return fmt.Errorf("message %d has the role %q; use user, assistant, tool_result or system", i+1, m.Role)
		}
	}
	req.Messages, req.System = out, system
	return nil
}

func value[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}

func (t *Translator) restore(b Block) (model.Block, error) {
	out := model.Block{Type: model.BlockType(b.Type), Text: value(b.Text)}
	if json.Valid([]byte(b.Replay)) {
		out.Replay = json.RawMessage(b.Replay)
	}
	switch b.Type {
	case "text", "thinking", "custom":
	case "image":
		b.Images = append([]string{b.Source}, b.Images...)
	case "tool_call":
		out.ID, out.Name, out.Args = b.ID, b.Name, b.Input
		if len(b.Input) == 0 || b.Input[0] != '{' {
			return out, errors.New("has a tool_call whose input is not a table of arguments")
		}
	case "tool_result_block":
		out.Type, out.ID, out.Text, out.IsError = model.ResultBlock, b.CallID, value(b.Output), value(b.IsError)
	default:
		return out, fmt.Errorf("has a block of the unknown type %q", b.Type)
	}
	for _, handle := range b.Images {
		i, err := strconv.Atoi(strings.TrimPrefix(handle, "image:"))
		if err != nil || i < 0 || i >= len(t.images) {
			return out, errors.New("has an image that was not in the conversation; a plugin can keep or drop images, but not add them")
		}
		out.Images = append(out.Images, t.images[i])
	}
	return out, nil
}

// Request returns req as a plugin sees it.
func (t *Translator) Request(req *model.Request) Request {
	out := Request{Model: req.Model, Messages: t.Messages(req.Messages), System: req.System, MaxTokens: req.MaxTokens, Level: req.Effort}
	for _, spec := range req.Tools {
		out.Tools = append(out.Tools, Tool{spec.Name, spec.Description, spec.Schema})
	}
	return out
}

// SetRequest puts what a plugin returned in req, which an error leaves as it was.
func (t *Translator) SetRequest(req *model.Request, changed Request) error {
	if changed.Level != "" && !slices.Contains(model.Efforts(), changed.Level) {
		return fmt.Errorf("the level is %q; use one of %s", changed.Level, strings.Join(model.Efforts(), ", "))
	}
	next := *req
	next.Model, next.System, next.Effort, next.Tools = cmp.Or(changed.Model, req.Model), changed.System, changed.Level, nil
	next.MaxTokens = cmp.Or(max(changed.MaxTokens, 0), req.MaxTokens)
	for _, tool := range changed.Tools {
		if tool.Name == "" || len(tool.Schema) == 0 || tool.Schema[0] != '{' {
			return errors.New("each tool needs a name and a schema")
		}
		var spec model.ToolSpec // A plugin does not see whether a tool is free-form, so that is kept.
		if i := slices.IndexFunc(req.Tools, func(old model.ToolSpec) bool { return old.Name == tool.Name }); i >= 0 {
			spec = req.Tools[i]
		}
		spec.Name, spec.Description, spec.Schema = tool.Name, tool.Description, tool.Schema
		next.Tools = append(next.Tools, spec)
	}
	if err := t.SetMessages(&next, changed.Messages); err != nil {
		return err
	}
	*req = next
	return nil
}
