package testhost_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/fake"
	"kcode.invalid/kcode.git/core/plugin/internal/testhost"
	"kcode.invalid/kcode.git/core/support/rawjson"
)

func TestMain(m *testing.M) { fake.Main(m) }

var options = testhost.Options{Runtimes: []abi.Runtime{fake.Runtime{}}}

// tested returns a function that calls the test dialect on a host around p, in the manner of Site.Do.
func tested(s *fake.Site, capabilities, program string) func(string, ...any) string {
	s.Plugin("p", "[capabilities]\n"+capabilities, fake.EvalTool+program)
	r, err := testhost.Open(s.Context(), s.Path("p"), options)
	s.Must(err)
	s.Cleanup(func() { s.Must(r.Close()) })
	return func(name string, args ...any) string {
		encoded, _ := rawjson.Marshal(append([]any{}, args...))
		result, err := r.Call(s.Context(), name, encoded)
		if err != nil {
			return "error: " + err.Error()
		}
		return string(result)
	}
}

func TestNothingInATestHostIsReal(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the request was made") }))
	defer server.Close()
	s := fake.NewSite(t)
	do := tested(s, "\"run-tool\" = true\n\"net.http\" = [\"127.0.0.1\"]", "")
	touch := fake.Obj{"command": "touch " + s.Path("ran")}
	for _, got := range []string{
		do("call", "eval", fake.Obj{"code": fake.Line("run_tool", "bash", touch)}),
		do("call", "eval", fake.Obj{"code": fake.Line("fetch", server.URL)}),
		do("call", "bash", touch),
		do("call", "fs_write", fake.Obj{"path": s.Path("ran"), "content": ""}),
		do("call", "fs_read", fake.Obj{"path": s.Path("README")}),
		do("prompt", "go", []fake.Obj{{"tool": "bash", "args": touch}}) + do("messages"),
	} {
		s.Has(got, "no reply is scripted")
	}
	s.Has(do("command", "/export "+s.Path("ran")), "the plugin has no command")
	s.Has(do("write", s.Path("ran"), ""), "error: ")
	s.Has(do("read", s.Path("README")), "error: ")
	if _, err := os.Stat(s.Path("ran")); err == nil {
		t.Error("the file was made")
	}
}

func TestATestHostPlaysItsScript(t *testing.T) {
	s := fake.NewSite(t)
	do := tested(s, "\"run-tool\" = true\n\"net.http\" = [\"example.com\"]\nui = true\nhooks = true\ninject = true\n\"spawn-subagent\" = true",
		fake.Line("on_event", "core.fs.change", "raise clumsy")+fake.Line("on_cron", "5m", fake.Line("inject", "due"))+fake.Line("register_keybinding", "Ctrl+K", `return {"draft":"d"}`))
	eval := func(function string, args ...any) string {
		return do("call", "eval", fake.Obj{"code": fake.Line(function, args...)})
	}
	do("stub_tool", "db.query", "first")
	do("stub_tool", "db.query", fake.Obj{"text": "later", "is_error": true})
	s.Has(eval("run_tool", "db.query")+eval("run_tool", "db.query")+eval("run_tool", "db.query", fake.Obj{"n": 3}), `"first","is_error":false}{"text":"later","is_error":true}{"text":"later"`)
	s.Has(do("calls"), `{"tool":"db.query","args":{"n":3}}`)
	s.Has(eval("run_tool", "bash", fake.Obj{"cmd": "x"}), "invalid arguments")
	s.Has(eval("spawn_subagent", fake.Obj{"prompt": "p", "name": "scout"}), `"name":"scout"`)

	do("stub_fetch", "https://example.com/", "general")
	do("stub_fetch", "https://example.com/old", fake.Obj{"status": 302, "headers": fake.Obj{"location": "https://example.net/"}})
	s.Has(eval("fetch", "https://example.com/a", fake.Obj{"method": "POST", "body": "sent"}), `"body":"general"`)
	s.Has(eval("fetch", "https://example.com/old"), "outside the capability")
	s.Has(do("fetches"), `"body":"sent"`)

	for _, answer := range []any{"b", 1, nil, "z"} {
		do("answer", answer)
	}
	for _, want := range []string{`"text":"7"`, `"text":"a"`, `"text":""`, "is none of"} {
		s.Has(eval("ui.select", "Pick", []any{"a", fake.Obj{"label": "b", "value": 7}}), want)
	}
	s.Has(do("dialogs"), `"items":["a","b"]`)
	s.Has(do("key", "ctrl+k"), `"draft":"d"`)
	s.Is(do("tick", "5m")+do("injected"), `null["due"]`)
	s.Has(do("emit", "core.fs.change"), "a handler failed: clumsy")
}

