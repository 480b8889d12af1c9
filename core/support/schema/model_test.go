package schema

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestForModel(t *testing.T) {
	const empty = `{"properties":{},"type":"object"}`
	argument := func(schema string) string { return `{"properties":{"a":` + schema + `},"type":"object"}` }
	for _, c := range []struct{ in, want string }{
		{``, empty},
		{`true`, empty},
		{`{"type":"object","properties":[],"required":{}}`, empty},
		{`{"type":"object","properties":{"z":{},"a":{}}}`, `{"type":"object","properties":{"z":{},"a":{}}}`},
		{`{"allOf":[{"properties":{"a":{}},"required":["a"]},{"$ref":"#/d"}],"d":{"$ref":"#/d"}}`,
			`{"d":{"$ref":"#/d"},"properties":{"a":{}},"required":["a"],"type":"object"}`},
		{`{"oneOf":[{"properties":{"a":{"const":1}}},{"properties":{"a":{"const":2}}}]}`, argument(`{"anyOf":[{"const":1},{"const":2}]}`)},
		{argument(`{"type":"array"}`), argument(`{"items":{},"type":"array"}`)},
		{argument(`{"type":"array","items":[{"const":1}]}`), argument(`{"items":{},"prefixItems":[{"const":1}],"type":"array"}`)},
		{argument(`{"minimum":9007199254740993,"exclusiveMinimum":true}`), argument(`{"exclusiveMinimum":9007199254740993}`)},
		{argument(`{"type":"string","nullable":true}`), argument(`{"type":["string","null"]}`)},
		{argument(`{"$ref":"https://example.com/other.json"}`), argument(`{}`)},
		{argument(`true`), argument(`{}`)},
		{argument(`{"default":{"type":"array"}}`), argument(`{"default":{"type":"array"}}`)},
	} {
		if got, _ := ForModel([]byte(c.in)); string(got) != c.want {
			t.Errorf("%s became %s, want %s", c.in, got, c.want)
		}
	}
}

func TestOddArgumentNamesAreReplacedAndRestored(t *testing.T) {
	got, renamed := ForModel([]byte(`{"type":"object","properties":{"$top":{},"_top":{},"ids[]":{}},"required":["$top"]}`))
	if want := `{"properties":{"_top":{},"_top2":{},"ids__":{}},"required":["_top2"],"type":"object"}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
	restored := RestoreNames([]byte(`{"_top":1,"_top2":9007199254740993}`), renamed)
	if want := `{"$top":9007199254740993,"_top":1}`; string(restored) != want {
		t.Errorf("got %s, want %s", restored, want)
	}
}

func FuzzForModel(f *testing.F) {
	f.Add(`{"anyOf":[{"$ref":"#"},{"properties":{"a":1,"é":true,"":{"items":[]}}}],"required":null}`)
	f.Fuzz(func(t *testing.T, in string) {
		out, _ := ForModel([]byte(in))
		var got map[string]any
		if json.Unmarshal(out, &got) != nil && json.Valid(out) {
			t.Skip("a number is out of range")
		}
		properties, ok := got["properties"].(map[string]any)
		if !ok || got["type"] != "object" || got["anyOf"] != nil {
			t.Errorf("%s became %v", in, got)
		}
		for name := range properties {
			if name == "" || len(name) > 64 || strings.Map(legalise, name) != name {
				t.Errorf("%s kept the argument %q", in, name)
			}
		}
	})
}
