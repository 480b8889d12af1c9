package vm

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// maxJSONDepth bounds the nesting of a value that crosses to or from JSON.
const maxJSONDepth = 1000

// origin remembers what Lua cannot hold of the JSON that a table came from, so that a table which a
// program passes on arrives as it was. It sits in place of the metatable, where the machine ignores
// anything but a table.
type origin struct {
	array bool
	// exact holds each null, and each number with more digits than a Lua number keeps.
	exact map[lua.LValue]string
}

func (*origin) String() string       { return "origin" }
func (*origin) Type() lua.LValueType { return lua.LTUserData }

func originOf(t *lua.LTable) *origin {
	o, _ := t.Metatable.(*origin)
	return o
}

// Decode turns JSON into a Lua value. With binary set, {"$bytes": BASE64} is a string.
func Decode(L *lua.LState, data []byte, binary bool) (lua.LValue, error) {
	if !json.Valid(data) {
		err := json.Unmarshal(data, new(struct{}))
		if syntax := (*json.SyntaxError)(nil); errors.As(err, &syntax) {
			err = fmt.Errorf("invalid JSON at byte %d: %w", syntax.Offset, err)
		}
		return nil, err
	}
	d := decoder{L: L, rest: data, binary: binary}
	value, _ := d.value(0)
	if d.tooDeep {
		return nil, fmt.Errorf("the JSON nests more than %d levels deep", maxJSONDepth)
	}
	return value, nil
}

// decoder reads JSON that is known to be valid, and keeps the order of keys.
type decoder struct {
	L               *lua.LState
	rest            []byte
	binary, tooDeep bool
}

func (d *decoder) peek() byte {
	for d.rest[0] <= ' ' || d.rest[0] == ',' || d.rest[0] == ':' {
		d.rest = d.rest[1:]
	}
	return d.rest[0]
}

func (d *decoder) take(n int) []byte {
	taken := d.rest[:n]
	d.rest = d.rest[n:]
	return taken
}

// value returns the next value, and its text if the value does not tell all of that.
func (d *decoder) value(depth int) (value lua.LValue, exact string) {
	switch d.peek() {
	case '{', '[':
		return d.table(depth + 1), ""
	case '"':
		return d.text(), ""
	case 't':
		d.take(len("true"))
		return lua.LTrue, ""
	case 'f':
		d.take(len("false"))
		return lua.LFalse, ""
	case 'n':
		d.take(len("null"))
		return lua.LNil, "null"
	}
	digits := string(d.take(len(d.rest) - len(bytes.TrimLeft(d.rest, "+-.0123456789eE"))))
	n, err := strconv.ParseFloat(digits, 64)
	if len(digits) > 15 || err != nil {
		exact = digits
	}
	if isTooLongToHold(digits, n) {
		return lua.LString(digits), exact
	}
	return lua.LNumber(n), exact
}

// isTooLongToHold reports whether a numeral is an integer past 2^53, where n is what it rounds to. Such an
// integer is usually an ID, which must keep its digits wherever it is copied, and so becomes a string.
func isTooLongToHold(digits string, n float64) bool {
	return math.Abs(n) >= 1<<53 && !strings.ContainsAny(digits, ".eE") && strings.TrimPrefix(digits, "-") != "9007199254740992"
}

func (d *decoder) text() lua.LString {
	end, escaped := 1, false
	for ; d.rest[end] != '"'; end++ {
		if d.rest[end] == '\\' {
			end, escaped = end+1, true
		}
	}
	quoted := d.take(end + 1)
	if !escaped {
		return lua.LString(quoted[1:end])
	}
	var s string
	_ = json.Unmarshal(quoted, &s) // it is valid
	return lua.LString(s)
}

func (d *decoder) table(depth int) lua.LValue {
	d.tooDeep = d.tooDeep || depth > maxJSONDepth
	from := &origin{array: d.take(1)[0] == '['}
	t := d.L.CreateTable(0, 4) // an unsized table would grow to 32 slots at once
	if from.array {
		t = d.L.CreateTable(2, 0)
	}
	t.Metatable = from
	count := 0
	for d.peek() != ']' && d.peek() != '}' {
		count++
		var key lua.LValue = lua.LNumber(count)
		if !from.array {
			key = d.text()
		}
		value, exact := d.value(depth)
		t.RawSet(key, value)
		if exact != "" {
			if from.exact == nil {
				from.exact = map[lua.LValue]string{}
			}
			from.exact[key] = exact
		}
	}
	d.take(1)
	if wrapped, ok := t.RawGetString("$bytes").(lua.LString); ok && d.binary && count == 1 {
		if raw, err := base64.StdEncoding.DecodeString(string(wrapped)); err == nil {
			return lua.LString(raw)
		}
	}
	return t
}
