package hostapi_test

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/fake"
	"kcode.invalid/kcode.git/core/plugin/internal/source"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/plugin/plugintest"
	"kcode.invalid/kcode.git/core/tool"
)

func TestMistakesInACallAreNamed(t *testing.T) {
	s := fake.NewSite(t).With("kv = true\nhooks = true\nui = true", "")
	for want, got := range map[string]string{
		"kv_set: value is missing; the call is kv_set(key, value)": s.Do("kv_set", "k"),
		"key: must be a string":           s.Do("kv_get", true),
		"handler: must be a function":     s.Do("on_event", "x", fake.Obj{"a": 1}),
		"read_only must be true or false": s.Do("register_tool", "t", "", "echo", fake.Obj{"read_only": "yes"}),
		"letters, digits":                 s.Do("register_tool", "github.create_issue", "", "echo"),
		"registered twice":                s.Do("register_tool", "eval", "", "echo"),
		`did you mean "core.tool.error"`:  s.Do("intercept", "core.tool.eror", "echo"),
		"has 2 fields":                    s.Do("on_cron", "* *", "echo"),
		"[settings.NAME]":                 s.Do("settings.get", "missing"),
		`unknown modifier "hyper"`:        s.Do("register_keybinding", "hyper+k", "echo"),
		"item 2 must be":                  s.Do("ui.select", "t", []any{"a", true}),
		"of one: it must describe":        s.Do("register_tool", "one", "", "echo", fake.Obj{"schema": fake.Obj{"type": "string"}}),
		"of bare: it must describe":       s.Do("register_tool", "bare", "", "echo", fake.Obj{"schema": fake.Obj{"path": fake.Obj{"type": "string"}}}),
		`did you mean "key"`:              s.Eval(`kv_get {"kye":"k"}`).Text,
	} {
		s.Has(got, want)
	}
	s.Do("on_event", "core.app.turn_finished", "echo")
	s.Do("register_tool", "typo", "", "echo", fake.Obj{"readonly": true})
	s.Do("register_command", "extra", "", "echo", fake.Obj{"hint": "h", "usage": "u"})
	s.Has(s.Warnings(), `did you mean "core.app.turn-finished"`,
		`register_tool: in options, the field "readonly" is ignored (did you mean "read_only"?)`, `"usage" is ignored; there are hint, aliases`)
}

func TestAChordCanBeBoundAgainWithoutEnd(t *testing.T) {
	s := fake.NewSite(t).With("ui = true", "")
	s.Is(s.Eval(strings.Repeat(fake.Line("register_keybinding", "f5", "echo"), 1001)).Text, "")
	s.Is(len(s.Extension("p").Display.Keys), 1)
}

func TestInjectWakesTheSessionAndSpawnCallsTheTool(t *testing.T) {
	s := fake.NewSite(t)
	s.With("inject = true\n\"spawn-subagent\" = true", "")
	s.Host.Mount(&core.Extension{Name: "subagents", Builtin: true, Tools: []tool.Tool{{Name: "subagent", Run: func(_ context.Context, call tool.Call) (tool.Result, error) {
		return tool.Result{Structured: call.Args}, nil
	}}}})
	s.Is(s.Do("spawn_subagent", fake.Obj{"prompt": "look", "name": "n", "worktree": true}), `{"prompt":"look","name":"n","background":true}`)
	s.Model.Add(scripted.Say("awake"))
	s.Do("inject", "wake up")
	s.Must(s.Host.Wait(t.Context()))
	s.Has(s.LastRequest().Messages[0].Text(), "plugin:p", "wake up")
}

func TestDialogsWithNobodyThereAreCancelled(t *testing.T) {
	s := fake.NewSite(t).With("ui = true", "")
	s.Is(s.Do("ui.select", "t", []string{"a"})+s.Do("ui.confirm", "t")+s.Do("ui.input", "t")+s.Do("ui.editor", "t"), "nilfalsenilnil")
	s.Do("ui.status", "busy \x1b[2J\nnow")
	s.Is(s.Extension("p").Display.Status, map[string]string{"p": "busy now"})
}

