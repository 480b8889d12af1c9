package highlight

import (
	"slices"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/tui/internal/golden"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

func TestEveryLexerColoursAndKeepsTheText(t *testing.T) {
	const code = "<a b=\"c\"><script>var x</script></a>\n\n+ if (x) { return \"s\" } # 1\nRUN echo 12 // 日本\n\"open"
	for _, name := range registry().Names(false) {
		lines := Lines(code, name)
		if got := golden.Text(lines); got != code+"\n" {
			t.Errorf("%s changed the text to %q", name, got)
		}
		if !slices.ContainsFunc(slices.Concat(lines...), func(s styled.Span) bool { return s.FG != 0 }) {
			t.Errorf("%s coloured nothing", name)
		}
	}
}

func TestLanguageNames(t *testing.T) {
	for language, want := range map[string]string{"Go": "Go", "src/app.tsx": "TypeScript", "sh": "Bash", "yml": "YAML", "a/Dockerfile": "Docker", "Makefile": "Makefile", "c++": "C++"} {
		if l := lexer(language); l == nil || l.Config().Name != want {
			t.Errorf("%s has the lexer %v, want %s", language, l, want)
		}
	}
	if l := lexer("klingon"); l != nil {
		t.Errorf("an unknown language has the lexer %v", l)
	}
}

const diff = "--- a/q.sql\n+++ b/q.sql\n@@ -8,3 +8,3 @@\n SELECT 1;\r\n--- a comment that was removed\n+SELECT 'a line that is too long for the window';\n \n" +
	"@@ -100 +100 @@\n-a\n\\ No newline at end of file\n+b\x1b[2J\n"

func TestDiff(t *testing.T) {
	d := ParseDiff(diff)
	golden.Check(t, "diff", append(d.Lines(40, 100), d.Stat()))
}

func FuzzParseDiff(f *testing.F) {
	f.Add(diff)
	f.Fuzz(func(t *testing.T, text string) {
		if d := ParseDiff(text); len(d.Lines(30, d.Len())) < d.Len() || d.Added+d.Removed > strings.Count(text, "\n") {
			t.Fatal("lines were lost or made up")
		}
	})
}
