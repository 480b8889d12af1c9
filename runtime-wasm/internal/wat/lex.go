package wat

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

type tokenKind uint8

const (
	tokEnd tokenKind = iota
	tokOpen
	tokClose
	tokAtom // a keyword or a number
	tokID
	tokString
)

type token struct {
	kind   tokenKind
	offset int
	text   string
}

// lexer reads tokens, and looks one ahead.
type lexer struct {
	src        string
	pos        int
	tok, ahead token
}

func (l *lexer) rewind() {
	l.pos = 0
	l.tok = l.scan()
	l.ahead = l.scan()
}

// next returns the current token and moves on.
func (l *lexer) next() token {
	t := l.tok
	l.tok, l.ahead = l.ahead, l.scan()
	return t
}

func (l *lexer) expected(what string) { l.tok.fail("expected %s, found %s", what, l.tok) }

// take moves past the keyword, if it is next.
func (l *lexer) take(keyword string) bool {
	if l.tok.text != keyword {
		return false
	}
	l.next()
	return true
}

// at reports whether "(keyword" is next.
func (l *lexer) at(keyword string) bool { return l.tok.kind == tokOpen && l.ahead.text == keyword }

// open moves past "(keyword", if it is next.
func (l *lexer) open(keyword string) bool {
	if !l.at(keyword) {
		return false
	}
	l.next()
	l.next()
	return true
}

func (l *lexer) mustOpen(keyword string) {
	if l.open(keyword) {
		return
	}
	l.take("(")
	l.expected(`"(` + keyword + `"`)
}

// close moves past a ")". Where a form stands in its place, the message quotes that form's keyword.
func (l *lexer) close() {
	if l.take(")") {
		return
	}
	if l.tok.kind == tokOpen {
		l.ahead.fail(`unexpected %s: it is out of order, or a ")" is missing before it`, l.ahead)
	}
	l.expected(`")"`)
}

// id moves past a $name, if one is next. Without one it returns a token with no text.
func (l *lexer) id() token {
	if l.tok.kind == tokID {
		return l.next()
	}
	return token{offset: l.tok.offset}
}

func (l *lexer) scan() token {
	for {
		l.skipBlank()
		if !strings.HasPrefix(l.src[l.pos:], "(@") {
			return l.token()
		}
		l.skipAnnotation()
	}
}

func (l *lexer) token() token {
	start, kind := l.pos, tokAtom
	if start == len(l.src) {
		return token{tokEnd, start, ""}
	}
	switch c := l.src[start]; {
	case c == '(':
		l.pos++
		return token{tokOpen, start, "("}
	case c == ')':
		l.pos++
		return token{tokClose, start, ")"}
	case c == '"':
		kind = tokString
		l.skipString()
	case isAtomByte(c):
		for l.pos < len(l.src) && isAtomByte(l.src[l.pos]) {
			l.pos++
		}
		if c == '$' && l.pos > start+1 {
			kind = tokID
		}
	default:
		l.strayCharacter()
	}
	t := token{kind, start, l.src[start:l.pos]}
	if l.pos < len(l.src) && (l.src[l.pos] == '"' || isAtomByte(l.src[l.pos])) {
		failAt(l.pos, "a space is missing after %s", t)
	}
	return t
}

func (l *lexer) strayCharacter() {
	r, size := utf8.DecodeRuneInString(l.src[l.pos:])
	switch {
	case r == 0 || r == utf8.RuneError && size == 1:
		failAt(l.pos, "unexpected byte %q: the file is neither binary Wasm nor text saved as UTF-8", l.src[l.pos:l.pos+1])
	case r == ';':
		failAt(l.pos, `unexpected ";": a comment starts with ";;"`)
	}
	failAt(l.pos, "unexpected character %q", string(r))
}

func isAtomByte(c byte) bool {
	switch c {
	case '"', '(', ')', ',', ';', '[', ']', '{', '}':
		return false
	}
	return c > ' ' && c < 0x7f
}

