package vm

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"kcode.invalid/kcode.git/runtime-lua/internal/syntax"
)

// directive is one conversion of C's printf.
type directive struct {
	flags string
	// precision is -1 when none is given.
	width, precision int
	verb             byte
}

func format(L *lua.LState) int {
	var out strings.Builder
	for rest, arg := StringArg(L, 1), 1; rest != ""; {
		before, after, found := strings.Cut(rest, "%")
		out.WriteString(before)
		if rest = after; strings.HasPrefix(rest, "%") {
			out.WriteByte('%')
			rest = rest[1:]
		} else if found {
			var d directive
			d, rest = readDirective(L, rest)
			arg++
			out.WriteString(d.apply(L, arg))
			checkSize(L, float64(out.Len()))
		}
	}
	return push(L, lua.LString(out.String()))
}

func readDirective(L *lua.LState, s string) (d directive, rest string) {
	take := func(set string, most int, problem string) string {
		n := len(s) - len(strings.TrimLeft(s, set))
		if n > most {
			Fail(L, "invalid format (%s)", problem)
		}
		taken := s[:n]
		s = s[n:]
		return taken
	}
	number := func() int {
		n, _ := strconv.Atoi(take("0123456789", 2, "width or precision too long"))
		return n
	}
	d = directive{flags: take("-+ #0", 5, "repeated flags"), width: number(), precision: -1}
	if strings.HasPrefix(s, ".") {
		s = s[1:]
		d.precision = number()
	}
	if s == "" {
		Fail(L, "invalid option '%%' to 'format'; write '%%%%' for a percent sign")
	}
	d.verb = s[0]
	return d, s[1:]
}

func (d directive) has(flag string) bool { return strings.Contains(d.flags, flag) }

func (d directive) apply(L *lua.LState, arg int) string {
	switch d.verb {
	case 'c':
		return d.pad("", string([]byte{byte(intArg(L, arg))}), false)
	case 'd', 'i', 'o', 'u', 'x', 'X':
		// An integer past 2^53 arrives as a string, and must not be rounded here.
		text, _ := L.Get(arg).(lua.LString)
		digits, negative := strings.CutPrefix(string(text), "-")
		if exact, err := strconv.ParseUint(digits, 10, 64); err == nil && exact > 1<<53 {
			return d.integer(exact, negative)
		}
		n := math.Trunc(numberArg(L, arg))
		if !isInteger(n) && (n < 0 || n >= 1<<64 || n != n || d.verb == 'd' || d.verb == 'i') {
			badArgument(L, arg, "number has no integer representation")
		}
		return d.integer(uint64(math.Abs(n)), n < 0)
	case 'e', 'E', 'f', 'g', 'G':
		return d.float(numberArg(L, arg))
	case 'q':
		escapes := strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", "\\\n", "\r", `\r`, "\x00", `\000`)
		return `"` + escapes.Replace(StringArg(L, arg)) + `"`
	case 's':
		s := ToString(L, anyArg(L, arg))
		if d.precision >= 0 {
			s = s[:min(len(s), d.precision)]
		}
		return d.pad("", s, false)
	}
	Fail(L, "invalid option '%%%c' to 'format'", d.verb)
	return ""
}

func (d directive) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case d.has("+"):
		return "+"
	case d.has(" "):
		return " "
	}
	return ""
}

func (d directive) integer(magnitude uint64, negative bool) string {
	base, prefix := 10, ""
	if d.verb == 'd' || d.verb == 'i' {
		prefix = d.sign(negative)
	} else if negative {
		magnitude = -magnitude
	}
	switch d.verb {
	case 'o':
		base = 8
	case 'x', 'X':
		base = 16
		if d.has("#") && magnitude != 0 {
			prefix = "0x"
		}
	}
	digits := strconv.FormatUint(magnitude, base)
	if magnitude == 0 && d.precision == 0 {
		digits = ""
	}
	digits = strings.Repeat("0", max(d.precision-len(digits), 0)) + digits
	if d.verb == 'o' && d.has("#") && !strings.HasPrefix(digits, "0") {
		digits = "0" + digits
	}
	return d.pad(prefix, digits, d.precision < 0)
}

func (d directive) float(n float64) string {
	if math.IsNaN(n) || math.IsInf(n, 0) {
		return d.pad(d.sign(n < 0), syntax.FormatNumber(math.Abs(n)), false)
	}
	verb, precision := d.verb|0x20, d.precision
	if precision < 0 {
		precision = 6
	}
	digits := strconv.FormatFloat(math.Abs(n), verb, precision, 64)
	if verb == 'g' {
		digits = general(math.Abs(n), max(precision, 1), d.has("#"))
	}
	if mantissa, _, _ := strings.Cut(digits, "e"); d.has("#") && !strings.Contains(mantissa, ".") {
		digits = mantissa + "." + digits[len(mantissa):]
	}
	return d.pad(d.sign(math.Signbit(n)), digits, true)
}

// general is %g, which keeps its trailing zeros only when asked to.
func general(n float64, precision int, zeros bool) string {
	if !zeros {
		return strconv.FormatFloat(n, 'g', precision, 64)
	}
	digits := fmt.Sprintf("%.*e", precision-1, n)
	_, after, _ := strings.Cut(digits, "e")
	if exponent, _ := strconv.Atoi(after); -4 <= exponent && exponent < precision {
		return fmt.Sprintf("%.*f", precision-1-exponent, n)
	}
	return digits
}

// pad widens a value, counting bytes. Zeros, where they are allowed, go after the prefix.
func (d directive) pad(prefix, body string, zeros bool) string {
	switch missing := max(d.width-len(prefix)-len(body), 0); {
	case d.has("-"):
		body = prefix + body + strings.Repeat(" ", missing)
	case d.has("0") && zeros:
		body = prefix + strings.Repeat("0", missing) + body
	default:
		body = strings.Repeat(" ", missing) + prefix + body
	}
	if d.verb < 'a' {
		return strings.ToUpper(body)
	}
	return body
}
