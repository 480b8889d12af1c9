package schema

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

func TestReferencesAreFollowedWithinABudget(t *testing.T) {
	deep := strings.Repeat(`{"a":`, 60) + "{}" + strings.Repeat("}", 60)
	for text, want := range map[string]error{
		`{"properties":{"a":{"$ref":"#"}}}`: nil,
		`{"$id":"urn:x","$ref":"#/$defs/a~1b%20c","$defs":{"a/b c":{"additionalProperties":{"$ref":"#"}}}}`: nil,
		`{"$ref":"#"}`: errEffort,
		`{"properties":{"a":{"not":{"$ref":"#/properties/a"}}}}`:          errEffort,
		`{"properties":{"a":{"allOf":[{"$ref":"#"},{"$ref":"#"}]}}}`:      errEffort,
		`{"patternProperties":{"a":{"$ref":"#"},".":{"$ref":"#"}}}`:       errEffort,
		`{"$anchor":"top","$ref":"#top"}`:                                 errEffort,
		`{"$dynamicAnchor":"top","$dynamicRef":"#top"}`:                   errEffort,
		`{"properties":{"a":{"$id":"urn:inner","allOf":[{"$ref":"#"}]}}}`: errEffort,
		`{"$ref":"#nowhere","$anchor":"a"}`:                               errReference,
		`{"$ref":"other.json"}`:                                           errReference,
	} {
		s, err := Compile([]byte(text))
		if err == nil {
			err = s.Validate([]byte(deep))
		}
		if !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", text, err, want)
		}
	}
}

var named = []string{
	`{"properties":{"a":{"$ref":"#n"}},"$defs":{"x/y":{"$anchor":"n","type":"integer"}}}`,
	`{"$schema":"http://json-schema.org/draft-07/schema#","properties":{"a":{"$ref":"#n"}},"definitions":{"x":{"$id":"#n","type":"integer"}}}`,
	`{"$id":"https://example.com/root","properties":{"a":{"$ref":"inner"}},"$defs":{"x":{"$id":"inner","$ref":"#/$defs/x","$defs":{"x":{"type":"integer"}}}}}`,
	`{"properties":{"a":{"$ref":"n.json"},"$id":{"const":{"$id":"data"}}},"$defs":{"x":{"$id":"n.json","type":"integer"}}}`,
	`{"properties":{"a":{"$dynamicRef":"#n"}},"$defs":{"x":{"$dynamicAnchor":"n","type":"integer"}}}`,
	`{"$id":"urn:root","$ref":"urn:box","$defs":{"mine":{"$dynamicAnchor":"n","type":"integer"},
		"box":{"$id":"urn:box","properties":{"a":{"$dynamicRef":"#n"}},"$defs":{"any":{"$dynamicAnchor":"n"}}}}}`,
}

func TestAnchorsAndIDsAreFollowed(t *testing.T) {
	for _, text := range named {
		s, err := Compile([]byte(text))
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if good, bad := s.Validate([]byte(`{"a":1}`)), s.Validate([]byte(`{"a":"one"}`)); good != nil || bad == nil {
			t.Errorf("%s: got %v and %v", text, good, bad)
		}
	}
}

// A circle that the budget misses overflows the stack, which fails the test.
func FuzzValidationEnds(f *testing.F) {
	for _, text := range named {
		f.Add(text, `{"a":[{"a":1}]}`)
	}
	f.Fuzz(func(t *testing.T, text, value string) {
		if s, err := Compile([]byte(text)); err == nil && s.Validate([]byte(value)) == nil && !json.Valid([]byte(value)) {
			t.Errorf("%q passes", value)
		}
	})
}
