package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/evanw/esbuild/pkg/api"

	"kcode.invalid/kcode.git/core/support/rawjson"
	"kcode.invalid/kcode.git/core/tool"
)

func TestTypes(t *testing.T) {
	var doubling strings.Builder
	for i := range 15 {
		fmt.Fprintf(&doubling, `"d%d": {"properties": {"a": %[2]s, "b": %[2]s, "c": %[2]s}},`, i, fmt.Sprintf(`{"$ref": "#/$defs/d%d"}`, i+1))
	}
	for schema, want := range map[string]string{
		``:      `unknown`,
		`false`: `never`,
		`{"type": ["integer", "number", "null"]}`:                                                                `number | null`,
		`{"const": "<a>"}`:                                                                                       `"<a>"`,
		`{"enum": ["a", 1, null, {"b": [true]}]}`:                                                                `"a" | 1 | null | {"b":[true]}`,
		`{"enum": [` + strings.Repeat("1,", 32) + `2]}`:                                                          `unknown`,
		`{"type": "array", "items": {"type": ["string", "null"]}}`:                                               `readonly (string | null)[]`,
		`{"type": "array", "items": {"type": "array"}}`:                                                          `readonly (readonly unknown[])[]`,
		`{"type": "array", "items": [{"type": "string"}]}`:                                                       `readonly unknown[]`,
		`{"type": "array", "prefixItems": [{}], "items": false}`:                                                 `readonly unknown[]`,
		`{"anyOf": [{"type": "string"}, {}]}`:                                                                    `unknown`,
		`{"allOf": [{"enum": [1, 2]}, {"type": "number"}, {}]}`:                                                  `(1 | 2) & number`,
		`{"type": "object", "additionalProperties": {"type": "boolean"}}`:                                        `{ readonly [key: string]: boolean; }`,
		`{"type": "object", "additionalProperties": false}`:                                                      `{ readonly [key: string]: never; }`,
		`{"properties": {"a-b": {"type": "string"}, "c": {}}, "required": ["c"], "additionalProperties": false}`: `{ readonly "a-b"?: string; readonly c: unknown; }`,
		`{"$ref": "#/$defs/a%20b", "$defs": {"a b": {"properties": {"next": {"$ref": "#/$defs/a b"}}}}}`:         `{ readonly next?: unknown; readonly [key: string]: unknown; }`,
		`{"$ref": "https://example.com/a"}`:                                                                      `unknown`,
		strings.Repeat(`{"allOf": [`, 16) + `{"type": "string"}` + strings.Repeat(`]}`, 16):                      `unknown`,
	} {
		if got := typeOf([]byte(schema), layout{oneLine: true}, maxTypeDepth); got != want {
			t.Errorf("%s:\n got %s\nwant %s", schema, got, want)
		}
	}
	if got := typeOf([]byte(`{"$ref": "#/$defs/d0", "$defs": {`+doubling.String()+`"d15": {}}}`), layout{oneLine: true}, maxTypeDepth); len(got) > 1<<20 {
		t.Errorf("shared references grew to %d bytes", len(got))
	}
}

func sample() *Catalog {
	return New(7, []Input{
		{Name: "tracker", Tools: []tool.Tool{
			{Name: "tracker.list_issues", Description: "Find tickets"},
			{Name: "tracker.issue", Description: "stale"},
			{Name: "tracker.issue", Description: "Read one */ ticket\x1b[2J", Schema: json.RawMessage(`{"properties": {"ref": {"description": "Its key", "properties": {"Milestone": {}}}}}`)},
			{Name: "tracker.issue-close", Description: "Close a ticket"},
			{Name: "tracker.broken", Schema: json.RawMessage(`{"type": "text"}`)},
			{Name: "tracker.garbled", OutputSchema: json.RawMessage(`{`)},
		}},
		{Name: "down", Err: errors.New("refused"), Tools: []tool.Tool{{Name: "issue"}}},
		{Name: "my docs", Tools: []tool.Tool{{Name: "read", Description: "Pages about an issue"}}},
	}, nil)
}

