package highlight

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"kcode.invalid/kcode.git/tui/internal/golden"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

// marked writes each coloured part as a letter and its text in ‹ ›.
func marked(lines []styled.Line) string {
	letters := map[styled.Color]string{styled.Keyword: "K", styled.Type: "T", styled.Number: "N", styled.String: "S",
		styled.Comment: "C", styled.Function: "F", styled.Added: "A", styled.Removed: "R"}
	var out strings.Builder
	for _, line := range lines {
		for _, span := range line {
			if span.FG == 0 {
				out.WriteString(span.Text)
			} else {
				out.WriteString(letters[span.FG] + "‹" + span.Text + "›")
			}
		}
		out.WriteByte('\n')
	}
	return strings.TrimSuffix(out.String(), "\n")
}

var samples = [][2]string{
	{"Go", "K‹func› F‹f›(n T‹int›) { x.type = S‹`a\\`› + S‹\"b\\\"//\"› + N‹1.5e-3› } C‹// it's›"},
	{"a/b.c", "K‹#include› <a.h>\nC‹/* one›\nC‹two */› T‹int› é = S‹'\"'›;"},
	{"rust", "F‹#[test]›\nK‹fn› f<'a>(s: &'a T‹str›) -> T‹Option›<T‹u8›> { S‹'x'›; N‹0›..N‹9› }"},
	{"src/app.tsx", "K‹const› r = S‹/\"/›, h = a / b / N‹2›; <T‹Row› a={b} />"},
	{"py", "F‹@a.b›\nK‹def› F‹f›(): S‹\"\"\"a \"b›\nS‹c\"\"\"›; S‹'open›\nN‹None›"},
	{"sh", "K‹if› F‹git› log --if a#b T‹$x› T‹${y}› | F‹c›; K‹then› A=1; K‹fi› C‹# d›"},
	{"console", "$ F‹cat› S‹<<'EOF'› >a\\\n b\nS‹it's›\nS‹EOF›\nF‹ls›"},
	{"SQL", "K‹Select› F‹count›(*) K‹FROM› t K‹where› a = S‹'\\'› C‹-- b›"},
	{"package.json", `{F‹"a"›: [S‹"b"›, N‹1›, N‹null›], F‹"c"› : S‹"d:"›}`},
	{"ci.yml", "F‹runs-on›: it's a#b C‹# c›\n- F‹url›: http://x\n- http://y"},
	{"toml", "K‹[[a.b]]›\nF‹c-d› = [S‹'\\'›, N‹true›]"},
	{"Dockerfile.dev", "K‹FROM› a K‹AS› b"},
	{"a/Makefile", "F‹all›: T‹$(OUT)›"},
	{"lua", "C‹--[[a›\nC‹]]› K‹local› s = S‹[[b]]› C‹-- c›"},
	{"html", "a < b C‹<!-- <c> -->›<F‹p› T‹data-x›=S‹\"y>\"›>it's</F‹p›><F‹script›>K‹let› a</F‹script›>"},
	{"diff", "F‹@@ -1 +1 @@›\nR‹-a›\nA‹+b›\n c"},
	{"README.md", "K‹## a›\n#b"},
	{"klingon", `if "a" // b`},
	{"go.sum", `if "a" // b`},
}

var marks = regexp.MustCompile(`[A-Z]‹|›`)

func TestColours(t *testing.T) {
	for _, sample := range samples {
		want := sample[1]
		if got := marked(Lines(marks.ReplaceAllString(want, ""), sample[0])); got != want {
			t.Errorf("%s:\n got %s\nwant %s", sample[0], got, want)
		}
	}
}

func FuzzEveryLexerKeepsTheText(f *testing.F) {
	for _, sample := range samples {
		code := marks.ReplaceAllString(sample[1], "")
		f.Add(code)
		f.Add(code[:len(code)/2])
	}
	f.Fuzz(func(t *testing.T, code string) {
		for name := range lexers() {
			lines := Lines(code, name)
			var got []string
			for _, line := range lines {
				got = append(got, "")
				for _, span := range line {
					got[len(got)-1] += span.Text
					if utf8.ValidString(code) && !utf8.ValidString(span.Text) {
						t.Fatalf("%s cut a character in two: %q", name, span.Text)
					}
				}
			}
			if !slices.Equal(got, strings.Split(code, "\n")) {
				t.Fatalf("%s changed the text to %q", name, got)
			}
		}
	})
}

const diff = "--- a/q.sql\n+++ b/q.sql\n@@ -8,3 +8,3 @@\n SELECT 1;\r\n--- a comment that was removed\n+SELECT 'a line that is too long for the window';\n \n" +
	"@@ -100 +100 @@\n-a\n\\ No newline at end of file\n+b\x1b[2J\n"

func TestDiff(t *testing.T) {
	d := ParseDiff(diff)
	golden.Check(t, "diff", append(d.Lines(40, 100), d.Stat()))
}

func TestTheWordsThatChangedAreMarked(t *testing.T) {
	for lines, want := range map[string]string{
		"-\treturn limit\n+\tconst n = 3\n+\treturn limits\n":        "limit limits",
		"-a := café(1)\n-b := old(2)\n+a := cafè(1)\n+b := new(2)\n": "café old cafè new",
		"-f(a)\n+f(a, b)\n":                     ", b",
		"-\t\tone thing\n+\t\tsomething else\n": "",
		"-x = 1\n y\n+x = 2\n":                  "",
	} {
		var marked []string
		for _, row := range ParseDiff("@@ -1,9 +1,9 @@\n" + lines).rows {
			if row.from < row.to {
				marked = append(marked, row.text[row.from:row.to])
			}
		}
		if got := strings.Join(marked, " "); got != want {
			t.Errorf("%q marks %q, want %q", lines, got, want)
		}
	}
}

func FuzzParseDiff(f *testing.F) {
	f.Add(diff)
	f.Fuzz(func(t *testing.T, text string) {
		if d := ParseDiff(text); len(d.Lines(30, d.Len())) < d.Len() || d.Added+d.Removed > strings.Count(text, "\n") {
			t.Fatal("lines were lost or made up")
		}
	})
}

const patch = `diff --git a/beta.bin b/beta.bin
new file mode 100644
Binary files /dev/null and b/beta.bin differ
diff --git a/old name.go b/new name.go
similarity index 100%
rename from old name.go
rename to new name.go
diff --git "a/\303\251.sh" "b/\303\251.sh"
old mode 100644
new mode 100755
diff --git a/zulu.txt b/zulu.txt
index 1..2 100644
--- a/zulu.txt
+++ b/zulu.txt
@@ -1,2 +1,2 @@
 one
--- a line that looks like a header
+++ and another
--- a/gone.txt
+++ /dev/null
@@ -1 +0,0 @@
-x
… and 3 more files
`

func TestAPatchListsItsFiles(t *testing.T) {
	golden.Check(t, "patch", slices.Concat(ParsePatch(patch).Draw(50)))
}

func FuzzParsePatch(f *testing.F) {
	f.Add(patch)
	f.Fuzz(func(t *testing.T, text string) {
		if p := ParsePatch(text); len(slices.Concat(p.Draw(30))) < len(p.files) {
			t.Fatal("a file is not listed")
		}
	})
}
