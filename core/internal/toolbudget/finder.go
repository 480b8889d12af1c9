package toolbudget

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core/internal/toolname"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/support/search"
	"kcode.invalid/kcode.git/core/tool"
)

// The names of the two tools.
const (
	SearchName = "search_tools"
	CallName   = "call_tool"
)

const (
	// skillSource is the source that skills are searched under.
	skillSource = "skills"
	// A search gives the schemas of its first few tools, as far as they fit, and of the others the summary.
	withSchemas = 3
	schemaBytes = 10 << 10
)

// Skill is a skill that the system prompt does not describe.
type Skill struct{ Name, Description string }

// Finder searches what was deferred. It is safe for concurrent use.
type Finder struct {
	tools  []tool.Tool
	skills []Skill
	// texts holds those of the tools, and then those of the skills.
	texts func() []*search.Text
}

// NewFinder prepares nothing until the first search.
func NewFinder(tools []tool.Tool, skills []Skill) *Finder {
	f := &Finder{tools: tools, skills: skills}
	f.texts = sync.OnceValue(func() (texts []*search.Text) {
		for _, t := range tools {
			source := sourceOf(t)
			texts = append(texts, search.Prepare(search.Item{
				Source: source, Name: strings.TrimPrefix(t.Name, source+"."), Alias: toolname.Claude(t.Name)[0], Description: t.Description,
				Schemas: [][]byte{t.Schema, t.OutputSchema},
			}))
		}
		for _, s := range skills {
			texts = append(texts, search.Prepare(search.Item{Source: skillSource, Name: s.Name, Description: s.Description}))
		}
		return texts
	})
	return f
}

// sourceOf returns "github" for a tool of "mcp:github".
func sourceOf(t tool.Tool) string { return t.Source[strings.IndexByte(t.Source, ':')+1:] }

type query struct {
	Query, Source string
	// Limit may be written as 2.0.
	Limit float64
}

// Tools returns search_tools, and call_tool if any tool is deferred.
func (f *Finder) Tools() []tool.Tool {
	tools := []tool.Tool{{
		Name: SearchName, Source: "builtin", ReadOnly: true, View: tool.View{Title: "Search tools", Format: tool.Search},
		Description: "Find more tools and skills than are listed, by a few keywords or by name. " +
			"Search before you say that you cannot do something, or work round it. There are: " + f.sources() + ".",
		Schema: json.RawMessage(`{"type":"object","properties":{"query":{"type":"string","minLength":1,"maxLength":256},` +
			`"source":{"type":"string","description":"Search only this source"},` +
			`"limit":{"type":"integer","minimum":1,"maximum":50,"default":8}},"required":["query"]}`),
		Run: tool.Func(func(_ context.Context, _ tool.Call, q query) (tool.Result, error) {
			return tool.Result{Text: cmp.Or(f.search(q), "Nothing matches. Try other words, or a source's name. There are: "+f.sources()+".")}, nil
		}),
	}}
	if len(f.tools) == 0 {
		return tools
	}
	return append(tools, tool.Tool{
		Name: CallName, Source: "builtin", ReadOnly: true,
		Description: "Run a tool that " + SearchName + " has found.",
		Schema: json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"},` +
			`"arguments":{"type":"object","additionalProperties":true,"description":"As that tool's schema says"}},"required":["name"]}`),
		// [Unwrap] has replaced each call that names a tool.
		Run: func(context.Context, tool.Call) (tool.Result, error) {
			return tool.Result{}, errors.New(`give the "name" of a tool that ` + SearchName + " has found")
		},
	})
}

// Extend returns another extension's search_tools, such as Code Mode's, made to find the skills too.
func (f *Finder) Extend(other tool.Tool) tool.Tool {
	run := other.Run
	other.Description += " It also finds skills."
	other.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		result, err := run(ctx, call)
		var q query
		if err == nil && json.Unmarshal(call.Args, &q) == nil {
			result.Text = strings.TrimSpace(result.Text + "\n\n" + f.search(q))
		}
		return result, err
	}
	return other
}

// Unwrap returns the call that the arguments of call_tool stand for. The name is "" if they give none.
func Unwrap(args json.RawMessage) (name string, inner json.RawMessage) {
	var call struct {
		Name      string
		Arguments json.RawMessage
	}
	_ = json.Unmarshal(args, &call) // a fault is found when the call is validated
	var quoted string
	if json.Unmarshal(call.Arguments, &quoted) == nil { // some models send the object as a string, and null leaves it empty
		return call.Name, json.RawMessage(quoted)
	}
	return call.Name, call.Arguments
}

// sources lists them with their sizes, in a bounded line.
func (f *Finder) sources() string {
	counts := map[string]int{}
	for _, t := range f.tools {
		counts[sourceOf(t)]++
	}
	var parts []string
	if len(f.skills) > 0 {
		parts = append(parts, fmt.Sprintf("%s (%d)", skillSource, len(f.skills)))
	}
	for _, source := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s (%d)", source, counts[source]))
	}
	return plain.Clip(strings.Join(parts, ", "), 1500)
}

// search returns "" if nothing matches.
func (f *Finder) search(q query) string {
	found := search.Rank(f.texts(), q.Query)
	if q.Source != "" {
		found = slices.DeleteFunc(found, func(i int) bool { return !strings.EqualFold(f.sourceAt(i), q.Source) })
	}
	limit := min(cmp.Or(max(int(q.Limit), 0), 8), len(found))
	var entries []string
	shown, room := 0, schemaBytes
	for _, i := range found[:limit] {
		if i >= len(f.tools) {
			s := f.skills[i-len(f.tools)]
			entries = append(entries, fmt.Sprintf("Skill %s (load it with the skill tool): %s", s.Name, plain.Clip(s.Description, 500)))
			continue
		}
		t := f.tools[i]
		if name := strings.TrimSpace(q.Query); strings.EqualFold(t.Name, name) || strings.EqualFold(t.Name, toolname.Own(name)) {
			return describe(t, tool.MaxText/4)
		}
		if shown < withSchemas && len(t.Schema) <= room {
			entries = append(entries, describe(t, 800))
			shown, room = shown+1, room-len(t.Schema)
			continue
		}
		summary, _, _ := strings.Cut(t.Description, "\n")
		entries = append(entries, fmt.Sprintf("Tool %s (search this name for its arguments): %s", t.Name, plain.Clip(summary, 200)))
	}
	if limit < len(found) {
		entries = append(entries, fmt.Sprintf("%d more match less well.", len(found)-limit))
	}
	return strings.Join(entries, "\n\n")
}

func (f *Finder) sourceAt(i int) string {
	if i < len(f.tools) {
		return sourceOf(f.tools[i])
	}
	return skillSource
}

func describe(t tool.Tool, most int) string {
	var schema bytes.Buffer
	if json.Compact(&schema, t.Schema) != nil {
		schema.WriteString(`{"type":"object"}`)
	}
	return fmt.Sprintf("Tool %s (run it with %s): %s\nArguments: %s", t.Name, CallName, plain.Clip(t.Description, most), &schema)
}
