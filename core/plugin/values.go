package plugin

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"kcode.invalid/kcode.git/core/suggest"
)

// shape returns the JSON type of a value as a plugin's author would name it.
func shape(value json.RawMessage) string {
	if value = bytes.TrimSpace(value); len(value) == 0 {
		return "nil"
	}
	switch value[0] {
	case 'n':
		return "nil"
	case '"':
		return "string"
	case 't', 'f':
		return "boolean"
	case '[':
		return "list"
	case '{':
		return "table"
	}
	return "number"
}

func isNil(value json.RawMessage) bool { return shape(value) == "nil" }

// isEmpty reports whether the value is an empty table, which in Lua is a list and an object at once.
func isEmpty(value json.RawMessage) bool {
	value = bytes.TrimSpace(value)
	return len(value) >= 2 && (value[0] == '[' || value[0] == '{') && len(bytes.TrimSpace(value[1:len(value)-1])) == 0
}

// asObject returns {} for nil and for an empty table, and any other value as it is.
func asObject(value json.RawMessage) json.RawMessage {
	if isNil(value) || isEmpty(value) {
		return json.RawMessage("{}")
	}
	return value
}

// asText returns a string's text, "" for nil, and any other value as JSON.
func asText(value json.RawMessage) string {
	var text string
	if isNil(value) || json.Unmarshal(value, &text) == nil {
		return text
	}
	return string(value)
}

// decode is json.Unmarshal with errors in a plugin author's terms. nil, and an empty table where a
// table belongs, leave the target as it is.
func decode(value json.RawMessage, target any) error {
	if isNil(value) {
		return nil
	}
	err := json.Unmarshal(value, target)
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err
	}
	wanted := "a number"
	switch mismatch.Type.Kind() {
	case reflect.Struct, reflect.Map:
		wanted = "a table with named fields"
	case reflect.Slice:
		wanted = "a list"
	case reflect.String:
		wanted = "a string"
	case reflect.Bool:
		wanted = "true or false"
	case reflect.Int:
		wanted = "a whole number"
	}
	if isEmpty(value) && (wanted == "a list" || strings.HasPrefix(wanted, "a table")) {
		return nil
	}
	return errors.New(strings.TrimSpace(fmt.Sprintf("%s must be %s", mismatch.Field, wanted)))
}

// nestsDeeper reports whether a value has more than limit lists and tables inside one another.
func nestsDeeper(value json.RawMessage, limit int) bool {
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

// strayField describes a field of a table that the struct it was decoded into lacks, or returns "".
func strayField(table json.RawMessage, target reflect.Type) string {
	var fields map[string]json.RawMessage
	if target.Kind() != reflect.Struct || json.Unmarshal(table, &fields) != nil {
		return ""
	}
	var known []string
	for field := range target.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		known = append(known, name)
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(known, strings.ToLower(name)) {
			return fmt.Sprintf("the field %.80q is ignored%s", name, cmp.Or(suggest.Hint(name, known), "; there are "+strings.Join(known, ", ")))
		}
	}
	return ""
}

// lenient is a field that is a list or an object, and takes an empty table of the other kind too.
type lenient[T any] struct{ value T }

func (l *lenient[T]) UnmarshalJSON(data []byte) error {
	if isEmpty(data) {
		return nil
	}
	return json.Unmarshal(data, &l.value)
}

// encode is json.Marshal without the escapes for HTML, which a model would have to read.
func encode(value any) (json.RawMessage, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(text.Bytes(), []byte("\n")), err
}

// funcRef is the ID that a runtime gave to a function. It is empty for nil.
type funcRef string

func (f *funcRef) UnmarshalJSON(data []byte) error {
	var wrapped struct {
		ID json.RawMessage `json:"$fn"`
	}
	if kind := shape(data); kind == "string" || kind == "nil" {
		wrapped.ID = data
	} else if json.Unmarshal(data, &wrapped) != nil || wrapped.ID == nil {
		return errors.New("must be a function")
	}
	*f = funcRef(asText(wrapped.ID))
	return nil
}

// arguments returns one value for each parameter.
func (f Function) arguments(raw json.RawMessage) ([]json.RawMessage, error) {
	args, names := make([]json.RawMessage, len(f.Params)), make([]string, len(f.Params))
	for i, param := range f.Params {
		names[i] = param.Name
	}
	var list []json.RawMessage
	var named map[string]json.RawMessage
	target := any(&list)
	if shape(raw) == "table" {
		target = &named
	}
	if err := decode(raw, target); err != nil {
		return nil, fmt.Errorf("its arguments: %w", err)
	}
	copy(args, list) // as in Lua, those beyond the last parameter are dropped
	for _, name := range slices.Sorted(maps.Keys(named)) {
		i := slices.Index(names, name)
		if i < 0 {
			return nil, fmt.Errorf("it has no parameter %.80q%s", name, suggest.Hint(name, names))
		}
		args[i] = named[name]
	}
	for i, param := range f.Params {
		switch kind := shape(args[i]); {
		case kind == "nil" && !param.Optional && param.Type != "any":
			return nil, fmt.Errorf("%s is missing; the call is %s(%s)", param.Name, f.Name, strings.Join(names, ", "))
		case kind == "number" && !f.Strict && (param.Type == "string" || param.Type == "bytes"):
			args[i] = fmt.Appendf(nil, `"%s"`, args[i])
		}
	}
	return args, nil
}

// clip cuts text for people to maxMessage.
func clip(text string) string {
	if len(text) <= maxMessage {
		return text
	}
	return strings.ToValidUTF8(text[:maxMessage], "") + "…"
}

// tomlList writes a list as a manifest would.
func tomlList(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = strconv.Quote(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
