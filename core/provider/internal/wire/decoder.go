package wire

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/support/rawjson"
)

// State is what an event did to a reply.
type State int

// The states.
const (
	Idle     State = iota // nothing: it was a keep-alive, or unknown
	Progress              // the reply grew
	Finished              // the reply is whole, though its token counts may follow
	Closed                // the service has nothing more to say
)

// Decoder builds one reply from the events of a stream.
type Decoder struct {
	target Target
	emit   func(model.Delta)

	parts   []*part
	byIndex map[int]*part
	chat    chatState
	usage   model.Usage
	stop    model.Stop // empty until the service has said why the reply ended
	refused bool
	refusal string // the service's explanation
	grew    bool   // the latest event added to the reply
	counted bool   // token counts have come, and no content since
	closed  bool
}

// part is a block that is still arriving.
type part struct {
	kind     model.BlockType
	id, name string
	text     []byte // of a call, its arguments
	// given holds arguments that came whole at the start, to be used if none are streamed.
	given     string
	signature []byte
	replay    any
	done      bool
	freeForm  bool // text is the call's one argument, and not JSON
}

// NewDecoder returns a decoder that passes each piece of the reply to emit.
func (t Target) NewDecoder(emit func(model.Delta)) *Decoder {
	return &Decoder{target: t, emit: emit, byIndex: map[int]*part{}}
}

// Event takes the data of one event. Its error is an [*Error], or wraps [errBrokenJSON].
func (d *Decoder) Event(data string) (State, error) {
	var err error
	d.grew = false
	wasFinished := d.stop != ""
	switch data = strings.TrimSpace(data); {
	case data == "[DONE]":
		d.close()
	case strings.HasPrefix(data, "[{"):
		err = ParseError(0, []byte(data))
	case !strings.HasPrefix(data, "{"):
	case d.target.API == Anthropic:
		err = d.anthropicEvent([]byte(data))
	case d.target.API == Responses:
		err = d.responsesEvent([]byte(data))
	case d.target.API == OllamaChat:
		err = d.ollamaEvent([]byte(data))
	default:
		err = d.chatEvent([]byte(data))
	}
	switch {
	case d.closed:
		return Closed, err
	case d.stop != "" && (d.grew || !wasFinished):
		return Finished, err
	case d.grew:
		return Progress, err
	}
	return Idle, err
}

// close takes the service's mark for the end of a stream. Some services never say why a reply ended, so
// final token counts stand in for that. The mark alone does not: gateways add it to a stream that broke.
func (d *Decoder) close() {
	d.closed = true
	if d.stop == "" && d.counted {
		d.stop = model.StopEnd
		if d.usage.Output >= d.target.Model.MaxOutput {
			d.stop = model.StopLength
		}
	}
}

// errBrokenJSON is in the error for an event that cannot be read, such as one that was cut short.
var errBrokenJSON = errors.New("the stream holds broken JSON")

// decode passes over a field of an unexpected type, as it does an unknown one.
func decode(data []byte, v any) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, v)); ok {
		return fmt.Errorf("%w: %w", errBrokenJSON, syntax)
	}
	return nil
}

// open starts a block, which later events find by its index.
func (d *Decoder) open(index int, kind model.BlockType) *part {
	p := &part{kind: kind}
	d.parts, d.byIndex[index], d.grew = append(d.parts, p), p, true
	return p
}

// at returns the block at index, which it starts if the server did not.
func (d *Decoder) at(index int, kind model.BlockType) *part {
	if p := d.byIndex[index]; p != nil && p.kind == kind && !p.done {
		return p
	}
	return d.open(index, kind)
}

func (d *Decoder) write(p *part, text string) {
	if text == "" {
		return
	}
	p.text = append(p.text, text...)
	d.grew, d.counted = true, false
	switch p.kind {
	case model.TextBlock:
		d.emit(model.Delta{Text: text})
	case model.ThinkingBlock:
		d.emit(model.Delta{Thinking: text})
	case model.CallBlock:
		d.emit(model.Delta{Args: text})
	}
}

