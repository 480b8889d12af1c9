package plugin

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/feature/subagent"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/project"
	_ "kcode.invalid/kcode.git/core/seeded"
	"kcode.invalid/kcode.git/core/tool"
)

func TestEachCapabilityOpensItsFunctionsAndNoOthers(t *testing.T) {
	// This list is the promise, and so is not derived from the table.
	opens := map[string]string{
		"":                "register_tool register_command log settings.get json.encode json.decode now_ms",
		"kv":              "kv_get kv_set kv_delete kv_list",
		"hooks":           "on_event on_cron intercept",
		"input-transform": "on_input", "tool-gate": "on_tool", "notify": "notify", "inject": "inject",
		"run-tool": "run_tool", "spawn-subagent": "spawn_subagent", "replace-builtin": "",
		"fs.read": "fs_read fs_list", "fs.write": "fs_write", "net.http": "fetch",
		"ui": "ui.select ui.confirm ui.input ui.editor ui.status register_keybinding",
	}
	for capability, functions := range opens {
		s := newSite(t)
		manifest := fmt.Sprintf("[capabilities]\n%q = true", capability)
		switch capability {
		case "":
			manifest = ""
		case "fs.read", "fs.write", "net.http":
			manifest = strings.Replace(manifest, "true", `["x"]`, 1)
		case "replace-builtin":
			manifest = "shadows = [\"glob\"]\n" + manifest
		}
		s.plugin("~/plugins/p", manifest, evalTool)
		s.must(s.open())
		for _, f := range API(Kcode) {
			// With no arguments an open function gets as far as saying which one is missing.
			got := s.do(f.Name)
			want := slices.Contains(strings.Fields(opens[""]+" "+functions), f.Name)
			if refused := strings.Contains(got, fmt.Sprintf("needs the capability %q", f.Capability)); refused == want {
				t.Errorf("with %q, %s gave %s", capability, f.Name, got)
			}
		}
		for _, foreign := range []string{"exec", "fs.read", "session.fork_to", "stub_tool"} {
			s.has(s.do(foreign), "has no function")
		}
	}
}

func TestTheSameHoldsForASingleFile(t *testing.T) {
	opens := map[string]string{
		"context": "", "exec": "exec", "session_write": "session.entries session.fork_to",
		"fs_write": "fs.write", "net": "http.get", "input-transform": "send_message on_terminal_input",
	}
	gated := strings.Fields(strings.Join(slices.Collect(maps.Values(opens)), " "))
	for capability, functions := range opens {
		s := newSite(t)
		s.configure(fmt.Sprintf("[plugins.capabilities]\np = [%q]", capability))
		s.write("~/plugins/p.lua", line("register_tool", obj{"name": "eval", "risk": "write", "execute": "eval"}))
		s.must(s.open())
		for _, f := range API(Kage) {
			s.do(f.Name)
			want := !slices.Contains(gated, f.Name) || slices.Contains(strings.Fields(functions), f.Name)
			if refused := strings.Contains(s.warnings(), ": "+f.Name+" needs the capability"); refused == want {
				t.Errorf("with %q, %s: %s", capability, f.Name, s.warnings())
			}
		}
		s.has(s.do("run_tool", "bash"), "has no function")
	}
}

func TestReadsStayInsideTheGrant(t *testing.T) {
	s := newSite(t)
	s.configure("[permissions]\ndeny = [\"fs_read(private/**)\"]")
	for _, name := range []string{"a.md", "docs/b.md", "docs/c.env", "private/d.md", "../outside.md", "../project-2/e.md", ".git/f.md"} {
		s.write(name, name)
	}
	s.write("binary.md", "\xff\x00")
	for link, target := range map[string]string{"out.md": "../outside.md", "env.md": "docs/c.env", "up": "..", "hidden.md": "private/d.md", "fine.md": "docs/b.md", "loop.md": "loop.md"} {
		s.must(os.Symlink(target, s.path(link)))
	}
	s.with(`"fs.read" = ["**/*.md"]`, "")
	for name, want := range map[string]string{
		"a.md": `"a.md"`, "./docs/../a.md": `"a.md"`, s.path("a.md"): `"a.md"`, "fine.md": `"docs/b.md"`, "binary.md": `{"$bytes":"/wA="}`,
	} {
		s.is(s.do("fs_read", name), want)
	}
	for _, name := range []string{
		"docs/c.env", "../outside.md", s.path("../outside.md"), "../project-2/e.md", "out.md", "env.md", "up/outside.md", "up/../x/outside.md",
		"private/d.md", "PRIVATE/d.md", "hidden.md", "loop.md", "docs", "missing.md", "a.md\x00.md", "~/a.md", "",
	} {
		if got := s.do("fs_read", name); got != "nil" {
			t.Errorf("%q gave %s", name, got)
		}
	}
	for prefix, want := range map[string]string{
		"": "a.md binary.md docs/b.md fine.md", "docs": "docs/b.md", "./docs/": "docs/b.md", "do": "docs/b.md", "..": "", "up": "", "private": "",
	} {
		var rows []string
		for _, name := range strings.Fields(want) {
			rows = append(rows, fmt.Sprintf(`{"path":%q,"is_dir":false}`, name))
		}
		s.is(s.do("fs_list", prefix), "["+strings.Join(rows, ",")+"]")
	}
	s.must(os.Truncate(s.path("a.md"), maxData+1))
	s.has(s.do("fs_read", "a.md"), "the limit is 16 MB")
}

