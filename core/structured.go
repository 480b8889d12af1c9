package core

import (
	"fmt"

	"kcode.invalid/kcode.git/core/internal/finalreply"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/schema"
)

const maxMisfits = 2

// askForJSON compiles the turn's schema, and tells the model of it.
func (t *turn) askForJSON() (err error) {
	if t.in.Schema == nil {
		return nil
	}
	t.schema, err = schema.CompileWhole(t.in.Schema)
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
	structured, err := finalreply.AsJSON(t.schema, reply)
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
