package core

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/schema"
)

const maxMisfits = 2

// askForJSON compiles the turn's schema, and tells the model of it.
func (t *turn) askForJSON() (err error) {
	if t.in.Schema == nil {
		return nil
	}
	t.schema, err = schema.Compile(t.in.Schema)
	if err != nil {
		return fmt.Errorf("the JSON Schema cannot be used: %w", err)
	}
	demand := "Your final reply must be nothing but JSON that fits this schema:\n" + string(t.in.Schema)
	t.in.Context = append(t.in.Context, sessionlog.Note(demand))
	return nil
}

// checkJSON returns what to tell the model if its final reply does not fit the turn's schema.
func (t *turn) checkJSON(reply string) (again string, err error) {
	if t.schema == nil {
		return "", nil
	}
	structured, err := asJSON(t.schema, reply)
	if err == nil {
		t.record(func(r *Result) { r.Structured = structured })
		return "", nil
	}
	t.ending.misfits++
	if t.ending.misfits > maxMisfits {
		return "", fmt.Errorf("after %d tries the reply still does not fit the JSON Schema: %w", t.ending.misfits, err)
	}
	return fmt.Sprintf("That reply does not fit the schema: %v\nReply again, with the JSON alone.", err), nil
}

// fitting returns a stored reply as JSON, and whether it fits the schema. Any reply fits none.
func fitting(schemaText json.RawMessage, reply string) (_ json.RawMessage, fits bool) {
	if schemaText == nil {
		return nil, true
	}
	compiled, err := schema.Compile(schemaText)
	if err != nil {
		return nil, false // the turn that follows reports it
	}
	structured, err := asJSON(compiled, reply)
	return structured, err == nil
}

func asJSON(s *schema.Schema, reply string) (json.RawMessage, error) {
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
