package vm_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

func (d dice) subject() string {
	return `"` + d.several(12, "", func() string {
		return d.pick("a", "a", "b", "ab", "A", "1", "23", " ", "-", "_", ".", "(", ")", "]", "%", "^", `\n`, `\000`, `\200`, "é")
	}) + `"`
}

func (d dice) patternItem(depth int) string {
	switch n := d.IntN(40); {
	case n < 5 && depth < 2:
		return "(" + d.several(3, "", func() string { return d.patternItem(depth + 1) }) + ")"
	case n < 9:
		return d.pick("%b()", "%baa", "%f[%w]", "%f[%W]", "%f[%z]", "()", "%1")
	case n < 10:
		return d.pick("(", ")", "[", "]", "%", "^", "$", "*", "-", "%f", "%2", "%b")
	case n < 18:
		return "[" + d.pick("", "", "^") + d.pick("a", "]", "-", "%w") + d.several(3, "", func() string {
			return d.pick("a", "a-c", "0-9", "-", "_", "%s", "%w", "%]", "%-", "^", ".", `\128-\255`)
		}) + "]" + d.pick("", "*", "+", "-", "?")
	}
	return d.pick("a", "b", "1", " ", ".", ".", "%a", "%A", "%c", "%d", "%D", "%l", "%p", "%s", "%S", "%u", "%w", "%W", "%x", "%z", "%.", "%(", "%%") +
		d.pick("", "", "*", "+", "-", "?")
}

func (d dice) position() string { return strconv.Itoa(d.IntN(25) - 12) }

func TestPatternsAgreeWithLua51(t *testing.T) {
	agreeOnRandom(t, 4000, func(d dice) string {
		s := d.subject()
		p := `"` + d.pick("", "", "", "^") + d.several(3, "", func() string { return d.patternItem(0) }) + d.pick("", "", "", "$") + `"`
		return d.pick(
			fmt.Sprintf("return string.find(%s, %s)", s, p),
			fmt.Sprintf("return string.find(%s, %s, %s, %s)", s, p, d.position(), d.pick("nil", "true")),
			fmt.Sprintf("return string.match(%s, %s, %s)", s, p, d.pick("nil", d.position())),
			fmt.Sprintf("for a, b in string.gmatch(%s, %s) do show(a, b) end", s, p),
			fmt.Sprintf("return string.gsub(%s, %s, %s, %s)", s, p,
				d.pick(`""`, `"<%0>"`, `"%1%%"`, `"%2"`, `"%-"`, "1.5", "show", `{a = "x", b = false, ["1"] = 2, [1] = "p"}`, "function() end"),
				d.pick("nil", "nil", "0", "1", "2")),
		)
	})
}

func (d dice) float() string {
	return d.pick("0", "1", "-1", "0.5", "2.5", "1/3", "255", "1e14", "1e15", "123456789012345.6", "2^53", "1e100", "1e-5", "0.0001", "math.huge", "-math.huge",
		strconv.Itoa(d.IntN(2e6)-1e6), fmt.Sprintf("%.*fe%d", d.IntN(17), d.NormFloat64(), d.IntN(40)-20))
}

// printable is a float that is no whole number of 15 or 16 digits, since Lua 5.1 prints only 14 of those.
func (d dice) printable() string {
	return fmt.Sprintf("(function(n) return math.abs(n) >= 1e14 and math.abs(n) <= 2^53 and n * 100 or n end)(%s)", d.float())
}

