package wire

import (
	"encoding/json"
	"strings"

	"kcode.invalid/kcode.git/core/model"
)

type responsesEvent struct {
	Type         string
	Index        int `json:"output_index"`
	SummaryIndex int `json:"summary_index"`
	Delta        string
	Item, Error  json.RawMessage
	Response     struct {
		Status     string
		Error      json.RawMessage
		Output     []json.RawMessage
		Incomplete struct{ Reason string } `json:"incomplete_details"`
		Usage      struct {
			Input  int         `json:"input_tokens"`
			Output int         `json:"output_tokens"`
			Cache  cacheCounts `json:"input_tokens_details"`
		}
	}
}

type responsesOutput struct {
	Type, Name string
	responsesReplay
	CallID           string `json:"call_id"`
	Encrypted        string `json:"encrypted_content"`
	Arguments, Input loose
	Content, Summary []struct{ Text, Refusal string }
}

func (d *Decoder) responsesEvent(data []byte) error {
	var e responsesEvent
	if err := decode(data, &e); err != nil {
		return err
	}
	if e.Type == "error" || present(e.Error) {
		return ParseError(0, data)
	}
	switch strings.TrimPrefix(e.Type, "response.") {
	case "output_item.added":
		if item, kind := readOutput(e.Item); kind != "" {
			p := d.open(e.Index, kind)
			p.freeForm = item.Type == "custom_tool_call"
			d.identify(p, item.CallID, item.Name)
		}
	case "refusal.delta":
		d.refused = true
		fallthrough
	case "output_text.delta":
		d.write(d.at(e.Index, model.TextBlock), e.Delta)
	case "reasoning_summary_part.added":
		if e.SummaryIndex > 0 {
			d.write(d.at(e.Index, model.ThinkingBlock), "\n\n")
		}
	case "reasoning_summary_text.delta", "reasoning_text.delta":
		d.write(d.at(e.Index, model.ThinkingBlock), e.Delta)
	case "function_call_arguments.delta", "custom_tool_call_input.delta":
		d.write(d.at(e.Index, model.CallBlock), e.Delta)
	case "output_item.done":
		d.responsesDone(e.Index, e.Item)
	case "completed", "incomplete", "failed":
		return d.responsesEnd(&e)
	}
	return nil
}

// readOutput returns an item and the kind of block that it makes, which is "" for an unknown one.
func readOutput(raw json.RawMessage) (item responsesOutput, kind model.BlockType) {
	_ = json.Unmarshal(raw, &item) // A missing item has no type.
	switch item.Type {
	case "message":
		kind = model.TextBlock
	case "reasoning":
		kind = model.ThinkingBlock
	case "function_call", "custom_tool_call":
		kind = model.CallBlock
	}
	return item, kind
}

// responsesDone completes a block from its finished item, which counts for more than the deltas.
func (d *Decoder) responsesDone(index int, raw json.RawMessage) {
	item, kind := readOutput(raw)
	if kind == "" {
		return
	}
	p := d.at(index, kind)
	p.done, d.grew = true, true
	p.freeForm = item.Type == "custom_tool_call"
	d.identify(p, item.CallID, item.Name)

	whole := string(item.Arguments + item.Input)
	for _, c := range item.Content {
		whole += c.Text + c.Refusal
		d.refused = d.refused || c.Refusal != ""
	}
	if kind == model.ThinkingBlock && whole == "" {
		var paragraphs []string
		for _, s := range item.Summary {
			paragraphs = append(paragraphs, s.Text)
		}
		whole = strings.Join(paragraphs, "\n\n")
	}
	if rest, ok := strings.CutPrefix(whole, string(p.text)); ok {
		d.write(p, rest)
	} else if whole != "" {
		p.text = []byte(whole)
	}

	switch {
	case kind != model.ThinkingBlock && item.responsesReplay != responsesReplay{}:
		p.replay = item.responsesReplay
	case kind == model.ThinkingBlock && (item.Encrypted != "" || len(item.Content) > 0):
		// With neither, the item only points to something that the service was told not to store.
		p.replay = raw
	}
}

func (d *Decoder) responsesEnd(e *responsesEvent) error {
	r := &e.Response
	if present(r.Error) {
		return ParseError(0, r.Error)
	}
	stop := model.StopEnd
	switch reason := r.Incomplete.Reason; {
	case reason == "max_output_tokens":
		stop = model.StopLength
	case reason == "content_filter":
		stop, d.refusal = model.StopRefusal, "the service's content filter stopped the reply"
	case e.Type != "response.completed" || r.Status == "incomplete" || r.Status == "failed":
		return &Error{Message: strings.TrimSuffix("the service did not complete the reply: "+reason, ": ")}
	}
	// Some servers report items only here.
	streamed := len(d.parts) > 0
	for i, raw := range r.Output {
		if p := d.byIndex[i]; !streamed || p != nil && !p.done {
			d.responsesDone(i, raw)
		}
	}
	d.usage, d.stop, d.closed = r.Usage.Cache.usage(r.Usage.Input, r.Usage.Output), stop, true
	return nil
}
