package plain

import "strings"

// Fence returns text as a Markdown code block that nothing in text can close.
func Fence(language, text string) string {
	fence := backticks(text, 3)
	return fence + language + "\n" + strings.TrimRight(text, "\n") + "\n" + fence
}

// Code returns text as a Markdown code span on one line.
func Code(text string) string {
	text = Line(text)
	fence := backticks(text, 1)
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

// backticks returns a run of at least n backticks that is longer than any in text.
func backticks(text string, n int) string {
	run := 0
	for i := range len(text) {
		run++
		if text[i] != '`' {
			run = 0
		}
		n = max(n, run+1)
	}
	return strings.Repeat("`", n)
}

// Table returns a Markdown table whose first row is the header. Each cell is put on one line.
func Table(rows ...[]string) string {
	var out strings.Builder
	for i, row := range rows {
		for _, cell := range row {
			out.WriteString("| " + strings.ReplaceAll(Line(cell), "|", `\|`) + " ")
		}
		out.WriteString("|\n")
		if i == 0 {
			out.WriteString(strings.Repeat("| --- ", len(row)) + "|\n")
		}
	}
	return out.String()
}
