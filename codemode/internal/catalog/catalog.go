// Package catalog holds one revision of the tools that scripts can reach, and describes it to a model.
package catalog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core/support/schema"
	"kcode.invalid/kcode.git/core/support/search"
	"kcode.invalid/kcode.git/core/tool"
)

// Input is a source as its owner gives it. It has the fields of the public Source.
type Input struct {
	Name        string
	Tools       []tool.Tool
	Err         error
	Unsupported map[string]string
}

// Catalog is immutable, and safe for concurrent use.
type Catalog struct {
	Revision string
	// Sources is sorted by name.
	Sources []*Source

	schemas map[string]*compiled
}

// Source is a namespace of tools.
type Source struct {
	Name string
	// Err is why the source is unavailable, or nil.
	Err error
	// Tools is sorted by name.
	Tools []*Tool
	// Unsupported holds the reason for each tool that was left out.
	Unsupported map[string]string
}

// Tool is a tool with usable schemas.
type Tool struct {
	Source, Name string
	Def          tool.Tool
	// Input returns nil if any object will do. Output is nil if a result is held to no schema.
	Input  func() *schema.Schema
	Output *schema.Schema

	text func() *search.Text
}

type compiled struct {
	schema *schema.Schema
	err    error
}

// New builds a revision. Of two sources or tools with one name the last wins. Schemas that previous,
// which may be nil, has compiled are not compiled again.
func New(revision int, inputs []Input, previous *Catalog) *Catalog {
	c := &Catalog{Revision: fmt.Sprintf("catalog-%d", revision), schemas: map[string]*compiled{}}
	if previous == nil {
		previous = c
	}
	sources := map[string]*Source{}
	for _, in := range inputs {
		sources[in.Name] = c.newSource(in, previous)
	}
	c.Sources = sortedValues(sources)
	return c
}

func (c *Catalog) newSource(in Input, previous *Catalog) *Source {
	s := &Source{Name: in.Name, Err: in.Err, Unsupported: map[string]string{}}
	if in.Err != nil {
		return s
	}
	for name, reason := range in.Unsupported {
		s.Unsupported[strings.TrimPrefix(name, in.Name+".")] = reason
	}
	tools := map[string]*Tool{}
	for _, def := range in.Tools {
		t := &Tool{Source: in.Name, Name: strings.TrimPrefix(def.Name, in.Name+"."), Def: def}
		t.text = sync.OnceValue(t.index)
		delete(tools, t.Name)
		delete(s.Unsupported, t.Name)
		if err := c.compileSchemas(t, previous); err != nil {
			s.Unsupported[t.Name] = err.Error()
		} else {
			tools[t.Name] = t
		}
	}
	s.Tools = sortedValues(tools)
	return s
}

func (c *Catalog) compileSchemas(t *Tool, previous *Catalog) (err error) {
	if len(t.Def.Schema) == 0 {
		t.Def.Schema = json.RawMessage(`{"type":"object"}`)
	}
	if t.Def.LooseSchemas { // these cannot cost it its place, and an API has a thousand, so they wait until they are used
		t.Input = sync.OnceValue(func() *schema.Schema {
			compiled, _ := schema.Compile(t.Def.Schema)
			return compiled
		})
		return nil
	}
	input, err := c.compile(t.Def.Schema, previous)
	if err != nil {
		return fmt.Errorf("input schema: %w", err)
	}
	t.Input = func() *schema.Schema { return input }
	if len(t.Def.OutputSchema) > 0 {
		if t.Output, err = c.compile(t.Def.OutputSchema, previous); err != nil {
			return fmt.Errorf("output schema: %w", err)
		}
	}
	return nil
}

func (c *Catalog) compile(raw []byte, previous *Catalog) (*schema.Schema, error) {
	known := cmp.Or(c.schemas[string(raw)], previous.schemas[string(raw)])
	if known == nil {
		known = new(compiled)
		known.schema, known.err = schema.Compile(raw)
	}
	c.schemas[string(raw)] = known
	return known.schema, known.err
}

func sortedValues[V any](byName map[string]V) []V {
	values := make([]V, 0, len(byName))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		values = append(values, byName[name])
	}
	return values
}

// Source returns the source with that name, or nil.
func (c *Catalog) Source(name string) *Source {
	i, found := slices.BinarySearchFunc(c.Sources, name, func(s *Source, name string) int { return cmp.Compare(s.Name, name) })
	if !found {
		return nil
	}
	return c.Sources[i]
}

// Tool returns the tool with that name, or nil.
func (s *Source) Tool(name string) *Tool {
	i, found := slices.BinarySearchFunc(s.Tools, name, func(t *Tool, name string) int { return cmp.Compare(t.Name, name) })
	if !found {
		return nil
	}
	return s.Tools[i]
}

// Holders returns the expressions for the tools of a name, in whichever sources have one.
func (c *Catalog) Holders(name string) (callables []string) {
	for _, s := range c.Sources {
		if t := s.Tool(name); t != nil {
			callables = append(callables, t.Callable())
		}
	}
	return callables
}

// Names lists the sources.
func (c *Catalog) Names() []string {
	names := make([]string, len(c.Sources))
	for i, s := range c.Sources {
		names[i] = s.Name
	}
	return names
}

// Names lists the source's tools.
func (s *Source) Names() []string {
	names := make([]string, len(s.Tools))
	for i, t := range s.Tools {
		names[i] = t.Name
	}
	return names
}

// Callable is the expression that names the tool in a script.
func (t *Tool) Callable() string { return Callable(t.Source, t.Name) }

// Callable is the expression that names a source, or a tool in it, in a script.
func Callable(path ...string) string {
	expression := "tools"
	for _, name := range path {
		if isIdentifier(name) {
			expression += "." + name
		} else {
			expression += "[" + literal(name) + "]"
		}
	}
	return expression
}

// Cut returns the first characters of s, at most limit of them, marking a cut with an ellipsis.
func Cut(s string, limit int) string {
	count, last := 0, 0
	for i := range s {
		count++
		if count > limit {
			return s[:last] + "…"
		}
		last = i
	}
	return s
}
