package finalreply

import (
	"bytes"
	"encoding/json"
	"strings"

	"kcode.invalid/kcode.git/core/support/schema"
)

// Fitting returns a stored reply as JSON, and whether it fits the schema. Any reply fits none.
func Fitting(schemaText json.RawMessage, reply string) (_ json.RawMessage, fits bool) {
	if schemaText == nil {
		return nil, true
	}
	compiled, err := schema.CompileWhole(schemaText)
	if err != nil {
		return nil, false // the turn that follows reports it
	}
	structured, err := AsJSON(compiled, reply)
	return structured, err == nil
}

// AsJSON returns the JSON that a reply holds, compacted, or says how it does not fit the schema.
func AsJSON(s *schema.Schema, reply string) (json.RawMessage, error) {
	text := []byte(unfence(reply))
	if err := s.Validate(text); err != nil {
		return nil, err
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, text)
	return compact.Bytes(), err
}

// unfence returns what a reply's code fence holds, unless the reply is JSON as it stands.
func unfence(reply string) string {
	start, end := strings.Index(reply, "```"), strings.LastIndex(reply, "```")
	if json.Valid([]byte(reply)) || end < start+3 {
		return reply
	}
	inner := reply[start+3 : end]
	if len(inner) >= 4 && strings.EqualFold(inner[:4], "json") {
		return inner[4:]
	}
	return inner
}
