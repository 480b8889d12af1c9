package wasm_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/plugintest"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/core/worker"
	wasm "kcode.invalid/kcode.git/runtime-wasm"
)

// These tests run guests as kcode does: in a confined worker, behind the real host API.

type object = map[string]any

const manifestHead = "name = 'w'\nversion = '0.1.0'\ndescription = 'd'\nkind = 'Wasm'\n"

func inWorker(t *testing.T, module []byte, manifest string, limits config.PluginLimits) *plugintest.Plugin {
	dir := filepath.Join(t.TempDir(), "w")
	write(t, filepath.Join(dir, "main.wasm"), module)
	write(t, filepath.Join(dir, "plugin.toml"), []byte(manifestHead+manifest))
	return plugintest.Open(t, dir, &plugin.RigOptions{Runtimes: []plugin.Runtime{wasm.Runtime{}}, Home: scratch, Limits: limits})
}

func TestARunawayCostsOneCall(t *testing.T) {
	const (
		binaryTree = `(func $f (param i32) (if (local.get 0) (then
			(call $f (i32.sub (local.get 0) (i32.const 1))) (call $f (i32.sub (local.get 0) (i32.const 1))))))`
		fillMemory = `(loop (memory.fill (i32.mul (memory.grow (i32.const 16)) (i32.const 65536)) (i32.const 1) (i32.const 0x100000)) (br 0))`
		growTable  = `(loop (drop (table.grow $t (ref.func $f) (i32.const 1000000))) (br 0))`
	)
	for _, tc := range []struct {
		name, fields, body, want string
		time                     time.Duration
		memoryMB                 int
	}{
		{"loop", "", "(loop (br 0))", "endless loop", 100 * time.Millisecond, 128},
		{"recursion without a loop", binaryTree, "(call $f (i32.const 60))", "endless loop", 100 * time.Millisecond, 128},
		{"endless recursion", "(func $f (call $f))", "(call $f)", "main.wasm: stack overflow; look for recursion", time.Minute, 512},
		// Either the engine or the watchdog notices first, and both give the same advice.
		{"endless recursion under a low limit", "(func $f (call $f))", "(call $f)", "look for recursion without end", time.Minute, 8},
		{"memory", "", fillMemory, "out of memory", time.Minute, 32},
		{"table", "(table funcref (elem $f)) (table $t 0 funcref) (func $f)", growTable, "out of memory", time.Minute, 32},
	} {
		t.Run(tc.name, func(t *testing.T) {
			g := text{fields: tc.fields, invoke: "(if (i32.gt_u (local.get $arg_size) (i32.const 2)) (then " + tc.body + "))" + echo}
			p := inWorker(t, g.source(), "", config.PluginLimits{ToolTime: tc.time, HookTime: time.Second, MemoryMB: tc.memoryMB})
			contains(t, p.Call("t", object{"run": "away"}).Text, tc.want)
			equal(t, p.Call("t", object{}).Text, "{}")
		})
	}
}

func TestAnImportWithoutItsGrantNamesTheCapability(t *testing.T) {
	const one, two, result = "(param i32 i32)", "(param i32 i32 i32 i32)", " (result i64)"
	for _, tc := range []struct{ name, signature, capability string }{
		{"kv_get", one + result, "kv"}, {"kv_set", two, "kv"}, {"kv_delete", one, "kv"}, {"kv_list", one + result, "kv"},
		{"notify", two, "notify"}, {"inject", one, "inject"}, {"fs_read", one + result, "fs.read"}, {"fetch", one + result, "net.http"},
	} {
		g := text{
			imports: fmt.Sprintf(`(import "kcode" %q (func $f %s))`, tc.name, tc.signature),
			invoke:  "(call $f" + strings.Repeat(" <x>", strings.Count(tc.signature, "i32")/2) + ") return",
		}
		contains(t, inWorker(t, g.source(), "", config.PluginLimits{}).Call("t", object{}).Text, fmt.Sprintf("needs the capability %q", tc.capability))
	}
}

func TestCallReachesEveryFunctionAndEveryGrantHolds(t *testing.T) {
	// The guest takes the function's name from {"f":"NAME"}.
	g := text{invoke: `(call $reply (call $call (i32.add (local.get $arg) (i32.const 6)) (i32.sub (local.get $arg_size) (i32.const 8)) <[]>))`}
	p := inWorker(t, g.source(), "", config.PluginLimits{})
	for _, f := range plugintest.API(abi.Kcode).Functions {
		got := p.Call("t", object{"f": f.Name}).Text
		if f.Capability != "" {
			contains(t, got, fmt.Sprintf("%s needs the capability %q", f.Name, f.Capability))
		} else if strings.Contains(got, "no function") {
			t.Error(got)
		}
	}
	contains(t, p.Call("t", object{"f": "kv_gett"}).Text, "no function")
}

