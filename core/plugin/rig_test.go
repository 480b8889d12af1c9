package plugin

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/config"
)

func rigOptions() *RigOptions { return &RigOptions{Runtimes: []Runtime{ScriptRuntime{}}} }

// rigged returns a function that calls the test API of a rig around p, in the manner of site.do.
func (s *site) rigged(capabilities, program string) func(string, ...any) string {
	s.plugin("p", "[capabilities]\n"+capabilities, evalTool+program)
	r, err := OpenRig(s.Context(), s.path("p"), rigOptions())
	s.must(err)
	s.Cleanup(func() { s.must(r.Close()) })
	return func(name string, args ...any) string {
		encoded, _ := encode(append([]any{}, args...))
		result, err := r.Call(s.Context(), name, encoded)
		if err != nil {
			return "error: " + err.Error()
		}
		return string(result)
	}
}

func TestNothingInARigIsReal(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the request was made") }))
	defer server.Close()
	s := newSite(t)
	do := s.rigged("\"run-tool\" = true\n\"net.http\" = [\"127.0.0.1\"]", "")
	touch := obj{"command": "touch " + s.path("ran")}
	for _, got := range []string{
		do("call", "eval", obj{"code": line("run_tool", "bash", touch)}),
		do("call", "eval", obj{"code": line("fetch", server.URL)}),
		do("call", "bash", touch),
		do("call", "fs_write", obj{"path": s.path("ran"), "content": ""}),
		do("call", "fs_read", obj{"path": s.path("README")}),
		do("prompt", "go", []obj{{"tool": "bash", "args": touch}}) + do("messages"),
	} {
		s.has(got, "no reply is scripted")
	}
	s.has(do("command", "/export "+s.path("ran")), "the plugin has no command")
	s.has(do("write", s.path("ran"), ""), "error: ")
	s.has(do("read", s.path("README")), "error: ")
	if _, err := os.Stat(s.path("ran")); err == nil {
		t.Error("the file was made")
	}
}

func TestARigPlaysItsScript(t *testing.T) {
	s := newSite(t)
	do := s.rigged("\"run-tool\" = true\n\"net.http\" = [\"example.com\"]\nui = true\nhooks = true\ninject = true\n\"spawn-subagent\" = true",
		line("on_event", "core.fs.change", "raise clumsy")+line("on_cron", "5m", line("inject", "due"))+line("register_keybinding", "Ctrl+K", `return {"draft":"d"}`))
	eval := func(function string, args ...any) string {
		return do("call", "eval", obj{"code": line(function, args...)})
	}
	do("stub_tool", "db.query", "first")
	do("stub_tool", "db.query", obj{"text": "later", "is_error": true})
	s.has(eval("run_tool", "db.query")+eval("run_tool", "db.query")+eval("run_tool", "db.query", obj{"n": 3}), `"first","is_error":false}{"text":"later","is_error":true}{"text":"later"`)
	s.has(do("calls"), `{"tool":"db.query","args":{"n":3}}`)
	s.has(eval("run_tool", "bash", obj{"cmd": "x"}), "invalid arguments")
	s.has(eval("spawn_subagent", obj{"prompt": "p", "name": "scout"}), `"name":"scout"`)

	do("stub_fetch", "https://example.com/", "general")
	do("stub_fetch", "https://example.com/old", obj{"status": 302, "headers": obj{"location": "https://example.net/"}})
	s.has(eval("fetch", "https://example.com/a", obj{"method": "POST", "body": "sent"}), `"body":"general"`)
	s.has(eval("fetch", "https://example.com/old"), "outside the capability")
	s.has(do("fetches"), `"body":"sent"`)

	for _, answer := range []any{"b", 1, nil, "z"} {
		do("answer", answer)
	}
	for _, want := range []string{`"text":"7"`, `"text":"a"`, `"text":""`, "is none of"} {
		s.has(eval("ui.select", "Pick", []any{"a", obj{"label": "b", "value": 7}}), want)
	}
	s.has(do("dialogs"), `"items":["a","b"]`)
	s.has(do("key", "ctrl+k"), `"draft":"d"`)
	s.is(do("tick", "5m")+do("injected"), `null["due"]`)
	s.has(do("emit", "core.fs.change"), "a handler failed: clumsy")
}

func TestAssertions(t *testing.T) {
	s := newSite(t)
	do := s.rigged("", "")
	s.is(do("equal", obj{"a": []int{}, "b": nil, "c": 1.0}, obj{"a": obj{}, "c": 1})+do("equal")+do("contains", obj{"a": []string{"say \"hi\""}}, `"hi"`), "nullnullnull")
	for _, pair := range [][2]any{{1, "1"}, {nil, false}, {[]int{1, 2}, []int{2, 1}}, {obj{}, nil}, {[]int{1}, obj{"0": 1}}} {
		s.has(do("equal", pair[0], pair[1]), "error: equal: got ")
	}
	s.has(do("contains", obj{"key": "value"}, "key"), "does not contain")
}

