package core

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"kcode.invalid/kcode.git/core/internal/schema"
)

const maxMisfits = 2

// askForJSON compiles the turn's schema, and tells the model of it.
func (t *turn) askForJSON() (err error) {
	if t.in.Schema == nil {
		return nil
	}
	if t.schema, err = schema.Compile(t.in.Schema); err != nil {
		return fmt.Errorf("the JSON Schema cannot be used: %w", err)
	}
	t.in.Context = append(t.in.Context, note("Your final reply must be nothing but JSON that fits this schema:\n"+string(t.in.Schema)))
	return nil
}

// checkJSON returns what to tell the model if its final reply does not fit the turn's schema.
func (t *turn) checkJSON(reply string) (again string, err error) {
	if t.schema == nil {
		return "", nil
	}
	text := []byte(unfence(reply))
	if err = t.schema.Validate(text); err == nil {
		var compact bytes.Buffer
		err = json.Compact(&compact, text)
		t.record(func(r *Result) { r.Structured = compact.Bytes() })
		return "", err
	}
	if t.misfits++; t.misfits > maxMisfits {
		return "", fmt.Errorf("after %d tries the reply still does not fit the JSON Schema: %w", t.misfits, err)
	}
	return fmt.Sprintf("That reply does not fit the schema: %v\nReply again, with the JSON alone.", err), nil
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
