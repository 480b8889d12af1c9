package tool

import (
	"context"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"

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
	arguments, err := schemaOf[Args]()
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
	schema, err := schemaOf[Out]()
	if err != nil {
		return nil, err
	}
	return json.Marshal(schema)
}

func schemaOf[T any]() (*jsonschema.Schema, error) {
	forms := map[reflect.Type]*jsonschema.Schema{}
	findOwnForms(reflect.TypeFor[T](), forms, map[reflect.Type]bool{})
	delete(forms, reflect.TypeFor[T]()) // arguments that check themselves while they are decoded still have their fields
	return jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: forms})
}

// findOwnForms notes the types within t whose JSON is not what their Go kind suggests, such as a UUID, which is
// an array in Go and a string in JSON.
func findOwnForms(t reflect.Type, forms map[reflect.Type]*jsonschema.Schema, seen map[reflect.Type]bool) {
	if seen[t] {
		return
	}
	seen[t] = true
	value := reflect.New(t).Interface()
	_, encodesJSON := value.(json.Marshaler)
	_, encodesText := value.(encoding.TextMarshaler)
	_, decodesText := value.(encoding.TextUnmarshaler)
	switch kind := t.Kind(); {
	case encodesText || decodesText:
		forms[t] = &jsonschema.Schema{Type: "string"}
	case encodesJSON && kind != reflect.Struct: // a struct's fields still say more than this would
		forms[t] = &jsonschema.Schema{Types: []string{"null", "boolean", "number", "string", "array", "object"}}
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		forms[t] = &jsonschema.Schema{Types: []string{"null", "string"}, ContentEncoding: "base64"}
	case kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Array || kind == reflect.Map:
		findOwnForms(t.Elem(), forms, seen)
	case kind == reflect.Struct:
		for _, field := range reflect.VisibleFields(t) {
			if !field.Anonymous {
				findOwnForms(field.Type, forms, seen)
			}
		}
	}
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
