package schema

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	_ "kcode.invalid/kcode.git/core/support/seeded"
)

const (
	is2019 = `"$schema": "https://json-schema.org/draft/2019-09/schema", `
	is2020 = `"$schema": "https://json-schema.org/draft/2020-12/schema#", `
	is07   = `"$schema": "http://json-schema.org/draft-07/schema#", `
	is04   = `"$schema": "http://json-schema.org/draft-04/schema#", `
)

func TestValidate(t *testing.T) {
	strictTree := `{` + is2019 + `"$id": "https://example.com/strict", "$recursiveAnchor": true,
		"$ref": "tree", "unevaluatedProperties": false,
		"$defs": {"tree": {"$id": "tree", "$recursiveAnchor": true, "properties": {"kids": {"items": {"$recursiveRef": "#"}}}}}}`
	for _, c := range []struct{ name, schema, good, bad, want string }{
		{"type", `{"properties": {"count": {"type": "integer"}}}`, `{"count": 1}`, `{"count": "x"}`,
			`count: type: x has type "string", want "integer"`},
		{"null", `{"properties": {"a": {"type": "string"}}}`, `{}`, `{"a": null}`, `a: type: null has type`},
		{"required", `{"required": ["count"]}`, `{"count": 1}`, `{}`, `required: missing properties: ["count"]`},
		{"closed", `{"additionalProperties": false}`, `{}`, `{"typo": 1}`, `additional properties ["typo"]`},
		{"path through a reference", `{"properties": {"rows": {"items": {"$ref": "#/$defs/row"}}},
			"$defs": {"row": {"properties": {"a/b": {"minimum": 1}}}}}`,
			`{"rows": [{"a/b": 1}]}`, `{"rows": [{"a/b": 0}]}`, `rows[].a/b: minimum: 0 is less than 1`},
		{"reference to a sibling", `{"properties": {"a": {"type": "string"}, "b": {"$ref": "#/properties/a"}}}`, `{"b": ""}`, `{"b": 1}`,
			`b: type`},
		{"alternatives", `{"properties": {"a": {"anyOf": [{"type": "string"}, {"type": "null"}]}}}`, `{"a": null}`, `{"a": 1}`,
			`a: anyOf: it fits no alternative`},
		{"format is not checked", `{"type": "string", "format": "email"}`, `"x"`, `1`, `type`},
		{"nullable", `{"type": "string", "nullable": true}`, `null`, `1`, `type`},
		{"keywords keep their case", `{"type": "string", "$REF": "#", "AllOf": [{"$ref": "#"}]}`, `"x"`, `1`, `type`},
		{"sloppy notes", `{"type": "string", "examples": "a", "description": null}`, `"x"`, `1`, `type`},
		{"unicode escape", `{"pattern": "^[\\u00e0-\\u{ff}]+\\\\u0041$"}`, `"é\\u0041"`, `"e\\u0041"`, `pattern`},
		{"leading lookaheads", `{"properties": {"to": {"pattern": "^(?!\\.)(?!.*\\.\\.)[a-z.]+@(a|b)$"}}}`, `{"to": "x.y@a"}`, `{"to": "x..y@a"}`,
			`to: pattern: it does not match the regular expression "^(?!\\.)(?!.*\\.\\.)[a-z.]+@(a|b)$"`},
		{"a lookahead that must match", `{"items": {"pattern": "^(?=.*[)|])(?=.*\\d).{3}$"}}`, `["a)1", 5]`, `["a)b"]`, `(?=.*\\d)`},
		{"the rest after a lookahead", `{"pattern": "^(?!a)..$"}`, `"ba"`, `"b"`, `"^(?!a)..$"`},
		{"a lookahead in one alternative", `{"pattern": "^(?!a).$|^ab$", "maxLength": 2}`, `"ab"`, `"abc"`, `maxLength`},
		{"lookbehind is skipped", `{"pattern": "(?<!b)a", "maxLength": 2}`, `"ab"`, `"abc"`, `maxLength`},
		{"a skipped rule under not", `{"not": {"$ref": "#/$defs/a"}, "$defs": {"a": {"pattern": "(?<=b)a"}}, "maxLength": 2}`, `"a"`, `"abc"`,
			`maxLength`},
		{"a skipped rule under oneOf", `{"oneOf": [{"type": "string", "pattern": "(?<!a)b"}, {"const": "a"}]}`, `"a"`, `1`, `no alternative`},
		{"a skipped rule under if", `{"if": {"pattern": "(a)\\1"}, "then": false, "maxLength": 2}`, `"ab"`, `"abc"`, `maxLength`},
		{"a skipped property pattern", `{"patternProperties": {"^(?!x-)": {}}, "additionalProperties": false, "required": ["a"]}`, `{"a": 1}`,
			`{}`, `required`},
		{"ECMAScript's spaces", `{"pattern": "^\\s[\\s-]\\S$"}`, `"\u00a0\u3000a"`, `"  \u00a0"`, `"^\\s[\\s-]\\S$"`},
		{"ECMAScript's escapes", `{"pattern": "^[^]\\cJ[\\b]\\é\\p{Script=Greek}\\ud83d\\ude00[^]]$"}`, `"\n\n\béα😀a"`, `"\n\n\béa😀a"`,
			`pattern`},
		{"a decimal step", `{"items": [{"multipleOf": 0.01}, {"multipleOf": 0.25}]}`, `[19.99, 0.75]`, `[1.005, 1]`,
			`[0]: multipleOf: it is not a multiple of 0.01`},
		{"a decimal step under not", `{"not": {"multipleOf": 0.1}}`, `0.35`, `0.3`, `not`},
		{"a decimal step under oneOf", `{"oneOf": [{"multipleOf": 0.02}, {"multipleOf": 0.03}]}`, `0.09`, `0.06`, `more than one`},
		{"a decimal step under anyOf", `{"anyOf": [{"type": "null"}, {"multipleOf": 0.01}]}`, `0.07`, `0.075`, `not a multiple of 0.01`},
		{"a step and a huge number", `{"multipleOf": 0.123456789}`, `123456789`, `1e308`, `multipleOf`},
		{"a tuple with no draft", `{"prefixItems": [{"type": "number"}], "items": false}`, `[1]`, `[1, 2]`, `[]: not`},
		{"a rule beside a reference with no draft", `{"$ref": "#/$defs/a", "maxLength": 1, "$defs": {"a": {}}}`, `"a"`, `"ab"`, `maxLength`},
		{"draft-07 hides what is beside a reference", `{` + is07 + `"$ref": "#/$defs/a", "maxLength": 1, "$defs": {"a": {"type": "string"}}}`,
			`"ab"`, `1`, `type`},
		{"draft-04's bounds", `{` + is04 + `"minimum": 1, "exclusiveMinimum": true}`, `2`, `1`, `exclusiveMinimum`},
		{"draft-04's id", `{` + is04 + `"items": {"$ref": "#a"}, "definitions": {"a": {"id": "#a", "type": "string"}}}`, `[""]`, `[1]`, `type`},
		{"an anchor", `{"items": {"$ref": "#n"}, "$defs": {"x/y": {"$anchor": "n", "type": "integer"}}}`, `[1]`, `[""]`, `[]: type`},
		{"an id that nothing uses may repeat", `{"items": [{"$id": "a", "type": "string"}, {"$id": "a"}]}`, `[""]`, `[1]`, `[0]: type`},
		{"a dynamic reference", `{"$id": "urn:root", "$ref": "urn:box", "$defs": {"mine": {"$dynamicAnchor": "n", "type": "integer"},
			"box": {"$id": "urn:box", "items": {"$dynamicRef": "#n"}, "$defs": {"any": {"$dynamicAnchor": "n"}}}}}`, `[1]`, `[""]`, `[]: type`},
		{"references that double at each level", `{"items": {"allOf": [{"$ref": "#"}, {"$ref": "#"}]}}`,
			`[[[]]]`, strings.Repeat("[", 60) + strings.Repeat("]", 60), `multiply without end`},
		{"a huge count", `{"minLength": 1, "maxLength": 9007199254740991}`, `"a"`, `""`, `minLength`},
		{"a relative id", `{"$id": "tool", "items": {"$ref": "row"}, "definitions": {"a": {"$id": "row", "type": "string"}}}`, `[""]`, `[1]`,
			`type`},
		{"OpenAPI's components", `{"items": {"$ref": "#/components/a"}, "definitions": {}, "components": {"b": {"type": "string"},
			"a": {"properties": {"b": {"$ref": "#/components/b"}, "c": {"$ref": "#/components/a/properties/b"}, "d": {"$ref": "#/components/a"}}}}}`,
			`[{"b": "", "d": {"c": ""}}]`, `[{"d": {"c": 1}}]`, `c: type`},
		{"a long value keeps its rule", `{"maxLength": 3}`, `"a"`, `"` + strings.Repeat("é", 5000) + `"`, `more than 3`},
		{"an old tuple with no draft", `{"items": [{"type": "string"}], "additionalItems": false}`, `["a"]`, `[1]`, `[0]: type`},
		{"draft-07 dependencies", `{"$schema": "https://json-schema.org/draft-07/schema", "dependencies": {"a": ["b"]}}`, `{"a": 1, "b": 1}`,
			`{"a": 1}`, `["b"]`},
		{"2019-09 tuple", `{` + is2019 + `"items": [{"type": "string"}], "additionalItems": {"$ref": "#/items/0"}}`, `["a", "b"]`, `["a", 1]`,
			`[]: type`},
		{"2019-09 keywords beside a reference", `{` + is2019 + `"$ref": "#/$defs/a", "maxLength": 1, "$defs": {"a": {}}}`, `"a"`, `"ab"`,
			`maxLength`},
		{"2019-09 dependentRequired", `{` + is2019 + `"dependentRequired": {"a": ["b"]}}`, `{}`, `{"a": 1}`, `dependentRequired`},
		{"2019-09 plain recursion", `{` + is2019 + `"type": "array", "items": {"$recursiveRef": "#"}}`, `[[]]`, `[[1]]`, `[][]: type`},
		{"2019-09 extended recursion", strictTree, `{"kids": [{"kids": []}]}`, `{"kids": [{"kidz": []}]}`, `kids[].*: not`},
		{"2020-12 tuple", `{` + is2020 + `"prefixItems": [{"type": "string"}], "items": false}`, `["a"]`, `["a", 1]`, `[]: not`},
		{"$defs beside definitions", `{"properties": {"a": {"$ref": "#/$defs/x"}, "definitions": {"$ref": "#/definitions/x"},
			"c": {"$ref": "#/properties/definitions"}},
			"$defs": {"x": {"type": "string"}}, "definitions": {"x": {"type": "integer"}}}`,
			`{"a": "", "definitions": 1, "c": 1}`, `{"c": ""}`, `want "integer"`},
		{"2019-09 definitions", `{` + is2019 + `"$id": "https://example.com/s", "items": {"$ref": "s#/definitions/a%20b"},
			"definitions": {"a b": {"type": "string"}}}`, `[""]`, `[1]`, `[]: type`},
		{"depth", `{"items": {"$ref": "#"}}`, `[[[]]]`, strings.Repeat("[", 100) + strings.Repeat("]", 100), `nested more than 64`},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, err := Compile([]byte(c.schema))
			if err != nil {
				t.Fatal(err)
			}
			if err := s.Validate([]byte(c.good)); err != nil {
				t.Errorf("%s: %v", c.good, err)
			}
			if err := s.Validate([]byte(c.bad)); err == nil || !strings.Contains(err.Error(), c.want) || len(err.Error()) > 2*maxMessage {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestUnusableSchemas(t *testing.T) {
	var doubling strings.Builder
	for i := range 40 {
		fmt.Fprintf(&doubling, `"d%d": {"allOf": [{"$ref": "#/$defs/d%d"}, {"$ref": "#/$defs/d%[2]d"}]},`, i, i+1)
	}
	for _, c := range []struct{ schema, want string }{
		{`{"properties": {"a": {"type": "text"}}}`, `#/properties/a/type must be string, number`},
		{`{"properties": {"a": null}}`, "#/properties/a is not a schema"},
		{`{"pattern": "("}`, "pattern"},
		{`{"required": "a"}`, "required"},
		{`{"multipleOf": 0}`, "above 0"},
		{`{"$ref": "https://example.com/other"}`, "names nothing"},
		{`{"$ref": "#/$defs/gone"}`, "names nothing"},
		{`{"$ref": "#/contentSchema", "contentSchema": {"$ref": "#/contentSchema"}}`, "back to itself"},
		{`{"items": [{"$id": "#a"}, {"$id": "#a"}, {"$ref": "#a"}]}`, "two schemas"},
		{`{"$ref": "#"}`, "back to itself"},
		{`{"properties": {"a": {"not": {"$ref": "#/properties/a"}}}}`, "back to itself"},
		{`{` + is2019 + `"$recursiveRef": "#"}`, "back to itself"},
		{`{` + is2020 + `"$anchor": "a", "not": {"$ref": "#a"}}`, "back to itself"},
		{`{"$ref": "#/$defs/d0", "$defs": {` + doubling.String() + `"d40": {}}}`, "more than 10000"},
		{strings.Repeat(`{"not":`, 99) + "{}" + strings.Repeat("}", 99), "nested"},
	} {
		if _, err := Compile([]byte(c.schema)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.80s: got %v, want %q", c.schema, err, c.want)
		}
	}
}

func TestCheck(t *testing.T) {
	for _, c := range []struct{ schema, want string }{
		{`{}`, "<nil>"},
		{`{"properties": {"type": true, "a": {"pattern": "(", "items": [{}], "$ref": "other.json"}}}`, "<nil>"},
		{`{"$defs": {"a/b c": {"anyOf": [{}]}}, "properties": {"x": {"$ref": "#/$defs/a~1b%20c/anyOf/0"}}, "default": {"type": 5}}`, "<nil>"},
		{`true`, "not a JSON object"},
		{`{"type": "array"}`, "its type is array"},
		{`{"properties": []}`, "#/properties must be an object"},
		{`{"properties": {"a": "string"}}`, "#/properties/a is not a schema"},
		{`{"properties": {"a": {"required": true}}}`, "#/properties/a/required must be a list"},
		{`{"anyOf": [{}, {"items": {"type": [{}]}}]}`, "#/anyOf/1/items/type must be"},
		{`{"$defs": {"unused": {"$ref": "#/$defs/no"}}}`, "names nothing"},
	} {
		if got := fmt.Sprint(Check([]byte(c.schema))); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.schema, got, c.want)
		}
	}
}

func TestMend(t *testing.T) {
	for given, want := range map[string]string{
		`{"type": "object", "properties": null, "required": null}`:          `{"type":"object"}`,
		`{"properties": {"a": {"properties": [], "items": null}}}`:          `{"properties":{"a":{}}}`,
		`{"properties": {"required": {"required": true, "default": null}}}`: `{"properties":{"required":{"default":null}}}`,
		`{"required": [], "type": "text"}`:                                  `{"required": [], "type": "text"}`,
	} {
		if got := string(Mend([]byte(given))); got != want {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
	}
}

func TestArguments(t *testing.T) {
	s, err := Compile([]byte(`{"properties": {"path": {"type": "string"}, "limit": {"type": "integer"}, "note": {}}, "required": ["path"]}`))
	if err != nil {
		t.Fatal(err)
	}
	for args, want := range map[string]string{
		`{"path": "a", "note": null}`:                            `{"path": "a", "note": null}`,
		`{"path": "a", "limit": null, "note": 9007199254740993}`: `{"note":9007199254740993,"path":"a"}`,
		`{"path": null}`:             `path: type: null has type "null", want "string"; it takes path, and optionally limit, note`,
		`{"path": "a", "Path": "b"}`: `"Path" must be spelled "path"`,
		`[]`:                         `they must be a JSON object, such as {"name": "value"}`,
	} {
		got, err := s.Arguments([]byte(args))
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != want {
			t.Errorf("%s: got %s, want %s", args, got, want)
		}
	}
}

func TestMultiplesAreDecimal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		step, exponent := rapid.IntRange(1, 500).Draw(t, "step"), rapid.IntRange(-8, 2).Draw(t, "exponent")
		number := rapid.IntRange(-1e6, 1e6).Draw(t, "times")*step + rapid.IntRange(0, 1).Draw(t, "off")
		s, err := Compile(fmt.Appendf(nil, `{"multipleOf": %de%d}`, step, exponent))
		if err != nil {
			t.Fatal(err)
		}
		if err := s.Validate(fmt.Appendf(nil, "%de%d", number, exponent)); (err == nil) != (number%step == 0) {
			t.Fatalf("got %v", err)
		}
	})
}

