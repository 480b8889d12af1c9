package styled

import (
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	_ "kcode.invalid/kcode.git/core/support/seeded"
)

func TestWrap(t *testing.T) {
	for _, c := range []struct {
		text  string
		width int
		want  []string
	}{
		{"", 5, []string{""}},
		{"one two three", 7, []string{"one two", "three"}},
		{"abcdefgh ij", 3, []string{"abc", "def", "gh", "ij"}},
		{"  indented words", 11, []string{"  indented", "words"}},
		{"ab 日本語です", 7, []string{"ab 日本", "語です"}},
		{"日本", 1, []string{"日", "本"}},
		{"e\u0301e\u0301e\u0301", 2, []string{"e\u0301e\u0301", "e\u0301"}},
	} {
		var got []string
		for _, row := range (Line{{Text: c.text}}).Wrap(c.width) {
			got = append(got, row.String())
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%q at %d = %q, want %q", c.text, c.width, got, c.want)
		}
	}
}

func TestWrappedRowsFitAndCopyBackToTheText(t *testing.T) {
	word := rapid.StringOf(rapid.SampledFrom([]rune("ab 日🙂é")))
	rapid.Check(t, func(t *rapid.T) {
		var line Line
		for i, text := range rapid.SliceOf(word).Draw(t, "spans") {
			line = append(line, Color(i%3).Span(text))
		}
		width := rapid.IntRange(2, 12).Draw(t, "width")
		var copied strings.Builder
		for _, row := range line.Wrap(width) {
			if row.Width() > width {
				t.Fatalf("%q is wider than %d", row.String(), width)
			}
			text, joint := row.Copy(0, 1<<20)
			copied.WriteString(text + joint)
		}
		if got, want := strings.TrimRight(copied.String(), " \n"), strings.TrimRight(line.String(), " "); got != want {
			t.Fatalf("copied %q, want %q", got, want)
		}
		if got := line.Pad(width).Width(); got != width {
			t.Fatalf("padded to %d, want %d", got, width)
		}
	})
}

func TestTextFromOutside(t *testing.T) {
	const text = "a\tb\x1b[?1049h\x1b]2;rm -rf\x07\u202e."
	if got, want := Clean(text), "a   b."; got != want {
		t.Errorf("Clean = %q, want %q", got, want)
	}
	if got, want := Visible(text), `a   b\x1b[?1049h\x1b]2;rm -rf\a\u202e.`; got != want {
		t.Errorf("Visible = %q, want %q", got, want)
	}
}

func TestParseColor(t *testing.T) {
	for text, want := range map[string]Color{"#0B0806": RGB | 0x0b0806, "#f80": RGB | 0xff8800, "Cyan": ANSI | 6, "bright-red": ANSI | 9, "#12345": 0, "#ggg": 0, "teal": 0, "": 0} {
		if got, ok := ParseColor(text); got != want || ok != (want != 0) {
			t.Errorf("ParseColor(%q) = %#x, %v", text, got, ok)
		}
	}
}

func TestTheShortcutMeasuresAsTheRendererDoes(t *testing.T) {
	for r := '─'; r <= '❯'; r++ {
		for _, text := range []string{string(r), string(r) + "─", string(r) + "a", string(r) + "\u0301", "a" + string(r)} {
			cluster, want := ansi.FirstGraphemeCluster(text, ansi.WcWidth)
			if size, cells := Cluster(text); size != len(cluster) || cells != want {
				t.Errorf("Cluster(%q) = %d, %d; want %d, %d", text, size, cells, len(cluster), want)
			}
		}
	}
}
