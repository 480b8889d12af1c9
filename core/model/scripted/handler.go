package scripted

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"kcode.invalid/kcode.git/core/model"
)

// Handler serves the script as Anthropic's Messages API, at /v1/messages, to a provider configured
// with api = "anthropic". A refused request or a [Fail] is a 400, which no client retries; a Fail
// with one of the model package's errors is worded so that the client reports that error.
func (p *Provider) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", func(w http.ResponseWriter, r *http.Request) {
		var step Step
		req, err := readRequest(r)
		if err == nil {
			step, err = p.next(req)
		}
		if err == nil && len(step.Blocks) == 0 {
			err = step.end(r.Context())
		}
		if err != nil {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusBadRequest)
			_ = json.NewEncoder(w).Encode(object{"type": "error", "error": wireError(err)})
			return
		}
		step.serve(r.Context(), w)
	})
	return mux
}

type object = map[string]any

func (s Step) serve(ctx context.Context, w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(kind string, fields object) {
		fields["type"] = kind
		data, _ := json.Marshal(fields)
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, data)
		_ = http.NewResponseController(w).Flush()
	}
	send("message_start", object{"message": object{"role": "assistant", "usage": object{
		"input_tokens": s.Usage.Input, "cache_read_input_tokens": s.Usage.CacheRead, "cache_creation_input_tokens": s.Usage.CacheWrite,
	}}})
	reason := map[model.Stop]string{model.StopLength: "max_tokens", model.StopRefusal: "refusal", model.StopPause: "pause_turn"}[s.Stop]
	for i, b := range s.Blocks {
		delta := func(kind, field, value string) {
			send("content_block_delta", object{"index": i, "delta": object{"type": kind, field: value}})
		}
		if b.Type == model.CallBlock {
			reason = cmp.Or(reason, "tool_use")
			call := object{"type": "tool_use", "id": b.ID, "name": b.Name, "input": object{}}
			send("content_block_start", object{"index": i, "content_block": call})
			delta("input_json_delta", "partial_json", cmp.Or(b.Malformed, string(b.Args)))
		} else {
			kind := string(b.Type)
			send("content_block_start", object{"index": i, "content_block": object{"type": kind, kind: ""}})
			if s.play(ctx, b, func(d model.Delta) { delta(kind+"_delta", kind, d.Text+d.Thinking) }) != nil {
				return
			}
		}
		if b.Type == model.ThinkingBlock {
			delta("signature_delta", "signature", "scripted")
		}
		send("content_block_stop", object{"index": i})
	}
	if err := s.end(ctx); err != nil {
		send("error", object{"error": wireError(err)})
		return
	}
	send("message_delta", object{"delta": object{"stop_reason": cmp.Or(reason, "end_turn")}, "usage": object{"output_tokens": s.Usage.Output}})
	send("message_stop", object{})
}

func wireError(err error) object {
	message := err.Error()
	switch {
	case errors.Is(err, model.ErrOverflow):
		message = "prompt is too long"
	case errors.Is(err, model.ErrStaleThinking):
		message = "Invalid `signature` in `thinking` block"
	case errors.Is(err, model.ErrImage):
		message = "Could not process image"
	}
	return object{"type": "invalid_request_error", "message": message}
}

type wireBlock struct {
	Type, Text, Thinking, Signature, ID, Name string

	Input     json.RawMessage
	ToolUseID string `json:"tool_use_id"`
	IsError   bool   `json:"is_error"`
	Content   content
	Source    model.Image
}

// content is a list of blocks, which the wire may shorten to a string.
type content []wireBlock

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]wireBlock)(c))
	}
	*c = content{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

func (c content) flatten() (text string, images []model.Image) {
	for _, b := range c {
		text += b.Text
		if b.Type == "image" {
			images = append(images, b.Source)
		}
	}
	return text, images
}

func readRequest(r *http.Request) (*model.Request, error) {
	var body struct {
		Model     string
		MaxTokens int `json:"max_tokens"`
		System    content
		Messages  []struct {
			Role    model.Role
			Content content
		}
		Tools []struct {
			Name, Description string
			Schema            json.RawMessage `json:"input_schema"`
		}
		Output struct {
			Effort string
			Format struct{ Schema json.RawMessage }
		} `json:"output_config"`
	}
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		return nil, err
	}
	if body.MaxTokens <= 0 {
		return nil, errors.New("max_tokens is required")
	}
	req := &model.Request{Model: body.Model, MaxTokens: body.MaxTokens, Effort: body.Output.Effort, Schema: body.Output.Format.Schema}
	req.System, _ = body.System.flatten()
	for _, t := range body.Tools {
		req.Tools = append(req.Tools, model.ToolSpec{Name: t.Name, Description: t.Description, Schema: t.Schema})
	}
	for i, m := range body.Messages {
		messages, err := readMessage(m.Role, m.Content)
		if err != nil {
			return nil, fmt.Errorf("messages.%d: %w", i, err)
		}
		req.Messages = append(req.Messages, messages...)
	}
	return req, nil
}

// readMessage gives each result a message of its own, ahead of the other blocks.
func readMessage(role model.Role, c content) (messages []model.Message, _ error) {
	if len(c) == 0 {
		return nil, errors.New("content is empty")
	}
	var blocks []model.Block
	for _, b := range c {
		switch {
		case b.Type == "text" && strings.TrimSpace(b.Text) != "":
			blocks = append(blocks, model.Block{Type: model.TextBlock, Text: b.Text})
		case b.Type == "thinking" && b.Signature != "":
			blocks = append(blocks, model.Block{Type: model.ThinkingBlock, Text: b.Thinking})
		case b.Type == "image":
			blocks = append(blocks, model.Block{Type: model.ImageBlock, Images: []model.Image{b.Source}})
		case b.Type == "tool_use":
			blocks = append(blocks, model.Block{Type: model.CallBlock, ID: b.ID, Name: b.Name, Args: b.Input})
		case b.Type == "tool_result" && len(blocks) == 0:
			result := model.Block{Type: model.ResultBlock, ID: b.ToolUseID, IsError: b.IsError}
			result.Text, result.Images = b.Content.flatten()
			messages = append(messages, model.Message{Role: model.ToolResult, Blocks: []model.Block{result}})
		default:
			return nil, fmt.Errorf("a block of type %q is blank, unsigned, out of place or unknown", b.Type)
		}
	}
	if len(blocks) > 0 {
		messages = append(messages, model.Message{Role: role, Blocks: blocks})
	}
	return messages, nil
}
