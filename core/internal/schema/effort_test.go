package schema

import (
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
		`{"$anchor":"top","$ref":"#top"}`:                                 errPointersOnly,
		`{"$dynamicAnchor":"top","$dynamicRef":"#top"}`:                   errPointersOnly,
		`{"properties":{"a":{"$id":"urn:inner","allOf":[{"$ref":"#"}]}}}`: errPointersOnly,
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