// identify gives a call the id and name that it still lacks.
func (d *Decoder) identify(p *part, id, name string) {
	if p.id == "" {
		p.id = id
	}
	if p.name == "" && name != "" {
		p.name, d.grew = name, true
		d.emit(model.Delta{Call: name})
	}
}

// Reply returns the reply to history, or nil if the service has not said that it is whole. No call
// in it shares an id with another, or with one in history.
func (d *Decoder) Reply(history []model.Message) *model.Reply {
	if d.stop == "" {
		return nil
	}
	reply := &model.Reply{Message: model.Message{Role: model.Assistant, Model: d.target.Name}, Usage: d.usage, Stop: d.stop}
	if d.refused {
		reply.Stop = model.StopRefusal
	}
	if reply.Stop == model.StopRefusal {
		reply.Refusal = d.refusal
	}
	taken := map[string]bool{"": true}
	for i, p := range d.parts {
		b := p.block(i == len(d.parts)-1 && d.stop != model.StopEnd)
		if b.Type == model.CallBlock {
			if taken[b.ID] || answered(history, b.ID) {
				b.ID = "call_" + rand.Text()
			}
			taken[b.ID] = true
		} else if b.Text == "" && (b.Type == model.TextBlock || b.Replay == nil) {
			continue
		}
		reply.Message.Blocks = append(reply.Message.Blocks, b)
	}
	return reply
}

// block returns the finished block. cut says that the reply was stopped in it.
func (p *part) block(cut bool) model.Block {
	b := model.Block{Type: p.kind}
	if len(p.signature) > 0 {
		p.replay = anthropicReplay{Signature: string(p.signature)}
	}
	if p.replay != nil {
		b.Replay, _ = rawjson.Marshal(p.replay) // It holds only strings and decoded JSON.
	}
	if p.kind != model.CallBlock {
		b.Text = string(p.text)
		return b
	}
	b.ID, b.Name, b.Args = p.id, p.name, json.RawMessage("{}")
	args := bytes.TrimSpace(p.text)
	if p.freeForm && !cut {
		args, _ = rawjson.Marshal(freeFormArgs{string(p.text)}) // A string always encodes.
	}
	if len(args) == 0 && p.given != "{}" {
		args = []byte(p.given)
	}
	var compact bytes.Buffer
	switch {
	case len(args) == 0 && cut:
		b.Malformed = "(nothing)"
	case len(args) == 0 || string(args) == "null":
	case args[0] == '{' && (!p.freeForm || !cut) && json.Compact(&compact, args) == nil:
		b.Args = bytes.ToValidUTF8(compact.Bytes(), []byte("\uFFFD"))
	default:
		b.Malformed = string(args)
	}
	return b
}

// loose is a value that should be a string. Anything else but null is kept as JSON text, which
// suits arguments that come as an object and codes that come as a number.
type loose string

func (l *loose) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || data[0] == 'n' {
		return json.Unmarshal(data, (*string)(l))
	}
	*l = loose(data)
	return nil
}

// cacheCounts is the part of the input that OpenAI's APIs report as cached.
type cacheCounts struct {
	Read  int `json:"cached_tokens"`
	Write int `json:"cache_write_tokens"`
}

func (c cacheCounts) usage(input, output int) model.Usage {
	return model.Usage{Input: max(0, input-c.Read-c.Write), Output: output, CacheRead: c.Read, CacheWrite: c.Write}
}

// present reports whether a field was there and not null.
func present(raw json.RawMessage) bool { return len(raw) > 0 && string(raw) != "null" }

// answered reports whether a conversation holds the result of a call with some id.
func answered(history []model.Message, id string) bool {
	return slices.ContainsFunc(history, func(m model.Message) bool {
		return m.Role == model.ToolResult && len(m.Blocks) > 0 && m.Blocks[0].ID == id
	})
}