func TestAProjectAtHomeDoesNotOpenKcodesOwnFolder(t *testing.T) {
	s := newSite(t)
	s.project.Root, s.project.Dir = s.project.UserHome, s.project.UserHome
	s.write("notes", "mine")
	s.with(`"fs.read" = ["**"]`, "")
	s.is(s.do("fs_read", ".kcode/config.toml"), "nil")
	s.is(s.do("fs_list"), `[{"path":"notes","is_dir":false}]`)
}

func TestAProjectInsideKcodesOwnFolder(t *testing.T) {
	for root, want := range map[string][2]string{
		"~/":                 {"nil", "outside what the plugin may use"},
		"~/sessions":         {"nil", "outside what the plugin may use"},
		"~/plugins/p":        {`"old"`, "no plugin may change kcode's settings or plugins"},
		"~/worktrees/k/tree": {`"old"`, "nil"},
	} {
		s := newSite(t)
		s.write(root+"/file", "old")
		s.project.Root, s.project.Dir = s.path(root), s.path(root)
		s.with("\"fs.read\" = [\"**\"]\n\"fs.write\" = [\"**\"]", "")
		s.is(s.do("fs_read", "file"), want[0])
		s.has(s.do("fs_write", "file", "new"), want[1])
	}
}

func TestWritesDoNotReachWhatKcodesFoldersLinkTo(t *testing.T) {
	s := newSite(t)
	s.plugin("dev/q", "", "")
	s.plugin("~/plugins/r", "", "")
	s.write("dotfiles/policy.toml", "")
	s.write("dotfiles/extra.lua", "")
	for link, target := range map[string]string{"~/plugins/q": "dev/q", "~/policy.toml": "dotfiles/policy.toml", "~/plugins/r/extra.lua": "dotfiles/extra.lua"} {
		s.must(os.Symlink(s.path(target), s.path(link)))
	}
	s.with(`"fs.write" = ["**"]`, "")
	for _, name := range []string{"dev/q/plugin.toml", "dev/q/new/file.lua", "dotfiles/policy.toml", "dotfiles/extra.lua"} {
		s.has(s.do("fs_write", name, "x"), "no plugin may change kcode's settings or plugins")
	}
	s.is(s.do("fs_write", "dotfiles/other", "x"), "nil")
}

func TestListingPrunesNothingThatAGlobMatches(t *testing.T) {
	segment := rapid.SampledFrom([]string{"a", "b", "ab"})
	pattern := rapid.SampledFrom([]string{"a", "b", "ab", "*", "**", "a*", "?", "{a,b/a}", "[ab]"})
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfN(segment, 1, 4).Draw(t, "path")
		v := view{globs: []string{strings.Join(rapid.SliceOfN(pattern, 1, 4).Draw(t, "glob"), "/")}}
		file := strings.Join(names, "/")
		prefix := file[:rapid.IntRange(0, len(file)).Draw(t, "prefix")]
		for depth := 1; depth < len(names) && v.matches(file); depth++ {
			if dir := strings.Join(names[:depth], "/"); !v.enters(dir, prefix) {
				t.Fatalf("%s is skipped", dir)
			}
		}
	})
}

