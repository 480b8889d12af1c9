package highlight

import (
	"strings"

	"kcode.invalid/kcode.git/tui/internal/styled"
)

// markup colours HTML and XML, and the scripts and styles in them.
type markup struct{ script, style lexer }

func (m markup) lex(code string, emit func(int, styled.Color)) {
	for at := 0; ; {
		skip := strings.IndexByte(code[at:], '<')
		if skip < 0 {
			return
		}
		at += skip
		emit(at, 0)
		rest := code[at:]
		mark := 1 // the size of <, </, <! or <?
		if len(rest) > 1 && strings.IndexByte("/!?", rest[1]) >= 0 {
			mark = 2
		}
		switch name := rest[mark : mark+wordSize(rest[mark:], "-:.")]; {
		case strings.HasPrefix(rest, "<!--"):
			at += between("<!--", "-->", styled.Comment).size(rest)
			emit(at, styled.Comment)
		case name == "":
			at++
		default:
			emit(at+mark, 0)
			emit(at+mark+len(name), styled.Function)
			at = lexAttributes(code, at+mark+len(name), emit)
			if inner := map[string]lexer{"<script": m.script, "<style": m.style}[rest[:mark+len(name)]]; inner != nil {
				body, _, _ := strings.Cut(code[at:], "</"+name)
				inner(body, func(end int, color styled.Color) { emit(at+end, color) })
				at += len(body)
			}
		}
	}
}

// lexAttributes colours the rest of a tag, and returns the offset after it.
func lexAttributes(code string, at int, emit func(int, styled.Color)) int {
	for at < len(code) && code[at] != '<' {
		size, color := 1, styled.Color(0)
		switch rest := code[at:]; {
		case rest[0] == '>':
			emit(at+1, 0)
			return at + 1
		case rest[0] == '"' || rest[0] == '\'':
			size, color = between(rest[:1], rest[:1], styled.String).size(rest), styled.String
		case isWord(rest[0]):
			size, color = wordSize(rest, "-:."), styled.Type
		}
		at += size
		emit(at, color)
	}
	return at
}

// byLine makes a lexer for a format in which the start of a line decides its colour.
func byLine(colorOf func(line string) styled.Color) lexer {
	return func(code string, emit func(int, styled.Color)) {
		end := 0
		for line := range strings.Lines(code) {
			end += len(line)
			emit(end, colorOf(line))
		}
	}
}

func diffColor(line string) styled.Color {
	switch {
	case strings.HasPrefix(line, "@@"), strings.HasPrefix(line, "diff "):
		return styled.Function
	case line[0] == '+':
		return styled.Added
	case line[0] == '-':
		return styled.Removed
	}
	return 0
}

func markdownColor(line string) styled.Color {
	switch {
	case line[0] == '#' && strings.HasPrefix(strings.TrimLeft(line, "#"), " "):
		return styled.Keyword
	case line[0] == '>', strings.HasPrefix(line, "```"), strings.HasPrefix(line, "---"):
		return styled.Comment
	}
	return 0
}
