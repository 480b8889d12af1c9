package syntax

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// ParseNumber reads a decimal or hexadecimal numeral, with an optional sign and space around it.
// As in Lua 5.4, the words "inf" and "nan" are not numerals.
func ParseNumber(s string) (float64, bool) {
	s = strings.Trim(s, " \t\n\v\f\r")
	if strings.ContainsAny(s, "_nN") {
		return 0, false
	}
	if strings.ContainsAny(s, "xX") && !strings.ContainsAny(s, "pP") {
		s += "p0" // Go wants an exponent on a hexadecimal number
	}
	n, err := strconv.ParseFloat(s, 64)
	return n, err == nil || errors.Is(err, strconv.ErrRange)
}

// FormatNumber prints n as Lua 5.1 does, with 14 significant digits. But a longer whole number may be an ID
// or a time, and keeps all its digits, as an integer of Lua 5.4 would. One as round as 1e15 is neither.
func FormatNumber(n float64) string {
	switch {
	case math.IsNaN(n):
		return "nan"
	case math.IsInf(n, 1):
		return "inf"
	case math.IsInf(n, -1):
		return "-inf"
	case n != 0 && n == math.Trunc(n) && math.Abs(n) < 1e14:
		return strconv.FormatInt(int64(n), 10)
	}
	short := strconv.FormatFloat(n, 'g', 14, 64)
	if n == math.Trunc(n) && math.Abs(n) <= 1<<53 && (strings.Contains(short, ".") || math.Mod(n, 1e14) != 0) {
		return strconv.FormatInt(int64(n), 10)
	}
	return short
}
