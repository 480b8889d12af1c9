package compile

import (
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/go-sourcemap/sourcemap"
)

// Locator returns a function from a place in [Program.JS], counted from 1, to the place in the
// submitted text. That is the zero Position for code that the compiler added.
func (p *Program) Locator() func(line, column int) Position {
	consumer, err := sourcemap.Parse("", p.sourceMap)
	return func(line, column int) Position {
		if err != nil {
			return Position{}
		}
		_, _, line, column, ok := consumer.Source(line, column-1)
		line--
		if !ok || line < 1 || line > len(p.lines) { // the wrapper takes the first line
			return Position{}
		}
		return Position{line, column + 1}
	}
}

// textAt returns the rest of the submitted line from a place on.
func (p *Program) textAt(at Position) string {
	if at.Line < 1 || at.Line > len(p.lines) {
		return ""
	}
	line, column := p.lines[at.Line-1], 1
	for i, r := range line {
		if column >= at.Column {
			return line[i:]
		}
		column += utf16.RuneLen(r)
	}
	return ""
}

// NameAt returns the identifier that starts at a place, or "".
func (p *Program) NameAt(at Position) string {
	text := p.textAt(at)
	return text[:len(text)-len(strings.TrimLeftFunc(text, func(r rune) bool {
		return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r)
	}))]
}

func positionOf(l *api.Location) Position {
	return Position{l.Line, width(l.LineText[:min(l.Column, len(l.LineText))]) + 1}
}

// width is the length of s in UTF-16 units.
func width(s string) (n int) {
	for _, r := range s {
		n += utf16.RuneLen(r)
	}
	return n
}

// splitLines splits at JavaScript's line terminators.
func splitLines(s string) []string {
	for _, end := range []string{"\r\n", "\r", "\u2028", "\u2029"} {
		s = strings.ReplaceAll(s, end, "\n")
	}
	return strings.Split(s, "\n")
}