func TestASchemaCannotHoldTheHost(t *testing.T) {
	doubling := fake.Obj{"d40": fake.Obj{}}
	for i := range 40 {
		next := fake.Obj{"$ref": fmt.Sprintf("#/$defs/d%d", i+1)}
		doubling[fmt.Sprintf("d%d", i)] = fake.Obj{"allOf": []fake.Obj{next, next}}
	}
	s := fake.NewSite(t).With("", "")
	for i, schema := range []fake.Obj{
		{"$ref": "#"},
		{"type": "object", "allOf": []fake.Obj{{"$ref": "#/$defs/a"}}, "$defs": fake.Obj{"a": fake.Obj{"not": fake.Obj{"$ref": "#"}}}},
		{"type": "object", "$ref": "#/$defs/d0", "$defs": doubling},
	} {
		name := fmt.Sprint("t", i)
		if got := s.Do("register_tool", name, "", "echo", fake.Obj{"schema": schema}); got == "nil" {
			s.Call(t.Context(), name, fake.Obj{})
		} else {
			s.Has(got, "the schema of "+name)
		}
	}
	s.Is(s.Eval(`return "alive"`).Text, "alive")
}

func TestToolsCannotRecurseWithoutEnd(t *testing.T) {
	s := fake.NewSite(t).With(`"run-tool" = true`, fake.Line("register_tool", "again", "", fake.Line("run_tool", "again")))
	s.Has(s.Call(t.Context(), "again", fake.Obj{}).Text, "nested 8 deep")
}

func TestRatesAndSizesAreLimited(t *testing.T) {
	s := fake.NewSite(t).With("notify = true\nhooks = true", "")
	s.Eval(strings.Repeat(fake.Line("notify", "x"), 200))
	s.Has(s.Warnings(), "notifications are dropped")
	s.Do("log", strings.Repeat("é", wire.MaxMessage))
	s.Is(len(s.Logs()), wire.MaxMessage+len("…"))
	s.Has(s.Eval(strings.Repeat(fake.Line("on_event", "x", "echo"), 1000)).Text, "1000 handlers at most")

	s.Plugin("~/plugins/big", "", "")
	s.Must(os.Truncate(s.Path("~/plugins/big/main.lua"), source.MaxLua+1))
	s.Must(s.Loader.Reload(t.Context()))
	s.Has(s.Warnings(), "main.lua is too large", "8 MB of Lua")
}

func TestEachEventIsInTheManualAndCanBeHeardWithoutAWarning(t *testing.T) {
	s := fake.NewSite(t)
	page, err := os.ReadFile("../../../../docs/events.md")
	s.Must(err)
	for _, kind := range event.Kinds() {
		s.Has(string(page), "`"+kind+"`")
	}
	var program string
	for _, kind := range regexp.MustCompile(`core\.[a-z.-]+`).FindAllString(string(page), -1) {
		program += fake.Line("on_event", kind, "echo")
	}
	s.Is(s.With("hooks = true", program).Warnings(), "")
}

// FuzzHostCall gives each function whatever a broken runtime might send.
func FuzzHostCall(f *testing.F) {
	for i, seed := range []string{`["a","b",{"$fn":1},{"schema":{"properties":[]}}]`, `{"key":"k"}`, `["+",{"$fn":"x"}]`, `["t",[{"label":1},[]]]`, `[{"$bytes":"/w=="}]`, `[`} {
		f.Add(uint8(i), seed)
	}
	functions := plugintest.API(abi.Kcode).Functions
	s := fake.NewSite(f)
	s.Opts.InProcess = true
	s.With("hooks = true\nui = true\nnotify = true\n\"fs.read\" = [\"**\"]", "")
	f.Fuzz(func(t *testing.T, n uint8, args string) {
		program := functions[int(n)%len(functions)].Name + " " + strings.ReplaceAll(args, "\n", " ")
		got := s.Call(t.Context(), "eval", fake.Obj{"code": program}).Text
		if strings.Contains(got, "has a bug") || strings.Contains(got, "its result is not JSON") {
			t.Error(got)
		}
	})
}
