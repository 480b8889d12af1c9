// Package highlight colours source code. Its lexers are read on first use, so they cost start-up nothing.
package highlight

import (
	"embed"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/alecthomas/chroma/v2"

	"kcode.invalid/kcode.git/tui/internal/styled"
)

// Colouring happens while the screen waits. What lies past either bound stays plain.
const (
	maxSize = 64 << 10
	maxTime = time.Second
)

//go:embed lexers/*.xml
var files embed.FS

var registry = sync.OnceValue(func() *chroma.LexerRegistry {
	r := chroma.NewLexerRegistry()
	paths, _ := fs.Glob(files, "lexers/*.xml") // the pattern is valid
	for _, path := range paths {
		r.Register(chroma.MustNewXMLLexer(files, path))
	}
	return r
})

var lexers sync.Map // by language or file name; looking one up can try every glob of every lexer

func lexer(language string) chroma.Lexer {
	language = filepath.Base(language)
	if ext := filepath.Ext(language); len(ext) > 1 {
		language = ext[1:]
	}
	switch language = strings.ToLower(language); language {
	case ".", "text", "txt":
		return nil
	case "console":
		language = "bash"
	case "jsonc", "jsonl", "ndjson":
		language = "json"
	}
	found, ok := lexers.Load(language)
	if !ok {
		found = registry().Get(language)
		lexers.Store(language, found)
	}
	l, _ := found.(chroma.Lexer)
	return l
}

// Lines returns one line for each line of clean code. language is a name, an extension or a file's path.
func Lines(code, language string) []styled.Line {
	lines := []styled.Line{nil}
	add := func(text string, color styled.Color) {
		for more := true; more; {
			var part string
			part, text, more = strings.Cut(text, "\n")
			line := &lines[len(lines)-1]
			if n := len(*line); n > 0 && (*line)[n-1].FG == color && len((*line)[n-1].Text) < 256 {
				(*line)[n-1].Text += part
			} else if part != "" {
				*line = append(*line, color.Span(part))
			}
			if more {
				lines = append(lines, nil)
			}
		}
	}
	if l := lexer(language); l != nil {
		if next, err := l.Tokenise(nil, code[:min(len(code), maxSize)]); err == nil {
			deadline := time.Now().Add(maxTime)
			// A lexer may add a last newline, and must not add anything to the text.
			for token := next(); token != chroma.EOF && time.Now().Before(deadline); token = next() {
				text := token.Value
				if !strings.HasPrefix(code, text) {
					if text = strings.TrimSuffix(text, "\n"); text != code {
						break
					}
				}
				add(text, colorOf(token.Type))
				code = code[len(text):]
			}
		}
	}
	add(code, 0)
	return lines
}

func colorOf(t chroma.TokenType) styled.Color {
	switch {
	case t == chroma.KeywordType, t == chroma.NameClass, t.InSubCategory(chroma.NameBuiltin), t == chroma.NameAttribute:
		return styled.Type
	case t == chroma.KeywordConstant, t == chroma.NameConstant, t.InSubCategory(chroma.LiteralNumber):
		return styled.Number
	case t.InCategory(chroma.Keyword), t == chroma.OperatorWord, t == chroma.CommentPreproc:
		return styled.Keyword
	case t.InSubCategory(chroma.NameFunction), t == chroma.NameTag, t == chroma.NameDecorator, t == chroma.GenericSubheading:
		return styled.Function
	case t.InCategory(chroma.Literal):
		return styled.String
	case t.InCategory(chroma.Comment):
		return styled.Comment
	case t == chroma.GenericInserted:
		return styled.Added
	case t == chroma.GenericDeleted:
		return styled.Removed
	}
	return 0
}
