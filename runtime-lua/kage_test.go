package lua_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/plugin/plugintest"
	lua "kcode.invalid/kcode.git/runtime-lua"
)

func TestKageCapabilitiesNeedGrantAndRequest(t *testing.T) {
	const show = `print(type(kage.exec), type(kage.session.fork_to))`
	a := start(t, show+`
		print(kage.json.encode(kage.request_capabilities{"exec", "session_write", "context", "crypto"}))
		print(pcall(kage.request_capabilities, {"exce"}))
		kage.on_terminal_input(print)()
		`+show+commands("late", `return tostring(kage.request_capabilities{"exec"}.exec)`, "write", `pcall(kage.fs.write, "a", "b")`), `"exec"`)
	a.equal(a.events(event.PluginLog), `nil	nil
{"context":true,"crypto":false,"exec":true,"session_write":false}
false	request_capabilities: unknown capability "exce" (did you mean "exec"?)
function	nil`)
	a.equal(a.submit("/late")+a.submit("/write"), "false")
	warnings := a.events(event.Warning)
	for _, missing := range []string{"session_write", "input-transform", "fs_write"} {
		a.contains(warnings, `put p = ["exec", "`+missing+`"] under [plugins.capabilities]`)
	}
	if a.display().Key != nil {
		t.Error("it watches keys without the grant")
	}
}

func TestKageTools(t *testing.T) {
	const source = `
		local results = {"text", 1.5, true, {text = "no", is_error = true}, {text = "a", structured = {n = 1}}, {error = "data", none = {}}}
		kage.register_tool{name = "give", description = "d", schema = {type = "object", properties = {}, required = {}},
			execute = function(input) return results[input.n] or error("out of range") end}
		for _, risk in ipairs{"read", "write"} do
			kage.register_tool{name = risk, description = "d", risk = risk, execute = function() kage.fs.write("out/a", "b") end}
		end
		kage.override_tool{name = "grep", description = "d", execute = function() return "mine" end}
		kage.override_tool{name = "absent", description = "d", execute = print}`
	a := start(t, source, `"fs_write"`, "config.toml", "permissions.allow = ['write']")
	a.contains(a.events(event.Warning), `no built-in tool is named "absent"`)
	for i, want := range []string{"text  false", "1.5  false", "true  false", "no  true", `a {"n":1} false`, `{"error":"data","none":{}} {"error":"data","none":{}} false`, `plugin "p": p.lua:4: out of range  true`} {
		got := a.call("give", fmt.Sprintf(`{"n":%d}`, i+1))
		a.equal(fmt.Sprintf("%s %s %v", got.Text, got.Structured, got.IsError), want)
	}
	a.contains(a.call("read", "{}").Text, "a read-only tool cannot do that")
	a.equal(a.call("write", "{}").Text, "")
	written, _ := os.ReadFile(filepath.Join(a.root, "out", "a"))
	a.equal(string(written), "b")
	a.equal(a.call("grep", `{"pattern":"llo"}`).Text, "mine")

	a = start(t, source, "", "policy.toml", "plugins.deny_capabilities = ['replace-builtin']")
	a.contains(a.events(event.Warning), "policy.toml")
	a.contains(a.call("grep", `{"pattern":"llo"}`).Text, "héllo")
}

