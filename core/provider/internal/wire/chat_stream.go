package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/model"
)

type chatChunk struct {
	Object  string
	Error   json.RawMessage
	Base    baseResponse `json:"base_resp"`
	Usage   *chatUsage
	Choices []struct {
		Delta  chatDelta
		Finish string `json:"finish_reason"`
		Usage  *chatUsage
		Error  json.RawMessage
	}
}

type chatDelta struct {
	Content            chatDeltaContent
	Refusal, Reasoning string
	ReasoningContent   string                       `json:"reasoning_content"`
	ReasoningText      string                       `json:"reasoning_text"`
	Details            []map[string]json.RawMessage `json:"reasoning_details"`
	Blocks             []map[string]json.RawMessage `json:"thinking_blocks"`
	Calls              []chatFragment               `json:"tool_calls"`
}

// chatDeltaContent is a string or a list of parts. Mistral's thinking is a part that holds parts.
type chatDeltaContent struct{ text, thinking string }

func (c *chatDeltaContent) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &c.text)
	}
	var parts []struct {
		Text     string
		Thinking json.RawMessage
	}
	_ = json.Unmarshal(data, &parts) // Anything else holds no text.
	var text, thinking strings.Builder
	for _, p := range parts {
		text.WriteString(p.Text)
		var plain string
		var inner []struct{ Text string }
		if json.Unmarshal(p.Thinking, &plain) != nil {
			_ = json.Unmarshal(p.Thinking, &inner)
		}
		thinking.WriteString(plain)
		for _, piece := range inner {
			thinking.WriteString(piece.Text)
		}
	}
	c.text, c.thinking = text.String(), thinking.String()
	return nil
}

type chatFragment struct {
	Index    int
	ID       loose
	Function struct {
		Name      string
		Arguments loose
	}
	Extra json.RawMessage `json:"extra_content"`
}

type chatUsage struct {
	Input    int         `json:"prompt_tokens"`
	Output   int         `json:"completion_tokens"`
	Total    int         `json:"total_tokens"`
	Cache    cacheCounts `json:"prompt_tokens_details"`
	CacheHit int         `json:"prompt_cache_hit_tokens"`
	// CacheWrite is Anthropic's count, as gateways pass it on.
	CacheWrite int `json:"cache_creation_input_tokens"`
	Cost       float64
}

// chatState is what a chat stream needs beside its parts. It has one text and one thinking at most.
type chatState struct {
	text, thinking *part
	reasoning      chatReasoning
	calls          map[chatKey]*part
	// renamed is a whole call whose name came again: an echo, or the start of a call without an id.
	renamed *part
}

type chatKey struct {
	index int
	id    string
}

func (d *Decoder) chatEvent(data []byte) error {
	var chunk chatChunk
	if err := decode(data, &chunk); err != nil {
		return err
	}
	if present(chunk.Error) || chunk.Object == "error" || chunk.Base.Code != 0 {
		return ParseError(0, data)
	}
	defer d.chatUsage(chunk.Usage) // last, as it covers this chunk's content too
	if len(chunk.Choices) == 0 {
		return nil
	}
	choice := &chunk.Choices[0]
	if present(choice.Error) {
		return ParseError(0, choice.Error)
	}
	d.chatThinking(&choice.Delta)
	d.chatText(choice.Delta.Content.text + choice.Delta.Refusal)
	d.refused = d.refused || choice.Delta.Refusal != ""
	for _, f := range choice.Delta.Calls {
		d.chatCall(f)
	}
	d.chatUsage(choice.Usage)
	return d.chatStop(choice.Finish)
}

func (d *Decoder) chatText(text string) {
	if text == "" {
		return
	}
	if d.chat.text == nil {
		d.chat.text = &part{kind: model.TextBlock}
		d.parts = append(d.parts, d.chat.text)
	}
	d.write(d.chat.text, text)
}