func (l *lexer) skipBlank() {
	for l.pos < len(l.src) {
		switch rest := l.src[l.pos:]; {
		case rest[0] == ' ' || rest[0] == '\n' || rest[0] == '\t' || rest[0] == '\r':
			l.pos++
		case strings.HasPrefix(rest, ";;"):
			for l.pos < len(l.src) && l.src[l.pos] != '\n' && l.src[l.pos] != '\r' {
				l.pos++
			}
		case strings.HasPrefix(rest, "(;"):
			l.skipBlockComment()
		default:
			return
		}
	}
}

func (l *lexer) skipBlockComment() {
	start := l.pos
	for depth := 0; l.pos+1 < len(l.src); l.pos++ {
		switch l.src[l.pos : l.pos+2] {
		case "(;":
			depth++
			l.pos++
		case ";)":
			l.pos++
			depth--
			if depth == 0 {
				l.pos++
				return
			}
		}
	}
	failAt(start, `this "(;" has no ";)"`)
}

// skipAnnotation passes over "(@name ...)", in which disassemblers print custom sections.
func (l *lexer) skipAnnotation() {
	start := l.pos
	for depth := 0; ; l.skipBlank() {
		switch l.token().kind {
		case tokOpen:
			depth++
		case tokClose:
			depth--
			if depth == 0 {
				return
			}
		case tokEnd:
			failAt(start, `this "(@" has no ")"`)
		}
	}
}

func (l *lexer) skipString() {
	start := l.pos
	for l.pos++; l.pos < len(l.src) && l.src[l.pos] != '\n' && l.src[l.pos] != '\r'; l.pos++ {
		switch c := l.src[l.pos]; {
		case c == '"':
			l.pos++
			return
		case c == '\\':
			l.pos++
		case c < ' ' || c == 0x7f:
			failAt(l.pos, `a string cannot hold %q: write \%02x`, string(rune(c)), c)
		}
	}
	failAt(start, "this string is not closed on its line")
}

// appendString reads a string and appends the bytes that it stands for.
func (l *lexer) appendString(out []byte) []byte {
	if l.tok.kind != tokString {
		l.expected("a string")
	}
	t := l.next()
	rest := t.text[1 : len(t.text)-1]
	if !utf8.ValidString(rest) {
		t.fail(`%s is not UTF-8: save the file as UTF-8, and write other bytes as \ff`, t)
	}
	for {
		plain, escaped, found := strings.Cut(rest, `\`)
		out = append(out, plain...)
		if !found {
			return out
		}
		var size int
		if out, size = appendEscape(out, escaped); size == 0 {
			r, _ := utf8.DecodeRuneInString(escaped)
			failAt(t.offset+len(t.text)-2-len(escaped), `bad escape "\%c": write \t, \n, \r, \", \', \\, \ff or \u{1f600}`, r)
		}
		rest = escaped[size:]
	}
}

// appendEscape decodes the escape that follows a backslash. A size of 0 means that it is not one.
func appendEscape(out []byte, s string) (_ []byte, size int) {
	if i := strings.IndexByte(`tnr"'\`, s[0]); i >= 0 {
		return append(out, "\t\n\r\"'\\"[i]), 1
	}
	if body, ok := strings.CutPrefix(s, "u{"); ok {
		digits, _, closed := strings.Cut(body, "}")
		if n, ok := parseUint("0x"+digits, 31); closed && ok && utf8.ValidRune(rune(n)) {
			return utf8.AppendRune(out, rune(n)), len(digits) + len("u{}")
		}
	} else if len(s) >= 2 {
		if n, err := strconv.ParseUint(s[:2], 16, 8); err == nil {
			return append(out, byte(n)), 2
		}
	}
	return out, 0
}

// name reads the name of an import or an export.
func (l *lexer) name() string {
	t := l.tok
	name := l.appendString(nil)
	if !utf8.Valid(name) {
		t.fail("the name %s is not UTF-8", t)
	}
	return string(name)
}
