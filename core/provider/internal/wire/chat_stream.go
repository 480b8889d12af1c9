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
	Usage   *chatUsage
	Choices []struct {
		Delta  chatDelta
		Finish string `json:"finish_reason"`
		Usage  *chatUsage
		Error  json.RawMessage
	}
}

type chatDelta struct {
	Content            chatText
	Refusal, Reasoning string
	ReasoningContent   string                       `json:"reasoning_content"`
	ReasoningText      string                       `json:"reasoning_text"`
	Details            []map[string]json.RawMessage `json:"reasoning_details"`
	Calls              []chatFragment               `json:"tool_calls"`
}

// chatText is a string, or the text in a list of parts.
type chatText string

func (c *chatText) UnmarshalJSON(data []byte) error {
	var parts []struct{ Text string }
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(c))
	}
	_ = json.Unmarshal(data, &parts) // Anything else holds no text.
	var text strings.Builder
	for _, p := range parts {
		text.WriteString(p.Text)
	}
	*c = chatText(text.String())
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
	Cost     float64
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
	if present(chunk.Error) || chunk.Object == "error" {
		return ParseError(0, data)
	}
	d.chatUsage(chunk.Usage)
	if len(chunk.Choices) == 0 {
		return nil
	}
	choice := &chunk.Choices[0]
	if present(choice.Error) {
		return ParseError(0, choice.Error)
	}
	d.chatUsage(choice.Usage)
	d.chatThinking(&choice.Delta)
	if text := string(choice.Delta.Content) + choice.Delta.Refusal; text != "" {
		if d.chat.text == nil {
			d.chat.text = &part{kind: model.TextBlock}
			d.parts = append(d.parts, d.chat.text)
		}
		d.write(d.chat.text, text)
		d.refused = d.refused || choice.Delta.Refusal != ""
	}
	for _, f := range choice.Delta.Calls {
		d.chatCall(f)
	}
	return d.chatStop(choice.Finish)
}

func (d *Decoder) chatUsage(u *chatUsage) {
	if u == nil || u.Input+u.Output == 0 {
		return
	}
	u.Cache.Read = cmp.Or(u.Cache.Read, u.CacheHit)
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
	case strings.HasPrefix(reason, "content_filter"):
		d.stop = model.StopRefusal
	case containsAny(reason, "error", "abort", "insufficient", "malformed"):
		return &Error{Message: "the service did not complete the reply: " + reason}
	default:
		d.stop = cmp.Or(d.stop, model.StopEnd)
	}
	return nil
}

func (d *Decoder) chatCall(f chatFragment) {
	id, name, args := string(f.ID), f.Function.Name, string(f.Function.Arguments)
	p := cmp.Or(d.chat.calls[chatKey{f.Index, id}], d.byIndex[f.Index])
	if p == nil && id == "" && name == "" && args == "" {
		return
	}
	switch {
	case p == nil, id != "" && p.id != "" && id != p.id && (name != "" || p.whole()), name != "" && p.name != "" && name != p.name:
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
	text, r := cmp.Or(delta.ReasoningContent, delta.Reasoning, delta.ReasoningText), &d.chat.reasoning
	if text == "" && len(delta.Details) == 0 {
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
	default:
		r.field = "reasoning_text"
	}
	d.write(d.chat.thinking, text)
	for _, fields := range delta.Details {
		r.add(fields)
		d.grew = true
	}
}