func TestOneSchemaServesSeveralGoroutines(t *testing.T) {
	s, err := Compile([]byte(`{"multipleOf": 0.01}`))
	if err != nil {
		t.Fatal(err)
	}
	var work sync.WaitGroup
	for i := range 100 {
		work.Go(func() {
			if err := s.Validate(fmt.Appendf(nil, "1.%03d", i)); (err == nil) != (i%10 == 0) {
				t.Errorf("1.%03d: got %v", i, err)
			}
		})
	}
	work.Wait()
}

// FuzzValidate passes when nothing panics or overflows the stack.
func FuzzValidate(f *testing.F) {
	f.Add(`{"$id": "http://a/b", "items": {"$ref": "b#/definitions/a"}, "definitions": {"a": {"$id": "#x", "not": {"$ref": "#"}}}}`, `[[1]]`)
	f.Add(`{`+is2019+`"$recursiveAnchor": true, "items": [{"$recursiveRef": "#"}], "pattern": "\\u0041"}`, `["A"]`)
	f.Add(`{`+is2020+`"$dynamicAnchor": "a", "properties": {"a": {"anyOf": [{"$dynamicRef": "#a"}]}}}`, `{"a": {}}`)
	f.Add(`{"oneOf": [{"pattern": "^(?!\\s)(?=[^])\\cJ(?<=a)"}, {"$ref": "#/parts/a"}], "parts": {"a": {"multipleOf": 0.1}}}`, `"a"`)
	f.Fuzz(func(t *testing.T, schema, value string) {
		_ = Check(Mend([]byte(schema)))
		if s, err := Compile([]byte(schema)); err == nil {
			if err := s.Validate([]byte(value)); err != nil && err.Error() == "" {
				t.Error("an empty explanation")
			}
		}
	})
}
