package schema

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

type object = map[string]any

// Holds says how the value of a keyword holds schemas.
type Holds int

// The ways. "items" may hold one schema or, before 2020-12, a list.
const (
	NoSchema Holds = iota
	OneSchema
	SchemaList
	SchemaMap
)

// Holding returns how a keyword holds schemas. Whatever walks a schema asks here, so that none takes
// a property that is called "items", or an example, for a schema.
func Holding(keyword string) Holds {
	switch keyword {
	case "items", "additionalItems", "unevaluatedItems", "contains", "additionalProperties", "unevaluatedProperties",
		"propertyNames", "not", "if", "then", "else":
		return OneSchema
	case "allOf", "anyOf", "oneOf", "prefixItems":
		return SchemaList
	case "properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies":
		return SchemaMap
	}
	return NoSchema
}

// eachChild calls visit with each schema directly inside s, in a fixed order, until it returns an error.
// step is the JSON pointer from s to the child.
func eachChild(s map[string]any, visit func(step string, child any) error) error {
	for _, keyword := range slices.Sorted(maps.Keys(s)) {
		if err := childrenUnder(keyword, s[keyword], visit); err != nil {
			return err
		}
	}
	return nil
}

func childrenUnder(keyword string, value any, visit func(step string, child any) error) error {
	holds := Holding(keyword)
	list, isList := value.([]any)
	switch {
	case holds == SchemaMap:
		members, _ := value.(object)
		for _, name := range slices.Sorted(maps.Keys(members)) {
			if keyword == "dependencies" && is[[]any](members[name]) { // names, not a schema
				continue
			}
			if err := visit("/"+keyword+"/"+escapeStep(name), members[name]); err != nil {
				return err
			}
		}
	case holds == SchemaList || keyword == "items" && isList:
		for i, child := range list {
			if err := visit("/"+keyword+"/"+strconv.Itoa(i), child); err != nil {
				return err
			}
		}
	case holds == OneSchema:
		return visit("/"+keyword, value)
	}
	return nil
}

// Sound reports whether a keyword's own value has the right shape. It does not look inside schemas.
func Sound(keyword string, value any) bool { return expected(keyword, value) == "" }

// expected says what a keyword's value should have been, or returns "" if it is sound.
func expected(keyword string, value any) string {
	fits, want := true, ""
	switch keyword {
	case "type":
		fits, want = !slices.ContainsFunc(asList(value), isNoType), "string, number, integer, boolean, array, object or null"
	case "required":
		fits, want = isNames(value), "a list of names"
	case "enum", "allOf", "anyOf", "oneOf", "prefixItems":
		fits, want = is[[]any](value), "a list"
	case "properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies", "dependentRequired":
		fits, want = is[object](value), "an object"
	case "minimum", "maximum":
		fits, want = is[float64](value), "a number"
	case "exclusiveMinimum", "exclusiveMaximum": // in draft-04 these are flags
		fits, want = is[float64](value) || is[bool](value), "a number"
	case "multipleOf":
		step, _ := value.(float64)
		fits, want = step > 0, "a number above 0"
	case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "minContains", "maxContains":
		count, ok := value.(float64)
		fits, want = ok && count >= 0 && count == math.Trunc(count), "a whole number, 0 or more"
	case "pattern", "$ref", "$dynamicRef":
		fits, want = is[string](value), "a string"
	}
	if fits {
		return ""
	}
	return want
}

func isNoType(name any) bool {
	switch name {
	case "object", "array", "string", "number", "integer", "boolean", "null":
		return false
	}
	return true
}

func isNames(value any) bool {
	list, ok := value.([]any)
	return ok && !slices.ContainsFunc(list, func(name any) bool { return !is[string](name) })
}

// names returns the strings of a list.
func names(value any) []string {
	var found []string
	for _, member := range asList(value) {
		if name, ok := member.(string); ok {
			found = append(found, name)
		}
	}
	return found
}

// includes reports whether the value of "type" allows the named one.
func includes(types any, name string) bool { return slices.Contains(names(types), name) }

// asList returns a list as it is, and anything else as a list of one.
func asList(value any) []any {
	if list, ok := value.([]any); ok {
		return list
	}
	return []any{value}
}

func is[T any](value any) bool {
	_, ok := value.(T)
	return ok
}

// At returns what a JSON pointer, such as "/$defs/a", names in a decoded document, or nil.
func At(document any, pointer string) any {
	if pointer == "" {
		return document
	}
	for step := range strings.SplitSeq(strings.TrimPrefix(pointer, "/"), "/") {
		switch container := document.(type) {
		case object:
			document = container[Unescape(step)]
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= len(container) {
				return nil
			}
			document = container[i]
		default:
			return nil
		}
	}
	return document
}

// escapeStep returns a name as one step of a JSON pointer.
func escapeStep(name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(name, "~", "~0"), "/", "~1")
}

// Unescape returns the name that one step of a JSON pointer stands for.
func Unescape(step string) string {
	return strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")
}
