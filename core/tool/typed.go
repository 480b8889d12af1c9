package tool

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"
)

// New makes a tool of a Go function. Args must be a struct, from which the schema is derived: a field is
// named by its `json` tag, required unless that says omitempty or omitzero, and described by its
// `jsonschema` tag.
//
// If Out is a string, that is the result's text. If it is a [Result], it is returned as it is. Any other
// value is the structured result, which the model reads as JSON.
//
// The tool needs approval like any other, unless the caller sets [Tool.ReadOnly] on it.
func New[Args, Out any](name, description string, run func(ctx context.Context, args Args) (Out, error)) (Tool, error) {
	t := Tool{Name: name, Description: description}
	arguments, err := jsonschema.For[Args](nil)
	if err != nil {
		return Tool{}, fmt.Errorf("tool %s: its arguments have no JSON Schema: %w", name, err)
	}
	if arguments.Type != "object" {
		return Tool{}, fmt.Errorf("tool %s: its arguments must be a struct, not %T", name, *new(Args))
	}
	if t.Schema, err = json.Marshal(arguments); err != nil {
		return Tool{}, fmt.Errorf("tool %s: %w", name, err)
	}
	if t.OutputSchema, err = outputSchema[Out](); err != nil {
		return Tool{}, fmt.Errorf("tool %s: its result has no JSON Schema: %w", name, err)
	}
	t.Run = Func(func(ctx context.Context, _ Call, args Args) (Result, error) {
		out, err := run(ctx, args)
		if err != nil {
			return Result{}, err
		}
		return resultOf(out)
	})
	return t, nil
}

func outputSchema[Out any]() (json.RawMessage, error) {
	switch any(*new(Out)).(type) {
	case string, Result:
		return nil, nil
	}
	schema, err := jsonschema.For[Out](nil)
	if err != nil {
		return nil, err
	}
	return json.Marshal(schema)
}

func resultOf(out any) (Result, error) {
	switch out := out.(type) {
	case string:
		return Result{Text: out}, nil
	case Result:
		return out, nil
	}
	structured, err := json.Marshal(out)
	return Result{Text: string(structured), Structured: structured}, err
}