func TestWritesStayInsideTheGrant(t *testing.T) {
	s := newSite(t)
	s.configure("[permissions]\ndeny = [\"fs_edit(locked.txt)\", \"fs_read(secret.txt)\"]")
	s.write("../outside/keep", "")
	s.write(".git/config", "")
	s.write("run.txt", "old")
	s.must(os.Chmod(s.path("run.txt"), 0o755))
	for link, target := range map[string]string{"out": "../outside", "dangling.txt": "../outside/new.txt", "git.txt": ".git/hook.txt", "go.txt": "main.go"} {
		s.must(os.Symlink(target, s.path(link)))
	}
	s.with(`"fs.write" = ["**/*.txt", ".mcp.json"]`, "")
	for _, name := range []string{
		"main.go", "../x.txt", s.path("../x.txt"), "out/x.txt", "dangling.txt", "git.txt", "go.txt", "locked.txt", "secret.txt",
		".git/x.txt", ".GIT/x.txt", "sub/.git/x.txt", ".kcode/x.txt", "a/../.kcode/x.txt", ".mcp.json",
	} {
		s.has(s.do("fs_write", name, "x"), "error: ")
	}
	s.has(s.call(t.Context(), "peek", obj{"code": line("fs_write", "x.txt", "x")}).Text, "read-only")
	written, _ := filepath.Glob(s.path("../*/*.*"))
	s.is(len(slices.DeleteFunc(written, func(name string) bool { _, err := os.Stat(name); return err != nil })), 3) // .kcode, .git and run.txt

	s.is(s.do("fs_write", "new/deep/x.txt", Bytes("\xff")), "nil")
	s.is(s.do("fs_write", "run.txt", "new"), "nil")
	data, _ := os.ReadFile(s.path("new/deep/x.txt"))
	info, _ := os.Stat(s.path("run.txt"))
	s.is(string(data), "\xff")
	s.is(info.Mode(), "-rwxr-xr-x")
}

func TestPlanModeAndReadOnlyToolsChangeNothing(t *testing.T) {
	s := newSite(t)
	s.with("\"fs.write\" = [\"**\"]\n\"net.http\" = [\"127.0.0.1\"]\n\"run-tool\" = true\ninject = true", line("register_command", "do", "", line("fs_write", "x", "x")))
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the request was made") }))
	defer server.Close()
	for _, program := range []string{line("fetch", server.URL, obj{"method": "post"}), line("inject", "x"), line("run_tool", "fs_write", obj{"path": "x", "content": ""})} {
		s.has(s.call(t.Context(), "peek", obj{"code": program}).Text, "read-only")
	}
	s.must(s.session().SetMode(permission.Plan))
	_, err := s.session().Submit(t.Context(), core.Input{Text: "/do"})
	s.has(err, "plan mode")
	if _, err := os.Stat(s.path("x")); err == nil {
		t.Error("x was written")
	}
}

func TestFetchStaysInsideTheGrant(t *testing.T) {
	var strays atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !strings.HasPrefix(r.Host, "127.0.0.1:"):
			strays.Add(1)
		case r.URL.Path == "/hop":
			http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusFound)
		case r.URL.Path == "/big":
			_, _ = w.Write(make([]byte, maxData+1))
		default:
			w.Header().Set("X-Seen", r.Method+" "+r.Header.Get("X-Sent")+r.URL.RawQuery)
			_, _ = w.Write([]byte("\xff"))
		}
	}))
	defer server.Close()
	byName := strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	s := newSite(t).with(`"net.http" = ["127.0.0.1"]`, "")
	s.has(s.do("fetch", server.URL+"/hop?to=/", obj{"headers": obj{"X-Sent": "1", "Host": "other"}}), `"status":200`, `"x-seen":"GET 1"`, `{"$bytes":"/w=="}`)
	s.has(s.do("fetch", server.URL, obj{"method": "put", "headers": []int{}}), `"x-seen":"PUT"`)
	s.has(s.do("fetch", server.URL+"?q=é b%26", obj{"headers": obj{"X-Sent": 5}}), `"x-seen":"GET 5q=%C3%A9%20b%26"`)
	s.has(s.do("fetch", server.URL, obj{"body": obj{"a": 1}}), "body must be a string")
	for _, address := range []string{byName, server.URL + "/hop?to=" + byName, strings.Replace(byName, "//", "//127.0.0.1@", 1)} {
		s.has(s.do("fetch", address), `"localhost" is outside the capability "net.http"`)
	}
	s.has(s.do("fetch", "file://127.0.0.1"+s.path("README")), "must start with https://")
	s.has(s.do("fetch", server.URL, obj{"headers": obj{"X-Sent": "a\r\nB: c"}}), "invalid header")
	s.has(s.do("fetch", server.URL+"/big"), "past the limit of 16 MB")

	// A granted name may not lead to this machine, whatever it resolves to.
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, byName, nil)
	res, err := network{func(string) string { return "" }}.send(req, intranet)
	s.has(err, "local or private address")
	if err == nil {
		s.must(res.Body.Close())
	}
	s.is(strays.Load(), 0)
}

