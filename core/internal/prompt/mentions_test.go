package prompt

import (
	"slices"
	"strings"
	"testing"
)

func TestMentions(t *testing.T) {
	for text, want := range map[string][]string{
		"@a.go, (@b/c) me@example.com `@code` @\"my file\" @a.go\n```\n@decorator\n```\n@ @last.": {"a.go", "b/c", "my file", "last"},
		"why does ` break @a.go\nor `this` @b.go":                                                 {"a.go", "b.go"},
		"`` ` @code `` @a ```one line``` @b":                                                      {"a", "b"},
		"```sh\r\necho ` @code\r\n```\r\n@a":                                                      {"a"},
		"````md\n```\n@code\n```\n````\n@a":                                                       {"a"},
		"this ```\n@code\n``` fails in @a":                                                        {"a"},
		"見て@a.go。次に、@b.go、@資料（1）.txt「@c」（@d） josé@example.com":                                    {"a.go", "b.go", "資料（1）.txt", "c", "d"},
		"@a.go:1-2,@b.go's\u3000@\"c、d\" @e,f":                                                    {"a.go:1-2", "b.go", "c、d", "e,f"},
	} {
		if got := Mentions(text); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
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
