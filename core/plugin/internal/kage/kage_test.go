package kage_test

import (
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/plugin/internal/fake"
)

// start opens a host with the single-file plugin p, which has the tool eval.
func start(t *testing.T, grants, program string, settings ...string) *fake.Site {
	t.Helper()
	s := fake.NewSite(t)
	s.Opts.InProcess = true
	s.Configure("plugins.capabilities.p = [" + grants + "]\n" + strings.Join(settings, "\n"))
	s.Write("~/plugins/p.lua", fake.Line("register_tool", fake.Obj{"name": "eval", "risk": "write", "execute": "eval"})+program)
	s.Must(s.Open())
	if s.State("p") != plugin.Loaded {
		t.Fatalf("p is not loaded: %s", s.Warnings())
	}
	return s
}

// do calls a function from a command, and so in the active session.
func do(s *fake.Site, function string, args ...any) string {
	name := fmt.Sprint("c", len(s.Extension("p").Commands))
	s.Is(s.Do("register_command", fake.Obj{"name": name, "handler": "wrap " + fake.Line(function, args...)}), "nil")
	return s.Command("/" + name)
}

func TestToolsAndTheirResults(t *testing.T) {
	write := fake.Line("fs.write", "out/a", "b")
	s := start(t, `"fs_write"`, fake.Line("register_tool", fake.Obj{"name": "look", "execute": write})+
		fake.Line("override_tool", fake.Obj{"name": "grep", "execute": `return "mine"`})+
		fake.Line("override_tool", fake.Obj{"name": "absent", "execute": "echo"}))
	for value, want := range map[string]string{
		`"text"`: "text  false", `{"text":"no","is_error":true}`: "no  true", `{"text":"a","structured":{"n":1}}`: `a {"n":1} false`,
		`{"error":"data"}`: `{"error":"data"} {"error":"data"} false`,
	} {
		got := s.Eval("return " + value)
		s.Is(fmt.Sprintf("%s %s %v", got.Text, got.Structured, got.IsError), want)
	}
	s.Has(s.Call(t.Context(), "look", fake.Obj{}).Text, "a read-only tool cannot do that")
	s.Eval(write)
	s.Is(s.Read("out/a"), "b")
	s.Is(s.Call(t.Context(), "grep", fake.Obj{"pattern": "x"}).Text, "mine")
	s.Has(s.Warnings(), `no built-in tool is named "absent"`)

	s.Write("~/policy.toml", "plugins.deny_capabilities = ['replace-builtin']")
	s.Must(s.Host.Reload(t.Context()))
	s.Has(s.Warnings(), `deny_capabilities has "replace-builtin"`)
}

func TestCommandsTakeArguments(t *testing.T) {
	args := []fake.Obj{{"name": "colour", "kind": "choice", "choices": []string{"red", "blue"}}}
	s := start(t, "", fake.Line("register_command", fake.Obj{"name": "paint", "aliases": []string{"p"}, "args": args, "handler": "echo"}))
	s.Is(s.Command("/p red"), "red")
	s.Is(s.Command("/paint"), "error: colour is missing; the command is /paint red|blue")
	command, _ := s.Host.Command("/paint")
	s.Is(command.Choices(nil), "[{red } {blue }]")
}

func TestNoticesHaveLevels(t *testing.T) {
	s := start(t, "", "")
	s.Has(s.Do("notify", "x", "loud"), "use info, warning or error")
	s.Do("notify", "calm")
	s.Do("ui.notify", "careful", "warn")
	s.Is(s.Said(event.PluginNotify, "level"), "info\nwarning")
	s.Is(s.Logs(), "warning: careful")
}

func TestCapabilitiesAreAnsweredOnlyWhileLoading(t *testing.T) {
	s := start(t, `"exec"`, fake.Line("request_capabilities", []string{"exec", "session_write"}))
	s.Has(s.Warnings(), `it runs without session_write; to grant that, put p = ["exec", "session_write"] under [plugins.capabilities]`)
	s.Is(s.Do("request_capabilities", []string{"exec"}), `{"exec":false}`)
	s.Has(s.Do("request_capabilities", []string{"exce"}), `did you mean "exec"`)
}

