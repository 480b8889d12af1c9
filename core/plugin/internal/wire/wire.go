// Package wire reads and writes the JSON values that cross between the host and a plugin.
//
// Lua has one kind of table, so an empty list and an empty object are taken for each other, and errors
// are worded for a plugin's author, who sees tables and nil rather than objects and null.
package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"
)

// The limits on what crosses. docs/limits.md lists them too.
const (
	// MaxData bounds a handler's result, a file that is read or written, and a fetched body.
	MaxData = 16 << 20
	// MaxMessage bounds a description, a log line and other text for people.
	MaxMessage = 16 << 10
)

// Type is the type of a JSON value, as a plugin's author would name it.
type Type string

// The types.
const (
	Nil     Type = "nil"
	String  Type = "string"
	Boolean Type = "boolean"
	Number  Type = "number"
	Array   Type = "list"
	Table   Type = "table"
)

// TypeOf returns the type of a value, which is Nil for no value at all.
func TypeOf(value json.RawMessage) Type {
	value = bytes.TrimSpace(value)
	if len(value) == 0 {
		return Nil
	}
	switch value[0] {
	case 'n':
		return Nil
	case '"':
		return String
	case 't', 'f':
		return Boolean
	case '[':
		return Array
	case '{':
		return Table
	}
	return Number
}

// IsNil reports whether the value is null or absent.
func IsNil(value json.RawMessage) bool { return TypeOf(value) == Nil }

// IsTruthy reports whether Lua would take the value for true.
func IsTruthy(value json.RawMessage) bool { return !IsNil(value) && string(value) != "false" }

// IsScalar reports whether the value is a string or a number, either of which Lua takes for text.
func IsScalar(value json.RawMessage) bool { return TypeOf(value) == String || TypeOf(value) == Number }

// IsEmpty reports whether the value is an empty table, which in Lua is a list and an object at once.
func IsEmpty(value json.RawMessage) bool {
	value = bytes.TrimSpace(value)
	return len(value) >= 2 && (value[0] == '[' || value[0] == '{') && len(bytes.TrimSpace(value[1:len(value)-1])) == 0
}

// Object returns {} for nil and for an empty table, and any other value as it is.
func Object(value json.RawMessage) json.RawMessage {
	if IsNil(value) || IsEmpty(value) {
		return json.RawMessage("{}")
	}
	return value
}

// Text returns a string's text, "" for nil, and any other value as JSON.
func Text(value json.RawMessage) string {
	var text string
	if IsNil(value) || json.Unmarshal(value, &text) == nil {
		return text
	}
	return string(value)
}

// Decode is json.Unmarshal with errors in a plugin author's terms. nil, and an empty table where a
// table belongs, leave the target as it is.
func Decode(value json.RawMessage, target any) error {
	if IsNil(value) {
		return nil
	}
	err := json.Unmarshal(value, target)
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err
	}
	wanted, isTable := "a number", false
	switch mismatch.Type.Kind() {
	case reflect.Struct, reflect.Map:
		wanted, isTable = "a table with named fields", true
	case reflect.Slice:
		wanted, isTable = "a list", true
	case reflect.String:
		wanted = "a string"
	case reflect.Bool:
		wanted = "true or false"
	case reflect.Int:
		wanted = "a whole number"
	}
	if isTable && IsEmpty(value) {
		return nil
	}
	return errors.New(strings.TrimSpace(fmt.Sprintf("%s must be %s", mismatch.Field, wanted)))
}

// NestsDeeper reports whether a value has more than limit lists and tables inside one another.
func NestsDeeper(value json.RawMessage, limit int) bool {
	depth, quoted := 0, false
	for i := 0; i < len(value) && depth <= limit; i++ {
		switch c := value[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == '[' || c == '{'):
			depth++
		case !quoted && (c == ']' || c == '}'):
			depth--
		}
	}
	return depth > limit
}

// List is a slice that is never null in JSON, and that takes {} for an empty one.
type List[T any] []T

// MarshalJSON implements [json.Marshaler].
func (l List[T]) MarshalJSON() ([]byte, error) { return json.Marshal(append([]T{}, l...)) }

// UnmarshalJSON implements [json.Unmarshaler].
func (l *List[T]) UnmarshalJSON(data []byte) error {
	*l = nil
	if IsEmpty(data) {
		return nil
	}
	return json.Unmarshal(data, (*[]T)(l))
}

// Map is a map that takes [] for an empty one.
type Map[T any] map[string]T

// UnmarshalJSON implements [json.Unmarshaler].
func (m *Map[T]) UnmarshalJSON(data []byte) error {
	*m = nil
	if IsEmpty(data) {
		return nil
	}
	return json.Unmarshal(data, (*map[string]T)(m))
}

// Func is the ID that a runtime gave to a function of the plugin's. It is empty for nil.
type Func string

// UnmarshalJSON implements [json.Unmarshaler].
func (f *Func) UnmarshalJSON(data []byte) error {
	var wrapped struct {
		ID json.RawMessage `json:"$fn"`
	}
	if TypeOf(data) == String || IsNil(data) {
		wrapped.ID = data
	} else if json.Unmarshal(data, &wrapped) != nil || wrapped.ID == nil {
		return errors.New("must be a function")
	}
	*f = Func(Text(wrapped.ID))
	return nil
}

// Clip cuts text for people to [MaxMessage].
func Clip(text string) string {
	if len(text) <= MaxMessage {
		return text
	}
	return strings.ToValidUTF8(text[:MaxMessage], "") + "…"
}

// TOMLList writes a list as a manifest would, for a message.
func TOMLList(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = strconv.Quote(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// AsSent returns text as a plugin gets it, with U+FFFD for each byte that is not UTF-8.
func AsSent(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return string([]rune(text))
}

// Equal reports whether two values would be the same in Lua, where the empty tables are alike and a field
// that is nil is absent.
func Equal(a, b json.RawMessage) bool {
	var x, y any
	return Decode(a, &x) == nil && Decode(b, &y) == nil && reflect.DeepEqual(asLua(x), asLua(y))
}

// asLua rebuilds a decoded value with one kind of table.
func asLua(node any) any {
	table := map[any]any{}
	switch node := node.(type) {
	case []any:
		for i, item := range node {
			table[i] = asLua(item)
		}
	case map[string]any:
		for key, item := range node {
			if item != nil {
				table[key] = asLua(item)
			}
		}
	default:
		return node
	}
	return table
}