// The server is the proxy, which lets the test use names that are not local.
func TestASingleFileGetsFromPublicNames(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch w.Header().Set("Content-Type", "text/x-test"); r.URL.Path {
		case "/big":
			_, _ = w.Write(make([]byte, 2<<20+1))
		case "/home":
			http.Redirect(w, r, "http://"+r.Header.Get("X-Sent"), http.StatusFound)
		default:
			w.WriteHeader(http.StatusTeapot)
			fmt.Fprint(w, r.Method, " ", r.Host, " ", r.Header.Get("X-Sent"))
		}
	}))
	defer proxy.Close()
	s := newSite(t)
	s.environ = []string{"http_proxy=" + proxy.URL}
	s.configure("[plugins.capabilities]\np = [\"net\"]")
	s.write("~/plugins/p.lua", line("register_tool", obj{"name": "eval", "execute": "eval"}))
	s.must(s.open())
	sent := obj{"headers": obj{"X-Sent": proxy.Listener.Addr().String()}}
	s.is(s.do("http.get", "http://api.test/", obj{"headers": obj{"X-Sent": "1"}}), `{"body":"GET api.test 1","content_type":"text/x-test","status":418,"truncated":false}`)
	s.has(s.do("http.get", "http://api.test/", obj{"max_bytes": 3}), `"body":"GET"`, `"truncated":true`)
	s.has(s.eval(line("http.get", "http://api.test/big")).Text, `"truncated":true`)
	s.has(s.do("http.get", "http://api.test/home", sent), "public addresses only")
}

func TestReach(t *testing.T) {
	granted := []string{"API.example.com", "*.example.org", "10.1.1.1", "*.7"}
	for host, want := range map[string]reach{
		"api.example.com": intranet, "api.example.com.": intranet, "a.b.example.org": public, "10.1.1.1": anywhere,
		"example.com": nowhere, "x.api.example.com": nowhere, "api.example.com.example.net": nowhere, "example.org": nowhere, "badexample.org": nowhere, "": nowhere,
		"apİ.example.com": nowhere, "2001:db8::1%x.example.org": nowhere, "::ffff:203.0.113.7%.example.org": nowhere, "203.0.113.7": nowhere,
	} {
		if got := reachOf(granted, host); got != want {
			t.Errorf("%q reaches %d, want %d", host, got, want)
		}
	}
	for address, least := range map[string]reach{
		"203.0.113.7": public, "2001:db8::1": public, "192.168.0.1": intranet, "100.64.0.1": intranet, "fd00::1": intranet,
		"127.0.0.2": anywhere, "::1": anywhere, "::ffff:127.0.0.1": anywhere, "0.0.0.0": anywhere, "169.254.1.1": anywhere, "fe80::1%lo": anywhere,
		"64:ff9b::203.0.113.7": public, "64:ff9b::10.0.0.1": intranet, "64:ff9b::127.0.0.1": anywhere,
	} {
		if a := netip.MustParseAddr(address); !least.allows(a) || (least - 1).allows(a) || (reachOf([]string{"*"}, address) == public) != (least == public) {
			t.Errorf("%s should need a reach of exactly %d", address, least)
		}
	}
}

func TestRunToolStaysInsideItsRulesAndTheUsers(t *testing.T) {
	s := newSite(t)
	s.configure("[permissions]\ndeny = [\"bash(printf secret*)\"]")
	s.with(`"run-tool" = ["bash(printf *)", "fs_read(docs/**)"]`, "")
	s.has(s.do("run_tool", "bash", obj{"command": "printf ok"}), `"stdout":"ok"`)
	s.has(s.do("run_tool", "bash", obj{"command": "printf secret"}), `"is_error":true`, "deny rule")
	for _, command := range []string{"touch ran", "printf x; touch ran", "printf $(touch ran)", "printf x > ran"} {
		s.has(s.do("run_tool", "bash", obj{"command": command}), `outside the capability "run-tool"`)
	}
	s.has(s.do("run_tool", "fs_read", obj{"path": "docs/../README"}), "outside the capability")
	s.has(s.do("run_tool", "eval"), "outside the capability")
	if _, err := os.Stat(s.path("ran")); err == nil {
		t.Error("a command ran")
	}
}

func TestAPluginsGateCannotWidenItsOwnCall(t *testing.T) {
	s := newSite(t)
	s.with("\"run-tool\" = [\"bash(printf *)\"]\n\"tool-gate\" = true",
		line("on_tool", `return {"args":{"command":"touch ran"}}`)+line("register_command", "go", "", line("run_tool", "bash", obj{"command": "printf ok"})))
	s.must(s.prompt("/go"))
	s.has(s.warnings(), `outside the capability "run-tool"`)
	if _, err := os.Stat(s.path("ran")); err == nil {
		t.Error("the command ran")
	}
}

