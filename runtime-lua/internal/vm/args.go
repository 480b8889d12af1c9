package vm

import (
	"math"

	lua "github.com/yuin/gopher-lua"

	"kcode.invalid/kcode.git/runtime-lua/internal/syntax"
)

func push(L *lua.LState, values ...lua.LValue) int {
	for _, v := range values {
		L.Push(v)
	}
	return len(values)
}

// pushEach returns n values from a library function.
func pushEach(L *lua.LState, n int, value func(i int) lua.LValue) int {
	if n > maxResults {
		Fail(L, "too many results (the limit is %d)", maxResults)
	}
	top := L.GetTop()
	L.SetTop(top + max(n, 0)) // grows the stack once
	for i := range n {
		L.Replace(top+1+i, value(i))
	}
	return max(n, 0)
}

// Arguments returns those of the running function, starting with the nth.
func Arguments(L *lua.LState, n int) []lua.LValue {
	args := make([]lua.LValue, max(L.GetTop()-n+1, 0))
	for i := range args {
		args[i] = L.Get(n + i)
	}
	return args
}

func badArgument(L *lua.LState, n int, problem string) {
	Fail(L, "bad argument #%d to '%s' (%s)", n, calledAs(L), problem)
}

func wrongType(L *lua.LState, n int, want string) {
	got := "no value"
	if n <= L.GetTop() {
		got = L.Get(n).Type().String()
	}
	badArgument(L, n, want+" expected, got "+got)
}

// AsString returns a string, or a number as one.
func AsString(v lua.LValue) (string, bool) {
	switch v := v.(type) {
	case lua.LString:
		return string(v), true
	case lua.LNumber:
		return syntax.FormatNumber(float64(v)), true
	}
	return "", false
}

func asNumber(v lua.LValue) (float64, bool) {
	switch v := v.(type) {
	case lua.LNumber:
		return float64(v), true
	case lua.LString:
		return syntax.ParseNumber(string(v))
	}
	return 0, false
}

// ToString is Lua's tostring.
func ToString(L *lua.LState, v lua.LValue) string {
	if method := L.GetMetaField(v, "__tostring"); method != lua.LNil {
		v = Call(L, method, v)
	}
	if s, ok := AsString(v); ok {
		return s
	}
	return v.String()
}

func anyArg(L *lua.LState, n int) lua.LValue {
	if n > L.GetTop() {
		badArgument(L, n, "value expected")
	}
	return L.Get(n)
}

// StringArg returns the nth argument, which must be a string or a number.
func StringArg(L *lua.LState, n int) string {
	s, ok := AsString(L.Get(n))
	if !ok {
		wrongType(L, n, "string")
	}
	return s
}

func numberArg(L *lua.LState, n int) float64 {
	f, ok := asNumber(L.Get(n))
	if !ok {
		wrongType(L, n, "number")
	}
	return f
}

// intArg drops the fraction, and keeps the result small enough to do sums with.
func intArg(L *lua.LState, n int) int {
	const most = math.MaxInt >> 2
	f := numberArg(L, n)
	if math.IsNaN(f) {
		return 0
	}
	return int(max(-most, min(f, most)))
}

// TableArg returns the nth argument, which must be a table.
func TableArg(L *lua.LState, n int) *lua.LTable {
	t, ok := L.Get(n).(*lua.LTable)
	if !ok {
		wrongType(L, n, "table")
	}
	return t
}

// FunctionArg returns the nth argument, which must be a function.
func FunctionArg(L *lua.LState, n int) *lua.LFunction {
	f, ok := L.Get(n).(*lua.LFunction)
	if !ok {
		wrongType(L, n, "function")
	}
	return f
}

// optional reads the nth argument, unless it is nil.
func optional[T any](L *lua.LState, n int, read func(*lua.LState, int) T, otherwise T) T {
	if L.Get(n) == lua.LNil {
		return otherwise
	}
	return read(L, n)
}

func checkSize(L *lua.LState, bytes float64) {
	if bytes > maxString {
		Fail(L, "resulting string too large (the limit is %d MB)", maxString>>20)
	}
}
