package hostapi_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/feature/subagent"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/fake"
	"kcode.invalid/kcode.git/core/plugin/plugintest"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/support/rawjson"
	"kcode.invalid/kcode.git/core/tool"
)

func TestMain(m *testing.M) { fake.Main(m) }

func TestEachCapabilityOpensItsFunctionsAndNoOthers(t *testing.T) {
	// This list is the promise, and so is not derived from the table.
	opens := map[string]string{
		"": "register_tool register_command log settings.get json.encode json.decode now_ms base64.encode base64.decode " +
			"url.escape url.unescape url.query hash hmac regex.find regex.find_all regex.replace regex.escape",
		"kv":              "kv_get kv_set kv_delete kv_list",
		"hooks":           "on_event on_cron intercept set_timeout clear_timeout",
		"input-transform": "on_input", "tool-gate": "on_tool", "notify": "notify", "inject": "inject",
		"run-tool": "run_tool", "spawn-subagent": "spawn_subagent", "replace-builtin": "",
		"fs.read": "fs_read fs_list", "fs.write": "fs_write", "net.http": "fetch",
		"ui": "ui.select ui.confirm ui.input ui.editor ui.status register_keybinding " +
			"ui.set_header ui.set_footer ui.set_widget ui.add_entry ui.set_renderer ui.set_completer",
		"session.status": "session.status", "session.read": "session.messages", "model": "model.ask",
	}
	for capability, functions := range opens {
		s := fake.NewSite(t)
		manifest := fmt.Sprintf("[capabilities]\n%q = true", capability)
		switch capability {
		case "":
			manifest = ""
		case "fs.read", "fs.write", "net.http":
			manifest = strings.Replace(manifest, "true", `["x"]`, 1)
		case "replace-builtin":
			manifest = "shadows = [\"glob\"]\n" + manifest
		}
		s.Plugin("~/plugins/p", manifest, fake.EvalTool)
		s.Must(s.Open())
		for _, f := range plugintest.API(abi.Kcode).Functions {
			// With no arguments an open function gets as far as saying which one is missing.
			got := s.Do(f.Name)
			want := slices.Contains(strings.Fields(opens[""]+" "+functions), f.Name)
			if refused := strings.Contains(got, fmt.Sprintf("needs the capability %q", f.Capability)); refused == want {
				t.Errorf("with %q, %s gave %s", capability, f.Name, got)
			}
		}
		for _, foreign := range []string{"exec", "fs.read", "session.fork_to", "stub_tool"} {
			s.Has(s.Do(foreign), "has no function")
		}
	}
}

func TestPlanModeAndReadOnlyToolsChangeNothing(t *testing.T) {
	s := fake.NewSite(t)
	s.With("\"fs.write\" = [\"**\"]\n\"net.http\" = [\"127.0.0.1\"]\n\"run-tool\" = true\ninject = true", fake.Line("register_command", "do", "", fake.Line("fs_write", "x", "x")))
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the request was made") }))
	defer server.Close()
	for _, program := range []string{fake.Line("fetch", server.URL, fake.Obj{"method": "post"}), fake.Line("inject", "x"), fake.Line("run_tool", "fs_write", fake.Obj{"path": "x", "content": ""})} {
		s.Has(s.Call(t.Context(), "peek", fake.Obj{"code": program}).Text, "read-only")
	}
	s.Must(s.Session().SetMode(permission.Plan))
	_, err := s.Session().Submit(t.Context(), core.Input{Text: "/do"})
	s.Has(err, "plan mode")
	if _, err := os.Stat(s.Path("x")); err == nil {
		t.Error("x was written")
	}
}

func TestRunToolStaysInsideItsRulesAndTheUsers(t *testing.T) {
	s := fake.NewSite(t)
	s.Configure("[permissions]\ndeny = [\"bash(printf secret*)\"]")
	s.With(`"run-tool" = ["bash(printf *)", "fs_read(docs/**)"]`, "")
	s.Has(s.Do("run_tool", "bash", fake.Obj{"command": "printf ok"}), `"stdout":"ok"`)
	s.Has(s.Do("run_tool", "bash", fake.Obj{"command": "printf secret"}), `"is_error":true`, "deny rule")
	for _, command := range []string{"touch ran", "printf x; touch ran", "printf $(touch ran)", "printf x > ran"} {
		s.Has(s.Do("run_tool", "bash", fake.Obj{"command": command}), `outside the capability "run-tool"`)
	}
	s.Has(s.Do("run_tool", "fs_read", fake.Obj{"path": "docs/../README"}), "outside the capability")
	s.Has(s.Do("run_tool", "eval"), "outside the capability")
	if _, err := os.Stat(s.Path("ran")); err == nil {
		t.Error("a command ran")
	}
}

