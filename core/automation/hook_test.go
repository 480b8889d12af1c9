package automation

import (
	"errors"
	"fmt"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
)

func TestMistakesAreNamedWithTheirLine(t *testing.T) {
	const files, timer = `prompt = "p"; on = "fs:file-changed"; `, `prompt = "p"; on = "timer:cron"; `
	for hook, want := range map[string][]string{
		`prompt = "p"`:                                 {"config.toml:3: ", "set `on`"},
		`prompt = "p"; on = "fs:file-change"`:          {"config.toml:5: ", `did you mean "fs:file-changed"`},
		`prompt = "p"; on = "webhook:"`:                {"config.toml:5: ", "no name"},
		files + `filter = "src/[a"`:                    {"config.toml:6: ", "not a glob"},
		files + `filter = "/src/**"`:                   {"config.toml:6: ", "project's folder"},
		files + `filter = 'src\**'`:                    {"config.toml:6: ", "backslash"},
		files + `schedule = "5m"`:                      {"config.toml:6: ", "only with"},
		files + `session = "release"`:                  {"config.toml:6: ", "title:TITLE"},
		files + `run = "/review"`:                      {"config.toml:6: ", "both"},
		files + `allow = ["bash(ls"]`:                  {"config.toml:6: ", "bash(ls"},
		files + `webhook = "chat.example.com/s3cret"`:  {"config.toml:6: ", "https://", "!s3cret"},
		timer + `schedule = "0 25 * * *"`:              {"config.toml:6: ", "25"},
		timer + `filter = "*.go"`:                      {"config.toml:6: ", "only with"},
		timer + `name = "t"`:                           {`hook "t"`, "no schedule"},
		`on = "webhook:w"`:                             {"does nothing"},
		`on = "webhook:w"; run = "make test"`:          {"config.toml:5: ", "slash command"},
		`on = "nothing"; enabled = false`:              {"<nil>"},
		`on = " Webhook:w"; run = "/x"; session="NEW"`: {"<nil>"},
	} {
		t.Run(hook, func(t *testing.T) {
			w := newWorld(t, hook)
			w.Has(fmt.Sprint(errors.Join(Check(w.run().Config())...)), want...)
		})
	}
}

func TestAMistakeCostsOneHookButStopsADaemon(t *testing.T) {
	w := newWorld(t, `on = "app:turn-done"; prompt = "never"`, `on = "app:turn-finished"; prompt = "after"`)
	p := w.run()
	p.say("go")
	p.finishes("done")
	w.Has(p.warnings(), "app:turn-done")
	w.Has(p.say("/hooks").Output.Text, "invalid", "config.toml:4")
	if _, ok := errors.AsType[*core.SetupError](p.Serve(t.Context(), nil)); !ok {
		t.Error("the daemon started")
	}
}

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
		h := parseHooks(&config.Config{Hooks: []config.Hook{{On: onFiles, Filter: filter, Prompt: "p"}}})[0]
		var got []string
		for _, file := range []string{"a.go", "src/a.go", "src/deep/b.rs", "lib/src/c.go"} {
			if h.matches(file) {
				got = append(got, file)
			}
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%q matches %v, want %s", filter, got, want)
		}
	}
}

func FuzzHook(f *testing.F) {
	f.Add(onFiles, "src/**", "", "/review x", "title:t", "")
	f.Add(onTimer, "", "5m", "", "", "https://a.example/")
	f.Add(onFiles, "/", "", "\u00a0", ":", "%")
	f.Fuzz(func(t *testing.T, on, filter, when, run, session, webhook string) {
		entry := config.Hook{On: on, Filter: filter, Schedule: when, Run: run, Session: session, Webhook: webhook}
		hooks := parseHooks(&config.Config{Hooks: []config.Hook{entry, entry}})
		if h := hooks[0]; h.Name == hooks[1].Name || h.works() && (h.On == onTimer) != (h.schedule != nil) {
			t.Errorf("got %+v", h)
		}
	})
}
