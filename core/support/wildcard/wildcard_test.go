package wildcard

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "kcode.invalid/kcode.git/core/support/seeded"
)

func TestMatchAgreesWithARegularExpression(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern, text := rapid.StringMatching(`[a/*]{0,5}`).Draw(t, "pattern"), rapid.StringMatching(`[a/]{0,5}`).Draw(t, "text")
		want := regexp.MustCompile("^" + strings.ReplaceAll(pattern, "*", ".*") + "$").MatchString(text)
		if got := Match(pattern, text); got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
