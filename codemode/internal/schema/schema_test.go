package schema

import (
	"fmt"
	"strings"
	"testing"
)

const (
	is2019 = `"$schema": "` + draft2019 + `", `
	is2020 = `"$schema": "` + draft2020 + `#", `
)

func TestValidate(t *testing.T) {
	strictTree := `{` + is2019 + `"$id": "https://example.com/strict", "$recursiveAnchor": true, "$ref": "tree", "unevaluatedProperties": false,
		"$defs": {"tree": {"$id": "tree", "$recursiveAnchor": true, "properties": {"kids": {"items": {"$recursiveRef": "#"}}}}}}`
	for _, c := range []struct{ name, schema, good, bad, want string }{
		{"type", `{"properties": {"count": {"type": "integer"}}}`, `{"count": 1}`, `{"count": "x"}`, `count: type: x has type "string", want "integer"`},
		{"null", `{"properties": {"a": {"type": "string"}}}`, `{}`, `{"a": null}`, `a: type: null has type`},
		{"required", `{"required": ["count"]}`, `{"count": 1}`, `{}`, `required: missing properties: ["count"]`},
		{"closed", `{"additionalProperties": false}`, `{}`, `{"typo": 1}`, `additional properties ["typo"]`},
		{"path through a reference", `{"properties": {"rows": {"items": {"$ref": "#/$defs/row"}}}, "$defs": {"row": {"properties": {"a/b": {"minimum": 1}}}}}`,
			`{"rows": [{"a/b": 1}]}`, `{"rows": [{"a/b": 0}]}`, `rows[].a/b: minimum: 0 is less than 1`},
		{"reference to a sibling", `{"properties": {"a": {"type": "string"}, "b": {"$ref": "#/properties/a"}}}`, `{"b": ""}`, `{"b": 1}`, `b: type`},
		{"alternatives", `{"properties": {"a": {"anyOf": [{"type": "string"}, {"type": "null"}]}}}`, `{"a": null}`, `{"a": 1}`, `a: anyOf: it fits no alternative`},
		{"format is not checked", `{"type": "string", "format": "email"}`, `"x"`, `1`, `type`},
		{"nullable", `{"type": "string", "nullable": true}`, `null`, `1`, `type`},
		{"keywords keep their case", `{"type": "string", "$REF": "#", "AllOf": [{"$ref": "#"}]}`, `"x"`, `1`, `type`},
		{"sloppy notes", `{"type": "string", "examples": "a", "description": null}`, `"x"`, `1`, `type`},
		{"unicode escape", `{"pattern": "^[\\u00e0-\\u{ff}]+\\\\u0041$"}`, `"é\\u0041"`, `"e\\u0041"`, `pattern`},
		{"leading lookaheads", `{"properties": {"to": {"pattern": "^(?!\\.)(?!.*\\.\\.)[a-z.]+@(a|b)$"}}}`, `{"to": "x.y@a"}`, `{"to": "x..y@a"}`,
			`to: pattern: "x..y@a" does not match regular expression "^(?!\\.)(?!.*\\.\\.)[a-z.]+@(a|b)$"`},
		{"a lookahead that must match", `{"items": {"pattern": "^(?=.*[)|])(?=.*\\d).{3}$"}}`, `["a)1", 5]`, `["a)b"]`, `(?=.*\\d)`},
		{"the rest after a lookahead", `{"pattern": "^(?!a)..$"}`, `"ba"`, `"b"`, `"^(?!a)..$"`},
		{"a lookahead in one alternative", `{"pattern": "^(?!a).$|^ab$", "maxLength": 2}`, `"ab"`, `"abc"`, `maxLength`},
		{"lookbehind is skipped", `{"pattern": "(?<!b)a", "maxLength": 2}`, `"ab"`, `"abc"`, `maxLength`},
		{"a skipped rule under not", `{"not": {"$ref": "#/$defs/a"}, "$defs": {"a": {"pattern": "(?<=b)a"}}, "maxLength": 2}`, `"a"`, `"abc"`, `maxLength`},
		{"a skipped rule under oneOf", `{"oneOf": [{"type": "string", "pattern": "(?<!a)b"}, {"const": "a"}]}`, `"a"`, `1`, `no alternative`},
		{"a skipped rule under if", `{"if": {"pattern": "(a)\\1"}, "then": false, "maxLength": 2}`, `"ab"`, `"abc"`, `maxLength`},
		{"a skipped property pattern", `{"patternProperties": {"^(?!x-)": {}}, "additionalProperties": false, "required": ["a"]}`, `{"a": 1}`, `{}`, `required`},
		{"ECMAScript's spaces", `{"pattern": "^\\s[\\s-]\\S$"}`, `"\u00a0\u3000a"`, `"  \u00a0"`, `"^\\s[\\s-]\\S$"`},
		{"ECMAScript's escapes", `{"pattern": "^[^]\\cJ[\\b]\\é\\p{Script=Greek}\\ud83d\\ude00[^]]$"}`, `"\n\n\béα😀a"`, `"\n\n\béa😀a"`, `pattern`},
		{"a decimal step", `{"items": [{"multipleOf": 0.01}, {"multipleOf": 0.25}]}`, `[19.99, 0.75]`, `[1, 0.3]`, `[1]: multipleOf`},
		{"a huge count", `{"minLength": 1, "maxLength": 9007199254740991}`, `"a"`, `""`, `minLength`},
		{"a relative id", `{"$id": "tool", "items": {"$ref": "row"}, "definitions": {"a": {"$id": "row", "type": "string"}}}`, `[""]`, `[1]`, `type`},
		{"OpenAPI's components", `{"items": {"$ref": "#/components/a"}, "definitions": {}, "components": {"b": {"type": "string"},
			"a": {"properties": {"b": {"$ref": "#/components/b"}, "c": {"$ref": "#/components/a/properties/b"}, "d": {"$ref": "#/components/a"}}}}}`,
			`[{"b": "", "d": {"c": ""}}]`, `[{"d": {"c": 1}}]`, `c: type`},
		{"a long value keeps its rule", `{"maxLength": 3}`, `"a"`, `"` + strings.Repeat("é", 5000) + `"`, `more than 3`},
		{"draft-07 is the default", `{"items": [{"type": "string"}], "additionalItems": false}`, `["a"]`, `[1]`, `[0]: type`},
		{"draft-07 dependencies", `{"$schema": "https://json-schema.org/draft-07/schema", "dependencies": {"a": ["b"]}}`, `{"a": 1, "b": 1}`, `{"a": 1}`, `["b"]`},
		{"2019-09 tuple", `{` + is2019 + `"items": [{"type": "string"}], "additionalItems": {"$ref": "#/items/0"}}`, `["a", "b"]`, `["a", 1]`, `[]: type`},
		{"2019-09 keywords beside a reference", `{` + is2019 + `"$ref": "#/$defs/a", "maxLength": 1, "$defs": {"a": {}}}`, `"a"`, `"ab"`, `maxLength`},
		{"2019-09 dependentRequired", `{` + is2019 + `"dependentRequired": {"a": ["b"]}}`, `{}`, `{"a": 1}`, `dependentRequired`},
		{"2019-09 plain recursion", `{` + is2019 + `"type": "array", "items": {"$recursiveRef": "#"}}`, `[[]]`, `[[1]]`, `[][]: type`},
		{"2019-09 extended recursion", strictTree, `{"kids": [{"kids": []}]}`, `{"kids": [{"kidz": []}]}`, `kids[].*: not`},
		{"2020-12 tuple", `{` + is2020 + `"prefixItems": [{"type": "string"}], "items": false}`, `["a"]`, `["a", 1]`, `[]: not`},
		{"$defs beside definitions", `{"properties": {"a": {"$ref": "#/$defs/x"}, "definitions": {"$ref": "#/definitions/x"}, "c": {"$ref": "#/properties/definitions"}},
			"$defs": {"x": {"type": "string"}}, "definitions": {"x": {"type": "integer"}}}`, `{"a": "", "definitions": 1, "c": 1}`, `{"c": ""}`, `want "integer"`},
		{"2019-09 definitions", `{` + is2019 + `"$id": "https://example.com/s", "items": {"$ref": "s#/definitions/a%20b"}, "definitions": {"a b": {"type": "string"}}}`, `[""]`, `[1]`, `[]: type`},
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
			if err := s.Validate([]byte(c.bad)); err == nil || !strings.Contains(err.Error(), c.want) || len(err.Error()) > 2*maxRule {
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
	for schema, want := range map[string]string{
		`{"$schema": "http://json-schema.org/draft-04/schema#"}`:                    "draft-04",
		`{"properties": {"a": {"type": "text"}}}`:                                   "text is not",
		`{"properties": {"a": null}}`:                                               "where a schema must",
		`{"pattern": "("}`:                                                          "pattern",
		`{"required": "a"}`:                                                         "required",
		`{"$ref": "https://example.com/other"}`:                                     "names nothing",
		`{"$ref": "#/$defs/gone"}`:                                                  "names nothing",
		`{"$ref": "#/contentSchema", "contentSchema": {"$ref": "#/contentSchema"}}`: "back to itself",
		`{"items": [{"$id": "#a"}, {"$id": "#a"}]}`:                                 "two schemas",
		`{"$ref": "#"}`:                                                             "back to itself",
		`{` + is2019 + `"$recursiveRef": "#"}`:                                      "back to itself",
		`{` + is2020 + `"$anchor": "a", "not": {"$ref": "#a"}}`:                     "back to itself",
		`{"$defs": {` + doubling.String() + `"d40": {}}}`:                           "more than 10000",
		strings.Repeat(`{"not":`, 99) + "{}" + strings.Repeat("}", 99):              "nested",
	} {
		if _, err := Compile([]byte(schema)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", schema, err, want)
		}
	}
}

// FuzzValidate passes when nothing panics or overflows the stack.
func FuzzValidate(f *testing.F) {
	f.Add(`{"$id": "http://a/b", "items": {"$ref": "b#/definitions/a"}, "definitions": {"a": {"$id": "#x", "not": {"$ref": "#"}}}}`, `[[1]]`)
	f.Add(`{`+is2019+`"$recursiveAnchor": true, "items": [{"$recursiveRef": "#"}], "pattern": "\\u0041"}`, `["A"]`)
	f.Add(`{`+is2020+`"$dynamicAnchor": "a", "properties": {"a": {"anyOf": [{"$dynamicRef": "#a"}]}}}`, `{"a": {}}`)
	f.Add(`{"oneOf": [{"pattern": "^(?!\\s)(?=[^])\\cJ(?<=a)"}, {"$ref": "#/parts/a"}], "parts": {"a": {"multipleOf": 0.1}}}`, `"a"`)
	f.Fuzz(func(t *testing.T, schema, value string) {
		if s, err := Compile([]byte(schema)); err == nil {
			if err := s.Validate([]byte(value)); err != nil && err.Error() == "" {
				t.Error("an empty explanation")
			}
		}
	})
}
