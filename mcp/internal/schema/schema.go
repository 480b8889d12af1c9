// Package schema finds the faults in a tool's JSON Schema for which a model service would refuse
// the whole request.
//
// It does not compile the schema: a sound one may use a draft or a pattern that Go's validators lack.
package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const maxDepth = 64

// Check returns the first fault in the schema of a tool's arguments. An absent schema has none.
func Check(raw json.RawMessage) error {
	if raw == nil {
		return nil
	}
	var root map[string]any
	if json.Unmarshal(raw, &root) != nil {
		return errors.New("it is not a JSON object")
	}
	if kind, ok := root["type"]; ok && !slices.Contains(list(kind), any("object")) {
		return fmt.Errorf(`its type is %v, and arguments are an "object"`, kind)
	}
	return check(root, root, "#", 0)
}

// check looks at one schema. base is the one that its references start from.
func check(base, node any, at string, depth int) error {
	object, ok := node.(map[string]any)
	if !ok {
		if is[bool](node) {
			return nil
		}
		return fmt.Errorf("%s is not a schema", at)
	}
	if depth > maxDepth {
		return fmt.Errorf("it nests more than %d deep", maxDepth)
	}
	if id, _ := object["$id"].(string); id != "" && id[0] != '#' {
		base = node
	}
	for _, keyword := range slices.Sorted(maps.Keys(object)) {
		value, at := object[keyword], at+"/"+keyword
		if want := misfit(base, keyword, value); want != "" {
			return fmt.Errorf("%s must be %s", at, want)
		}
		inner := subschemas(keyword, value)
		for _, step := range slices.Sorted(maps.Keys(inner)) {
			if err := check(base, inner[step], strings.TrimSuffix(at+"/"+step, "/"), depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// misfit says what a keyword's value should have been, or returns "".
func misfit(base any, keyword string, value any) string {
	fits, want := true, ""
	switch keyword {
	case "type":
		fits, want = !slices.ContainsFunc(list(value), unknownType), "one of JSON Schema's seven types"
	case "required":
		fits, want = is[[]any](value) && !slices.ContainsFunc(list(value), func(v any) bool { return !is[string](v) }), "a list of names"
	case "enum", "allOf", "anyOf", "oneOf", "prefixItems":
		fits, want = is[[]any](value), "a list"
	case "properties", "patternProperties", "$defs", "definitions":
		fits, want = is[map[string]any](value), "an object"
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "minItems", "maxItems":
		fits, want = is[float64](value), "a number"
	case "pattern":
		fits, want = is[string](value), "a string"
	case "$ref":
		ref, ok := value.(string)
		fits, want = ok && resolves(base, ref), "a reference to something in the schema"
	}
	if fits {
		return ""
	}
	return want
}

func unknownType(name any) bool {
	return !slices.Contains([]any{"object", "array", "string", "number", "integer", "boolean", "null"}, name)
}

func subschemas(keyword string, value any) map[string]any {
	switch keyword {
	case "properties", "patternProperties", "$defs", "definitions":
		return value.(map[string]any)
	case "items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames", "allOf", "anyOf", "oneOf", "prefixItems":
		members, ok := value.([]any)
		if !ok {
			return map[string]any{"": value}
		}
		numbered := map[string]any{}
		for i, member := range members {
			numbered[strconv.Itoa(i)] = member
		}
		return numbered
	}
	return nil
}

// resolves follows a JSON Pointer. Other kinds of reference get the benefit of the doubt.
func resolves(node any, ref string) bool {
	pointer, ok := strings.CutPrefix(ref, "#/")
	if !ok {
		return true
	}
	if unescaped, err := url.PathUnescape(pointer); err == nil {
		pointer = unescaped
	}
	for step := range strings.SplitSeq(pointer, "/") {
		members, _ := node.([]any)
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(members) {
			node = members[i]
			continue
		}
		object, _ := node.(map[string]any)
		if node, ok = object[strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")]; !ok {
			return false
		}
	}
	return true
}

func list(value any) []any {
	if members, ok := value.([]any); ok {
		return members
	}
	return []any{value}
}

func is[T any](value any) bool {
	_, ok := value.(T)
	return ok
}
