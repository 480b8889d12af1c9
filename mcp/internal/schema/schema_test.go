package schema

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

var cases = map[string]string{
	`{}`: "<nil>",
	`{"$schema": "https://json-schema.org/draft/2019-09/schema", "properties": {"type": true, "a": {"pattern": "(?=x)", "items": [{}], "type": ["string", "null"]}}}`: "<nil>",
	`{"$defs": {"a/b c": {"anyOf": [{"$ref": "#"}]}}, "properties": {"x": {"$ref": "#/$defs/a~1b%20c/anyOf/0"}}, "default": {"type": 5}}`:                             "<nil>",
	`[]`: "not a JSON object", `{"type": "array"}`: "its type is array", `{"properties": []}`: "#/properties must be an object",
	`{"properties": {"a": "string"}}`:                              "#/properties/a is not a schema",
	`{"properties": {"a": {"required": true}}}`:                    "#/properties/a/required must be a list",
	`{"anyOf": [{}, {"items": {"type": [{}]}}]}`:                   "#/anyOf/1/items/type must be",
	`{"properties": {"a": {"$ref": "#/$defs/no"}}}`:                "$ref must be",
	strings.Repeat(`{"not":`, 70) + "{}" + strings.Repeat("}", 70): "nests",
}

func TestCheck(t *testing.T) {
	for schema, want := range cases {
		if got := fmt.Sprint(Check([]byte(schema))); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", schema, got, want)
		}
	}
}

func FuzzCheck(f *testing.F) {
	for schema := range cases {
		f.Add([]byte(schema))
	}
	f.Fuzz(func(t *testing.T, schema []byte) {
		if Check(schema) == nil && schema != nil && !json.Valid(schema) {
			t.Errorf("accepted %q", schema)
		}
	})
}
