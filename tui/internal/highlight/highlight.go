// Package highlight colours source code, in one pass and by a table of each language's words and delimiters.
package highlight

import (
	"path/filepath"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/tui/internal/styled"
)

// lexer cuts code into parts, and hands each to emit in order. A part is given by the offset of its end.
type lexer func(code string, emit func(end int, color styled.Color))

// lexers maps names, extensions and whole file names, all in lower case.
var lexers = sync.OnceValue(func() map[string]lexer {
	all := map[string]lexer{}
	add := func(names string, l lexer) {
		for name := range strings.FieldsSeq(names) {
			all[name] = l
		}
	}
	for _, l := range languages() {
		add(l.names, l.lex)
	}
	add("html htm xhtml xml svg xsd xsl plist csproj vue svelte", markup{script: all["js"], style: all["css"]}.lex)
	add("diff patch", byLine(diffColor))
	add("markdown md mdx", byLine(markdownColor))
	return all
})

func lexerFor(language string) lexer {
	name := strings.ToLower(filepath.Base(language))
	stem, _, _ := strings.Cut(name, ".")
	for _, key := range []string{name, strings.TrimPrefix(filepath.Ext(name), ".")} {
		if l := lexers()[key]; l != nil {
			return l
		}
	}
	if stem == "dockerfile" || stem == "makefile" { // Dockerfile.dev
		return lexers()[stem]
	}
	return nil
}

// Lines returns one line for each line of clean code. language is a name, an extension or a file's path.
func Lines(code, language string) []styled.Line {
	lines := []styled.Line{nil}
	// The text from start to end has one colour, and is not in lines yet.
	var start, end int
	var color styled.Color
	flush := func() {
		for text, more := code[start:end], true; more; {
			var part string
			if part, text, more = strings.Cut(text, "\n"); part != "" {
				lines[len(lines)-1] = append(lines[len(lines)-1], color.Span(part))
			}
			if more {
				lines = append(lines, nil)
			}
		}
		start = end
	}
	emit := func(to int, c styled.Color) {
		if c != color {
			flush()
		}
		end, color = to, c
	}
	if lex := lexerFor(language); lex != nil {
		lex(code, emit)
	}
	emit(len(code), 0)
	flush()
	return lines
}