func TestAssertions(t *testing.T) {
	s := fake.NewSite(t)
	do := tested(s, "", "")
	s.Is(do("equal", fake.Obj{"a": []int{}, "b": nil, "c": 1.0}, fake.Obj{"a": fake.Obj{}, "c": 1})+do("equal")+do("contains", fake.Obj{"a": []string{"say \"hi\""}}, `"hi"`), "nullnullnull")
	for _, pair := range [][2]any{{1, "1"}, {nil, false}, {[]int{1, 2}, []int{2, 1}}, {fake.Obj{}, nil}, {[]int{1}, fake.Obj{"0": 1}}} {
		s.Has(do("equal", pair[0], pair[1]), "error: equal: got ")
	}
	s.Has(do("contains", fake.Obj{"key": "value"}, "key"), "does not contain")
}

func TestATestsOwnTyposAreErrors(t *testing.T) {
	s := fake.NewSite(t)
	s.Plugin("p", "[settings.tone]\ntype = 'string'", fake.EvalTool)
	r, err := testhost.Open(t.Context(), s.Path("p"), options)
	s.Must(err)
	defer r.Close()
	_, err = r.Call(t.Context(), "call", []byte(`["evil"]`))
	s.Has(err, `no tool "evil"`, `"eval"`)
	_, err = r.Call(t.Context(), "settings", []byte(`[{"tonne": "warm"}]`))
	s.Has(err, `did you mean "tone"`)
}

func TestDialogsThatKeepBeingCancelledAreNotShown(t *testing.T) {
	s := fake.NewSite(t)
	do := tested(s, "ui = true", "")
	do("call", "eval", fake.Obj{"code": strings.Repeat(fake.Line("ui.input", "Name?"), 200)})
	if shown := strings.Count(do("dialogs"), "Name?"); shown < 10 || shown > 100 {
		t.Errorf("%d dialogs were shown", shown)
	}
	s.Has(do("warnings"), "dialogs are not shown")
}

func TestTimeTheModelAndTheDisplayAreScripted(t *testing.T) {
	s := fake.NewSite(t)
	again := fake.Line("log", "first") + fake.Line("set_timeout", 100, fake.Line("log", "second"))
	do := tested(s, "hooks = true\nmodel = true\nui = true\n\"session.status\" = true\n\"tool-gate\" = true", fake.Line("set_timeout", 1000, again)+
		fake.Line("ui.set_header", `return [["a",{"text":"b","bold":true}]]`)+fake.Line("ui.set_widget", "w", `return "widget"`)+
		fake.Line("ui.set_renderer", "p:card", "echo")+fake.Line("ui.set_completer", "#", `return ["one"]`))
	eval := func(function string, args ...any) string {
		return do("call", "eval", fake.Obj{"code": fake.Line(function, args...)})
	}
	s.Is(do("advance", 999)+do("logs"), "null[]")
	s.Is(do("advance", 101)+do("logs"), `null["first","second"]`)

	do("stub_usage", fake.Obj{"cost_usd": 0.5})
	do("stub_model", "Sum up", "in short")
	do("stub_model", "Fail", fake.Obj{"error": "overloaded"})
	s.Has(eval("model.ask", "Sum up this"), "in short")
	s.Has(eval("model.ask", "Fail now"), "overloaded")
	s.Has(eval("session.status"), `"cost_usd":0.5`)

	eval("ui.add_entry", "p:card", fake.Obj{"text": "hi"})
	s.Is(do("header")+do("footer")+do("status")+do("entries"), `["ab"]null["widget"][{"kind":"p:card","data":{"text":"hi"}}]`)
	s.Is(do("render", "p:card", fake.Obj{"text": "hi"})+do("complete", "a #"), `["hi"][{"detail":"","label":"one","value":"one"}]`)

	eval("on_tool", `return {"ask":"sure?"}`)
	s.Has(do("gate", "bash"), `"ask":"sure?"`)
	s.Has(eval("now_ms"), "denied")
	do("answer", true)
	s.Has(eval("now_ms"), `"is_error":false`)
}
