package markdown

import (
	"strings"

	"kcode.invalid/kcode.git/tui/internal/styled"
)

// longBlock is the size from which a code block or a list is kept in parts. A comment that spans two parts, or
// the width of a list's numbers, may then look wrong until the whole text is rendered.
const longBlock = 4 << 10

// Stream lays out a text that is still growing. It keeps the parts that are complete, so that a token
// costs as much as the last part and not the whole text. The zero value is ready.
type Stream struct {
	width int
	// lines[:kept] is the layout of the first settled bytes.
	lines         []styled.Line
	kept, settled int
	// reopen is the first line of a code block that goes on after those bytes. With joined, no blank row follows them.
	reopen string
	joined bool
	// scanned is the start of the first line not yet looked at. fence is the open code fence there, in the line opening.
	scanned        int
	fence, opening string
	afterBlank     bool
}

// Render lays out source, which must start with the source of the last call. The result is valid until
// the next call.
func (s *Stream) Render(source string, width int) []styled.Line {
	if width != s.width {
		*s = Stream{width: width}
	}
	s.lines = s.lines[:s.kept]
	for {
		line, _, whole := strings.Cut(source[s.scanned:], "\n")
		if !whole {
			break
		}
		s.scan(source, line)
	}
	s.add(source[s.settled:])
	return s.lines
}

func (s *Stream) add(part string) {
	lines := Render(s.reopen+part, s.width)
	if len(s.lines) > 0 && len(lines) > 0 && !s.joined {
		s.lines = append(s.lines, nil)
	}
	s.lines = append(s.lines, lines...)
}

// scan looks at the next whole line, and settles all before it if it begins a new part.
func (s *Stream) scan(source, line string) {
	settle := func(reopen string, joined bool) {
		s.add(source[s.settled:s.scanned])
		s.kept, s.settled, s.reopen, s.joined = len(s.lines), s.scanned, reopen, joined
	}
	text, long := strings.TrimSpace(line), s.scanned-s.settled > longBlock
	switch {
	case s.fence != "" && strings.HasPrefix(text, s.fence) && strings.Trim(text, s.fence[:1]) == "":
		s.fence = ""
	case s.fence != "":
		if long && strings.HasPrefix(s.opening, s.fence) {
			settle(strings.Clone(s.opening)+"\n", true)
		}
	case text != "":
		if s.afterBlank && !mayContinueList(line) || long && startsItem(line) {
			settle("", !s.afterBlank)
		}
		if strings.HasPrefix(text, "```") || strings.HasPrefix(text, "~~~") {
			s.fence, s.opening = text[:len(text)-len(strings.TrimLeft(text, text[:1]))], line
		}
	}
	s.afterBlank, s.scanned = text == "", s.scanned+len(line)+1
}

func mayContinueList(line string) bool { return line[0] == ' ' || line[0] == '\t' || startsItem(line) }

func startsItem(line string) bool {
	marker, _, _ := strings.Cut(strings.TrimRight(line, "\r"), " ")
	if rest := strings.TrimLeft(marker, "0123456789"); rest != marker {
		return rest == "." || rest == ")"
	}
	return marker == "-" || marker == "+" || marker == "*"
}
