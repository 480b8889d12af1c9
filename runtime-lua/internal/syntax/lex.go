package syntax

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"kcode.invalid/kcode.git/core/support/textfile"
)

// The kinds of token that carry a value. Any other token's kind is its own text.
const (
	name   = "<name>"
	number = "<number>"
	text   = "<string>"
	eof    = "<eof>"
)

type token struct {
	kind, value string
	// source is the token as it was written.
	source string
	line   int
}

type lexer struct {
	file, src string
	pos, line int
}

func newLexer(file, src string) lexer {
	src = textfile.Lenient(src)
	if strings.Contains(src, "\r") {
		src = strings.NewReplacer("\r\n", "\n", "\n\r", "\n", "\r", "\n").Replace(src)
	}
	l := lexer{file: file, src: src, line: 1}
	if strings.HasPrefix(src, "#") {
		l.skipLine()
	}
	return l
}

func (l *lexer) fail(line int, format string, args ...any) {
	panic(&Error{File: l.file, Line: line, Message: fmt.Sprintf(format, args...)})
}

// at returns the byte n places ahead, or 0 past the end.
func (l *lexer) at(n int) byte {
	if l.pos+n < len(l.src) {
		return l.src[l.pos+n]
	}
	return 0
}

func (l *lexer) take(while func(byte) bool) string {
	start := l.pos
	for l.pos < len(l.src) && while(l.src[l.pos]) {
		l.pos++
	}
	return l.src[start:l.pos]
}

func (l *lexer) skipLine() { l.take(func(c byte) bool { return c != '\n' }) }

func (l *lexer) skipSpace() { l.line += strings.Count(l.take(isSpace), "\n") }

func (l *lexer) scan() token {
	for l.skipSpace(); l.at(0) == '-' && l.at(1) == '-'; l.skipSpace() {
		l.pos += 2
		if _, long := l.longString("comment"); !long {
			l.skipLine()
		}
	}
	start, line := l.pos, l.line
	kind, value := l.read()
	return token{kind, value, l.src[start:l.pos], line}
}

func (l *lexer) read() (kind, value string) {
	switch c := l.at(0); {
	case l.pos == len(l.src):
		return eof, ""
	case isDigit(c) || c == '.' && isDigit(l.at(1)):
		return number, l.number()
	case isWord(c):
		word := l.take(isWord)
		if isKeyword(word) {
			return word, ""
		}
		return name, word
	case c == '"' || c == '\'':
		return text, l.quoted(c)
	}
	if s, ok := l.longString("string"); ok {
		return text, s
	}
	rest := l.src[l.pos:]
	for _, symbol := range [...]string{"...", "..", "==", "~=", "<=", ">=", "::", "//", "<<", ">>"} {
		if strings.HasPrefix(rest, symbol) {
			l.pos += len(symbol)
			return symbol, ""
		}
	}
	for _, slip := range [...][2]string{{"!=", "~="}, {"&&", "and"}, {"||", "or"}, {"!", "not"}, {"+=", "x = x + y"}, {"-=", "x = x - y"}} {
		if strings.HasPrefix(rest, slip[0]) {
			l.fail(l.line, "Lua has no '%s'; write '%s'", slip[0], slip[1])
		}
	}
	if !strings.Contains("+-*/%^#&~|<>=(){}[];:,.", rest[:1]) {
		r, _ := utf8.DecodeRuneInString(rest)
		l.fail(l.line, "unexpected symbol %q", r)
	}
	l.pos++
	return rest[:1], ""
}

// number returns the numeral in the one form that the compiler reads right: it takes 0010 for octal.
func (l *lexer) number() string {
	start := l.pos
	l.take(func(c byte) bool { return isDigit(c) || c == '.' })
	if l.at(0)|0x20 == 'e' && (l.at(1) == '+' || l.at(1) == '-') {
		l.pos += 2
	}
	l.take(isWord)
	n, ok := ParseNumber(l.src[start:l.pos])
	if !ok {
		l.fail(l.line, "malformed number near '%s'", l.src[start:l.pos])
	}
	return strconv.FormatFloat(n, 'g', -1, 64)
}

// longString reads [[text]] or [=[text]=], if one starts here.
func (l *lexer) longString(what string) (string, bool) {
	level := 0
	for l.at(0) == '[' && l.at(1+level) == '=' {
		level++
	}
	if l.at(0) != '[' || l.at(1+level) != '[' {
		return "", false
	}
	closing := "]" + strings.Repeat("=", level) + "]"
	body, _, found := strings.Cut(l.src[l.pos+len(closing):], closing)
	if !found {
		l.fail(l.line, "unfinished long %s; close it with %s", what, closing)
	}
	l.pos += len(body) + 2*len(closing)
	l.line += strings.Count(body, "\n")
	return strings.TrimPrefix(body, "\n"), true
}

func (l *lexer) quoted(quote byte) string {
	l.pos++
	var s []byte
	for {
		s = append(s, l.take(func(c byte) bool { return c != quote && c != '\\' && c != '\n' })...)
		c := l.at(0)
		l.pos++
		switch {
		case c == quote:
			return string(s)
		case c == '\\' && l.pos < len(l.src):
			s = l.escape(s)
		default:
			l.fail(l.line, "unfinished string; close it with %c, or use [[ ]] for several lines", quote)
		}
	}
}

// escape appends what the text after a backslash stands for.
func (l *lexer) escape(s []byte) []byte {
	c := l.at(0)
	if isDigit(c) {
		end := l.pos + 3
		digits := l.take(func(c byte) bool { return isDigit(c) && l.pos < end })
		return append(s, byte(l.code(digits, 10, 0xff, `\255 is the largest decimal escape`)))
	}
	l.pos++
	switch c {
	case 'x':
		const want = `write \x and two hexadecimal digits`
		l.pos += 2
		if l.pos > len(l.src) {
			l.fail(l.line, "invalid escape: %s", want)
		}
		return append(s, byte(l.code(l.src[l.pos-2:l.pos], 16, 0xff, want)))
	case 'u':
		const want = `write \u{XXXX}, up to \u{10FFFF}`
		digits, _, closed := strings.Cut(l.src[l.pos:], "}")
		if !closed || l.at(0) != '{' {
			l.fail(l.line, "invalid escape: %s", want)
		}
		l.pos += len(digits) + 1
		return utf8.AppendRune(s, rune(l.code(digits[1:], 16, utf8.MaxRune, want)))
	case 'z':
		l.skipSpace()
		return s
	case '\n':
		l.line++
	}
	if i := strings.IndexByte("abfnrtv", c); i >= 0 {
		c = "\a\b\f\n\r\t\v"[i]
	}
	return append(s, c)
}

func (l *lexer) code(digits string, base int, most uint64, want string) uint64 {
	n, err := strconv.ParseUint(digits, base, 32)
	if err != nil || n > most {
		l.fail(l.line, "invalid escape: %s", want)
	}
	return n
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }
func isWord(c byte) bool  { return c == '_' || isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' }

func isKeyword(word string) bool {
	switch word {
	case "and", "break", "do", "else", "elseif", "end", "false", "for", "function", "if", "in",
		"local", "nil", "not", "or", "repeat", "return", "then", "true", "until", "while":
		return true
	}
	return false
}