func TestRunTests(t *testing.T) {
	s := newSite(t)
	s.plugin("p", "[capabilities]\nkv = true", line("register_tool", "save", "", line("kv_set", "k", "v")+line("log", "saved")))
	if err := RunTests(t.Context(), s.path("p"), rigOptions(), nil); !errors.Is(err, ErrNoTests) {
		t.Errorf("got %v", err)
	}
	s.write("p/tests/a_test.lua", line("test", "passes", line("call", "save"))+line("test", "fails", line("call", "save")+line("equal", 1, 2))+
		line("test", "crashes", "crash oops")+line("test", "goes on", line("call", "save")))
	s.write("p/tests/b_test.lua", line("call", "save"))
	s.write("p/tests/c_test.lua", "")
	s.write("p/tests/helper.lua", "raise not a test")
	var got []string
	err := RunTests(t.Context(), s.path("p"), rigOptions(), func(r TestResult) { got = append(got, fmt.Sprintf("%s:%s%s", r.Name, r.Failure, r.Output)) })
	s.has(err, "4 of 6 tests failed")
	s.has(strings.Join(got, "\n"), "passes:[]", "fails:equal: got 1, want 2[log: saved]", "oops", "goes on:[]", "only inside a test's body", "c_test.lua never calls t.test")
}

func TestValidateRefusesWhatASessionWouldSkip(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"the tool bash is built in":    {"main.lua": line("register_tool", "bash", "", "echo")},
		"the command /model":           {"main.lua": line("register_command", "model", "", "echo")},
		"the command /review":          {"commands/review.md": "text"},
		"the tool memory is built in":  {"main.lua": line("register_tool", "memory", "", "echo")},
		"bad.md":                       {"agents/bad.md": "---\ntools: [\n---\ntext"},
		`needs the capability "hooks"`: {"main.lua": line("on_event", "x", "echo")},
		"two commands named /go":       {"main.lua": line("register_command", "go", "", "echo"), "commands/go.md": "text"},
		"no runtime for Wasm plugins":  {"plugin.toml": "name = \"p\"\nversion = \"1.0.0\"\nkind = \"Wasm\"", "main.wasm": ""},
		"a Wasm plugin needs the file": {"plugin.toml": "name = \"p\"\nversion = \"1.0.0\"\nkind = \"Wasm\""},
	} {
		s := newSite(t)
		s.plugin("p", "", "")
		for name, text := range files {
			s.write("p/"+name, text)
		}
		_, err := Validate(t.Context(), s.path("p"), nil, rigOptions())
		s.has(err, want)
	}
	s := newSite(t)
	s.plugin("p", "colour = 1", line("register_command", "go", "", "echo"))
	s.write("p/skills/go/SKILL.md", "---\nname: go\ndescription: d\n---\ntext")
	info, err := Validate(t.Context(), s.path("p"), nil, rigOptions())
	s.must(err)
	s.is(info.Summary(), "[commands: /go skills: go]")
	s.has(info.Warnings, `unknown key "colour"`)
}

func TestValidateShowsWhatASingleFileWouldHold(t *testing.T) {
	s := newSite(t)
	s.write("p.lua", line("override_tool", obj{"name": "grep", "execute": "echo"}))
	info, err := Validate(t.Context(), s.path("p.lua"), map[string]map[string]any{"capabilities": {"p": []any{"exec"}}}, rigOptions())
	s.must(err)
	s.is(info.Grants, "fs.read (**), hooks, notify, ui, exec, replace-builtin (grep)")
}

func TestATestsOwnTyposAreErrors(t *testing.T) {
	s := newSite(t)
	s.plugin("p", "[settings.tone]\ntype = 'string'", evalTool)
	r, err := OpenRig(t.Context(), s.path("p"), rigOptions())
	s.must(err)
	defer r.Close()
	_, err = r.Call(t.Context(), "call", []byte(`["evil"]`))
	s.has(err, `no tool "evil"`, `"eval"`)
	_, err = r.Call(t.Context(), "settings", []byte(`[{"tonne": "warm"}]`))
	s.has(err, `did you mean "tone"`)
}

func TestCheckConfigReadsManifestsOnly(t *testing.T) {
	s := newSite(t)
	for _, name := range []string{"journal", "other"} {
		s.plugin("~/plugins/"+name, "[settings.tone]\ntype = 'string'", "crash loaded")
	}
	s.write("~/plugins/single.lua", "")
	warnings, problems := CheckConfig(s.project, &config.Config{Plugins: map[string]map[string]any{
		"journal": {"tonne": "warm"}, "other": {"tone": true}, "jornal": {}, "elsewhere": {"a": 1}, "single": {"any": 1},
		"capabilities": {"single": []any{"exce"}},
	}})
	s.is([]int{len(warnings), len(problems)}, []int{2, 2})
	s.has(warnings, `did you mean "tone"`, `did you mean "journal"`)
	s.has(problems, `did you mean "exec"`, "tone is true, but must be text")
}
