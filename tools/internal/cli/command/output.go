package command

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"kcode.invalid/kcode.git/core/headless"
	"kcode.invalid/kcode.git/core/support/plain"
)

// IsTerminal reports whether a reader or a writer is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Warn writes a warning to stderr.
func (e *Env) Warn(message string) { fmt.Fprintln(e.Stderr, "kcode: warning:", plain.Text(message)) }

// Printer returns what prints a host's events and replies on the run's streams.
func (e *Env) Printer(format headless.Format) headless.Printer {
	return headless.Printer{Format: format, Stdout: e.Stdout, Stderr: e.Stderr, Terminal: IsTerminal(e.Stdout)}
}

// PrintJSON writes v to stdout on one line.
func (e *Env) PrintJSON(v any) error { return headless.WriteJSON(e.Stdout, v) }

// PrintTable writes rows to stdout in aligned columns.
func (e *Env) PrintTable(rows [][]string) error {
	widths := map[int]int{}
	for _, row := range rows {
		for i := range row {
			row[i] = plain.Line(row[i])
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i]))
		}
	}
	var out strings.Builder
	for _, row := range rows {
		line := ""
		for i, cell := range row {
			line += fmt.Sprintf("%-*s  ", widths[i], cell)
		}
		out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	_, err := io.WriteString(e.Stdout, out.String())
	return err
}
