package vm

import (
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"kcode.invalid/kcode.git/runtime-lua/internal/syntax"
)

func (s *State) openOperators() {
	s.operators = syntax.Operators{}
	for op, f := range (functions{
		"..": concatenate,
		"#":  lengthOperator,
		"{}": storeFrom,
		"//": arithmetic("__idiv", func(a, b float64) float64 { return math.Floor(a / b) }),
		"&":  bitwise("__band", func(a, b int64) int64 { return a & b }),
		"|":  bitwise("__bor", func(a, b int64) int64 { return a | b }),
		"~":  bitwise("__bxor", func(a, b int64) int64 { return a ^ b }),
		"<<": bitwise("__shl", shiftLeft),
		">>": bitwise("__shr", func(a, b int64) int64 { return shiftLeft(a, -b) }),
	}) {
		s.operators[op] = s.root.NewFunction(f)
	}
	// The machine's own message for calling nil does not say what was called.
	uncallable := s.root.CreateTable(0, 1)
	uncallable.RawSetString("__call", s.root.NewFunction(func(L *lua.LState) int {
		if name := calledAs(L); name != "?" {
			Fail(L, "attempt to call '%s' (a nil value)", name)
		}
		Fail(L, "attempt to call a nil value")
		return 0
	}))
	s.root.SetMetatable(lua.LNil, uncallable)
}

// stringArithmetic returns the metamethods that make numbers of strings. The machine's own way
// reads "010" as 8.
func stringArithmetic() functions {
	return functions{
		"__add": arithmetic("__add", func(a, b float64) float64 { return a + b }),
		"__sub": arithmetic("__sub", func(a, b float64) float64 { return a - b }),
		"__mul": arithmetic("__mul", func(a, b float64) float64 { return a * b }),
		"__div": arithmetic("__div", func(a, b float64) float64 { return a / b }),
		"__mod": arithmetic("__mod", func(a, b float64) float64 { return a - math.Floor(a/b)*b }),
		"__pow": arithmetic("__pow", math.Pow),
		"__unm": func(L *lua.LState) int {
			L.Push(L.Get(1))
			return arithmetic("__unm", func(a, _ float64) float64 { return -a })(L)
		},
	}
}

// viaMetamethod applies the metamethod of whichever operand has one, or fails naming culprit's type.
func viaMetamethod(L *lua.LState, event string, a, b lua.LValue, verb string, culprit lua.LValue) lua.LValue {
	for _, operand := range [...]lua.LValue{a, b} {
		if method := L.GetMetaField(operand, event); method != lua.LNil && operand.Type() != lua.LTString {
			return Call(L, method, a, b)
		}
	}
	Fail(L, "attempt to %s a %s value", verb, culprit.Type())
	return nil
}

func arithmetic(event string, apply func(a, b float64) float64) lua.LGFunction {
	return func(L *lua.LState) int {
		culprit := L.Get(1)
		if a, ok := asNumber(culprit); ok {
			culprit = L.Get(2)
			if b, ok := asNumber(culprit); ok {
				return push(L, lua.LNumber(apply(a, b)))
			}
		}
		return push(L, viaMetamethod(L, event, L.Get(1), L.Get(2), "perform arithmetic on", culprit))
	}
}

func bitwise(event string, apply func(a, b int64) int64) lua.LGFunction {
	return func(L *lua.LState) int {
		return arithmetic(event, func(a, b float64) float64 {
			if !isInteger(a) || !isInteger(b) {
				Fail(L, "number has no integer representation")
			}
			return float64(apply(int64(a), int64(b)))
		})(L)
	}
}

func isInteger(f float64) bool { return f == math.Trunc(f) && -(1<<63) <= f && f < 1<<63 }

func shiftLeft(a, by int64) int64 {
	if by < 0 {
		return int64(uint64(a) >> uint64(-by))
	}
	return a << by
}

// concatenate joins its arguments from the right, each run of strings and numbers in one go.
func concatenate(L *lua.LState) int {
	n := L.GetTop()
	result := L.Get(n)
	for n--; n > 0; {
		if !lua.LVCanConvToString(L.Get(n)) || !lua.LVCanConvToString(result) {
			culprit := L.Get(n)
			if lua.LVCanConvToString(culprit) {
				culprit = result
			}
			result = viaMetamethod(L, "__concat", L.Get(n), result, "concatenate", culprit)
			n--
			continue
		}
		L.Replace(n+1, result)
		end := n + 1
		for n > 0 && lua.LVCanConvToString(L.Get(n)) {
			n--
		}
		parts, size := make([]string, 0, 8), 0
		for i := n + 1; i <= end; i++ {
			part, _ := AsString(L.Get(i))
			parts, size = append(parts, part), size+len(part)
		}
		checkSize(L, float64(size))
		result = lua.LString(strings.Join(parts, ""))
	}
	return push(L, result)
}

func lengthOperator(L *lua.LState) int {
	if t, ok := L.Get(1).(*lua.LTable); ok {
		if method := L.GetMetaField(t, "__len"); method != lua.LNil {
			return push(L, Call(L, method, t))
		}
		return push(L, lua.LNumber(Length(t)))
	}
	s, ok := L.Get(1).(lua.LString)
	if !ok {
		Fail(L, "attempt to get length of a %s value", L.Get(1).Type())
	}
	return push(L, lua.LNumber(len(s)))
}

func storeFrom(L *lua.LState) int {
	t, first := TableArg(L, 1), intArg(L, 2)
	for i, v := range Arguments(L, 3) {
		t.RawSetInt(first+i, v)
	}
	return push(L, t)
}
