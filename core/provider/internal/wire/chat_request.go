package wire

import (
	"encoding/json"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/provider/internal/catalog"
)

type chatHead struct {
	Model           string     `json:"model"`
	Stream          bool       `json:"stream"`
	StreamOptions   object     `json:"stream_options,omitempty"`
	MaxTokens       int        `json:"max_tokens,omitempty"`
	MaxCompletion   int        `json:"max_completion_tokens,omitempty"`
	CacheKey        string     `json:"prompt_cache_key,omitempty"`
	ReasoningEffort string     `json:"reasoning_effort,omitempty"`
	Reasoning       object     `json:"reasoning,omitempty"`
	Thinking        object     `json:"thinking,omitempty"`
	Format          object     `json:"response_format,omitempty"`
	Tools           []chatTool `json:"tools,omitempty"`
}

type chatTool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type chatMessage struct {
	Role   string `json:"role"`
	CallID string `json:"tool_call_id,omitempty"`
	// Content is a string, which every server takes, unless it has to be a []chatPart.
	Content          any             `json:"content"`
	ReasoningContent *string         `json:"reasoning_content,omitempty"`
	Reasoning        string          `json:"reasoning,omitempty"`
	ReasoningText    string          `json:"reasoning_text,omitempty"`
	Details          json.RawMessage `json:"reasoning_details,omitempty"`
	Blocks           json.RawMessage `json:"thinking_blocks,omitempty"`
	Calls            []chatCall      `json:"tool_calls,omitempty"`

	settled bool
}

type chatPart struct {
	Type     string          `json:"type"`
	Text     string          `json:"text,omitempty"`
	Thinking []chatPart      `json:"thinking,omitempty"`
	ImageURL object          `json:"image_url,omitempty"`
	File     object          `json:"file,omitempty"`
	Cache    json.RawMessage `json:"cache_control,omitempty"`
}

type chatCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content,omitempty"`
}

// chatReplay is the stored [model.Block.Replay]: Field, Details and Blocks of thinking, Extra of a call.
type chatReplay struct {
	// Field is the name under which the text came, and goes back.
	Field   string          `json:"field,omitempty"`
	Details json.RawMessage `json:"reasoning_details,omitempty"`
	Blocks  json.RawMessage `json:"thinking_blocks,omitempty"`
	Extra   json.RawMessage `json:"extra_content,omitempty"`
}

// unsigned tells Gemini that a call has no signature because another model made it.
const unsigned = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

func (t Target) chatHead(req *model.Request) *chatHead {
	head := &chatHead{Model: t.ID, Stream: true}
	if t.uses(StreamUsage) {
		head.StreamOptions = object{"include_usage": true}
	}
	switch {
	case !t.uses(OutputLimit):
	case t.Dialect.isOpenAI() || !t.uses(MaxTokens):
		head.MaxCompletion = req.MaxTokens
	default:
		head.MaxTokens = req.MaxTokens
	}
	if effort := t.chatEffort(req.Effort); effort != "" && t.uses(Effort) {
		switch {
		case t.Dialect == OpenRouter:
			head.Reasoning = object{"effort": effort}
		case t.Dialect == DeepSeek && req.Effort == "none":
			head.Thinking = object{"type": "disabled"}
		case t.Dialect == DeepSeek:
			head.Thinking, head.ReasoningEffort = object{"type": "enabled"}, effort
		default:
			head.ReasoningEffort = effort
		}
	}
	if len(req.Schema) > 0 {
		head.Format = object{"type": "json_schema", "json_schema": object{"name": "reply", "schema": req.Schema}}
	}
	for _, tool := range req.Tools {
		head.Tools = append(head.Tools, chatTool{"function", declare(tool)})
	}
	if t.uses(Caching) && t.Dialect.isOpenAI() {
		head.CacheKey = req.Session
	}
	return head
}

// chatEffort returns the level to ask for. A gateway turns a level into a budget for a model that wants one.
func (t Target) chatEffort(want string) string {
	m := t.Model
	if m.Thinking == catalog.Budget {
		m.Efforts = "none low medium high"
	}
	return m.Effort(want)
}

