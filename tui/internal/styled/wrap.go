package styled

import (
	"strings"

	"kcode.invalid/kcode.git/core/support/plain"
)

const tabStop = 4

// Clean makes text from outside safe to lay out: control codes go, and tabs become spaces.
func Clean(s string) string {
	s = plain.Text(s)
	if !strings.Contains(s, "\t") {
		return s
	}
	var b strings.Builder
	for line := range strings.Lines(s) {
		for column := 0; ; {
			before, after, found := strings.Cut(line, "\t")
			b.WriteString(before)
			if !found {
				break
			}
			column += Width(before)
			pad := tabStop - column%tabStop
			b.WriteString("    "[:pad])
			line, column = after, column+pad
		}
	}
	return b.String()
}

// Break returns where the first row of s ends and the second starts, as byte offsets. Between the two
// is at most one space. A row holds at least one character, however narrow the width.
func Break(s string, width int, atWords bool) (end, next int) {
	used, inText := 0, false
	for i := 0; i < len(s); {
		n, w := Cluster(s[i:])
		if space := s[i] == ' ' && n == 1; atWords && space && inText {
			end, next = i, i+1
		} else if !space {
			if atWords && w > 1 && inText && next != i {
				end, next = i, i // text in wide scripts has no spaces to break at
			}
			inText = true
		}
		used += w
		if used > width && i > 0 {
			if next == 0 {
				return i, i
			}
			return end, next
		}
		i += n
	}
	return len(s), len(s)
}

// Wrap breaks l between words into rows of at most width cells.
func (l Line) Wrap(width int) []Line { return l.wrap(width, true) }

// Fold breaks l into rows of width cells, wherever that falls.
func (l Line) Fold(width int) []Line { return l.wrap(width, false) }

func (l Line) wrap(width int, atWords bool) []Line {
	var rows []Line
	text, skip := l.String(), 0 // text starts skip bytes into l
	for {
		end, next := Break(text, width, atWords)
		row := l.Slice(skip, skip+end)
		if text = text[next:]; text == "" {
			return append(rows, row)
		}
		joint := brokeInWord
		if next > end {
			joint = brokeAtSpace
		}
		rows = append(rows, append(row, Span{Style: Style{Attr: joint}}))
		for skip += next; skip >= len(l[0].Text); l = l[1:] {
			skip -= len(l[0].Text)
		}
	}
}

// Paragraphs cleans text from outside and wraps each of its lines, under its own indent.
func Paragraphs(text string, style Style, width int) []Line {
	var rows []Line
	for line := range strings.Lines(strings.TrimRight(Clean(text), "\n ")) {
		line = strings.TrimRight(line, "\n ")
		if indent := len(line) - len(strings.TrimLeft(line, " ")); indent > 0 && indent < width/2 {
			rows = append(rows, Indent(Linked(line[indent:], style).Wrap(width-indent), style.Span(line[:indent]), Gap(indent))...)
		} else {
			rows = append(rows, Linked(line, style).Wrap(width)...)
		}
	}
	return rows
}

// Visible is [Clean] for text that the user must judge, in which nothing may be hidden.
func Visible(s string) string { return Clean(plain.Visible(s)) }