func TestFilesStayInBounds(t *testing.T) {
	s := start(t, `"fs_write"`, "", "permissions.deny = ['fs_read(private)']")
	for name, text := range map[string]string{"a.md": "héllo", "image.png": "\xff", "private": "x"} {
		s.Write(name, text)
	}
	s.Is(s.Do("fs.read", "a.md"), `"héllo"`)
	for name, want := range map[string]string{"image.png": "not UTF-8", "missing": `"missing": `, "private": "outside", "../x": "outside"} {
		s.Has(s.Do("fs.read", name), want)
	}
	s.Has(s.Do("fs.write", "../a", "x"), "outside")
	s.Has(s.Do("fs.write", ".kcode/plugins/q.lua", "x"), "no plugin may change")
}

func TestAKeyCanBeReplacedAndRemoved(t *testing.T) {
	s := start(t, "", fake.Line("register_keybinding", "enter", "echo"))
	s.Has(s.Warnings(), `binding enter, with no ctrl, alt or super, needs the capability "input-transform"`)
	old := s.Do("register_keybinding", "f5", "echo")
	latest := s.Do("register_keybinding", fake.Obj{"key": "f5", "description": "new"}, "echo")
	s.Do("off", json.RawMessage(old))
	s.Is(s.Extension("p").Display.Keys[0].Description, "new")
	s.Do("off", json.RawMessage(latest))
	s.Is(len(s.Extension("p").Display.Keys), 0)
}

func TestAMalformedPickerCountsAsCancelled(t *testing.T) {
	s := start(t, "", "")
	s.Is(s.Do("ui.select", "Size", []any{true}), "nil")
	s.Has(s.Warnings(), "item 1 must be a string")
}

func TestExec(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs sh")
	}
	t.Setenv("LEAKED", "yes")
	s := start(t, `"exec"`, "", "permissions.deny = ['bash(touch *)']")
	s.Write("sub/a", "")
	for spec, want := range map[string]string{
		`{"cmd": "sh", "args": ["-c", "printf %s \"$0$LEAKED\"; printf e >&2; exit 3", "$(a) b"]}`: `{"code":3,"stdout":"$(a) b","stderr":"e",`,
		`{"cmd": "ls", "args": {}, "cwd": "sub"}`:                                                  `"stdout":"a\n"`,
		`{"cmd": "sh", "args": ["-c", "kill -9 $$"]}`:                                              `"code":-1`,
		`{"cmd": "sleep", "args": [60], "timeout_secs": 0.05}`:                                     `"timed_out":true`,
		`{"cmd": "sh", "args": ["-c", "yes | head -c 3000000"]}`:                                   `"truncated":true`,
		`{"cmd": ""}`:                                       "cmd is missing",
		`{"cmd": "no-such-program"}`:                        "not found",
		`{"cmd": "ls", "cwd": ".."}`:                        "outside the project",
		`{"cmd": "touch", "args": ["made"]}`:                "touch was not run",
		`{"cmd": "sh", "args": ["-c", "true; touch made"]}`: "sh was not run",
	} {
		s.Has(s.Do("exec", json.RawMessage(spec)), want)
	}
	command := fake.Obj{"name": "ls", "handler": fake.Line("exec", fake.Obj{"cmd": "ls"})}
	s = start(t, `"exec"`, fake.Line("register_command", command))
	s.Must(s.Session().SetMode(permission.Plan))
	s.Has(s.Command("/ls"), "plan mode")
}

