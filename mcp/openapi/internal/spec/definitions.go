package spec

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"kcode.invalid/kcode.git/core/support/rawjson"
)

// converter makes the schemas of one direction. What references name is converted and encoded once, as a
// definition, and each schema gets a copy of the bytes of those that it reaches.
type converter struct {
	files    *files
	forInput bool
	// byKey holds the definitions by their place in the description, and byName by their name in "$defs".
	byKey, byName map[string]*definition
	// used gathers the definitions that the schema being converted refers to.
	used     []*definition
	patterns map[string]bool
	// size stands for the work so far, in bytes.
	size int
}

type definition struct {
	name   string
	source node
	// text and uses are set on first use.
	text []byte
	uses []*definition
}

func newConverter(files *files, forInput bool) *converter {
	return &converter{
		files: files, forInput: forInput,
		byKey: map[string]*definition{}, byName: map[string]*definition{}, patterns: map[string]bool{},
	}
}

// refer gives out a reference to the definition that ref names. One that cannot be followed leaves out open.
func (c *converter) refer(out object, from *file, ref string) {
	to, err := c.files.follow(from, ref)
	if err != nil {
		return
	}
	d := c.byKey[to.key]
	if d == nil {
		d = &definition{name: strings.ReplaceAll(cleanID(to.name), "/", "_"), source: to.node}
		for d.name == "" || c.byName[d.name] != nil {
			d.name += "_" + strconv.Itoa(len(c.byKey))
		}
		c.byKey[to.key], c.byName[d.name] = d, d
	}
	c.used = append(c.used, d)
	out["$ref"] = "#/$defs/" + d.name
}

// takeUsed returns the definitions that were referred to since the last call, in a fixed order.
func (c *converter) takeUsed() []*definition {
	used := c.used
	c.used = nil
	slices.SortFunc(used, func(a, b *definition) int { return strings.Compare(a.name, b.name) })
	return slices.Compact(used)
}

// finish encodes a schema with the definitions that it reaches, nearest first. Those that it refers to
// itself are always there. Past limit bytes, the others accept anything.
func (c *converter) finish(root object, limit int) json.RawMessage {
	text := rawjson.Of(root)
	queue := c.takeUsed()
	direct := len(queue)
	if direct == 0 {
		return text
	}
	seen := map[*definition]bool{}
	for _, d := range queue {
		seen[d] = true
	}
	text = append(text[:len(text)-1], `,"$defs":{`...)
	for i := 0; i < len(queue); i++ {
		d := queue[i]
		if d.text == nil {
			d.text = rawjson.Of(c.convert(d.source, 0))
			d.uses = c.takeUsed()
		}
		text = append(text, `"`+d.name+`":`...)
		if i >= direct && len(d.text) > limit {
			text = append(text, "{},"...)
			continue
		}
		limit -= len(d.text)
		text = append(append(text, d.text...), ',')
		for _, next := range d.uses {
			if !seen[next] {
				seen[next] = true
				queue = append(queue, next)
			}
		}
	}
	return append(text[:len(text)-1], "}}"...)
}

// WithoutProperties returns an operation's input schema with some of its arguments taken out.
func WithoutProperties(input json.RawMessage, names []string) json.RawMessage {
	var root struct {
		Type       string                     `json:"type"`
		Properties map[string]json.RawMessage `json:"properties"`
		Required   []string                   `json:"required,omitempty"`
		Additional bool                       `json:"additionalProperties"`
		Defs       json.RawMessage            `json:"$defs,omitempty"`
	}
	_ = json.Unmarshal(input, &root) // [converter.finish] wrote it
	for _, name := range names {
		delete(root.Properties, name)
	}
	root.Required = slices.DeleteFunc(root.Required, func(name string) bool { return slices.Contains(names, name) })
	return rawjson.Of(root)
}
