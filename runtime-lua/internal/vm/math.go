package vm

import (
	"math"
	"math/rand/v2"

	lua "github.com/yuin/gopher-lua"
)

func (s *State) openMath() {
	one := func(f func(float64) float64) lua.LGFunction {
		return func(L *lua.LState) int { return push(L, lua.LNumber(f(numberArg(L, 1)))) }
	}
	two := func(f func(a, b float64) float64) lua.LGFunction {
		return func(L *lua.LState) int { return push(L, lua.LNumber(f(numberArg(L, 1), numberArg(L, 2)))) }
	}
	source := rand.NewPCG(rand.Uint64(), rand.Uint64())
	library := s.library("math", functions{
		"abs": one(math.Abs), "ceil": one(math.Ceil), "floor": one(math.Floor), "sqrt": one(math.Sqrt),
		"exp": one(math.Exp), "log": logarithm, "log10": one(log10),
		"sin": one(math.Sin), "cos": one(math.Cos), "tan": one(math.Tan),
		"asin": one(math.Asin), "acos": one(math.Acos), "atan2": two(math.Atan2),
		"sinh": one(math.Sinh), "cosh": one(math.Cosh), "tanh": one(math.Tanh),
		"deg":  one(func(x float64) float64 { return x / (math.Pi / 180) }),
		"rad":  one(func(x float64) float64 { return x * (math.Pi / 180) }),
		"fmod": two(math.Mod), "pow": two(math.Pow),
		"ldexp": two(func(x, exponent float64) float64 { return math.Ldexp(x, int(exponent)) }),
		"max":   extreme(func(a, b float64) bool { return a > b }),
		"min":   extreme(func(a, b float64) bool { return a < b }),
		"atan": func(L *lua.LState) int {
			return push(L, lua.LNumber(math.Atan2(numberArg(L, 1), optional(L, 2, numberArg, 1))))
		},
		"frexp": func(L *lua.LState) int {
			fraction, exponent := math.Frexp(numberArg(L, 1))
			return push(L, lua.LNumber(fraction), lua.LNumber(exponent))
		},
		"modf": func(L *lua.LState) int {
			whole, fraction := math.Modf(numberArg(L, 1))
			if math.IsInf(whole, 0) {
				fraction = math.Copysign(0, whole)
			}
			return push(L, lua.LNumber(whole), lua.LNumber(fraction))
		},
		"random": s.Varying(func(L *lua.LState) int { return random(L, rand.New(source)) }),
		"randomseed": func(L *lua.LState) int {
			source.Seed(math.Float64bits(numberArg(L, 1)), 0)
			return 0
		},
		"tointeger": func(L *lua.LState) int {
			if n, ok := asNumber(L.Get(1)); ok && isInteger(n) {
				return push(L, lua.LNumber(n))
			}
			return push(L, lua.LNil)
		},
		"type": numberType,
	})
	library.RawSetString("pi", lua.LNumber(math.Pi))
	library.RawSetString("huge", lua.LNumber(math.Inf(1)))
	library.RawSetString("maxinteger", lua.LNumber(1<<53))
	library.RawSetString("mininteger", lua.LNumber(-1<<53))
}

// log10 is exact for powers of ten, which programs rely on to count digits. Go's is not.
func log10(x float64) float64 {
	log := math.Log10(x)
	if whole := math.Round(log); math.Abs(whole) < 300 && math.Pow10(int(whole)) == x {
		return whole
	}
	return log
}

func logarithm(L *lua.LState) int {
	switch x, base := numberArg(L, 1), optional(L, 2, numberArg, math.E); base {
	case 2:
		return push(L, lua.LNumber(math.Log2(x)))
	case 10:
		return push(L, lua.LNumber(log10(x)))
	default:
		return push(L, lua.LNumber(math.Log(x)/math.Log(base)))
	}
}

func extreme(beats func(a, b float64) bool) lua.LGFunction {
	return func(L *lua.LState) int {
		best := numberArg(L, 1)
		for i := 2; i <= L.GetTop(); i++ {
			if n := numberArg(L, i); beats(n, best) {
				best = n
			}
		}
		return push(L, lua.LNumber(best))
	}
}

func random(L *lua.LState, r *rand.Rand) int {
	low, high := 1, 0
	switch L.GetTop() {
	case 0:
		return push(L, lua.LNumber(r.Float64()))
	case 1:
		high = intArg(L, 1)
	case 2:
		low, high = intArg(L, 1), intArg(L, 2)
	default:
		Fail(L, "wrong number of arguments")
	}
	if low > high {
		badArgument(L, L.GetTop(), "interval is empty")
	}
	return push(L, lua.LNumber(low+r.IntN(high-low+1)))
}

func numberType(L *lua.LState) int {
	switch n, ok := anyArg(L, 1).(lua.LNumber); {
	case !ok:
		return push(L, lua.LNil)
	case isInteger(float64(n)):
		return push(L, lua.LString("integer"))
	}
	return push(L, lua.LString("float"))
}
