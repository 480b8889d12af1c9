package wire

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/support/rawjson"
)

// Encoder makes the bodies of streaming requests. Each request repeats the conversation, so an encoder keeps the
// JSON of the earlier rounds for as long as its requests begin alike. The zero value is ready for use.
type Encoder struct {
	setting setting
	// given are the messages of the last request, and history is what became of them.
	given   []model.Message
	history history
	// earlier is the JSON of the history's messages before encoded: a list that is still open.
	earlier []byte
	encoded int
}

// setting is all that a message's JSON depends on, beside the conversation.
type setting struct {
	target Target
	system string
	// freeForm names the tools whose calls are bare text.
	freeForm []string
}

// span is a part of a history that begins with a round, or is its first part.
type span struct {
	setting
	messages    []model.Message
	first, last bool
}

// Encode returns the body of a request: a head with its parameters, and then the conversation. The same input gives the same
// bytes, whatever was encoded before, and a longer conversation changes nothing in the earlier part but the cache marks.
func (e *Encoder) Encode(t Target, req *model.Request) ([]byte, error) {
	r := *req
	t = t.complete(&r)
	e.follow(t, &r)
	r.Messages = e.history.whole()
	if len(r.Tools) == 0 && !t.uses(NoTools) {
		r.Tools = toolsCalled(r.Messages)
	}
	body, err := e.body(&r)
	if err != nil {
		*e = Encoder{}
		return nil, fmt.Errorf("encoding the request: %w", err)
	}
	return body, nil
}

// complete settles what a request leaves to its target, and returns the target as it is for that request.
func (t Target) complete(r *model.Request) Target {
	if r.MaxTokens <= 0 || r.MaxTokens > t.Model.MaxOutput {
		r.MaxTokens = t.Model.MaxOutput
	}
	if r.Aside && len(r.Tools) == 0 { // No other request shares its beginning, so a cache mark would only cost.
		t.Refused |= Caching
	}
	if len(r.Schema) == 0 || t.enforcesSchema(r) {
		return t
	}
	// A caller that has put it in a message keeps its system prompt, and with it the cache.
	schema := string(r.Schema)
	if !slices.ContainsFunc(r.Messages, func(m model.Message) bool { return strings.Contains(m.Text(), schema) }) {
		r.System += "\n\nYour final reply must be JSON that fits this schema, and nothing else:\n" + schema
	}
	r.Schema = nil
	return t
}

// follow adds a request's new messages to the history, and starts afresh unless the request continues the last one.
func (e *Encoder) follow(t Target, r *model.Request) {
	s := setting{target: t, system: r.System}
	for _, tool := range r.Tools {
		if t.isFreeForm(tool) {
			s.freeForm = append(s.freeForm, tool.Name)
		}
	}
	known := min(len(e.given), len(r.Messages))
	if !s.equal(e.setting) || !slices.EqualFunc(e.given, r.Messages[:known], sameMessage) {
		*e = Encoder{setting: s}
	}
	for _, m := range r.Messages[len(e.given):] {
		m = detached(m)
		e.given = append(e.given, m)
		e.history.add(t, m)
	}
}

func (s setting) equal(other setting) bool {
	return s.target == other.target && s.system == other.system && slices.Equal(s.freeForm, other.freeForm)
}

// detached returns a message that its caller cannot change. Bytes are shared, as strings are.
func detached(m model.Message) model.Message {
	m.Blocks = slices.Clone(m.Blocks)
	for i, b := range m.Blocks {
		m.Blocks[i].Images = slices.Clone(b.Images)
	}
	return m
}

// sameMessage is quick for two copies of one message, however long, since their texts lie at the same addresses.
func sameMessage(a, b model.Message) bool {
	return a.Role == b.Role && a.Model == b.Model && a.Settled == b.Settled && slices.EqualFunc(a.Blocks, b.Blocks, sameBlock)
}

func sameBlock(a, b model.Block) bool {
	return a.Type == b.Type && a.Text == b.Text && a.ID == b.ID && a.Name == b.Name && a.Malformed == b.Malformed && a.IsError == b.IsError &&
		bytes.Equal(a.Args, b.Args) && bytes.Equal(a.Replay, b.Replay) && slices.EqualFunc(a.Images, b.Images, sameImage)
}

func sameImage(a, b model.Image) bool {
	return a.MediaType == b.MediaType && bytes.Equal(a.Data, b.Data)
}

// body is given a request whose messages are the whole history.
func (e *Encoder) body(r *model.Request) (body []byte, err error) {
	if recent := e.history.recent(); recent > e.encoded {
		older := span{setting: e.setting, messages: r.Messages[e.encoded:recent], first: e.encoded == 0}
		if e.earlier, err = older.appendTo(e.earlier); err != nil {
			return nil, err
		}
		e.encoded = recent
	}
	head, field := e.setting.target.head(r, e.history.settled)
	if body, err = rawjson.Marshal(head); err != nil {
		return nil, err
	}
	body = bytes.TrimSuffix(body, []byte("}"))
	body = fmt.Appendf(body, ",%q:", field)
	const usualRounds = 16 << 10 // room for these spares a second copy of the earlier ones
	body = append(slices.Grow(body, len(e.earlier)+usualRounds), e.earlier...)
	latest := span{setting: e.setting, messages: r.Messages[e.encoded:], first: e.encoded == 0, last: true}
	if body, err = latest.appendTo(body); err != nil {
		return nil, err
	}
	return append(body, "]}"...), nil
}

// head returns all of a body but its conversation, and the name of the field for that.
func (t Target) head(r *model.Request, settled int) (head any, field string) {
	switch t.API {
	case Anthropic:
		return t.anthropicHead(r, settled), "messages"
	case Responses:
		return t.responsesHead(r), "input"
	case OllamaChat:
		return t.ollamaHead(r), "messages"
	}
	return t.chatHead(r), "messages"
}

// appendTo opens a JSON list with the first span, or continues it with another, and leaves it open.
func (s span) appendTo(data []byte) ([]byte, error) {
	var long rawjson.Long
	s.messages = slices.Clone(s.messages)
	for i, m := range s.messages {
		if m.Role == model.Assistant {
			continue
		}
		held := slices.Clone(m.Blocks)
		for j := range held {
			held[j].Text = long.Hold(held[j].Text)
		}
		s.messages[i].Blocks = held
	}
	start := len(data)
	data, err := long.Append(data, s.list())
	if err != nil {
		return nil, err
	}
	if !s.first {
		data[start] = ','
	}
	return bytes.TrimSuffix(data, []byte("]")), nil
}

func (s span) list() any {
	switch s.target.API {
	case Anthropic:
		return anthropicMessages(s)
	case Responses:
		return responsesItems(s)
	case OllamaChat:
		return ollamaMessages(s)
	}
	return chatMessages(s)
}
