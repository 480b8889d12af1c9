package shell

import (
	"strings"
	"testing"
)

func folded(pieces ...string) string {
	var out strings.Builder
	f := redrawFolder{to: &out}
	for _, piece := range pieces {
		_, _ = f.Write([]byte(piece))
	}
	f.Flush()
	return out.String()
}

func TestRedrawnLinesAreFoldedHoweverTheyArrive(t *testing.T) {
	for printed, want := range map[string]string{
		"a\nb":                    "a\nb",
		"a\r\nb\r\r\n":            "a\nb\n",
		"start\n\r1%\r2%\r3%\nok": "start\n3% [redrawn 2 times with \\r]\nok",
		"working\rdone\r":         "done",
		"\r\nnext\n":              "\nnext\n",
	} {
		for i := range printed {
			if got := folded(printed[:i], printed[i:]); got != want {
				t.Errorf("%q cut at %d: got %q, want %q", printed, i, got, want)
			}
		}
	}
}

func FuzzRedraws(f *testing.F) {
	f.Add("a\r\nb\rc\n", "d")
	f.Fuzz(func(t *testing.T, first, second string) {
		printed, got := first+second, folded(first, second)
		if strings.Count(got, "\n") != strings.Count(printed, "\n") || !strings.Contains(printed, "\r") && got != printed {
			t.Errorf("%q became %q", printed, got)
		}
	})
}
