package schema

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// ForModel returns the schema in a form that every service accepts for a tool: an object, with no
// alternatives at its root. Alternatives become the union of their properties, so the result may
// accept more than the original, against which calls are still checked.
func ForModel(text json.RawMessage) json.RawMessage {
	root := map[string]any{}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&root) != nil || root == nil {
		root = map[string]any{}
	}
	banned := []string{"allOf", "anyOf", "oneOf", "$ref", "not", "enum", "const"}
	_, hasProperties := root["properties"].(map[string]any)
	_, listsRequired := root["required"].([]any)
	_, hasRequired := root["required"]
	if json.Valid(text) && root["type"] == "object" && hasProperties && listsRequired == hasRequired &&
		!slices.ContainsFunc(banned, func(key string) bool { _, ok := root[key]; return ok }) {
		return text // with its properties in their author's order
	}
	f := flattener{root: root, properties: map[string]any{}, seen: map[string]bool{}}
	f.add(root, true)
	for _, key := range append(banned, "required") {
		delete(root, key)
	}
	root["type"], root["properties"] = "object", f.properties
	if len(f.required) > 0 {
		root["required"] = slices.Compact(slices.Sorted(slices.Values(f.required)))
	}
	flat, _ := json.Marshal(root) // it was decoded from JSON
	return flat
}

type flattener struct {
	root       map[string]any
	properties map[string]any
	required   []string
	seen       map[string]bool
}

// add takes in one branch; always says whether every call must satisfy it.
func (f *flattener) add(branch any, always bool) {
	node, _ := branch.(map[string]any)
	properties, _ := node["properties"].(map[string]any)
	for name, property := range properties {
		if old, ok := f.properties[name]; ok && !always {
			property = map[string]any{"anyOf": []any{old, property}}
		}
		f.properties[name] = property
	}
	required, _ := node["required"].([]any)
	for _, name := range required {
		if name, ok := name.(string); ok && always {
			f.required = append(f.required, name)
		}
	}
	if ref, ok := node["$ref"].(string); ok && !f.seen[ref] {
		f.seen[ref] = true
		f.add(At(f.root, strings.TrimPrefix(ref, "#")), always)
	}
	for _, key := range []string{"allOf", "anyOf", "oneOf"} {
		branches, _ := node[key].([]any)
		for _, branch := range branches {
			f.add(branch, always && key == "allOf")
		}
	}
}
