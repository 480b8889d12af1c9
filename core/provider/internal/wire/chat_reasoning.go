package wire

import (
	"bytes"
	"encoding/json"

	"kcode.invalid/kcode.git/core/support/rawjson"
)

// chatReasoning gathers what must go back with a reply's thinking. It is stored as a [chatReplay].
type chatReasoning struct {
	field string
	// details are OpenRouter's reasoning_details, and blocks are LiteLLM's thinking_blocks.
	details, blocks []piece
}

type piece = map[string]json.RawMessage

// addPiece adds to a list of details or blocks. A text comes word by word with its signature last,
// and the signature holds only for the words joined up again.
func addPiece(list []piece, next piece) []piece {
	if len(next) == 0 {
		return list
	}
	if len(list) == 0 || !continues(list[len(list)-1], next) {
		return append(list, next)
	}
	last := list[len(list)-1]
	for key, value := range next {
		switch old := last[key]; {
		case key == "thinking" && filled(next["signature"]) && bytes.Equal(old, value): // the whole text again
		case (key == "text" || key == "summary" || key == "thinking") && isString(old) && isString(value):
			last[key] = append(old[:len(old)-1], value[1:]...)
		case filled(value):
			last[key] = value
		}
	}
	return list
}

func continues(last, next piece) bool {
	kind := string(next["type"])
	return (kind == `"reasoning.text"` || kind == `"reasoning.summary"` || kind == `"thinking"`) && kind == string(last["type"]) &&
		bytes.Equal(last["index"], next["index"]) && !filled(last["signature"])
}

func isString(raw json.RawMessage) bool { return len(raw) > 0 && raw[0] == '"' }

func filled(raw json.RawMessage) bool { return present(raw) && string(raw) != `""` }

func (r *chatReasoning) MarshalJSON() (_ []byte, err error) {
	replay := chatReplay{Field: r.field}
	if len(r.details) > 0 {
		if replay.Details, err = rawjson.Marshal(r.details); err != nil {
			return nil, err
		}
	}
	if len(r.blocks) > 0 {
		if replay.Blocks, err = rawjson.Marshal(r.blocks); err != nil {
			return nil, err
		}
	}
	return rawjson.Marshal(replay)
}
