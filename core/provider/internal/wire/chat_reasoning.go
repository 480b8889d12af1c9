package wire

import (
	"bytes"
	"encoding/json"
)

// chatReasoning gathers what must go back with a reply's thinking. It is stored as a [chatReplay].
type chatReasoning struct {
	field   string
	details []map[string]json.RawMessage
}

// add takes a piece of OpenRouter's reasoning_details. A text comes word by word with its signature
// last, and the signature holds only for the words joined up again.
func (r *chatReasoning) add(piece map[string]json.RawMessage) {
	if len(piece) == 0 {
		return
	}
	if len(r.details) == 0 || !continues(r.details[len(r.details)-1], piece) {
		r.details = append(r.details, piece)
		return
	}
	last := r.details[len(r.details)-1]
	for key, value := range piece {
		switch old := last[key]; {
		case (key == "text" || key == "summary") && isString(old) && isString(value):
			last[key] = append(old[:len(old)-1], value[1:]...)
		case filled(value):
			last[key] = value
		}
	}
}

func continues(last, piece map[string]json.RawMessage) bool {
	kind := string(piece["type"])
	return (kind == `"reasoning.text"` || kind == `"reasoning.summary"`) && kind == string(last["type"]) &&
		bytes.Equal(last["index"], piece["index"]) && !filled(last["signature"])
}

func isString(raw json.RawMessage) bool { return len(raw) > 0 && raw[0] == '"' }

func filled(raw json.RawMessage) bool { return present(raw) && string(raw) != `""` }

func (r *chatReasoning) MarshalJSON() (_ []byte, err error) {
	replay := chatReplay{Field: r.field}
	if len(r.details) > 0 {
		if replay.Details, err = marshal(r.details); err != nil {
			return nil, err
		}
	}
	return marshal(replay)
}
