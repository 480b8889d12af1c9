package schema

import (
	"encoding/json"
	"testing"
)

func TestForModel(t *testing.T) {
	const empty = `{"properties":{},"type":"object"}`
	for in, want := range map[string]string{
		``: empty, `true`: empty, `{"type":"object","properties":[],"required":{}}`: empty,
		`{"type":"object","properties":{"z":{},"a":{}}}`:                                         `{"type":"object","properties":{"z":{},"a":{}}}`,
		`{"allOf":[{"properties":{"a":{}},"required":["a"]},{"$ref":"#/d"}],"d":{"$ref":"#/d"}}`: `{"d":{"$ref":"#/d"},"properties":{"a":{}},"required":["a"],"type":"object"}`,
		`{"oneOf":[{"properties":{"k":{"const":1}}},{"properties":{"k":{"const":2}}}]}`:          `{"properties":{"k":{"anyOf":[{"const":1},{"const":2}]}},"type":"object"}`,
	} {
		if got := string(ForModel([]byte(in))); got != want {
			t.Errorf("%s became %s, want %s", in, got, want)
		}
	}
}

func FuzzForModel(f *testing.F) {
	f.Add(`{"anyOf":[{"$ref":"#"},{"properties":{"a":1}}],"required":null}`)
	f.Fuzz(func(t *testing.T, in string) {
		var got map[string]any
		if out := ForModel([]byte(in)); json.Unmarshal(out, &got) != nil && json.Valid(out) {
			t.Skip("a number is out of range")
		}
		if _, ok := got["properties"].(map[string]any); !ok || got["type"] != "object" || got["anyOf"] != nil {
			t.Errorf("%s became %v", in, got)
		}
	})
}
