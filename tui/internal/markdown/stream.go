package markdown

import (
	"strings"

	"kcode.invalid/kcode.git/tui/internal/highlight"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

// Stream lays out a text that is still growing. It keeps the blocks that are complete, so that a token
// costs as much as the last block and not the whole text. The zero value is ready.
type Stream struct {
	width int
	// lines[:kept] is the layout of the first settled bytes.
	lines         []styled.Line
	kept, settled int
	// scanned is the start of the first line not yet looked at; fence is the open code fence there.
	scanned    int
	fence      string
	afterBlank bool
	chunks     map[string][]styled.Line
}

// Render lays out source, which must start with the source of the last call. The result is valid until
// the next call.
func (s *Stream) Render(source string, width int) []styled.Line {
	if width != s.width {
		*s = Stream{width: width}
	}
	s.lines = s.lines[:s.kept]
	if cut := s.scan(source); cut > s.settled {
		s.add(Render(source[s.settled:cut], width))
		s.kept, s.settled, s.chunks = len(s.lines), cut, nil
	}
	s.add(render(source[s.settled:], width, s.color))
	return s.lines
}

func (s *Stream) add(lines []styled.Line) {
	if len(s.lines) > 0 && len(lines) > 0 {
		s.lines = append(s.lines, nil)
	}
	s.lines = append(s.lines, lines...)
}

// scan returns the start of the last whole line that surely begins a block of its own, or 0.
func (s *Stream) scan(source string) (cut int) {
	for {
		line, _, whole := strings.Cut(source[s.scanned:], "\n")
		if !whole {
			return cut
		}
		text := strings.TrimSpace(line)
		if s.fence != "" {
			if strings.HasPrefix(text, s.fence) && strings.Trim(text, s.fence[:1]) == "" {
				s.fence = ""
			}
		} else if text != "" {
			if s.afterBlank && !mayContinueList(line) {
				cut = s.scanned
			}
			if strings.HasPrefix(text, "```") || strings.HasPrefix(text, "~~~") {
				s.fence = text[:len(text)-len(strings.TrimLeft(text, text[:1]))]
			}
		}
		s.afterBlank, s.scanned = text == "", s.scanned+len(line)+1
	}
}

func mayContinueList(line string) bool {
	return strings.ContainsAny(line[:1], " \t0123456789") || strings.ContainsAny(line[:1], "-+*") && !strings.HasPrefix(line, "**")
}

// color highlights unfinished code in runs of lines, and keeps the full runs. A comment or string that
// spans two runs is coloured wrongly until the block is complete.
func (s *Stream) color(code, language string) (lines []styled.Line) {
	const run = 24
	if s.chunks == nil {
		s.chunks = map[string][]styled.Line{}
	}
	for {
		parts := strings.SplitN(code, "\n", run+1)
		if len(parts) <= run {
			return append(lines, highlight.Lines(code, language)...)
		}
		chunk := code[:len(code)-len(parts[run])-1]
		if s.chunks[chunk] == nil {
			s.chunks[strings.Clone(chunk)] = highlight.Lines(strings.Clone(chunk), language)
		}
		lines, code = append(lines, s.chunks[chunk]...), parts[run]
	}
}
