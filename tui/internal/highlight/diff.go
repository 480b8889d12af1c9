package highlight

import (
	"fmt"
	"strconv"
	"strings"

	"kcode.invalid/kcode.git/tui/internal/styled"
)

// Diff is a unified diff, ready to be drawn.
type Diff struct {
	Added, Removed int
	rows           []diffRow
	digits         int
}

type diffRow struct {
	// sign is '+', '-' or ' ' for a line of a file, and 0 for what stands between hunks.
	sign       byte
	number     int
	text, file string
}

// ParseDiff reads a unified diff from outside. Lines that it does not understand are kept as notes.
func ParseDiff(text string) *Diff {
	d := &Diff{}
	var file string
	var before, after, left int // the next line numbers, and how many lines the hunk still has
	named := strings.Count(text, "\n+++ ") > 1
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		row := diffRow{text: line, file: file}
		switch {
		case strings.HasPrefix(line, "@@ -"):
			fields := append(strings.Fields(line), "")
			var removed, added int
			before, removed = hunkRange(fields[1])
			after, added = hunkRange(fields[2])
			if left, row.text = removed+added, "⋮"; len(d.rows) == 0 || d.rows[len(d.rows)-1].sign == 0 {
				continue
			}
		case left > 0 && strings.HasPrefix(line, "+"):
			row.sign, row.number, row.text = '+', after, line[1:]
			after, left, d.Added = after+1, left-1, d.Added+1
		case left > 0 && strings.HasPrefix(line, "-"):
			row.sign, row.number, row.text = '-', before, line[1:]
			before, left, d.Removed = before+1, left-1, d.Removed+1
		case left > 0 && (line == "" || line[0] == ' '):
			row.sign, row.number, row.text = ' ', after, strings.TrimPrefix(line, " ")
			before, after, left = before+1, after+1, left-2
		case strings.HasPrefix(line, "+++ "):
			file, _, _ = strings.Cut(strings.TrimPrefix(line[4:], "b/"), "\t")
			if row.text = file; !named {
				continue
			}
		case strings.HasPrefix(line, "--- "), strings.HasPrefix(line, `\ No newline`):
			continue
		}
		d.digits = max(d.digits, len(strconv.Itoa(row.number)))
		d.rows = append(d.rows, row)
	}
	return d
}

func hunkRange(field string) (start, count int) {
	first, second, ok := strings.Cut(strings.TrimLeft(field, "+-"), ",")
	start, _ = strconv.Atoi(first) // a damaged header gives lines that are shown as notes
	if count, _ = strconv.Atoi(second); !ok {
		count = 1
	}
	return start, count
}

// Len returns how many lines the diff has.
func (d *Diff) Len() int { return len(d.rows) }

// Stat returns the counts of added and removed lines.
func (d *Diff) Stat() styled.Line {
	return styled.Line{styled.Added.Span(fmt.Sprintf("+%d", d.Added)), styled.Removed.Span(fmt.Sprintf(" −%d", d.Removed))}
}

// Lines draws the first limit lines, with line numbers.
func (d *Diff) Lines(width, limit int) []styled.Line {
	var out []styled.Line
	for _, row := range d.rows[:min(limit, len(d.rows))] {
		text := styled.Line{{Text: styled.Visible(row.text)}}
		if row.sign == 0 {
			out = append(out, styled.Indent(text.On(styled.Style{FG: styled.Faint}).Fold(width-d.digits), styled.Gap(d.digits), styled.Gap(d.digits))...)
			continue
		}
		text = Lines(text[0].Text, row.file)[0]
		color, background := styled.Faint, styled.Color(0)
		switch row.sign {
		case '+':
			color, background = styled.Added, styled.AddedBackground
		case '-':
			color, background = styled.Removed, styled.RemovedBackground
		}
		gutter := color.Decor(fmt.Sprintf(" %*d %c ", d.digits, row.number, row.sign))
		lines := styled.Indent(text.Fold(width-len(gutter.Text)), gutter, styled.Gap(len(gutter.Text)))
		out = append(out, styled.Fill(lines, width, background)...)
	}
	return out
}
