package wire

import (
	"cmp"
	"encoding/json"

	"kcode.invalid/kcode.git/core/model"
)

type anthropicEvent struct {
	Type    string
	Index   int
	Error   json.RawMessage
	Usage   anthropicUsage
	Message struct{ Usage anthropicUsage }
	Block   anthropicPiece `json:"content_block"`
	Delta   anthropicPiece
}

// anthropicPiece is the start of a block, or a delta of a block or of the message.
type anthropicPiece struct {
	Type, Text, Thinking, Signature, Data, ID, Name string

	Input       loose
	PartialJSON string                                 `json:"partial_json"`
	StopReason  string                                 `json:"stop_reason"`
	StopDetails struct{ Category, Explanation string } `json:"stop_details"`
}

type anthropicUsage struct {
	Input      int `json:"input_tokens"`
	Output     int `json:"output_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
}

// update overwrites the counts that u holds: they are totals, not increments.
func (u anthropicUsage) update(v *model.Usage) {
	v.Input, v.Output = cmp.Or(u.Input, v.Input), cmp.Or(u.Output, v.Output)
	v.CacheRead, v.CacheWrite = cmp.Or(u.CacheRead, v.CacheRead), cmp.Or(u.CacheWrite, v.CacheWrite)
}

func (d *Decoder) anthropicEvent(data []byte) error {
	var e anthropicEvent
	if err := decode(data, &e); err != nil {
		return err
	}
	if e.Type == "error" || present(e.Error) {
		return ParseError(0, data)
	}
	switch e.Type {
	case "message_start":
		e.Message.Usage.update(&d.usage)
	case "content_block_start":
		d.anthropicStart(e.Index, &e.Block)
	case "content_block_delta":
		d.anthropicDelta(e.Index, &e.Delta)
	case "message_delta":
		e.Usage.update(&d.usage)
		d.counted = true
		d.refusal = cmp.Or(e.Delta.StopDetails.Explanation, e.Delta.StopDetails.Category, d.refusal)
		return d.anthropicStop(e.Delta.StopReason)
	case "message_stop":
		d.close()
	}
	return nil
}

func (d *Decoder) anthropicStart(index int, b *anthropicPiece) {
	switch b.Type {
	case "text":
		d.write(d.open(index, model.TextBlock), b.Text)
	case "thinking":
		p := d.open(index, model.ThinkingBlock)
		p.signature = []byte(b.Signature)
		d.write(p, b.Thinking)
	case "redacted_thinking":
		d.open(index, model.ThinkingBlock).replay = anthropicReplay{Data: b.Data}
	case "tool_use":
		p := d.open(index, model.CallBlock)
		p.given = string(b.Input)
		d.identify(p, b.ID, b.Name)
	default:
		delete(d.byIndex, index)
	}
}

func (d *Decoder) anthropicDelta(index int, delta *anthropicPiece) {
	switch delta.Type {
	case "text_delta":
		d.write(d.at(index, model.TextBlock), delta.Text)
	case "thinking_delta":
		d.write(d.at(index, model.ThinkingBlock), delta.Thinking)
	case "signature_delta":
		p := d.at(index, model.ThinkingBlock)
		p.signature = append(p.signature, delta.Signature...)
	case "input_json_delta":
		// The service's own tools stream arguments too, and those are not ours to run.
		if p := d.byIndex[index]; p != nil && p.kind == model.CallBlock {
			d.write(p, delta.PartialJSON)
		}
	}
}

func (d *Decoder) anthropicStop(reason string) error {
	switch reason {
	case "":
	case "max_tokens":
		d.stop = model.StopLength
	case "refusal":
		d.stop = model.StopRefusal
	case "pause_turn":
		d.stop = model.StopPause
	case "model_context_window_exceeded":
		return &Error{Code: reason, Message: "the reply ran into the end of the context window"}
	default:
		d.stop = model.StopEnd
	}
	return nil
}
