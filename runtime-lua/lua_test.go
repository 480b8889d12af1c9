package lua_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/plugintest"
	lua "kcode.invalid/kcode.git/runtime-lua"
)

// recorder is a host that notes each call, and answers from a script.
type recorder struct {
	mu      sync.Mutex
	calls   []string
	replies map[string]string
}

func (r *recorder) host(_ context.Context, name string, args json.RawMessage) (json.RawMessage, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.calls = append(r.calls, name+string(args))
	if problem, refused := strings.CutPrefix(r.replies[name], "!"); refused {
		return nil, errors.New(problem)
	}
	return json.RawMessage(r.replies[name]), nil
}

func load(t testing.TB, dialect abi.Dialect, source string, host abi.HostFunc) (abi.Program, error) {
	in, err := lua.Runtime{}.Load(t.Context(), &abi.Code{API: plugintest.API(dialect), Entry: "main.lua", Files: map[string][]byte{
		"main.lua":          []byte(source),
		"lib/text/init.lua": []byte(`loads = (loads or 0) + 1; return {name = ...}`),
		"lib/broken.lua":    []byte("\nlocal x = = 1"),
	}}, host)
	if err == nil {
		t.Cleanup(func() { in.Close() })
	}
	return in, err
}

func TestWhatReachesTheHost(t *testing.T) {
	replies := map[string]string{"kv_get": `{"$bytes":"/w=="}`, "on": "7", "request_capabilities": `{"exec":true,"session_write":false}`}
	for _, c := range []struct {
		dialect      abi.Dialect
		source, want string
	}{
		{abi.Kcode, `kcode.kv_set(1/3, kcode.kv_get("k") .. "!")`, `kv_get["k"] kv_set["0.33333333333333",{"$bytes":"/yE="}]`},
		{abi.Kcode, `kcode.log(("a"):gsub("a", "b")); print(1, nil); io.write("x", 2, "\n")`, `log["b"] log["1\tnil"] log["x2"]`},
		{abi.Kcode, `kcode.run_tool("x", {}); kcode.run_tool("x", {list = {}})`, `run_tool["x",{}] run_tool["x",{"list":[]}]`},
		{abi.Kcode, `kcode.fetch("u", {method = "PUT", body = "\255"}); kcode.fetch("u", {body = "é"})`, `fetch["u",{"method":"PUT","body":{"$bytes":"/w=="}}] fetch["u",{"body":"é"}]`},
		{abi.Kcode, `kcode.on_tool(print); kcode.on_input(type); kcode.on_input(print)`, `on_tool[{"$fn":"0"}] on_input[{"$fn":"1"}] on_input[{"$fn":"0"}]`},
		{abi.Kcode, `print(require("lib.text").name, require("lib/text") == require("lib.text"), loads, require("string") == string, kage)`, `log["lib.text\ttrue\t1\ttrue\tnil"]`},
		{abi.Kcode, `print(kcode.json.encode(kcode.json.decode('\239\187\191{"a":{}}')), kcode.now_ms() > 1e12)`, `log["{\"a\":{}}\ttrue"] now_ms[]`},
		{abi.Kage, `print(kage.json.encode({a = {}, f = print}))`, `log["info","{\"a\":{},\"f\":null}"]`},
		{abi.Kage, `kage.on("x", print)()`, `on["x",{"$fn":"0"}] off[7]`},
		{abi.Kage, `local before = kage.exec; kage.request_capabilities({"exec"}); print(before, type(kage.exec), kage.session.entries)`,
			`request_capabilities[["exec"]] log["info","nil\tfunction\tnil"]`},
	} {
		r := &recorder{replies: replies}
		if _, err := load(t, c.dialect, c.source, r.host); err != nil || strings.Join(r.calls, " ") != c.want {
			t.Errorf("%s\n got %s, %v\nwant %s", c.source, r.calls, err, c.want)
		}
	}
}

func TestMistakesNameTheLineAndTheFix(t *testing.T) {
	r := &recorder{replies: map[string]string{"kv_get": "!add kv = true"}}
	for source, want := range map[string]string{
		`kcode.kv_get("a")`:                "main.lua:2: add kv = true",
		`kcode:log("a")`:                   "main.lua:2: kcode.log: call it with a dot, not a colon",
		`kcode.regster_tool()`:             "main.lua:2: attempt to call 'regster_tool' (a nil value)",
		`kcode.run_tool("x", {f = print})`: "main.lua:2: kcode.run_tool: in args, the value at f cannot be JSON: it is a function",
		`kcode.json.decode("{")`:           "main.lua:2: kcode.json.decode: invalid JSON at byte 1: unexpected end of JSON input",
		`require("lib.broken")`:            "lib/broken.lua:2: unexpected symbol near '='",
		`io.open("a")`:                     "main.lua:2: io.open is not available to plugins; use kcode.fs_read and kcode.fs_write",
		`os.getenv("A")`:                   "main.lua:2: os.getenv is not available to plugins; use kcode.settings.get",
		`kage.store.get("a")`:              "main.lua:2: kage.store.get is not available in kcode, which has only a part of kage's API; see docs/kage.md",
	} {
		dialect := abi.Kcode
		if strings.HasPrefix(source, "kage") {
			dialect = abi.Kage
		}
		if _, err := load(t, dialect, "\n"+source, r.host); err == nil || err.Error() != want {
			t.Errorf("%s\n got %v\nwant %s", source, err, want)
		}
	}
}