func TestKageCommandsParseTheirArguments(t *testing.T) {
	a := start(t, `
		kage.register_command{name = "paint", aliases = {"p"}, description = "d",
			args = {{name = "colour", kind = "choice", choices = {"red", "blue"}}, {name = "note", kind = "text", optional = true}},
			handler = function(raw, ctx, parsed) return {text = raw .. " " .. tostring(ctx) .. " " .. kage.json.encode(parsed), is_error = parsed.colour == "blue"} end}
		kage.override_command{name = "plugins", description = "d", handler = function() return "mine" end}
		print(pcall(kage.register_command, {name = "bad", args = {{name = "n", kind = "number"}}, handler = print}))
		print(pcall(kage.notify, "x", "loud")); kage.ui.notify("careful", "warn")`, "")
	a.equal(a.submit("/p red  two words"), `red  two words nil {"colour":"red","note":"two words"}`)
	for name, want := range map[string]string{"/paint": "[{red } {blue }]", "/plugins": "[{p loaded} {reload } {set } {enable } {disable }]"} {
		command, _ := a.host.Command(name)
		a.equal(fmt.Sprint(command.Choices(a.session)), want)
	}
	a.contains(a.submit("/paint blue"), `error: plugin "p": blue`)
	a.equal(a.submit("/paint"), "error: colour is missing; the command is /paint red|blue [NOTE]")
	a.contains(a.events(event.Warning), "the command /plugins is only /")
	a.equal(a.events(event.PluginNotify), "careful")
	logged := a.events(event.PluginLog)
	for _, want := range []string{`the kind "number"`, "use info, warning or error", "warning: careful"} {
		a.contains(logged, want)
	}
}