func TestATextGuestGatesItsOwnCall(t *testing.T) {
	p := inWorker(t, text{
		register: `(call $register_tool <t> <d>) (drop (call $call <on_tool> <['gate']>))`,
		// The gate refuses what is longer than the outer call.
		invoke: `(if (i32.eq (local.get $name_size) (i32.const 1))
			(then (call $reply (call $call <run_tool> <['inner', {'padding': 'xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx'}]>)))
			(else (if (i32.gt_u (local.get $arg_size) (i32.const 90)) (then (call $result <{'veto': 'too long'}> (i32.const 0))))))`,
	}.source(), "[capabilities]\ntool-gate = true\nrun-tool = true", config.PluginLimits{})
	p.StubTool("inner", tool.Result{Text: "ran"})
	contains(t, p.Call("t", object{}).Text, "w: too long")
}

const everyGrant = `[capabilities]
kv = true
hooks = true
notify = true
inject = true
run-tool = true
input-transform = true
tool-gate = true
ui = true
"fs.read" = ["*.txt"]
"fs.write" = ["*.txt"]
"net.http" = ["example.com"]
[settings.greeting]
type = "string"
default = "Hi"
`

func TestAGoGuestDoesAllThatLuaCan(t *testing.T) {
	p := inWorker(t, goGuest(t), everyGrant, config.PluginLimits{})
	host := func(name string, args ...any) string { return p.Call("host", object{"name": name, "args": args}).Text }
	do := func(name string, args ...any) string {
		var result any
		p.Do(&result, name, args...)
		return fmt.Sprint(result)
	}

	equal(t, p.Call("greet", object{"name": "Ada"}).Text, "Hi, Ada")
	contains(t, p.Call("greet", object{}).Text, "name")
	equal(t, p.Command("/shout hello").Text, "HELLO")
	contains(t, do("input", "now !t"), "now run the tests")
	contains(t, do("intercept", "core.tool.error", object{"tool": "hinted"}), "try again")
	p.Emit("demo.ping", object{"n": 1})
	do("tick", "5m")
	for _, want := range []string{`{"n":1`, "title:demo.ping", "title:pulse"} {
		contains(t, do("notifications"), want)
	}

	equal(t, p.Call("bytes", object{}).Text, "[[]byte{0xff, 0x0, 0xfe} []byte{0xc3, 0xa9} []byte{}] true")
	host("fs_write", "a.txt", "é")
	equal(t, host("fs_read", "a.txt"), `{"value":"é"}`)
	p.StubFetch("https://example.com/", 201, "made")
	contains(t, host("fetch", "https://example.com/x", object{"method": "POST"}), `"status":201`)
	p.Answer("b")
	equal(t, host("ui.select", "Pick", []string{"a", "b"}), `{"value":"b"}`)
	contains(t, host("spawn_subagent", object{"prompt": "x"}), `needs the capability "spawn-subagent"`)

	// These calls pass through the guest's own gate, and the last reaches its own tool.
	p.StubTool("inner", tool.Result{Text: "ran"})
	contains(t, host("run_tool", "inner", object{"word": "fine"}), `"text":"ran"`)
	contains(t, host("run_tool", "inner", object{"word": "forbidden"}), "w: Hi: not for plugin")
	contains(t, host("run_tool", "greet", object{"name": "me"}), `"text":"Hi, me"`)

	// A chain of calls to itself is cut by dispatch, before its instances use up the memory.
	chain := []any{"greet", object{"name": "deep"}}
	for range 10 {
		chain = []any{"host", object{"name": "run_tool", "args": chain}}
	}
	if got := host("run_tool", chain...); !strings.Contains(got, "8") || strings.Contains(got, "memory") || strings.Contains(got, "Hi, deep") {
		t.Error(got)
	}
	equal(t, do("warnings"), "[]")
	equal(t, strings.Join(p.Logs(), "|"), "loading")

	if seals, _ := filepath.Glob(filepath.Join(scratch, "cache/wasm/*/v1/*/*.seal")); len(seals) == 0 && cachesInWorkers(t) {
		t.Error("the worker left nothing in the cache")
	}
}

func TestTheStarterValidatesUnderAnyName(t *testing.T) {
	for _, name := range []string{"a", "my_plugin-2", strings.Repeat("n", 64)} {
		dir := filepath.Join(t.TempDir(), name)
		if _, err := plugin.Scaffold(dir, plugin.Wasm, wasm.Runtime{}); err != nil {
			t.Fatal(err)
		}
		p := plugintest.Open(t, dir, &plugin.RigOptions{Runtimes: []plugin.Runtime{wasm.Runtime{}}})
		equal(t, p.Call(name[:min(len(name), 59)]+"_echo", object{"a": 1}).Text, `{"a":1}`)
		contains(t, p.Command("/"+name+" hello").Prompt, "hello")
		var warnings []string
		p.Do(&warnings, "warnings")
		equal(t, strings.Join(warnings, "\n"), "")
	}
}

// cachesInWorkers is false where seccomp without Landlock leaves a worker no folder at all.
func cachesInWorkers(t *testing.T) bool {
	w, err := worker.Start(t.Context(), "plugin", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer w.Kill()
	return slices.Contains(w.Guards(), "landlock") || !slices.Contains(w.Guards(), "seccomp")
}
