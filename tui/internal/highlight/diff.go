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
	// Files names those that it has a header for.
	Files  []string
	rows   []diffRow
	digits int
}

type diffRow struct {
	// sign is '+', '-' or ' ' for a line of a file, 'F' for a file's name, and 0 for what else stands between hunks.
	sign       byte
	number     int
	text, file string
	// The bytes of text from from to to are those that changed.
	from, to int
}

// ParseDiff reads a unified diff from outside. Lines that it does not understand are kept as notes.
func ParseDiff(text string) *Diff { return parseHunks(text, "") }

// parseHunks is given the name of the file, which tells its language, in case text has no header.
func parseHunks(text, file string) *Diff {
	d := &Diff{}
	var old string
	var before, after, left int // the next line numbers, and how many lines the hunk still has
	named := strings.Count(text, "\n+++ ") > 1
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		row := diffRow{text: line, file: file}
		switch {
		case strings.HasPrefix(line, "@@ -"):
			before, after, left = hunkHeader(line)
			row.text = "⋮"
			if len(d.rows) == 0 || !d.rows[len(d.rows)-1].isLine() {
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
			if file, _, _ = strings.Cut(strings.TrimPrefix(line[4:], "b/"), "\t"); file == "/dev/null" {
				file = old
			}
			d.Files = append(d.Files, file)
			row.sign, row.text = 'F', file
			if !named {
				continue
			}
		case strings.HasPrefix(line, "--- "):
			old, _, _ = strings.Cut(strings.TrimPrefix(line[4:], "a/"), "\t")
			continue
		case strings.HasPrefix(line, `\ No newline`):
			continue
		}
		row.text = styled.Visible(row.text)
		d.digits = max(d.digits, len(strconv.Itoa(row.number)))
		d.rows = append(d.rows, row)
	}
	markWords(d.rows)
	return d
}

func (r diffRow) isLine() bool { return r.sign != 0 && r.sign != 'F' }

// hunkHeader returns the first line number of each side, and the sum of the two sides' lengths.
func hunkHeader(line string) (before, after, lines int) {
	fields := append(strings.Fields(line), "")
	before, removed := hunkRange(fields[1])
	after, added := hunkRange(fields[2])
	return before, after, removed + added
}

func hunkRange(field string) (start, count int) {
	first, second, ok := strings.Cut(strings.TrimLeft(field, "+-"), ",")
	start, _ = strconv.Atoi(first) // a damaged header gives lines that are shown as notes
	count, _ = strconv.Atoi(second)
	if !ok {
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
		var color, background, words styled.Color
		switch row.sign {
		case 0:
			note := styled.Line{styled.Faint.Span(row.text)}.Fold(width - d.digits)
			out = append(out, styled.Indent(note, styled.Gap(d.digits), styled.Gap(d.digits))...)
			continue
		case 'F':
			if len(out) > 0 {
				out = append(out, nil)
			}
			out = append(out, styled.Line{styled.Text.Bold(row.text)}.Fold(width)...)
			continue
		case '+':
			color, background, words = styled.Added, styled.AddedBackground, styled.AddedWords
		case '-':
			color, background, words = styled.Removed, styled.RemovedBackground, styled.RemovedWords
		default:
			color = styled.Faint
		}
		text := Lines(row.text, row.file)[0]
		if row.from < row.to {
			text = text.Mark(row.from, row.to, styled.Style{BG: words})
		}
		gutter := color.Decor(fmt.Sprintf(" %*d %c ", d.digits, row.number, row.sign))
		lines := styled.Indent(text.Fold(width-len(gutter.Text)), gutter, styled.Gap(len(gutter.Text)))
		out = append(out, styled.Fill(lines, width, background)...)
	}
	return out
}