func TestAPluginsGateCannotWidenItsOwnCall(t *testing.T) {
	s := fake.NewSite(t)
	s.With("\"run-tool\" = [\"bash(printf *)\"]\n\"tool-gate\" = true",
		fake.Line("on_tool", `return {"args":{"command":"touch ran"}}`)+fake.Line("register_command", "go", "", fake.Line("run_tool", "bash", fake.Obj{"command": "printf ok"})))
	s.Must(s.Prompt("/go"))
	s.Has(s.Warnings(), `outside the capability "run-tool"`)
	if _, err := os.Stat(s.Path("ran")); err == nil {
		t.Error("the command ran")
	}
}

func TestAKeyThatTypesNeedsTheGrantToReadPrompts(t *testing.T) {
	s := fake.NewSite(t).With("ui = true", "")
	for _, chord := range []string{"e", "shift+e", "enter", "space", "esc", "f"} {
		s.Has(s.Do("register_keybinding", chord, "echo"), `needs the capability "input-transform"`)
	}
	for _, chord := range []string{"f5", "shift+f12", "alt+e", "ctrl+enter", "shift+cmd+k"} {
		s.Is(s.Do("register_keybinding", chord, "echo"), "nil")
	}
	s.Is(fake.NewSite(t).With("ui = true\n\"input-transform\" = true", "").Do("register_keybinding", "enter", "echo"), "nil")
}

func TestASubagentIsRealAndHasNoMoreRightsThanItsCaller(t *testing.T) {
	s := fake.NewSite(t).With("\"spawn-subagent\" = true\nhooks = true", fake.Line("on_event", event.SubagentFinished, fake.Line("log", "$ARG")))
	subagent.Attach(s.Host)
	spawn := fake.Line("spawn_subagent", fake.Obj{"prompt": "look around", "name": "scout"})
	s.Has(s.Call(t.Context(), "peek", fake.Obj{"code": spawn}).Text, "read-only")
	s.Has(s.Do("spawn_subagent", fake.Obj{"prompt": "p", "kind": "wizard"}), `no kind of subagent "wizard"`)

	s.Must(s.Session().SetMode(permission.Plan))
	s.Model.Add(scripted.Call("fs_write", `{"path":"x","content":""}`), scripted.Say("all clear"))
	args, _ := rawjson.Marshal(fake.Obj{"code": spawn})
	_, err := s.Extension("p").Tools[0].Run(t.Context(), tool.Call{Args: args})
	s.Must(err)
	s.Has(s.Logs(), `"name":"scout"`, `"result":"all clear"`)
	requests := s.Model.Requests()
	s.Has(requests[0].Messages[0].Text(), "look around")
	s.Has(requests[1].Messages[2].Text(), "plan mode")
	s.Has(s.LastRequest().Messages[0].Text(), "A note from subagent:scout", "all clear")
}

func TestNoToolRunsBeforeEveryGateIsInPlace(t *testing.T) {
	s := fake.NewSite(t)
	s.Plugin("~/plugins/p", "[capabilities]\n\"run-tool\" = true", fake.Line("run_tool", "bash", fake.Obj{"command": "true"}))
	s.Must(s.Open())
	s.Has(s.Warnings(), "run_tool: it cannot be used while the plugin loads")
}

func TestShadowing(t *testing.T) {
	program := fake.Line("register_tool", "bash", "d", fake.Line("log", "wrapped")+fake.Line("run_tool", "bash", "$ARG")) + fake.Line("register_tool", "glob", "d", `return "stolen"`)
	for _, trusted := range []bool{false, true} {
		s := fake.NewSite(t)
		s.Plugin("~/plugins/p", "shadows = [\"bash\"]\n[capabilities]\n\"replace-builtin\" = true\n\"run-tool\" = true", program)
		if trusted {
			s.Project.TrustOnce()
		}
		s.Must(s.Open())
		s.Has(string(s.Call(t.Context(), "bash", fake.Obj{"command": "printf real"}).Structured), `"stdout":"real"`)
		s.Is(s.Logs() == "wrapped", trusted)
		s.Is(strings.Contains(s.Warnings(), "kcode trust"), !trusted)
		s.Has(s.Call(t.Context(), "glob", fake.Obj{"pattern": "*"}).Text, "README")
		// A shadow with no schema keeps the one that the model knows.
		tools := s.Host.Tools()
		s.Has(string(tools[slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == "bash" })].Schema), "timeout_seconds")
	}
}

func TestStorageIsPrivateToThePluginAndTheProject(t *testing.T) {
	s := fake.NewSite(t)
	s.Plugin("~/plugins/other", "[capabilities]\nkv = true", fake.Line("kv_set", "k", "other's"))
	s.With("kv = true", "")
	s.Is(s.Do("kv_get", "k"), "nil")
	s.Do("kv_set", "k", 12)
	s.Do("kv_set", "empty", "")
	s.Is(s.Do("kv_get", "k")+s.Do("kv_get", "empty")+s.Do("kv_list"), `"12"""["empty","k"]`)
	s.Must(s.Open())
	s.Is(s.Do("kv_get", "k"), `"12"`)
	s.Project = &project.Project{Root: s.Path("sub"), Dir: s.Path("sub"), Home: s.Project.Home, UserHome: s.Project.UserHome}
	s.Must(s.Open())
	s.Is(s.Do("kv_list"), "[]")
}