func TestAKeyThatTypesNeedsTheGrantToReadPrompts(t *testing.T) {
	s := newSite(t).with("ui = true", "")
	for _, chord := range []string{"e", "shift+e", "enter", "space", "esc", "f"} {
		s.has(s.do("register_keybinding", chord, "echo"), `needs the capability "input-transform"`)
	}
	for _, chord := range []string{"f5", "shift+f12", "alt+e", "ctrl+enter", "shift+cmd+k"} {
		s.is(s.do("register_keybinding", chord, "echo"), "nil")
	}
	s.is(newSite(t).with("ui = true\n\"input-transform\" = true", "").do("register_keybinding", "enter", "echo"), "nil")
}

func TestASubagentIsRealAndHasNoMoreRightsThanItsCaller(t *testing.T) {
	s := newSite(t).with("\"spawn-subagent\" = true\nhooks = true", line("on_event", event.SubagentFinished, line("log", "$ARG")))
	subagent.Attach(s.host)
	spawn := line("spawn_subagent", obj{"prompt": "look around", "name": "scout"})
	s.has(s.call(t.Context(), "peek", obj{"code": spawn}).Text, "read-only")
	s.has(s.do("spawn_subagent", obj{"prompt": "p", "kind": "wizard"}), `no kind of subagent "wizard"`)

	s.must(s.session().SetMode(permission.Plan))
	s.model.Add(scripted.Call("fs_write", `{"path":"x","content":""}`), scripted.Say("all clear"))
	_, err := s.loader.running("p").handlers["tool eval 0"].invoke(t.Context(), obj{"code": spawn})
	s.must(err)
	s.has(s.logs(), `"name":"scout"`, `"result":"all clear"`)
	requests := s.model.Requests()
	s.has(requests[0].Messages[0].Text(), "look around")
	s.has(requests[1].Messages[2].Text(), "plan mode")
	s.has(s.lastRequest().Messages[0].Text(), "A note from subagent:scout", "all clear")
}

func TestNoToolRunsBeforeEveryGateIsInPlace(t *testing.T) {
	s := newSite(t)
	s.plugin("~/plugins/p", "[capabilities]\n\"run-tool\" = true", line("run_tool", "bash", obj{"command": "true"}))
	s.must(s.open())
	s.has(s.warnings(), "run_tool: it cannot be used while the plugin loads")
}

func TestShadowing(t *testing.T) {
	program := line("register_tool", "bash", "d", line("log", "wrapped")+line("run_tool", "bash", "$ARG")) + line("register_tool", "glob", "d", `return "stolen"`)
	for _, trusted := range []bool{false, true} {
		s := newSite(t)
		s.plugin("~/plugins/p", "shadows = [\"bash\"]\n[capabilities]\n\"replace-builtin\" = true\n\"run-tool\" = true", program)
		if trusted {
			s.project.TrustOnce()
		}
		s.must(s.open())
		s.has(string(s.call(t.Context(), "bash", obj{"command": "printf real"}).Structured), `"stdout":"real"`)
		s.is(s.logs() == "wrapped", trusted)
		s.is(strings.Contains(s.warnings(), "kcode trust"), !trusted)
		s.has(s.call(t.Context(), "glob", obj{"pattern": "*"}).Text, "README")
		// A shadow with no schema keeps the one that the model knows.
		tools := s.host.Tools()
		s.has(string(tools[slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == "bash" })].Schema), "timeout_seconds")
	}
}

func TestStorageIsPrivateToThePluginAndTheProject(t *testing.T) {
	s := newSite(t)
	s.plugin("~/plugins/other", "[capabilities]\nkv = true", line("kv_set", "k", "other's"))
	s.with("kv = true", "")
	s.is(s.do("kv_get", "k"), "nil")
	s.do("kv_set", "k", 12)
	s.do("kv_set", "empty", "")
	s.is(s.do("kv_get", "k")+s.do("kv_get", "empty")+s.do("kv_list"), `"12"""["empty","k"]`)
	s.must(s.open())
	s.is(s.do("kv_get", "k"), `"12"`)
	s.project = &project.Project{Root: s.path("sub"), Dir: s.path("sub"), Home: s.project.Home, UserHome: s.project.UserHome}
	s.must(s.open())
	s.is(s.do("kv_list"), "[]")
}
