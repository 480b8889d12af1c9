package abi

import (
	"encoding/json"
	"reflect"
	"unicode/utf8"
)

// Bytes is a string that need not be text. In JSON it is a string if it is UTF-8, and otherwise
// {"$bytes": "BASE64"}.
type Bytes string

type wrappedBytes struct {
	Bytes []byte `json:"$bytes"`
}

// MarshalJSON implements [json.Marshaler].
func (b Bytes) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(b)) {
		return json.Marshal(string(b))
	}
	return json.Marshal(wrappedBytes{[]byte(b)})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (b *Bytes) UnmarshalJSON(data []byte) error {
	if len(data) == 0 || data[0] != '{' {
		return json.Unmarshal(data, (*string)(b))
	}
	var wrapped wrappedBytes
	if json.Unmarshal(data, &wrapped) != nil || wrapped.Bytes == nil {
		return &json.UnmarshalTypeError{Value: "object", Type: reflect.TypeFor[string]()}
	}
	*b = Bytes(wrapped.Bytes)
	return nil
}
