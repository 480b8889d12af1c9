package markdown

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	east "github.com/yuin/goldmark/v2/extension/ast"

	"kcode.invalid/kcode.git/tui/internal/styled"
)

// minColumn is the least that a column is narrowed to. Past that, a table becomes a list of records.
const minColumn = 8

type cell = []styled.Line

func (r renderer) table(t *east.Table, width int) []styled.Line {
	var rows [][]cell
	var alignments []east.Alignment
	header := t.FirstChild()
	for n := range header.Children() {
		alignments = append(alignments, n.(*east.TableCell).Alignment)
	}
	widths, nodes := make([]int, len(alignments)), []ast.Node{header}
	if body := header.NextSibling(); body != nil {
		nodes = slices.AppendSeq(nodes, body.Children())
	}
	for _, row := range nodes {
		var style styled.Style
		if rows == nil {
			style.Attr = styled.Bold
		}
		cells := make([]cell, len(widths))
		for i, n := 0, row.FirstChild(); n != nil && i < len(cells); i, n = i+1, n.NextSibling() {
			cells[i] = r.inline(n, style)
			for _, line := range cells[i] {
				widths[i] = max(widths[i], line.Width(), 1)
			}
		}
		rows = append(rows, cells)
	}
	if !narrow(widths, width-3*len(widths)-1) {
		return records(rows, width)
	}
	rule := func(left, middle, right string) styled.Line {
		parts := make([]string, len(widths))
		for i, w := range widths {
			parts[i] = strings.Repeat("─", w+2)
		}
		return styled.Line{styled.Border.Span(left + strings.Join(parts, middle) + right)}
	}
	drawn, tall := make([][]styled.Line, len(rows)), false
	for i, cells := range rows {
		drawn[i] = tableRow(cells, widths, alignments)
		tall = tall || len(drawn[i]) > 1
	}
	out := []styled.Line{rule("╭", "┬", "╮")}
	for i, lines := range drawn {
		if i == 1 || i > 1 && tall {
			out = append(out, rule("├", "┼", "┤"))
		}
		out = append(out, lines...)
	}
	return append(out, rule("╰", "┴", "╯"))
}

// narrow shrinks the widest columns until all fit the room, and reports whether they do.
func narrow(widths []int, room int) bool {
	total := 0
	for i := range widths {
		widths[i] = min(widths[i], max(room, minColumn))
		total += widths[i]
	}
	for ; total > room; total-- {
		widest := slices.Index(widths, slices.Max(widths))
		if widths[widest] <= minColumn {
			return false
		}
		widths[widest]--
	}
	return true
}

func tableRow(cells []cell, widths []int, alignments []east.Alignment) []styled.Line {
	wrapped, height := make([]cell, len(cells)), 1
	for i := range cells {
		wrapped[i] = wrap(cells[i], widths[i])
		height = max(height, len(wrapped[i]))
	}
	lines, bar := make([]styled.Line, height), styled.Border.Span("│")
	for y := range lines {
		lines[y] = styled.Line{bar}
		for i, c := range wrapped {
			var text styled.Line
			if y < len(c) {
				text = slices.DeleteFunc(c[y], func(s styled.Span) bool { return s.Text == "" }) // a row is copied as drawn
			}
			slack, before := max(widths[i]-text.Width(), 0), 0
			switch alignments[i] {
			case east.AlignRight:
				before = slack
			case east.AlignCenter:
				before = slack / 2
			}
			lines[y] = slices.Concat(lines[y], spaces(before+1), text, spaces(slack-before+1), styled.Line{bar})
		}
	}
	return lines
}

func spaces(n int) styled.Line { return styled.Line{{Text: strings.Repeat(" ", n)}} }

// records shows each row as lines of "heading: value".
func records(rows [][]cell, width int) (out []styled.Line) {
	space := styled.Span{Text: " "}
	if len(rows) == 1 {
		return wrap(slices.Concat(rows[0]...), width)
	}
	for i, cells := range rows[1:] {
		if i > 0 {
			out = append(out, nil)
		}
		for column, c := range cells {
			out = append(out, styled.Join(styled.Muted.Span(": "), styled.Join(space, rows[0][column]...), styled.Join(space, c...)).Wrap(width)...)
		}
	}
	return out
}