func TestDisplay(t *testing.T) {
	widget := func(key, program string) string {
		return fake.Line("register_widget", fake.Obj{"key": key, "render": program})
	}
	completer := func(name, program string) string {
		return fake.Line("add_autocomplete_provider", fake.Obj{"name": name, "complete": program})
	}
	smile := fake.Go(func(prefix string) any { return map[string][]string{":": {"smile"}}[prefix] })
	s := start(t, `"input-transform"`, fake.Line("ui.set_header", `return "replaced"`)+fake.Line("ui.set_header", `return [["w",{"text":"x","fg":"cyan"}]]`)+
		fake.Line("ui.set_footer", "raise bad footer")+fake.Line("set_status", "a", 1)+fake.Line("set_status", "b", "x")+fake.Line("clear_status", "b")+
		widget("one", "return 1")+widget("two", "return 2")+widget("one", "return 3")+widget("broken", fake.Line("ui.confirm", "?"))+
		fake.Line("register_block_renderer", "p:card", "echo")+completer("old", "echo")+completer("new", smile))
	watcher := s.Do("on_terminal_input", fake.Go(func(key struct{ Ctrl bool }) any { return key.Ctrl }))
	ctx, d := t.Context(), s.Extension("p").Display
	s.Is(fmt.Sprint(d.Header(ctx, 80)), "[[{w   false false false false} {x cyan  false false false false}]] <nil>")
	s.Is(fmt.Sprint(d.Footer(ctx, 80)), "[] bad footer")
	s.Is(d.Status, "map[a:1]")
	s.Is(fmt.Sprint(d.Widgets(ctx, 80)), "[2 3] <nil>")
	s.Has(s.Warnings(), "cannot be used while the plugin loads or draws")
	s.Has(fmt.Sprint(d.Renderers["p:card"](ctx, map[string]any{"text": "drawn"}, 9)), "drawn")
	s.Is(fmt.Sprint(d.Complete(ctx, "a :", 3)), "[{smile smile  2 3}] <nil>")
	s.Is(fmt.Sprint(d.Complete(ctx, "a b", 3)), "[{b b  2 3}] <nil>")
	s.Is(fmt.Sprint(d.Key(ctx, "ctrl+g"))+fmt.Sprint(d.Key(ctx, "g")), "true <nil>false <nil>")

	s.Eval(fake.Line("ui.set_header") + fake.Line("register_block_renderer", "p:card") + fake.Line("off", json.RawMessage(watcher)))
	if d = s.Extension("p").Display; d.Header != nil || len(d.Renderers) > 0 || d.Key != nil {
		t.Errorf("something is left: %+v", d)
	}
}

func TestSessions(t *testing.T) {
	s := start(t, `"session_write", "input-transform"`, "")
	entries := func() (all []struct{ ID, Kind, Role string }, kinds string) {
		s.Must(json.Unmarshal([]byte(do(s, "session.entries")), &all))
		for _, e := range all {
			kinds += " " + e.Kind + e.Role
		}
		return all, kinds
	}
	s.Is(do(s, "context_usage"), "null")
	reply := scripted.Say("first")
	reply.Usage = model.Usage{Input: 10, CacheRead: 5, Output: 1}
	s.Must(s.Prompt("one", reply))
	s.Has(do(s, "context_usage"), `"input_tokens":15`, `"model":"a/b"`)
	s.Has(do(s, "config"), `"model":"a/b"`, `"system_prompt":"You`)
	do(s, "session.append_entry", "p:card", fake.Obj{"title": "t"})
	s.Has(do(s, "session.append_entry", "core.checkpoint"), `not start with "core."`)
	s.Must(s.Prompt("two", scripted.Say("second")))
	all, kinds := entries()
	s.Is(kinds, " header messageuser messageassistant custom messageuser messageassistant")
	do(s, "session.fork_to", strings.ToLower(all[3].ID))
	do(s, "session.fork_to", "nope")
	s.Has(s.Warnings(), `no entry "nope"`)
	_, kinds = entries()
	s.Is(kinds, " header messageuser messageassistant custom")

	// From an event's handler, a fork waits for the turn to end.
	s.Do("on", "tool_call", fake.Line("session.fork_to", all[2].ID))
	s.Must(s.Prompt("three", scripted.Call("todo", `{"items":[]}`), scripted.Say("done")))
	s.Must(s.Host.Wait(t.Context()))
	_, kinds = entries()
	s.Is(kinds, " header messageuser messageassistant")

	before := len(s.Model.Requests())
	do(s, "send_message", "later", fake.Obj{"trigger_turn": false})
	s.Is(len(s.Model.Requests()), before)
	s.Must(s.Prompt("four", scripted.Say("ok")))
	s.Has(sent(s), "four\n\nA note from plugin:p:\nlater")
	s.Model.Add(scripted.Say("ok"), scripted.Say("summary"))
	do(s, "send_message", "now")
	s.Has(sent(s), "A note from plugin:p:\nnow")
	do(s, "compact", "keep the names")
	s.Has(sent(s), "keep the names")
}

func TestAReadOnlyToolCannotSteerTheConversation(t *testing.T) {
	s := start(t, `"input-transform"`, fake.Line("register_tool", fake.Obj{"name": "peek", "execute": "eval"}))
	for _, program := range []string{fake.Line("compact"), fake.Line("send_message", "x", fake.Obj{"trigger_turn": false})} {
		s.Has(s.Call(s.Session().Context(t.Context()), "peek", fake.Obj{"code": program}).Text, "a read-only tool cannot do that")
	}
}
