// Package schema checks JSON against a JSON Schema, and adapts schemas for model services.
package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schema is a compiled draft-07 or 2020-12 schema.
type Schema struct {
	resolved *jsonschema.Resolved
	// tree is set for a schema with references.
	tree any
}

// Compile reads a schema. It fetches nothing, so a reference to another document is an error.
func Compile(text json.RawMessage) (*Schema, error) {
	var s jsonschema.Schema
	if err := json.Unmarshal(text, &s); err != nil {
		return nil, err
	}
	switch {
	case strings.Contains(s.Schema, "draft-0") || strings.Contains(s.Schema, "2019-09"):
		s.Schema = "http://json-schema.org/draft-07/schema#"
	default:
		s.Schema = ""
	}
	if err := pointersOnly(&s); err != nil {
		return nil, err
	}
	for _, part := range parts(&s) {
		// The validator divides in binary, where 19.99 is no multiple of 0.01.
		if part.MultipleOf != nil && math.Mod(*part.MultipleOf, 1.0/1024) != 0 {
			part.MultipleOf = nil
		}
	}
	tree, err := referring(&s)
	if err != nil {
		return nil, err
	}
	resolved, err := s.Resolve(nil)
	if err != nil {
		return nil, err
	}
	return &Schema{resolved, tree}, nil
}

// Validate says where and how text breaks the schema.
func (s *Schema) Validate(text json.RawMessage) error {
	var value any
	if err := json.Unmarshal(text, &value); err != nil {
		return fmt.Errorf("not valid JSON: %w", err)
	}
	if err := checkEffort(s.tree, value, len(text)); err != nil {
		return err
	}
	if err := s.resolved.Validate(value); err != nil {
		return errors.New(tidy(err.Error()))
	}
	return nil
}

// CheckTypes reports a misspelt type, such as "str", which compiles but which no value fits.
func (s *Schema) CheckTypes() error {
	known := []string{"", "string", "number", "integer", "boolean", "array", "object", "null"}
	for _, part := range parts(s.resolved.Schema()) {
		for _, name := range append([]string{part.Type}, part.Types...) {
			if !slices.Contains(known, name) {
				return fmt.Errorf("%q is no type; the types are %s", name, strings.Join(known[1:], ", "))
			}
		}
	}
	return nil
}

// parts returns root and the schemas in it that describe values, without conditions and negations.
func parts(root *jsonschema.Schema) []*jsonschema.Schema {
	all := []*jsonschema.Schema{root}
	for i := 0; i < len(all); i++ {
		at := all[i]
		below := slices.Concat(at.AllOf, at.AnyOf, at.OneOf, at.PrefixItems, at.ItemsArray, []*jsonschema.Schema{at.Items, at.AdditionalProperties})
		for _, named := range []map[string]*jsonschema.Schema{at.Properties, at.PatternProperties, at.Defs, at.Definitions} {
			below = slices.AppendSeq(below, maps.Values(named))
		}
		all = append(all, slices.DeleteFunc(below, func(s *jsonschema.Schema) bool { return s == nil })...)
	}
	return all
}

// Declares returns the root property whose name equals key but for case.
func (s *Schema) Declares(key string) (name string, ok bool) {
	properties := s.resolved.Schema().Properties
	if properties[key] != nil {
		return key, true
	}
	for name := range properties {
		if strings.EqualFold(name, key) {
			return name, true
		}
	}
	return "", false
}

// Usage returns "; it takes path, and optionally limit, offset", or "" for a schema without properties.
func (s *Schema) Usage() string {
	const most = 30
	root := s.resolved.Schema()
	optional := slices.DeleteFunc(slices.Sorted(maps.Keys(root.Properties)), func(name string) bool { return slices.Contains(root.Required, name) })
	var parts []string
	if len(root.Required) > 0 {
		parts = append(parts, strings.Join(root.Required, ", "))
	}
	if len(optional) > 0 {
		parts = append(parts, "optionally "+strings.Join(optional, ", "))
	}
	if len(parts) == 0 || len(root.Required)+len(optional) > most {
		return ""
	}
	return "; it takes " + strings.Join(parts, ", and ")
}

// tidy keeps the innermost place of "validating root: validating /properties/a: type: …" and bounds
// the rest, which quotes the value.
func tidy(message string) string {
	place := ""
	for {
		rest, nested := strings.CutPrefix(message, "validating ")
		pointer, rest, ok := strings.Cut(rest, ": ")
		if !nested || !ok {
			break
		}
		place, message = pointer, rest
	}
	if runes := []rune(message); len(runes) > 400 {
		message = string(runes[:200]) + " … " + string(runes[len(runes)-200:])
	}
	if !strings.HasPrefix(place, "/") {
		return message
	}
	place = strings.NewReplacer("/properties/", ".", "/items", "[]").Replace(place)
	return strings.TrimPrefix(place, ".") + ": " + message
}
