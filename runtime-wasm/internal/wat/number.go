package wat

import (
	"math"
	"strconv"
	"strings"
)

func (l *lexer) atNumber() bool { return l.tok.kind == tokAtom && isDigit(l.tok.text[0], 10) }

func (l *lexer) u32(what string) uint32 {
	n, ok := parseUint(l.tok.text, 32)
	if !ok {
		l.expected(what)
	}
	l.next()
	return uint32(n)
}

// integer reads a constant that fits in bits, signed or not, and returns it sign-extended.
func (l *lexer) integer(bits int) int64 {
	sign, digits := cutSign(l.tok.text)
	n, ok := parseUint(digits, bits)
	half := uint64(1) << (bits - 1)
	if !ok || sign == "-" && n > half || sign == "+" && n >= half {
		l.expected("an integer that fits in " + strconv.Itoa(bits) + " bits")
	}
	l.next()
	if sign == "-" {
		n = -n
	}
	return int64(n) << (64 - bits) >> (64 - bits)
}

// float reads a constant of 32 or 64 bits and returns those bits.
func (l *lexer) float(bits int) uint64 {
	sign, digits := cutSign(l.tok.text)
	n, ok := parseMagnitude(digits, bits)
	if !ok {
		l.expected("a number that fits in an f" + strconv.Itoa(bits))
	}
	l.next()
	if sign == "-" {
		n |= 1 << (bits - 1)
	}
	return n
}

func parseMagnitude(s string, bits int) (uint64, bool) {
	fraction := 52
	if bits == 32 {
		fraction = 23
	}
	infinity := uint64(1)<<(bits-1) - 1<<fraction
	switch {
	case s == "inf":
		return infinity, true
	case s == "nan":
		return infinity | 1<<(fraction-1), true
	case strings.HasPrefix(s, "nan:0x"):
		payload, ok := parseUint(s[len("nan:"):], fraction)
		return infinity | payload, ok && payload != 0
	}
	s, ok := goFloat(s)
	f, err := strconv.ParseFloat(s, bits)
	if bits == 32 {
		return uint64(math.Float32bits(float32(f))), ok && err == nil
	}
	return math.Float64bits(f), ok && err == nil
}

// goFloat checks s against the text format's grammar, which is narrower than strconv's, and
// respells it for strconv.
func goFloat(s string) (string, bool) {
	body, base := cutBase(s)
	marks, suffix := "eE", ""
	if base == 16 {
		marks, suffix = "pP", "p0"
	}
	if i := strings.IndexAny(body, marks); i >= 0 {
		if _, exponent := cutSign(body[i+1:]); !isNumber(exponent, 10) {
			return "", false
		}
		body, suffix = body[:i], ""
	}
	whole, fraction, _ := strings.Cut(body, ".")
	return strings.ReplaceAll(s, "_", "") + suffix, isNumber(whole, base) && (fraction == "" || isNumber(fraction, base))
}

func parseUint(s string, bits int) (uint64, bool) {
	s, base := cutBase(s)
	if !isNumber(s, base) {
		return 0, false
	}
	n, err := strconv.ParseUint(strings.ReplaceAll(s, "_", ""), base, bits)
	return n, err == nil
}

func cutSign(s string) (sign, rest string) {
	if s != "" && (s[0] == '+' || s[0] == '-') {
		return s[:1], s[1:]
	}
	return "", s
}

func cutBase(s string) (digits string, base int) {
	if digits, ok := strings.CutPrefix(s, "0x"); ok {
		return digits, 16
	}
	return s, 10
}

// isNumber reports whether s is digits, with at most one underscore between any two.
func isNumber(s string, base int) bool {
	afterDigit := false
	for i := range len(s) {
		digit := isDigit(s[i], base)
		if !digit && (s[i] != '_' || !afterDigit) {
			return false
		}
		afterDigit = digit
	}
	return afterDigit
}

func isDigit(c byte, base int) bool {
	return '0' <= c && c <= '9' || base == 16 && 'a' <= c|0x20 && c|0x20 <= 'f'
}
