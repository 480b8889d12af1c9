package spec

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/support/schema"
)

func parse(text string) (*API, error) {
	main := &url.URL{Scheme: "file", Path: "/api.yaml"}
	return Parse(main, func(address *url.URL) ([]byte, error) {
		if address != main {
			return nil, errors.New("there is no such file")
		}
		return []byte(text), nil
	})
}

func TestAPartThatEveryPathRepeatsIsRefusedPastTheLimit(t *testing.T) {
	var text strings.Builder
	fmt.Fprintf(&text, `{"openapi": "3.0.0", "item": {"get": {"parameters": [{"name": "a", "in": "query", "schema": {"enum": [%q]}}]}}, "paths": {`,
		strings.Repeat("x", 1<<20))
	for i := range 100_000 {
		fmt.Fprintf(&text, `"/%d": {"$ref": "#/item"},`, i)
	}
	if _, err := parse(text.String() + `"/": {}}}`); !errors.Is(err, errExpands) {
		t.Errorf("got %v, want the limit", err)
	}
}

// Whatever a description holds, each operation has a name of its own and schemas that a service takes.
func FuzzParse(f *testing.F) {
	f.Add(`
openapi: 3.0.3
base: &base {type: [string, "null"], required: true, pattern: "(", minimum: 1, exclusiveMinimum: true}
paths:
  /a/{b}:
    parameters: [{name: body, in: query, schema: {<<: *base, nullable: true}}, {$ref: "#/paths/~1a~1{b}/parameters/0"}]
    post:
      requestBody: {content: {multipart/form-data: {schema: {oneOf: [{$ref: "#/base"}], properties: {f: {format: binary}}}}}}
      responses: {200: {content: {application/json: {schema: {items: {$ref: "#"}}}}}}`)
	f.Add(`{"swagger": "2.0", "paths": {"/": {"put": {"operationId": "a", "parameters": [{"name": "f", "in": "formData", "type": "file"}]},
		"get": {"operationId": "a", "responses": {"200": {"schema": {"$ref": "other.json#/a"}}}}}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		api, err := parse(text)
		if err != nil {
			return
		}
		seen := map[string]bool{"": true}
		for _, op := range api.Operations {
			if seen[op.ID] {
				t.Errorf("the ID %q is empty or repeated", op.ID)
			}
			seen[op.ID] = true
			if err := schema.Check(op.Input); err != nil {
				t.Errorf("%s: %v", op.Input, err)
			}
		}
	})
}