func TestUnusableToolsAreLeftOut(t *testing.T) {
	s := sample().Source("tracker")
	if got, want := s.Names(), []string{"issue", "issue-close", "list_issues"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if !strings.HasPrefix(s.Unsupported["broken"], "input schema: #/type") || !strings.HasPrefix(s.Unsupported["garbled"], "output schema") {
		t.Errorf("reasons: %v", s.Unsupported)
	}
}

func TestSchemasAreCompiledOnce(t *testing.T) {
	inputs := []Input{{Name: "a", Tools: []tool.Tool{{Name: "b"}}}}
	first := New(1, inputs, nil)
	if New(2, inputs, first).Sources[0].Tools[0].Input() != first.Sources[0].Tools[0].Input() {
		t.Error("an unchanged schema was compiled again")
	}
}

func TestDeclarations(t *testing.T) {
	c := sample()
	got := c.Declarations(c.Sources...)
	want := `  readonly tracker: {
    /**
     * tools.tracker.issue
     * Read one *\/ ticket
     */
    readonly issue: (input: {
      /** Its key */
      readonly ref?: {
        readonly Milestone?: unknown;
        readonly [key: string]: unknown;
      };
      readonly [key: string]: unknown;
    }) => Promise<ToolResult<unknown>>;
`
	for _, part := range []string{want, "catalog-7", "unavailable. */\n  readonly down: {\n  };\n  readonly \"my docs\": {", `readonly "issue-close": (`} {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in:\n%s", part, got)
		}
	}
}

func TestSearchOrder(t *testing.T) {
	c := sample()
	for query, want := range map[string][]string{
		"ISSUE":                 {"issue", "issue-close", "list_issues", "read"},
		"tracker.list_issues":   {"list_issues", "issue", "issue-close"},
		`tools["my docs"].read`: {"read", "issue"},
		"ticket":                {"list_issues", "issue", "issue-close"},
		"close ticket":          {"issue-close", "list_issues", "issue"},
		"milestone":             {"issue"},
		"stale":                 nil,
		"broken":                nil,
		"?!":                    nil,
	} {
		var got []string
		for _, m := range c.Search(Query{Query: query, Limit: 8}).Results {
			got = append(got, m.Tool)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", query, got, want)
		}
	}
}

func TestUnknownSourceGetsSuggestions(t *testing.T) {
	got := sample().Search(Query{Query: "issue", Source: "DOC", Limit: 5})
	if want := []string{"my docs", "down", "tracker"}; !slices.Equal(got.Suggestions, want) || got.Returned != 0 {
		t.Errorf("got %+v, want %v", got, want)
	}
}

func TestPageIsBounded(t *testing.T) {
	typed := func(fieldBytes int) Page {
		var tools []tool.Tool
		for i := range 8 {
			tools = append(tools, tool.Tool{
				Name: fmt.Sprint("t", i), Description: strings.Repeat("é", 600),
				Schema: json.RawMessage(`{"properties": {"` + strings.Repeat("f", fieldBytes) + `": {}}}`),
			})
		}
		return New(1, []Input{{Name: "s", Tools: tools}}, nil).Search(Query{Query: "s", Detail: "typescript", Limit: 8})
	}
	if page := typed(1); page.Returned != 5 || !page.Truncated || len([]rune(page.Results[0].Description)) != 512 {
		t.Errorf("got %+v", page)
	}
	if page := typed(12_000); page.Returned != 2 || !page.Truncated || len(rawjson.Of(page)) > maxPageBytes {
		t.Errorf("got %d matches in %d bytes", page.Returned, len(rawjson.Of(page)))
	}
}

// Declarations hold only types, so whatever a server calls things, nothing is left once those are erased.
func FuzzDeclarationsAreOnlyTypes(f *testing.F) {
	f.Add("a b", "*/ run() /*", `{"properties": {"\u2028\"": {"enum": [-1, "*/", {"a": []}], "description": "**//\n*/"}}}`)
	f.Add("new", "a/", `{"anyOf": [{"$ref": "#/$defs/a"}, {"type": ["array", "null"], "items": {"const": 1e30}}], "$defs": {"a": false}}`)
	f.Fuzz(func(t *testing.T, name, description, schema string) {
		c := New(1, []Input{{Name: name, Tools: []tool.Tool{{Name: name, Description: description, Schema: json.RawMessage(schema)}}}}, nil)
		text := c.Declarations(c.Sources...)
		if out := api.Transform(text, api.TransformOptions{Loader: api.LoaderTS, LegalComments: api.LegalCommentsNone}); len(out.Errors)+len(out.Code) > 0 {
			t.Errorf("%v, %q in:\n%s", out.Errors, out.Code, text)
		}
	})
}
