package markdown

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"

	"kcode.invalid/kcode.git/tui/internal/golden"
)

const sample = "# Title\n\nSome **bold**, *slanted*, ~~gone~~ and `code \\* &amp;` text \\* &amp; List<T>, with [a link](https://example.com).\nA second line.\n\n" +
	"9. nine\n10. ten, which is long enough to wrap in a narrow window\n    - [x] done\n    - [ ] open\n\n> quoted\n> - item\n\n---\n\n" +
	"```go\nfunc f() int {\n\n\treturn 1 // one\n}\n```\n\n| Name | Size | Note |\n| --- | --: | :-: |\n| 日本語 | 12 | a long note that has to wrap somewhere |\n| b | 3 |\n\nThe end.\n"

func TestRender(t *testing.T) {
	for _, width := range []int{72, 40, 20} {
		golden.Check(t, fmt.Sprint("width", width), Render(sample, width))
	}
	if golden.Text(Render(strings.ReplaceAll(sample, "\n", "\r\n"), 72)) != golden.Text(Render(sample, 72)) {
		t.Error("CRLF changes the result")
	}
}

func TestAStreamLooksLikeTheWholeAtEveryStep(t *testing.T) {
	text := sample + "\n```go\n" + strings.Repeat("1\n\n", 14) + "```\n\n- a\n\n- b\n\n**Done**\n"
	var s Stream
	for end := range text {
		if got, want := golden.Text(s.Render(text[:end], 40)), golden.Text(Render(text[:end], 40)); got != want {
			t.Fatalf("after %q:\n%s\nwant:\n%s", text[:end], got, want)
		}
	}
}

func TestATokenCostsNoMoreInALongReply(t *testing.T) {
	cost := func(paragraphs int) float64 {
		var s Stream
		text := strings.Repeat("Some **words** here.\n\n", paragraphs) + "And"
		s.Render(text, 80)
		return testing.AllocsPerRun(10, func() { s.Render(text, 80) })
	}
	if short, long := cost(2), cost(2000); long > short*1.5 {
		t.Errorf("%v allocations in a long reply, %v in a short one", long, short)
	}
}

func TestCodeBlocks(t *testing.T) {
	if got := CodeBlocks("a\n```\n\tone\n```\n- b\n  ```sh\n  two\n  ```\n"); !slices.Equal(got, []string{"\tone\n", "two\n"}) {
		t.Errorf("got %q", got)
	}
}

func FuzzRender(f *testing.F) {
	f.Add(sample, uint8(30))
	f.Add("&#27;[2J &#10; \x1b]2;x\x07 [a](&#27;) "+strings.Repeat("> - ", 40), uint8(0))
	f.Fuzz(func(t *testing.T, text string, n uint8) {
		width := int(n) + 2
		for _, line := range slices.Concat(Render(text, width), new(Stream).Render(text, width)) {
			if s := line.String(); strings.ContainsFunc(s, unicode.IsControl) {
				t.Fatalf("%q holds a control code", s)
			}
		}
	})
}

func TestALongBlockStreamsInParts(t *testing.T) {
	for _, block := range [][2]string{{"```go\n", "x := f(1) // a line of code\n\n"}, {"", "- an **item** of a list\n"}, {"", "- a loose item\n\n"}} {
		cost := func(lines int) float64 {
			var s Stream
			text := "Here:\n\n" + block[0] + strings.Repeat(block[1], lines) + "- end"
			if got, want := golden.Text(s.Render(text, 40)), golden.Text(Render(text, 40)); got != want {
				t.Fatalf("%q in parts:\n%s", block, got)
			}
			return testing.AllocsPerRun(1, func() { s.Render(text, 40) })
		}
		if whole, long := testing.AllocsPerRun(1, func() { Render(block[0]+strings.Repeat(block[1], 300), 40) }), cost(2000); long > whole {
			t.Errorf("%q: a token after 2,000 lines allocates %v times, and all of 300 lines %v times", block, long, whole)
		}
	}
}

func TestWhatWouldTakeTooLongIsShownAsItIs(t *testing.T) {
	for _, costly := range []string{strings.Repeat("1. ", 200), strings.Repeat("a|", 200) + "\n" + strings.Repeat("-|", 200), strings.Repeat("[", maxLine+1)} {
		if got := Render("**a**\n\n"+costly, 40)[0].String(); got != "**a**" {
			t.Errorf("%.10q… was parsed", costly)
		}
	}
}
