package editor

import (
	"image"
	"strings"
	"unicode/utf8"

	"kcode.invalid/kcode.git/tui/internal/styled"
)

// shown returns the text with a tab as one space, which keeps every offset.
func (e *Editor) shown() string { return strings.ReplaceAll(e.text, "\t", " ") }

// layout returns the rows of the text, and the index of the cursor's.
func (e *Editor) layout() (rows []extent, current int) {
	width, at := max(e.width-1, 1), 0 // the last cell is for the cursor
	if e.width == 0 {
		width = len(e.text) * 2
	}
	for line := range strings.SplitSeq(e.shown(), "\n") {
		for {
			end, next := styled.Break(line, width, true)
			if at <= e.cursor {
				current = len(rows)
			}
			rows = append(rows, extent{at, at + end})
			at, line = at+next, line[next:]
			if line == "" && next == end {
				break
			}
		}
		at++
	}
	return rows, current
}

func (e *Editor) moveRow(step int) bool {
	rows, current := e.layout()
	if e.OneLine || current+step < 0 || current+step >= len(rows) {
		return false
	}
	text, to := e.shown(), rows[current+step]
	if e.column == 0 {
		e.column = styled.Width(text[rows[current].from:e.cursor]) + 1
	}
	at := to.from + styled.Fit(text[to.from:to.to], e.column-1)
	if step < 0 && at == rows[current].from { // the end of a row that broke inside a word starts the next
		at = to.from + styled.Fit(text[to.from:to.to], styled.Width(text[to.from:to.to])-1)
	}
	e.cursor, e.last = e.outsideTokens(at, step > 0), ""
	return true
}

// View returns from one to height rows around the cursor, and where the cursor is in them.
func (e *Editor) View(width, height int) ([]styled.Line, image.Point) {
	e.width, height = max(width, 1), max(height, 1)
	if e.text == "" {
		return []styled.Line{styled.Line{styled.Faint.Span(e.Placeholder)}.Clip(width)}, image.Point{}
	}
	if e.Secret {
		dots := func(s string) int { return min(utf8.RuneCountInString(s), e.width-1) }
		return []styled.Line{{{Text: strings.Repeat("•", dots(e.text))}}}, image.Pt(dots(e.text[:e.cursor]), 0)
	}
	rows, current := e.layout()
	e.top = max(min(e.top, current, len(rows)-height), current-height+1, 0)
	text := e.shown()
	whole := styled.Line{{Text: text}}
	for _, t := range e.tokens() {
		whole = whole.Mark(t.from, t.to, styled.Style{FG: styled.Info, BG: styled.Raised})
	}
	var lines []styled.Line
	for _, row := range rows[e.top:min(e.top+height, len(rows))] {
		lines = append(lines, whole.Slice(row.from, row.to))
	}
	return lines, image.Pt(styled.Width(text[rows[current].from:e.cursor]), current-e.top)
}
