package wire

import (
	"encoding/json"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/provider/internal/catalog"
)

type anthropicHead struct {
	Model     string           `json:"model,omitempty"`
	Version   string           `json:"anthropic_version,omitempty"`
	MaxTokens int              `json:"max_tokens"`
	Stream    bool             `json:"stream,omitempty"`
	Thinking  object           `json:"thinking,omitempty"`
	Output    object           `json:"output_config,omitempty"`
	Tools     []anthropicTool  `json:"tools,omitempty"`
	System    []anthropicBlock `json:"system,omitempty"`
}

type anthropicTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"input_schema"`
	Eager       bool            `json:"eager_input_streaming,omitempty"`
}

type anthropicMessage struct {
	Role    model.Role       `json:"role"`
	Content []anthropicBlock `json:"content"`
}

type anthropicBlock struct {
	Type     string  `json:"type"`
	Text     string  `json:"text,omitempty"`
	Thinking *string `json:"thinking,omitempty"`
	anthropicReplay
	Source    object          `json:"source,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	ToolUseID string          `json:"tool_use_id,omitempty"`
	Content   any             `json:"content,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
	Cache     json.RawMessage `json:"cache_control,omitempty"`
}

// anthropicReplay is the stored [model.Block.Replay] of thinking, or with Data of redacted thinking.
type anthropicReplay struct {
	Signature string `json:"signature,omitempty"`
	Data      string `json:"data,omitempty"`
}

const cacheMark = `{"type":"ephemeral"}`

// anthropicHead is given the number of settled messages, whose cache marks come before the system prompt's.
func (t Target) anthropicHead(req *model.Request, settled int) *anthropicHead {
	head := &anthropicHead{Model: t.ID, MaxTokens: req.MaxTokens, Stream: true, Output: object{}}
	switch t.Dialect { // These two have the model in the path.
	case Vertex:
		head.Model, head.Version = "", "vertex-2023-10-16"
	case BedrockRuntime:
		head.Model, head.Version, head.Stream = "", "bedrock-2023-05-31", false
	}
	if t.uses(Effort) {
		var effort string
		if head.Thinking, effort = t.anthropicThinking(req); effort != "" {
			head.Output["effort"] = effort
		}
	}
	if len(req.Schema) > 0 {
		head.Output["format"] = object{"type": "json_schema", "schema": req.Schema}
	}
	// Buffered arguments look like a stalled stream for as long as a large file takes to write.
	eager := t.uses(EagerInput) && slices.Contains([]Dialect{Claude, Foundry, Bedrock, BedrockRuntime, Vertex}, t.Dialect)
	for _, tool := range req.Tools {
		head.Tools = append(head.Tools, anthropicTool{tool.Name, tool.Description, tool.Schema, eager})
	}
	if strings.TrimSpace(req.System) != "" {
		head.System = []anthropicBlock{{Type: "text", Text: req.System}}
	}
	if t.uses(Caching) && settled < maxSettled {
		markLast(head.System)
	}
	return head
}

func markLast(blocks []anthropicBlock) {
	if len(blocks) > 0 {
		blocks[len(blocks)-1].Cache = json.RawMessage(cacheMark)
	}
}

func (t Target) anthropicThinking(req *model.Request) (thinking object, effort string) {
	effort, off := t.Model.Effort(req.Effort), req.Effort == "none"
	switch style := t.Model.Thinking; {
	case style == catalog.Never:
		return nil, ""
	case style == catalog.Budget:
		return thinkingBudget(req), effort
	case style == catalog.Unknown || style == catalog.ByEffort:
		// Other makers' servers copied the older form.
		return thinkingBudget(req), ""
	case style == catalog.OptIn && (off || effort == ""):
		return nil, effort
	case style == catalog.OptIn:
		return object{"type": "adaptive"}, effort
	case style == catalog.OptOut && off:
		return object{"type": "disabled"}, effort
	case style == catalog.BetweenTools && off:
		return object{"type": "between_tools"}, effort
	case !t.uses(Summary):
		return object{"type": "adaptive"}, effort
	}
	return object{"type": "adaptive", "display": "summarized"}, effort
}

// thinkingBudget leaves at least half of the output to the answer.
func thinkingBudget(req *model.Request) object {
	const least = 1024
	budgets := map[string]int{"minimal": least, "low": 2048, "medium": 8192, "high": 16384, "xhigh": 24576, "max": 32768}
	budget := min(budgets[req.Effort], req.MaxTokens/2)
	if budget < least || beganWithoutThinking(req.Messages) {
		return nil
	}
	return object{"type": "enabled", "budget_tokens": budget}
}

// beganWithoutThinking reports whether the model is in the middle of a turn whose first reply holds
// no thinking that can be replayed. A budget is refused until the next turn.
func beganWithoutThinking(messages []model.Message) (began bool) {
	for _, m := range slices.Backward(messages) {
		if m.Role == model.User {
			break
		}
		began = m.Blocks[0].Type != model.ThinkingBlock
	}
	return began
}

// anthropicMessages joins a round's results, and what the user added to them, into one message.
func anthropicMessages(s span) []anthropicMessage {
	out := make([]anthropicMessage, 0, len(s.messages))
	for _, m := range s.messages {
		role := m.Role
		if role == model.ToolResult {
			role = model.User
		}
		if len(out) == 0 || out[len(out)-1].Role != role {
			out = append(out, anthropicMessage{Role: role})
		}
		last := &out[len(out)-1]
		for _, b := range m.Blocks {
			last.Content = appendAnthropic(last.Content, b)
		}
		if m.Settled && s.target.uses(Caching) {
			markLast(last.Content)
		}
	}
	if s.last && s.target.uses(Caching) {
		// The service looks back only 20 blocks from a mark, so the end of the previous request gets one too.
		for i := len(out) - 1; i >= max(0, len(out)-3); i -= 2 {
			markLast(out[i].Content)
		}
	}
	return out
}

func appendAnthropic(blocks []anthropicBlock, b model.Block) []anthropicBlock {
	switch b.Type {
	case model.TextBlock:
		return append(blocks, anthropicBlock{Type: "text", Text: b.Text})
	case model.ImageBlock:
		return appendAnthropicImages(blocks, b.Images)
	case model.CallBlock:
		return append(blocks, anthropicBlock{Type: "tool_use", ID: b.ID, Name: b.Name, Input: b.Args})
	case model.ResultBlock:
		result := anthropicBlock{Type: "tool_result", ToolUseID: b.ID, Content: b.Text, IsError: b.IsError}
		if len(b.Images) > 0 {
			result.Content = appendAnthropicImages([]anthropicBlock{{Type: "text", Text: b.Text}}, b.Images)
		}
		return append(blocks, result)
	case model.ThinkingBlock:
		var replay anthropicReplay
		_ = json.Unmarshal(b.Replay, &replay) // What cannot be read cannot be replayed.
		if replay.Signature != "" {
			return append(blocks, anthropicBlock{Type: "thinking", Thinking: new(b.Text), anthropicReplay: replay})
		}
		if replay.Data != "" {
			return append(blocks, anthropicBlock{Type: "redacted_thinking", anthropicReplay: replay})
		}
	}
	return blocks
}

func appendAnthropicImages(blocks []anthropicBlock, images []model.Image) []anthropicBlock {
	for _, image := range images {
		source := object{"type": "base64", "media_type": image.MediaType, "data": image.Data}
		kind := "image"
		if isPDF(image) {
			kind = "document"
		}
		blocks = append(blocks, anthropicBlock{Type: kind, Source: source})
	}
	return blocks
}
