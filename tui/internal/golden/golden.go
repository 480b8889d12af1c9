// Package golden compares what a component draws with a file. Run the tests with -update to rewrite the files.
package golden

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/tui/internal/styled"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// Text returns lines without their styles and trailing spaces.
func Text(lines []styled.Line) string {
	var b strings.Builder
	for _, line := range lines {
		b.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return b.String()
}

// Check compares lines with testdata/NAME.golden, which holds their text and then each style's share of it.
func Check(t *testing.T, name string, lines []styled.Line) {
	t.Helper()
	CheckText(t, name, Describe(lines))
}

// Describe returns the text of lines, and then each style's share of it.
func Describe(lines []styled.Line) string { return Text(lines) + "\n--- styles\n" + styles(lines) }

// CheckText compares got with testdata/NAME.golden.
func CheckText(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name+".golden")
	if *update {
		_ = os.MkdirAll(filepath.Dir(path), 0o755) // writing says if it is missing
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if got != strings.ReplaceAll(string(want), "\r\n", "\n") {
		t.Errorf("%s differs; got:\n%s\nwant:\n%s", path, got, want)
	}
}

func styles(lines []styled.Line) string {
	var order []string
	texts := map[string][]string{}
	for _, line := range lines {
		for _, span := range line {
			name, text := StyleName(span.Style), strings.Trim(span.Text, " ─│╭╮╰╯├┤┬┴┼")
			if name == "" || text == "" {
				continue
			}
			if texts[name] == nil {
				order = append(order, name)
			}
			texts[name] = append(texts[name], text)
		}
	}
	var b strings.Builder
	for _, name := range order {
		fmt.Fprintf(&b, "%s: %s\n", name, strings.Join(texts[name], " | "))
	}
	return b.String()
}

// StyleName spells out a style's tokens and attributes.
func StyleName(s styled.Style) string {
	color := func(c styled.Color) string {
		if c < styled.Tokens {
			return styled.TokenNames[c]
		}
		return fmt.Sprintf("%#x", uint32(c))
	}
	words := []string{color(s.FG)}
	if s.BG != 0 {
		words = append(words, "on", color(s.BG))
	}
	for i, name := range []string{"bold", "dim", "italic", "underline", "strike", "reverse"} {
		if s.Attr&(1<<i) != 0 {
			words = append(words, name)
		}
	}
	return strings.TrimSpace(strings.Join(words, " "))
}
