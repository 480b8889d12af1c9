package vm_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"
	"pgregory.net/rapid"

	_ "kcode.invalid/kcode.git/core/support/seeded"
	"kcode.invalid/kcode.git/runtime-lua/internal/vm"
)

// through decodes JSON, gives it to a program as "...", and encodes what that returns.
func through(t testing.TB, data, source string) (encoded string, err error) {
	s := vm.New(vm.Options{Files: map[string][]byte{"main.lua": []byte(source)}})
	if failed := s.Do(t.Context(), func(L *lua.LState) {
		var value lua.LValue
		if value, err = vm.Decode(L, []byte(data), true); err == nil {
			var out []byte
			out, err = vm.Encode(s.Run(L, "main.lua", value), vm.Encoding{})
			encoded = string(out)
		}
	}); failed != nil {
		t.Fatal(failed)
	}
	return encoded, err
}

func TestJSON(t *testing.T) {
	for _, c := range []struct{ data, source, want string }{
		{`{"z": [], "a": {}, "id": 9007199254740993, "n": null, "l": [null, 1, null]}`, `return ...`, `{"z":[],"a":{},"id":9007199254740993,"l":[null,1,null],"n":null}`},
		{`{"id": 9007199254740993, "n": null}`, `local t = ...; t.id, t.n = 5, 6; return t`, `{"id":5,"n":6}`},
		{`[1234567890123456789, -9007199254740993]`, `local t = ...; return {t[1], "/" .. t[1], ("%d"):format(t[2])}`, `["1234567890123456789","/1234567890123456789","-9007199254740993"]`},
		{`[1767091200123456, 9007199254740992, 1e20]`, `local t = ...; return {t[1], "/" .. t[1], t[2], t[3]}`, `[1767091200123456,"/1767091200123456",9007199254740992,1e+20]`},
		{`[1767091200000000, 1000000000000001]`, `local t = ...; return t[1] .. " " .. t[2] .. " " .. 2e15`, `"1767091200000000 1000000000000001 2e+15"`},
		{`{"l": [1]}`, `local t = ...; t.l[1] = nil; return {t.l, getmetatable(t) == nil, t.missing == nil}`, `[[],true,true]`},
		{`{"$bytes": "/wA="}`, `return {(...):byte(1, -1)}`, `[255,0]`},
		{`"\ud83d\ude00\n"`, `return ... .. "\1\255\"\\"`, "\"😀\\n\\u0001\ufffd\\\"\\\\\""},
		{`0`, `return {1e15, 2^62, 0.1, -1.5e300}`, `[1000000000000000,4611686018427387904,0.1,-1.5e+300]`},
		{`0`, `return {{[2] = "a"}, {"a", k = 1}, {[1.5] = 1}, {}}`, `[{"2":"a"},{"1":"a","k":1},{"1.5":1},{}]`},
		{`0`, `local shared = {1}; return {shared, shared}`, `[[1],[1]]`},
	} {
		if got, err := through(t, c.data, c.source); err != nil || got != c.want {
			t.Errorf("%s on %s\n got %s, %v\nwant %s", c.source, c.data, got, err, c.want)
		}
	}
}

func TestJSONRefusals(t *testing.T) {
	for _, c := range []struct{ data, source, want string }{
		{`{"a": 1,}`, ``, "invalid JSON at byte 9"},
		{strings.Repeat("[", 1001) + strings.Repeat("]", 1001), ``, "more than 1000 levels"},
		{`0`, `local t = {a = {}}; t.a[1] = t; return t`, "the value at a[1] cannot be JSON: it is a table that contains itself"},
		{`0`, `local t = {}; for i = 1, 2000 do t = {t} end; return t`, "more than 1000 levels"},
		{`0`, `local t = {("x"):rep(1000)}; for i = 1, 60 do t = {t, t} end; return t`, "larger than 32 MB"},
		{`0`, `return {rate = 1/0}`, "the value at rate cannot be JSON: it is not a finite number"},
		{`0`, `return {f = print}`, "it is a function"},
		{`0`, `return {[true] = 1}`, "it has a boolean for a key"},
	} {
		if _, err := through(t, c.data, c.source); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.source, err, c.want)
		}
	}
}

func anyJSON(depth int) *rapid.Generator[any] {
	kinds := []*rapid.Generator[any]{rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.String().AsAny(), rapid.Int64().AsAny()}
	if depth > 0 {
		inner := anyJSON(depth - 1)
		kinds = append(kinds, rapid.SliceOfN(inner, 0, 4).AsAny(), rapid.MapOfN(rapid.StringN(0, 3, -1), inner, 0, 4).AsAny())
	}
	return rapid.OneOf(kinds...)
}

func TestJSONSurvivesLua(t *testing.T) {
	parse := func(data []byte) (v any) {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		if err := decoder.Decode(&v); err != nil {
			t.Fatal(err)
		}
		return v
	}
	rapid.Check(t, func(r *rapid.T) {
		data, _ := json.Marshal([]any{anyJSON(3).Draw(r, "value")})
		got, err := through(t, string(data), "return ...")
		if err != nil || !reflect.DeepEqual(parse([]byte(got)), parse(data)) {
			r.Fatalf("%s came back as %s, %v", data, got, err)
		}
	})
}

func FuzzJSON(f *testing.F) {
	f.Add(`{"a": [1e999, -0.5, null, true, "\u00e9\\"], "$bytes": "AA=="}`)
	f.Fuzz(func(t *testing.T, data string) {
		if got, err := through(t, data, "return ..."); err == nil && (!json.Valid([]byte(got)) || !utf8.ValidString(got)) {
			t.Fatalf("%q became %q", data, got)
		}
	})
}