func TestFormatsAgreeWithLua51(t *testing.T) {
	agreeOnRandom(t, 4000, func(d dice) string {
		spec := "%" + d.several(2, "", func() string { return d.pick("-", "+", " ", "#", "0") }) +
			d.pick("", "", "1", "6", "20") + d.pick("", "", ".", ".0", ".2", ".14", ".30")
		format := func(verb, value string) string {
			return fmt.Sprintf(`return ("<%s%s>%%%%"):format(%s)`, spec, verb, value)
		}
		return d.pick(
			format(d.pick("d", "i", "o", "u", "x", "X"), d.pick("0", "-7", "3.9", "-3.9", "2^40", `"12"`, strconv.Itoa(d.IntN(2e6)-1e6))),
			format(d.pick("e", "E", "f", "g", "G"), d.float()),
			format("s", d.pick(`""`, `"é"`, `"hello world"`, d.printable())),
			format(d.pick("c", "y", "d"), d.pick("65", "200", "", `"x"`)),
			format("q", d.subject()),
			fmt.Sprintf(`local n = %s; return tostring(n), n .. "", table.concat({n}), ("x"):rep(0) .. n`, d.printable()),
			fmt.Sprintf(`return os.date("!%%%c", %d)`, "aAbBcCdDeFgGhHIjklmMnpPrRStTuUVwWxXyYzZ%"[d.IntN(40)], d.Int64N(4e9)),
			fmt.Sprintf(`local t = os.date("!*t", %d); return t.year, t.month, t.day, t.hour, t.min, t.sec, t.wday, t.yday, t.isdst`, d.Int64N(4e9)),
		)
	})
}

func TestLibraryAgreesWithLua51(t *testing.T) {
	agreeOnRandom(t, 3000, func(d dice) string {
		numeral := `"` + d.several(4, "", func() string {
			return d.pick("0", "1", "07", "9", "1", ".", "e", "E2", "-", "+", " ", `\r\n`, "0x", "f", "_")
		}) + `"`
		list := "{" + d.several(6, ", ", func() string { return strconv.Itoa(d.IntN(20)) }) + "}"
		small := func() int { return d.IntN(8) }
		return d.pick(
			fmt.Sprintf("return tonumber(%s)", numeral),
			fmt.Sprintf("return %s + 1, -%[1]s", numeral),
			fmt.Sprintf(`return tonumber("%s", %d)`, d.pick("10", " 7 ", "ff", "Z", "", "1.5", "0x1F"), 2+d.IntN(35)),
			fmt.Sprintf("return (%s):%s(%s, %s)", d.subject(), d.pick("sub", "byte"), d.position(), d.pick("nil", d.position())),
			fmt.Sprintf("return (%s):%s()", d.subject(), d.pick("upper", "lower", "reverse", "len", "byte")),
			fmt.Sprintf("return (%s):rep(%d), string.char(%d)", d.subject(), small()-2, d.IntN(270)),
			fmt.Sprintf("return %s %s %s", d.subject(), d.pick("<", "<=", "=="), d.pick(`"a"`, `"ab1"`, `"\200"`)),
			fmt.Sprintf("return select(%s, unpack(%s))", d.position(), list),
			fmt.Sprintf("return unpack(%s, %d, %d)", list, small(), small()),
			fmt.Sprintf(`return table.concat(%s, "-", %d, %d)`, list, small(), small()),
			fmt.Sprintf("local t = %s; table.insert(t, %d, 99); return table.maxn(t), unpack(t, 1, 9)", list, 1+small()),
			fmt.Sprintf("local t = %s; return (table.remove(t, %s)), #t, unpack(t)", list, d.pick("nil", strconv.Itoa(small()))),
			fmt.Sprintf("local t = %s; table.sort(t, %s); return unpack(t)", list, d.pick("nil", "function(a, b) return a > b end")),
			fmt.Sprintf("return math.%s(%s)", d.pick("floor", "ceil", "abs", "sqrt", "modf", "frexp"), d.float()),
			fmt.Sprintf("return math.%s(%s, %s)", d.pick("max", "min", "fmod"), d.float(), d.float()),
			fmt.Sprintf("return math.floor(math.log10(1e%d)), 10 ^ %[1]d", d.IntN(22)),
		)
	})
}

