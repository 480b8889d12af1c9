package styled

import (
	"strings"
	"testing"
)

func TestLinked(t *testing.T) {
	for text, want := range map[string]string{
		"see http://localhost:3000.":                                "http://localhost:3000",
		"(https://a.example) or https://b.example/x_(y), not httpd": "https://a.example https://b.example/x_(y)",
		"見てhttps://a.example/日本。次は（https://b.example）です":            "https://a.example/日本 https://b.example",
		"no link": "",
	} {
		var links []string
		for _, span := range Linked(text, Style{}) {
			if span.Link != "" {
				links = append(links, span.Link)
			}
		}
		if got := strings.Join(links, " "); got != want {
			t.Errorf("%q links to %q, want %q", text, got, want)
		}
	}
}

func FuzzLinkedKeepsTheText(f *testing.F) {
	f.Add("a http://b, httphttps://")
	f.Fuzz(func(t *testing.T, text string) {
		if got := Linked(text, Style{}).String(); got != text {
			t.Fatalf("%q became %q", text, got)
		}
	})
}
