package vm

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"
)

// maxJSON bounds one encoded value. A small table can stand for a huge one by holding another many times.
const maxJSON = 32 << 20

// Encoding holds the choices that Lua leaves open.
type Encoding struct {
	// InnerEmptyIsArray writes an empty table inside another as [], unless it came from a JSON object.
	InnerEmptyIsArray bool
	// Function returns the JSON for a function. With nil, a function is an error.
	Function func(*lua.LFunction) string
}

// Encode turns a Lua value into JSON. A table whose keys are 1 to n is an array, and any other an
// object with its keys in the order in which they were set. Bytes that are not UTF-8 become U+FFFD.
func Encode(value lua.LValue, how Encoding) ([]byte, error) {
	e := encoder{Encoding: how}
	if err := e.value(value); err != nil {
		return nil, fmt.Errorf("%s cannot be JSON: %w", e.place(), err)
	}
	return e.out, nil
}

type encoder struct {
	Encoding
	out []byte
	// tables are those that are being written, and path holds the key at hand in each.
	tables []*lua.LTable
	path   []lua.LValue
}

func (e *encoder) place() string {
	const most = 8
	var place strings.Builder
	for _, key := range e.path[:min(len(e.path), most)] {
		if key.Type() == lua.LTString {
			fmt.Fprintf(&place, ".%.40s", key.String())
		} else {
			fmt.Fprintf(&place, "[%s]", key.String())
		}
	}
	if len(e.path) == 0 {
		return "the value"
	}
	return "the value at " + strings.TrimPrefix(place.String(), ".")
}

func (e *encoder) value(value lua.LValue) error {
	switch v := value.(type) {
	case *lua.LNilType:
		e.out = append(e.out, "null"...)
	case lua.LBool:
		e.out = strconv.AppendBool(e.out, bool(v))
	case lua.LNumber:
		return e.number(float64(v))
	case lua.LString:
		e.text(string(v))
	case *lua.LTable:
		return e.table(v)
	default:
		f, ok := value.(*lua.LFunction)
		if !ok || e.Function == nil {
			return fmt.Errorf("it is a %s", value.Type())
		}
		e.out = append(e.out, e.Function(f)...)
	}
	return nil
}

func (e *encoder) number(n float64) error {
	switch {
	case math.IsNaN(n) || math.IsInf(n, 0):
		return errors.New("it is not a finite number; check for a division by zero")
	case isInteger(n):
		e.out = strconv.AppendInt(e.out, int64(n), 10)
	default:
		e.out = strconv.AppendFloat(e.out, n, 'g', -1, 64)
	}
	return nil
}

func (e *encoder) text(s string) {
	e.out = append(slices.Grow(e.out, len(s)+2), '"')
	for _, r := range s {
		if r >= ' ' && r != '"' && r != '\\' {
			e.out = utf8.AppendRune(e.out, r)
		} else if i := strings.IndexRune("\"\\\n\r\t", r); i >= 0 {
			e.out = append(e.out, '\\', `"\nrt`[i])
		} else {
			e.out = fmt.Appendf(e.out, `\u%04x`, r)
		}
	}
	e.out = append(e.out, '"')
}

func (e *encoder) table(t *lua.LTable) error {
	if slices.Contains(e.tables, t) {
		return errors.New("it is a table that contains itself")
	}
	if len(e.tables) == maxJSONDepth {
		return fmt.Errorf("it nests more than %d levels deep", maxJSONDepth)
	}
	e.tables = append(e.tables, t)
	keys, array := e.keys(t)
	brackets := "{}"
	if array {
		brackets = "[]"
	}
	e.out = append(e.out, brackets[0])
	for i, key := range keys {
		if i > 0 {
			e.out = append(e.out, ',')
		}
		if !array {
			name, ok := AsString(key)
			if !ok {
				return fmt.Errorf("it has a %s for a key", key.Type())
			}
			e.text(name)
			e.out = append(e.out, ':')
		}
		if err := e.member(t, key); err != nil {
			return err
		}
	}
	e.out = append(e.out, brackets[1])
	e.tables = e.tables[:len(e.tables)-1]
	return nil
}

func (e *encoder) member(t *lua.LTable, key lua.LValue) error {
	e.path = append(e.path, key)
	value := t.RawGet(key)
	if exact := originOf(t).text(key, value); exact != "" {
		e.out = append(e.out, exact...)
	} else if err := e.value(value); err != nil {
		return err
	}
	if len(e.out) > maxJSON {
		e.path = nil
		return fmt.Errorf("it is larger than %d MB", maxJSON>>20)
	}
	e.path = e.path[:len(e.path)-1]
	return nil
}

// text returns the digits that a number came with, if the table still holds that number.
func (o *origin) text(key, value lua.LValue) string {
	if o == nil || o.exact[key] == "" || o.exact[key] == "null" {
		return ""
	}
	was, _ := strconv.ParseFloat(o.exact[key], 64)
	if value == lua.LNumber(was) || value == lua.LString(o.exact[key]) && isTooLongToHold(o.exact[key], was) {
		return o.exact[key]
	}
	return ""
}

// keys returns what to write of a table, with the nulls that it came with and still has.
func (e *encoder) keys(t *lua.LTable) (keys []lua.LValue, array bool) {
	from, highest, listed := originOf(t), 0, true
	for key, _ := t.Next(lua.LNil); key != lua.LNil; key, _ = t.Next(key) {
		keys = append(keys, key)
		n, ok := key.(lua.LNumber)
		listed = listed && ok && n >= 1 && isInteger(float64(n))
		highest = max(highest, int(n))
	}
	switch {
	case from == nil && len(keys) == 0:
		return nil, e.InnerEmptyIsArray && len(e.path) > 0
	case from != nil && !from.array && (!listed || len(keys) == 0):
		return append(keys, from.nulls(t)...), false
	case !listed || highest > len(keys) && (from == nil || highest > len(keys)+len(from.exact)):
		return keys, false
	}
	for from != nil && from.exact[lua.LNumber(highest+1)] == "null" {
		highest++
	}
	keys = keys[:0]
	for i := range highest {
		keys = append(keys, lua.LNumber(i+1))
	}
	return keys, true
}

func (o *origin) nulls(t *lua.LTable) (keys []lua.LValue) {
	for key, exact := range o.exact {
		if exact == "null" && t.RawGet(key) == lua.LNil {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b lua.LValue) int { return strings.Compare(a.String(), b.String()) })
	return keys
}
