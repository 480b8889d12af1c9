// Package rawjson encodes JSON that models, scripts and people read as text, so "<", ">" and "&" stay as they are.
//
// It is for kcode's own modules, and may change in any release.
package rawjson

import (
	"bytes"
	"encoding/json"
	"reflect"
)

// Marshal is [json.Marshal] without the escapes for HTML.
func Marshal(value any) ([]byte, error) { return MarshalIndent(value, "", "") }

// MarshalIndent is [json.MarshalIndent] without the escapes for HTML.
func MarshalIndent(value any, prefix, indent string) ([]byte, error) {
	var text bytes.Buffer
	encoder := newEncoder(&text)
	encoder.SetIndent(prefix, indent)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(text.Bytes(), []byte("\n")), err
}

// Of is [Marshal] for a value that is known to have an encoding, such as one that was decoded from JSON.
// For any other it returns nothing.
func Of(value any) []byte {
	text, _ := Marshal(value)
	return text
}

// Equal reports whether two texts are the same JSON value, however each is laid out and ordered.
func Equal(x, y []byte) bool {
	var a, b any
	return json.Unmarshal(x, &a) == nil && json.Unmarshal(y, &b) == nil && reflect.DeepEqual(a, b)
}