func TestKageHTTPAndDialogs(t *testing.T) {
	path := filepath.Join(t.TempDir(), "p.lua")
	must(t, os.WriteFile(path, []byte(commands(
		"get", `return kage.json.encode(kage.http.get("https://api.example/a", {max_bytes = 3}))`,
		"ask", `local _, size = pcall(kage.ui.select, "Size", {"s", {label = "l", value = {n = 2}}})
			return kage.json.encode{size, kage.ui.confirm("Sure?"), kage.ui.input("Name"), kage.ui.editor("Note") or "none"}`,
	)+`; kage.register_keybinding({key = "Alt+Control+J"}, function() return "pressed" end); kage.register_keybinding("f5", print)()`), 0o600))
	p := plugintest.Open(t, path, &plugin.RigOptions{Runtimes: []plugin.Runtime{lua.Runtime{}}})
	p.Do(nil, "grant", []string{"net"})
	p.StubFetch("https://api.example/", 201, "abcdef")
	for _, answer := range []any{"l", true, "Ada"} {
		p.Answer(answer)
	}
	var pressed plugintest.Output
	p.Do(&pressed, "key", "ctrl+alt+j")
	got := fmt.Sprint(p.Command("/get").Text, p.Command("/ask").Text, pressed.Text)
	if want := `{"body":"abc","content_type":"","status":201,"truncated":true}[{"n":2},true,"Ada","none"]pressed`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestTheOtherDialectIsExplained(t *testing.T) {
	a := start(t, `kcode.log("hi")`, "", "plugins/q/main.lua", `kage.log("info", "hi")`, "plugins/q/plugin.toml", "name = 'q'\nversion = '1.0.0'\nkind = 'Lua'")
	warnings := a.events(event.Warning)
	a.contains(warnings, "p.lua:1: attempt to index 'kcode' (a nil value) with key 'log': a single NAME.lua has only kage")
	a.contains(warnings, "a plugin with a manifest uses kcode")
}

func TestKageDisplay(t *testing.T) {
	a := start(t, `
		kage.ui.set_header(function() return "replaced" end)
		kage.ui.set_header(function(width) return {{"w", {text = tostring(width), fg = "cyan"}}} end)
		kage.ui.set_footer(function() error("bad footer") end)
		kage.set_status("a", 1); kage.set_status("b", "x"); kage.clear_status("b")
		for i, key in ipairs{"one", "two", "one"} do kage.register_widget{key = key, render = function() return key .. i end} end
		kage.register_widget{key = "broken", render = function() kage.ui.confirm("?") end}
		kage.register_block_renderer("p:card", function(block) return block.kind .. block.text .. block.width end)
		kage.add_autocomplete_provider{name = "old", complete = function(prefix, draft) return {{value = prefix .. draft.cursor}} end}
		kage.add_autocomplete_provider{name = "new", complete = function(prefix) return prefix == ":" and {{value = "smile"}} or {} end}
		local off = kage.on_terminal_input(function(key) return key.ctrl and key.char == "g" end)`+
		commands("clear", `kage.ui.set_header(nil); kage.register_block_renderer("p:card", nil); off()`), `"input-transform"`)
	ctx, d := t.Context(), a.display()
	a.equal(fmt.Sprint(d.Header(ctx, 80)), "[[{w   false false false false} {80 cyan  false false false false}]] <nil>")
	a.equal(fmt.Sprint(d.Footer(ctx, 80)), "[] p.lua:4: bad footer")
	a.equal(fmt.Sprint(d.Status), "map[a:1]")
	a.equal(fmt.Sprint(d.Widgets(ctx, 80)), "[two2 one3] <nil>")
	a.contains(a.events(event.Warning), "cannot be used while the plugin loads or draws")
	a.contains(fmt.Sprint(d.Renderers["p:card"](ctx, map[string]any{"text": "!"}, 9)), "p:card!9")
	a.equal(fmt.Sprint(d.Complete(ctx, "a :", 3)), "[{smile smile  2 3}] <nil>")
	a.equal(fmt.Sprint(d.Complete(ctx, "a b", 3)), "[{b3 b3  2 3}] <nil>")
	a.equal(fmt.Sprint(d.Key(ctx, "ctrl+g"))+fmt.Sprint(d.Key(ctx, "g")), "true <nil>false <nil>")
	a.submit("/clear")
	if d = a.display(); d.Header != nil || len(d.Renderers) > 0 || d.Key != nil {
		t.Errorf("something is left: %+v", d)
	}
}

func TestKagePluginsOutliveTheirWorker(t *testing.T) {
	a := start(t, `kage.on("agent_end", function() print("ended") end)`+
		commands("flood", `local t = {}; for i = 1, 1e6 do t[i] = ("x"):rep(2^20) .. i end`), "", "config.toml", "plugin_limits.memory_mb = 32")
	a.contains(a.submit("/flood"), "memory")
	a.submit("hi")
	a.equal(a.events(event.PluginLog), "ended")
}

func TestALargeKeyTakesLittleMemoryInAWorker(t *testing.T) {
	a := start(t, commands("sparse", `local seen = {}; seen[60000000] = true; return next(seen)`), "")
	a.equal(a.submit("/sparse"), "60000000")
}

func TestArgumentsOfTheWrongTypeAreRefusedAtOnce(t *testing.T) {
	for call, want := range map[string]string{
		`kage.on("agent_end", "finish")`:                  `in handler, "finish" is a string; pass the function itself`,
		`kage.ui.set_header("0")`:                         "pass the function itself",
		`kage.register_tool{name = "t", execute = "run"}`: "pass the function itself",
		`kage.session.fork_to(5)`:                         "at: must be a string",
		`kage.session.append_entry(5)`:                    "kind: must be a string",
		`kage.ui.select(5, {"a"})`:                        "title: must be a string",
		`kage.exec{cmd = "go", args = {5, true}}`:         "item 2 of args is a boolean",
		`kage.exec{cmd = "go version"}`:                   "the rest goes in args",
		`kage.fs.read("missing")`:                         `fs.read: "missing": `,
	} {
		a := start(t, `kage.request_capabilities{"session_write", "exec"}`+commands("try", call), `"session_write", "exec"`)
		a.contains(a.submit("/try"), want)
	}
}

func TestLogTakesAnyValue(t *testing.T) {
	a := start(t, `local loop = {}; loop.loop = loop
		for _, value in ipairs{1, {b = 2}, setmetatable({}, {__tostring = function() return "mine" end}), loop, print} do
			kage.log("info", value)
		end`, "")
	logged := a.events(event.PluginLog)
	a.contains(logged, "1\n{\"b\":2}\nmine\ntable: ")
	a.contains(logged, "\nfunction: ")
}