func chatMessages(s span) []chatMessage {
	t := s.target
	out := make([]chatMessage, 0, len(s.messages)+1)
	if s.first && strings.TrimSpace(s.system) != "" {
		out = append(out, chatMessage{Role: "system", Content: s.system})
	}
	// A tool message cannot hold an image, so a round's images follow its results, from the user.
	var user []model.Block
	flush := func() {
		if len(user) > 0 {
			out, user = append(out, chatMessage{Role: "user", Content: chatContent(user)}), nil
		}
	}
	for _, m := range s.messages {
		switch b := m.Blocks[0]; m.Role {
		case model.Assistant:
			flush()
			out = append(out, t.chatReply(m))
		case model.ToolResult:
			out = append(out, chatMessage{Role: "tool", CallID: b.ID, Content: resultText(b), settled: m.Settled})
			if len(b.Images) > 0 {
				user = append(user, model.Block{Text: "From the result of call " + b.ID + ":", Images: b.Images})
			}
		default:
			user = append(user, m.Blocks...)
		}
	}
	flush()
	if t.uses(Caching) && !t.Dialect.isOpenAI() && t.Model.IsClaude() {
		markChat(out, s)
	}
	return out
}

func chatContent(blocks []model.Block) any {
	if !slices.ContainsFunc(blocks, func(b model.Block) bool { return len(b.Images) > 0 }) {
		return model.Message{Blocks: blocks}.Text()
	}
	var parts []chatPart
	for _, b := range blocks {
		if b.Text != "" {
			parts = append(parts, chatPart{Type: "text", Text: b.Text})
		}
		for _, image := range b.Images {
			if isPDF(image) {
				parts = append(parts, chatPart{Type: "file", File: object{"filename": pdfName, "file_data": dataURL(image)}})
				continue
			}
			parts = append(parts, chatPart{Type: "image_url", ImageURL: object{"url": dataURL(image)}})
		}
	}
	return parts
}

func (t Target) chatReply(m model.Message) chatMessage {
	out := chatMessage{Role: "assistant"}
	if text := m.Text(); text != "" || t.Dialect == "" || t.Dialect == DeepSeek {
		// Chat templates stumble over null, and the services behind a router over "".
		out.Content = text
	}
	for _, b := range m.Blocks {
		var replay chatReplay
		if len(b.Replay) > 0 {
			_ = json.Unmarshal(b.Replay, &replay) // What cannot be read cannot be replayed.
		}
		switch b.Type {
		case model.ThinkingBlock:
			if t.uses(Echo) {
				out.think(b.Text, replay)
			}
		case model.CallBlock:
			call := chatCall{ID: b.ID, Type: "function", Extra: replay.Extra}
			call.Function.Name, call.Function.Arguments = b.Name, string(b.Args)
			out.Calls = append(out.Calls, call)
		}
	}
	if (t.Dialect == DeepSeek || !t.uses(BareReplies)) && out.ReasoningContent == nil {
		out.ReasoningContent = new("")
	}
	if t.Dialect == Gemini && len(out.Calls) > 0 && out.Calls[0].Extra == nil {
		out.Calls[0].Extra = json.RawMessage(unsigned)
	}
	return out
}

func (m *chatMessage) think(text string, replay chatReplay) {
	m.Details, m.Blocks = replay.Details, replay.Blocks
	switch replay.Field {
	case "reasoning_content":
		m.ReasoningContent = &text
	case "reasoning":
		m.Reasoning = text
	case "reasoning_text":
		m.ReasoningText = text
	case "content":
		parts := []chatPart{{Type: "thinking", Thinking: []chatPart{{Type: "text", Text: text}}}}
		if answer, _ := m.Content.(string); answer != "" {
			parts = append(parts, chatPart{Type: "text", Text: answer})
		}
		m.Content = parts
	}
}

// markChat asks for caching up to the system prompt, each settled message, and the last text.
func markChat(messages []chatMessage, s span) {
	mark := func(m *chatMessage) {
		if text, ok := m.Content.(string); ok {
			m.Content = []chatPart{{Type: "text", Text: text}}
		}
		parts, _ := m.Content.([]chatPart)
		for i, p := range slices.Backward(parts) {
			if p.Type == "text" {
				parts[i].Cache = json.RawMessage(cacheMark)
				return
			}
		}
	}
	for i := range messages {
		if messages[i].settled || s.first && i == 0 || s.last && i == len(messages)-1 {
			mark(&messages[i])
		}
	}
}
