package hook

import (
	"fmt"
	"testing"

	"kcode.invalid/kcode.git/core/config"
)

func TestFilters(t *testing.T) {
	for filter, want := range map[string]string{
		"":            "[a.go src/a.go src/deep/b.rs lib/src/c.go]",
		"*.go":        "[a.go src/a.go lib/src/c.go]",
		"./*.go":      "[a.go]",
		"src/*":       "[src/a.go]",
		"src/**/*.rs": "[src/deep/b.rs]",
		"./src/":      "[src/a.go src/deep/b.rs]",
		"src":         "[src/a.go src/deep/b.rs lib/src/c.go]",
		"*.{rs,py}":   "[src/deep/b.rs]",
	} {
		h := Parse(&config.Config{Hooks: []config.Hook{{On: OnFiles, Filter: filter, Prompt: "p"}}})[0]
		var got []string
		for _, file := range []string{"a.go", "src/a.go", "src/deep/b.rs", "lib/src/c.go"} {
			if h.Matches(file) {
				got = append(got, file)
			}
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%q matches %v, want %s", filter, got, want)
		}
	}
}

func FuzzHook(f *testing.F) {
	f.Add(OnFiles, "src/**", "", "/review x", "title:t", "")
	f.Add(OnTimer, "", "5m", "", "", "https://a.example/")
	f.Add(OnFiles, "/", "", "\u00a0", ":", "%")
	f.Fuzz(func(t *testing.T, on, filter, when, run, session, webhook string) {
		entry := config.Hook{On: on, Filter: filter, Schedule: when, Run: run, Session: session, Webhook: webhook}
		hooks := Parse(&config.Config{Hooks: []config.Hook{entry, entry}})
		if h := hooks[0]; h.Name == hooks[1].Name || h.Works() && (h.On == OnTimer) != (h.Timer != nil) {
			t.Errorf("got %+v", h)
		}
	})
}
