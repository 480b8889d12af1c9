package wire

import (
	"encoding/json"
	"strings"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/provider/internal/catalog"
)

// ollamaHead begins a request to Ollama's own API, the only one of its three that takes a window.
type ollamaHead struct {
	Model  string `json:"model"`
	Stream bool   `json:"stream"`
	// Unless these are false, Ollama drops what does not fit the window and says nothing.
	Truncate bool            `json:"truncate"`
	Shift    bool            `json:"shift"`
	Options  ollamaOptions   `json:"options"`
	Think    any             `json:"think,omitempty"`
	Format   json.RawMessage `json:"format,omitempty"`
	Tools    []chatTool      `json:"tools,omitempty"`
}

type ollamaOptions struct {
	Window    int `json:"num_ctx,omitempty"`
	MaxTokens int `json:"num_predict"`
}

type ollamaMessage struct {
	Role     string       `json:"role"`
	Content  string       `json:"content"`
	Thinking string       `json:"thinking,omitempty"`
	Images   [][]byte     `json:"images,omitempty"`
	Calls    []ollamaCall `json:"tool_calls,omitempty"`
	ToolName string       `json:"tool_name,omitempty"`
	CallID   string       `json:"tool_call_id,omitempty"`
}

type ollamaCall struct {
	ID       string `json:"id,omitempty"`
	Function struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
}

func (t Target) ollamaHead(req *model.Request) *ollamaHead {
	head := &ollamaHead{Model: t.ID, Stream: true, Options: ollamaOptions{t.LoadWindow, req.MaxTokens}, Format: req.Schema}
	if effort := t.Model.Effort(req.Effort); effort != "" && t.uses(Effort) && t.Model.Thinking != catalog.Never {
		head.Think = effort
		if effort == "none" {
			head.Think = false
		}
	}
	for _, tool := range req.Tools {
		head.Tools = append(head.Tools, chatTool{"function", declare(tool)})
	}
	return head
}

func ollamaMessages(s span) (messages []ollamaMessage) {
	if s.first && strings.TrimSpace(s.system) != "" {
		messages = append(messages, ollamaMessage{Role: "system", Content: s.system})
	}
	names := map[string]string{} // of calls, by id
	for _, m := range s.messages {
		out := ollamaMessage{Role: string(m.Role), Content: m.Text()}
		for _, b := range m.Blocks {
			for _, image := range b.Images {
				out.Images = append(out.Images, image.Data)
			}
			switch b.Type {
			case model.ThinkingBlock:
				out.Thinking += b.Text
			case model.CallBlock:
				call := ollamaCall{ID: b.ID}
				call.Function.Name, call.Function.Arguments = b.Name, b.Args
				out.Calls, names[b.ID] = append(out.Calls, call), b.Name
			case model.ResultBlock:
				out.Role, out.Content, out.CallID, out.ToolName = "tool", resultText(b), b.ID, names[b.ID]
			}
		}
		messages = append(messages, out)
	}
	return messages
}

// ollamaChunk is one line of the reply.
type ollamaChunk struct {
	Error   json.RawMessage
	Message struct {
		Content, Thinking string
		Calls             []chatFragment `json:"tool_calls"`
	}
	Done   bool
	Reason string `json:"done_reason"`
	Input  int    `json:"prompt_eval_count"`
	Output int    `json:"eval_count"`
}

func (d *Decoder) ollamaEvent(data []byte) error {
	var chunk ollamaChunk
	if err := decode(data, &chunk); err != nil {
		return err
	}
	if present(chunk.Error) {
		return ParseError(0, data)
	}
	d.chatThinking(&chatDelta{Reasoning: chunk.Message.Thinking})
	d.chatText(chunk.Message.Content)
	for _, call := range chunk.Message.Calls { // Each comes whole.
		p := d.open(len(d.parts), model.CallBlock)
		d.identify(p, string(call.ID), call.Function.Name)
		d.write(p, string(call.Function.Arguments))
	}
	if chunk.Done {
		d.usage, d.stop, d.closed = model.Usage{Input: chunk.Input, Output: chunk.Output}, model.StopEnd, true
		if chunk.Reason == "length" {
			d.stop = model.StopLength
		}
	}
	return nil
}
