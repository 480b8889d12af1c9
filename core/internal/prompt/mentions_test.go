package prompt

import (
	"slices"
	"strings"
	"testing"
)

func TestMentions(t *testing.T) {
	got := Mentions("@a.go, (@b/c) me@example.com `@code` @\"my file\" @a.go\n```\n@decorator\n```\n@ @last.")
	if want := []string{"a.go", "b/c", "my file", "last"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzMentions(f *testing.F) {
	f.Add("@\"a @b` @@")
	f.Fuzz(func(t *testing.T, text string) {
		for _, path := range Mentions(text) {
			if path == "" || !strings.Contains(text, path) {
				t.Errorf("%q is not in %q", path, text)
			}
		}
	})
}
