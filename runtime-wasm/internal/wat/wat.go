// Package wat assembles the WebAssembly text format: core 2.0 without SIMD, flat and folded.
//
// It reads the text twice, first for names and types and then for code, and keeps no syntax tree.
// It checks types as it goes, since an engine can only report a fault by its offset in the binary.
package wat

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"kcode.invalid/kcode.git/core/support/textfile"
)

// The limits are far above what compilers emit. They keep memory in proportion to the text.
const (
	maxDepth    = 20_000  // folded instructions inside one another
	maxArity    = 1_000   // parameters, or results, of one type
	maxOperands = 100_000 // values on one function's stack
)

// Error is a fault in the text.
type Error struct {
	File string
	// Line and Column count from 1. Column counts characters.
	Line, Column int
	Message      string
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s:%d:%d: %s", e.File, e.Line, e.Column, e.Message)
}

// Assemble returns the binary form of the module in text. Its error is an [*Error] that names file.
func Assemble(file string, text []byte) (binary []byte, err error) {
	src := textfile.Lenient(string(text))
	defer func() {
		switch r := recover().(type) {
		case nil:
		case fault:
			line := src[strings.LastIndexByte(src[:r.offset], '\n')+1 : r.offset]
			err = &Error{file, 1 + strings.Count(src[:r.offset], "\n"), 1 + utf8.RuneCountInString(line), r.message}
		default:
			panic(r)
		}
	}()
	p := newParser(src)
	p.eachField(p.declare)
	p.resolveTypes()
	p.eachField(p.define)
	return p.encode(), nil
}

// fault unwinds the parser to [Assemble].
type fault struct {
	offset  int
	message string
}

func failAt(offset int, format string, args ...any) {
	panic(fault{offset, fmt.Sprintf(format, args...)})
}

// String quotes the token for a message.
func (t token) String() string {
	if t.kind == tokEnd {
		return "the end of the file"
	}
	const most = 60
	text := t.text
	if t.kind == tokString {
		text = text[1 : len(text)-1]
	}
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "…"
	}
	return strconv.Quote(text)
}

func (t token) fail(format string, args ...any) { failAt(t.offset, format, args...) }