func (d *Decoder) chatUsage(u *chatUsage) {
	if u == nil || u.Input+u.Output == 0 {
		return
	}
	u.Cache.Read = cmp.Or(u.Cache.Read, u.CacheHit)
	u.Cache.Write = cmp.Or(u.Cache.Write, u.CacheWrite)
	d.counted = true
	// Gemini counts thinking in the total alone.
	d.usage = u.Cache.usage(u.Input, max(u.Output, u.Total-u.Input))
	if d.target.Dialect == OpenRouter {
		d.usage.Cost = u.Cost
	}
}

func (d *Decoder) chatStop(reason string) error {
	switch reason = strings.ToLower(reason); {
	case reason == "":
	case reason == "length" || reason == "max_tokens" || reason == "model_length":
		d.stop = model.StopLength
	case containsAny(reason, "error", "abort", "insufficient", "malformed", "exceeded"):
		return &Error{Message: "the service did not complete the reply: " + reason, InStream: true}
	case reason == "refusal":
		d.stop = model.StopRefusal
	case containsAny(reason, "content_filter", "safety", "sensitive", "prohibited"):
		d.stop, d.refusal = model.StopRefusal, "the service's content filter stopped the reply ("+reason+")"
	default:
		d.stop = cmp.Or(d.stop, model.StopEnd)
	}
	return nil
}

// chatCall adds a fragment to its call. Servers differ in how they tell calls apart: by index, by id, or
// only by naming a tool again after whole arguments. Some also repeat the name, or change the id, within one call.
func (d *Decoder) chatCall(f chatFragment) {
	id, name, args := string(f.ID), f.Function.Name, string(f.Function.Arguments)
	p := cmp.Or(d.chat.calls[chatKey{f.Index, id}], d.byIndex[f.Index])
	if p == nil && id == "" && name == "" && args == "" {
		return
	}
	switch {
	case p == nil,
		id != "" && p.id != "" && id != p.id && (name != "" || p.whole()),
		name != "" && p.name != "" && name != p.name:
		p = d.open(f.Index, model.CallBlock)
	case name != "" && p.name != "" && strings.TrimSpace(args) == "" && p.whole():
		d.chat.renamed = p
	case (name != "" && p.name != "" || d.chat.renamed == p) && strings.HasPrefix(strings.TrimSpace(args), "{") && p.whole():
		name = p.name
		p = d.open(f.Index, model.CallBlock)
	}
	if id != "" {
		if d.chat.calls == nil {
			d.chat.calls = map[chatKey]*part{}
		}
		d.chat.calls[chatKey{f.Index, id}] = p
	}
	d.identify(p, id, name)
	d.write(p, args)
	if present(f.Extra) {
		p.replay = chatReplay{Extra: f.Extra}
	}
}

// whole reports whether a call's arguments are complete.
func (p *part) whole() bool {
	return bytes.HasSuffix(bytes.TrimSpace(p.text), []byte("}")) && json.Valid(p.text)
}

func (d *Decoder) chatThinking(delta *chatDelta) {
	text, r := cmp.Or(delta.ReasoningContent, delta.Reasoning, delta.ReasoningText, delta.Content.thinking), &d.chat.reasoning
	if text == "" && len(delta.Details)+len(delta.Blocks) == 0 {
		return
	}
	if d.chat.thinking == nil {
		// Details can come after the calls, but thinking has its place before what it led to.
		d.chat.thinking = &part{kind: model.ThinkingBlock, replay: r}
		d.parts = slices.Insert(d.parts, 0, d.chat.thinking)
	}
	switch {
	case text == "" || r.field != "":
	case text == delta.ReasoningContent:
		r.field = "reasoning_content"
	case text == delta.Reasoning:
		r.field = "reasoning"
	case text == delta.ReasoningText:
		r.field = "reasoning_text"
	default:
		r.field = "content"
	}
	d.write(d.chat.thinking, text)
	for _, fields := range delta.Details {
		r.details = addPiece(r.details, fields)
		d.grew = true
	}
	for _, fields := range delta.Blocks {
		r.blocks = addPiece(r.blocks, fields)
		d.grew = true
	}
}
