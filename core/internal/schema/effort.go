package schema

import (
	"encoding/json"
	"errors"
	"net/url"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schemas come from plugins and MCP servers, and the validator follows their references without a
// bound: a circle overflows the stack, which ends the process, and a few dozen that each double the
// work never finish. So a schema with references is first walked over the value here, with a budget.

var errEffort = errors.New("the schema's references go round in a circle, or multiply without end")

// referring returns a schema as a tree of its canonical keywords, or nil if it has no references.
func referring(s *jsonschema.Schema) (tree any, err error) {
	text, err := json.Marshal(s)
	if err != nil || !strings.Contains(string(text), `"$ref":"`) {
		return nil, err
	}
	if err := json.Unmarshal(text, &tree); err != nil {
		return nil, err
	}
	return tree, checkEffort(tree, nil, 0)
}

var errReference = errors.New(`a reference leads to no one place in the schema; write it like "#/$defs/name"`)

// checkEffort visits at least the pairs of a schema and a value that the validator would. size is the value's, in bytes.
func checkEffort(tree, value any, size int) error {
	w := walk{root: tree, steps: 100_000 + 20*size}
	w.apply(tree, value, 0)
	return w.err
}

type walk struct {
	root  any
	steps int
	err   error
}

func (w *walk) apply(schema, value any, depth int) {
	const deepest = 2000
	node, ok := schema.(map[string]any)
	if schema == nil || w.err != nil {
		return
	}
	w.steps--
	if w.steps < 0 || depth > deepest {
		w.err = errEffort
	}
	if !ok || w.err != nil {
		return
	}
	if node["$id"] != nil || node["$dynamicRef"] != nil { // the validator would go where this walk does not
		w.err = errReference
	}
	if ref, ok := node["$ref"].(string); ok {
		w.apply(w.follow(ref), value, depth+1)
	}
	for _, keyword := range [...]string{"not", "if", "then", "else"} {
		w.apply(node[keyword], value, depth+1)
	}
	for _, keyword := range [...]string{"allOf", "anyOf", "oneOf", "dependentSchemas", "dependencies"} {
		w.applyEach(node[keyword], value, depth+1)
	}
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			own := child(node["properties"], name)
			w.apply(own, field, depth+1)
			if own == nil {
				w.apply(node["additionalProperties"], field, depth+1)
			}
			w.applyEach(node["patternProperties"], field, depth+1)
			w.apply(node["unevaluatedProperties"], field, depth+1)
			w.apply(node["propertyNames"], name, depth+1)
		}
	case []any:
		for i, item := range value {
			for _, keyword := range [...]string{"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"} {
				if tuple, ok := node[keyword].([]any); !ok {
					w.apply(node[keyword], item, depth+1)
				} else if i < len(tuple) {
					w.apply(tuple[i], item, depth+1)
				}
			}
		}
	}
}

func (w *walk) applyEach(schemas, value any, depth int) {
	switch schemas := schemas.(type) {
	case []any:
		for _, schema := range schemas {
			w.apply(schema, value, depth)
		}
	case map[string]any:
		for _, schema := range schemas {
			w.apply(schema, value, depth)
		}
	}
}

func (w *walk) follow(ref string) any {
	pointer, _ := url.PathUnescape(ref) // what cannot be read is refused below
	steps := strings.Split(pointer, "/")
	node := w.root
	for _, step := range steps[1:] {
		node = child(node, strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~"))
	}
	if steps[0] != "#" || node == nil {
		w.err = errReference
	}
	return node
}

func child(node any, key string) any {
	if items, ok := node.([]any); ok {
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(items) {
			return items[i]
		}
	}
	fields, _ := node.(map[string]any)
	return fields[key]
}
