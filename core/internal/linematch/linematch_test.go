package linematch

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "kcode.invalid/kcode.git/core/support/seeded"
)

// agree checks the matcher against package regexp, run on each line.
func agree(t interface{ Fatalf(string, ...any) }, expr string, text []byte) {
	p, err := Compile(expr)
	if err != nil {
		return
	}
	var got, want [][2]int
	re, start := regexp.MustCompile(expr), 0
	for line := range bytes.Lines(text) {
		bare, ended := bytes.CutSuffix(line, []byte("\n"))
		if ended && !p.keepCR {
			bare = bytes.TrimSuffix(bare, []byte("\r"))
		}
		if re.Match(bare) {
			want = append(want, [2]int{start, start + len(line)})
		}
		start += len(line)
	}
	for start, end := range p.Matcher().Lines(text) {
		got = append(got, [2]int{start, end})
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%q in %.200q: got %v, want %v", expr, text, got, want)
	}
}

func TestAgreesWithRegexp(t *testing.T) {
	exprs := rapid.SliceOfN(rapid.SampledFrom(strings.Fields(`a b ab Ba k é . .* + ? | ^ $ \b \B \w \s \r [^a] (a|bb) (ab)* (?i) a{2} \x{FFFD}`)), 1, 5)
	texts := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "A", "B", "ab", " ", "\n", "\r\n", "\r", "é", "É", "\u212a", "\xff"}), 0, 30)
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			agree(t, strings.Join(exprs.Draw(t, "expr"), ""), []byte(strings.Join(texts.Draw(t, "text"), "")))
		}
	})
}

func TestAPatternWithTooManyStatesStaysRightAndBounded(t *testing.T) {
	const expr = `^[ab]*a[ab]{16}$`
	text, random := make([]byte, 60_000), rand.New(rand.NewPCG(1, 2))
	for i := range text {
		text[i] = "ab"[random.IntN(2)]
		if i%100 == 99 {
			text[i] = '\n'
		}
	}
	agree(t, expr, text)
	p, _ := Compile(expr)
	m := p.Matcher()
	for range m.Lines(text) {
	}
	if size := 4 * len(m.table); size > maxLearned+8*row {
		t.Errorf("the table takes %d bytes", size)
	}
}

func TestALineFeedIsRefused(t *testing.T) {
	if _, err := Compile(`a\nb`); err == nil {
		t.Error("no error")
	}
}

func FuzzAgreesWithRegexp(f *testing.F) {
	f.Add(`(?i)foo\b|^ba+r$`, []byte("FOO x\nbaar\r\n\nfood"))
	f.Fuzz(func(t *testing.T, expr string, text []byte) { agree(t, expr, text) })
}