// TestKnownFaultsAgreeWithLua51 holds a case for each thing that gopher-lua gets wrong on its own.
func TestKnownFaultsAgreeWithLua51(t *testing.T) {
	fifty := "1"
	for i := 2; i <= 50; i++ {
		fifty += "," + strconv.Itoa(i)
	}
	agree(t, []string{
		`local a, b = 1, 2; a, b = b, a; return a, b`,
		`local t, i = {}, 1; i, t[i] = i + 1, 20; return i, t[1], t[2]`,
		`local function trim(s) local keep = "k"; s = (s:gsub(" ", "")); return s, keep end; return trim(" a ")`,
		`local a = 1; a = (show(2) or 3) and a; return a`,
		`local f = function() return "outer" end; do local f = function() return f() end; return f() end`,
		`do local a, b, c = 7, 8, 9 end; for k in show do break end`,
		`local t = {1, 2, x = show(3)}; return #t, t.x`,
		`local t = {` + fifty + `, x = show(0), y = 1}; return #t, t[1], t[50]`,
		`local t = {` + fifty + `, show(51, 52)}; return #t, t[1], t[52]`,
		`local fs = {}; for i = 1, 3 do if i == 2 then local y = "kept"; fs[1] = function() return y end; break end end; local a, b, c, d, e, f = 1, 2, 3, 4, 5, 6; return fs[1]()`,
		`local n = 0; while (false and n) or n < 3 do n = n + 1 end; return n`,
		`local n = 0; local function f() n = n + 1 end; pcall(error, "x"); f(); xpcall(function() return #nil end, f); return n`,
		`return 0010, 1e999, 0xff, "010" + 0, "0x10" * 1, 3 .. 4`,
		`return select("#", ("a"):match("b")), ("a-b_c"):match("[%w-_]+")`,
		`local t = {}; for i = 1, 100000 do t[i] = "ab" end; return #(table.concat(t):gsub("a", "xy"))`,
		`return pcall(error, "plain"), pcall(error), select(2, pcall(error, {})), select(2, pcall(error, "100%d", 0))`,
		`local function f() error("up", 2) end; return pcall(function()` + "\n" + `f() end)`,
		`return pcall(function() assert(false, "50%s") end)`,
		`return pcall(function() return "a" .. {} end)`,
		`return pcall(function() return ("x"):rep() end), select(2, pcall(function() string.rep() end))`,
		`local t = setmetatable({}, {__concat = function(a, b) show(a, b); return "m" end}); return 1 .. 2 .. t .. 3 .. 4`,
		`local t = setmetatable({}, {__add = function(a, b) return a end}); return "1" + t, getmetatable(nil)`,
		`local co = coroutine.wrap(function(a) local b, c = coroutine.yield(a); error({}) end); return co(1), pcall(co), (pcall(co))`,
		`local co; co = coroutine.create(function() show(coroutine.status(co), coroutine.running() == co, coroutine.resume(co)) end); coroutine.resume(co); return coroutine.status(co), coroutine.resume(co)`,
		`local function f() return 1 + f() end; local ok, e = pcall(f); return ok, e:match("stack overflow")`,
		`local function loop(n) if n == 0 then return "done" end return loop(n - 1) end; return loop(100000)`,
		`return [==[` + "\r\n" + `a]]` + "\r\n" + `b]==], "\65\.", 'a\` + "\n" + `b' --[=x`,
	})
}

func TestLongConstructorsAgreeWithLua51(t *testing.T) {
	var cases []string
	for _, items := range []int{0, 1, 48, 49, 50, 51, 99, 100, 101, 25551} {
		for _, tail := range []string{"", "x = two()", "two()", "two(), two()", "two(), x = 1", "x = 1, nil, 7", "...", "x = two(), " + strings.Repeat("8, ", 60) + "two()"} {
			if items > 1000 && tail != "two()" { // such a source is slow to compile
				continue
			}
			cases = append(cases, fmt.Sprintf(`local function two() return 5, 6 end
				local t, sum = {%s%s}, 0
				for k, v in pairs(t) do sum = sum + (tonumber(k) or 0.5) * (tonumber(v) or 3) end
				return sum, table.maxn(t), t.x`, strings.Repeat("true, ", items), tail))
		}
	}
	agree(t, cases)
}