func TestTheSandboxHasNoWayOut(t *testing.T) {
	const source = `
		for _, name in ipairs{"package", "_printregs", "channel", "getfenv", "setfenv", "newproxy"} do assert(_G[name] == nil, name) end
		assert(string.dump == nil and next(debug) == "traceback" and next(debug, "traceback") == nil)
		local allowed = {clock = true, date = true, difftime = true, time = true, write = true}
		for _, library in ipairs{os, io, {dofile = dofile, loadfile = loadfile, load = load, loadstring = loadstring, module = module}} do
			for name, f in pairs(library) do
				assert(allowed[name] or select(2, pcall(f, "x")):find("is not available"), name)
			end
		end`
	if _, err := load(t, abi.Kcode, source, new(recorder).host); err != nil {
		t.Fatal(err)
	}
}

func TestEveryFunctionOfTheTableIsBoundAndStubbed(t *testing.T) {
	for _, dialect := range []abi.Dialect{abi.Kcode, abi.Kage, abi.Test} {
		stub := string(lua.Runtime{}.Stubs([]abi.API{plugintest.API(dialect)})[".types/"+string(dialect)+".lua"])
		r := &recorder{replies: map[string]string{"request_capabilities": `{"exec":true,"session_write":true}`}}
		checks := "if kage then kage.request_capabilities({}) end\n"
		for _, f := range plugintest.API(dialect).Functions {
			checks += fmt.Sprintf("assert(type(%s.%s) == 'function', %[2]q)\n", dialect, f.Name)
		}
		for _, source := range []string{checks, stub + checks} {
			if _, err := load(t, dialect, source, r.host); err != nil {
				t.Errorf("%s: %v", dialect, err)
			}
		}
	}
}

func TestHandlerResults(t *testing.T) {
	for _, c := range []struct{ role, body, want string }{
		{"tool", `return {got = ..., none = {}}`, `{"got":{"id":12345678901234567890},"none":[]}`},
		{"tool", `return {}`, `{}`},
		{"tool", ``, `null`},
		{"tool", `return nil, "no such note"`, `no such note`},
		{"gate", `return nil, "unread"`, `null`},
		{"event", `return print`, ``},
		{"tool", `local t = {}; t.me = t; return t`, `main.lua:1: in the handler's result, the value at me cannot be JSON: it is a table that contains itself`},
	} {
		r := new(recorder)
		in, err := load(t, abi.Kcode, "kcode.on_tool(function(...) "+c.body+" end)", r.host)
		if err != nil {
			t.Fatal(err)
		}
		got, err := in.Invoke(t.Context(), abi.Invocation{Handler: "0", Role: abi.Role(c.role), Args: []byte(`[{"id":12345678901234567890}]`)}, r.host)
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != c.want {
			t.Errorf("%s: got %s, want %s", c.body, got, c.want)
		}
	}
}

// Each invocation waits in the host, inside a pcall inside a coroutine, until all have arrived there.
func TestInvocationsOverlapWhileTheyWait(t *testing.T) {
	const n = 8
	in, err := load(t, abi.Kcode, `local count = 0
		kcode.on_tool(function(mine)
			count = count + 1
			local _, reply = coroutine.wrap(function() coroutine.yield(pcall(kcode.run_tool, "x")) end)()
			return {mine, reply, count}
		end)`, new(recorder).host)
	if err != nil {
		t.Fatal(err)
	}
	var arrived, finished sync.WaitGroup
	arrived.Add(n)
	for i := range n {
		finished.Go(func() {
			got, err := in.Invoke(t.Context(), abi.Invocation{Handler: "0", Args: fmt.Appendf(nil, "[%d]", i)},
				func(context.Context, string, json.RawMessage) (json.RawMessage, error) {
					arrived.Done()
					arrived.Wait()
					in.Close() // a host may, and it must leave a coroutine that is waiting alone
					return fmt.Append(nil, i), nil
				})
			if want := fmt.Sprintf("[%d,%[1]d,%d]", i, n); string(got) != want {
				t.Errorf("got %s, %v; want %s", got, err, want)
			}
		})
	}
	finished.Wait()
}

// A host replays a top level that made no call but registrations, so one that could differ has to make another.
func TestATopLevelThatCouldDifferSaysSo(t *testing.T) {
	for source, want := range map[string]string{
		"local x = 1": "", "os.time()": "now_ms[]", "os.date()": "now_ms[]", "os.clock()": "now_ms[]", "math.random()": "now_ms[]", "kcode.now_ms()": "now_ms[]",
	} {
		var calls string
		_, err := load(t, abi.Kcode, source, func(_ context.Context, name string, args json.RawMessage) (json.RawMessage, error) {
			calls += name + string(args)
			return nil, nil
		})
		if err != nil || calls != want {
			t.Errorf("%s made the calls %q (%v), want %q", source, calls, err, want)
		}
	}
}

func TestAFunctionIsForgottenOnceTheHostHoldsItNoMore(t *testing.T) {
	r := new(recorder)
	program, err := load(t, abi.Kcode, `local function f() return 1 end; kcode.on_tool(f); kcode.on_tool(f)`, r.host)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"1 <nil>", ` there is no handler "0"`} {
		got, err := program.Invoke(t.Context(), abi.Invocation{Handler: "0", Released: []string{"0"}}, r.host)
		if got := fmt.Sprintf("%s %v", got, err); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
