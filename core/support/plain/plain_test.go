package plain_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"kcode.invalid/kcode.git/core/support/plain"
)

func TestText(t *testing.T) {
	for in, want := range map[string]string{
		"naïve\t日本語\n":                   "naïve\t日本語\n",
		"\x1b[1;31mred\x1b[0m":           "red",
		"a\x1b[?1049hb":                  "ab",
		"a \x1b]2;title\x07 b":           "a  b",
		"\x1b]8;;x\x1b\\link\x1b]8;;\a.": "link.",
		"a\x1b]never closed\nb":          "a\nb",
		"a\x1b(Bb\x1b":                   "ab",
		"one\r\ntwo\rthree":              "one\ntwo\nthree",
		"a\u009b\x00\u202eb":             "ab",
		"a\x9bb":                         "a\ufffdb",
	} {
		if got := plain.Text(in); got != want {
			t.Errorf("Text(%q) = %q, want %q", in, got, want)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add("a\x1b\x1b[[31m\x1b]0;x\a\r\xff")
	f.Fuzz(func(t *testing.T, s string) {
		got := plain.Text(s)
		control := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
		if !utf8.ValidString(got) || strings.ContainsFunc(got, control) || plain.Text(got) != got {
			t.Fatalf("Text(%q) = %q", s, got)
		}
	})
}

func ExampleClip() {
	fmt.Println(plain.Clip("\x1b[31mtwo\nlines\x1b[0m of output", 12))
	// Output: two lines o…
}

func ExampleSpent() {
	fmt.Println(plain.Spent(0.001, false), plain.Spent(1.234, true))
	// Output: $0.01 $1.23+
}

func ExampleDollars() {
	fmt.Println(plain.Dollars(0), plain.Dollars(0.00001), plain.Dollars(0.075), plain.Dollars(0.5), plain.Dollars(1250))
	// Output: $0.00 $0.00001 $0.075 $0.50 $1250.00
}

func TestVisibleHidesNothing(t *testing.T) {
	if got, want := plain.Visible("ls \x1b]0;x; rm a\a\u202e\u2028é\n"), `ls \x1b]0;x; rm a\a\u202e\u2028é`+"\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRedrawn(t *testing.T) {
	for in, want := range map[string]string{"a\r\nb\n": "a\nb\n", "\r1%\r2%\r\nok\n3%\r4%\r": "2%\nok\n4%", "\r": ""} {
		if got := plain.Redrawn(in); got != want {
			t.Errorf("%q: got %q, want %q", in, got, want)
		}
	}
}
