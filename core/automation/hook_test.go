package automation

import (
	"errors"
	"fmt"
	"testing"

	"kcode.invalid/kcode.git/core"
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
