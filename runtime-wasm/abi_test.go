package wasm_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core/plugin/abi"
	wasm "kcode.invalid/kcode.git/runtime-wasm"
	"kcode.invalid/kcode.git/runtime-wasm/internal/wat"
)

const echo = "(call $result (local.get $arg) (local.get $arg_size) (i32.const 0))"

func binary(t testing.TB, source []byte) []byte {
	module, err := wat.Assemble("main.wasm", source)
	if err != nil {
		t.Fatal(err)
	}
	return module
}

func TestTextAndBinaryBehaveAlike(t *testing.T) {
	source := text{invoke: echo}.source()
	for _, module := range [][]byte{source, binary(t, source), []byte("\ufeff" + strings.ReplaceAll(string(source), "\n", "\r\n"))} {
		p := load(t, codeOf(module), nil)
		equal(t, p.take(), `register_tool ["t","A tool","t"]`)
		equal(t, p.tool(t.Context(), "t", `{"é":[1,2.50,12345678901234567890]}`), `{"é":[1,2.50,12345678901234567890]}`)
	}
}

func jsonGuest(manifest string) []byte {
	return withStrings(`(module ` + allocator + `
		(func $pack (param i32 i32) (result i64)
			(i64.or (i64.shl (i64.extend_i32_u (local.get 0)) (i64.const 32)) (i64.extend_i32_u (local.get 1))))
		(func (export "register") (result i64) (call $pack <` + manifest + `>))
		(func (export "invoke") (param i32 i32) (result i64) (call $pack (local.get 0) (local.get 1)))`)
}

func TestTheJSONConvention(t *testing.T) {
	p := load(t, codeOf(jsonGuest(`{'tools':[{'name':'a','description':'A'},{'name':'b','schema':{'type':'object'},'read_only':true}]}`)), nil)
	equal(t, p.take(), `register_tool ["a","A","a",{"read_only":false}]`+"\n"+
		`register_tool ["b","","b",{"read_only":true,"schema":{"type":"object"}}]`)
	equal(t, p.tool(t.Context(), "b", `{"n":1}`), `{"name":"b","args":{"n":1}}`)
	equal(t, p.tool(t.Context(), "cron", ``), `{"name":"cron","args":null}`)
	equal(t, p.take(), "")
}

// The signatures here are the ABI: a change to the host API table must not move them.
func TestNamedImports(t *testing.T) {
	const one, two, result = "(param i32 i32)", "(param i32 i32 i32 i32)", " (result i64)"
	for _, tc := range []struct{ name, signature, args, answer, asked, got string }{
		{"log", one, "<hi>", "", `["hi"]`, ""},
		{"inject", one, "<wake>", "", `["wake"]`, ""},
		{"notify", two, "<a> <b>", "", `["a","b"]`, ""},
		{"kv_set", two, `<k> <\ff>`, "", `["k",{"$bytes":"/w=="}]`, ""},
		{"kv_delete", one, "<k>", "", `["k"]`, ""},
		{"kv_get", one + result, "<k>", `"a\"b"`, `["k"]`, `"a\"b"`},
		{"kv_get", one + result, "<k>", `""`, `["k"]`, `""`},
		{"kv_get", one + result, "<k>", `null`, `["k"]`, "absent"},
		{"kv_list", one + result, "<>", `["k"]`, `[""]`, `"[\"k\"]"`},
		{"fs_read", one + result, "<f>", `{"$bytes":"/wA="}`, `["f"]`, `{"$bytes":"/wA="}`},
		{"fetch", one + result, "<u>", `{"status":200}`, `["u"]`, `"{\"status\":200}"`},
	} {
		// The guest passes what it got to kv_set, where the test can see it.
		g := text{
			imports: fmt.Sprintf(`(import "kcode" %q (func $f %s)) (import "kcode" "kv_set" (func $show %s))`, tc.name, tc.signature, two),
			invoke:  "(call $f " + tc.args + ")",
		}
		want := tc.name + " " + tc.asked
		if tc.got != "" {
			g.invoke = "(local $v i64) (if (i64.ne (local.tee $v " + g.invoke + ") (i64.const -1)) (then (call $show <got> (call $unpack (local.get $v)))))"
		}
		if tc.got != "" && tc.got != "absent" {
			want += "\nkv_set [\"got\"," + tc.got + "]"
		}
		p := load(t, codeOf(g.source()), map[string]string{tc.name: tc.answer})
		p.take()
		equal(t, p.tool(t.Context(), "t", "{}"), "")
		equal(t, p.take(), want)
	}
}

func TestResultsAndFaults(t *testing.T) {
	answers := map[string]string{"ui.confirm": "true", "kv_get": `!needs the capability "kv"`}
	for _, tc := range []struct{ fields, invoke, want string }{
		{"", "", ""},
		{"", "(call $reply (call $call <ui.confirm> <['Sure?']>))", "true"},
		{"", "(call $reply (call $call <ui.status> <>))", ""},
		{"", "(call $reply (call $try_call <ui.confirm> <{'title':'x'}>))", `{"value":true}`},
		{"", "(call $reply (call $try_call <ui.status> <[]>))", `{"value":null}`},
		{"", "(call $reply (call $try_call <kv_get> <['k']>))", `{"error":"needs the capability \"kv\""}`},
		{"", "(call $result <'no'> (i32.const 1))", `{"error":"no"}`},
		{"", "(call $result <{'error':'no'}> (i32.const 1))", `{"error":"no"}`},
		{"", "(call $result <plain words> (i32.const 1))", `{"error":"plain words"}`},
		{"", "(call $result <> (i32.const 1))", `{"error":"the handler failed without a message"}`},

		{"", "(call $reply (call $call <kv_get> <['k']>))", `error: main.wasm: needs the capability "kv"`},
		{"(func $deep unreachable)", "(call $deep)", "error: main.wasm: trap: unreachable (in $deep, from invoke)"},
		{"(func $_RNvCs1a_7___rustc12___rust_abort unreachable) (func $_RNvNtCs2b_3own4text5parse (call $_RNvCs1a_7___rustc12___rust_abort))" +
			"(func $_ZN3own3run17h0123456789abcdefE (call $_RNvNtCs2b_3own4text5parse))",
			"(call $_ZN3own3run17h0123456789abcdefE)", "error: main.wasm: trap: unreachable (in own::text::parse, from own::run, from invoke)"},
		{"", "(drop (i32.div_u (i32.const 1) (i32.const 0)))", "error: main.wasm: trap: integer divide by zero (in invoke)"},
		{"", "(drop (i32.load (i32.const 65535)))", "error: main.wasm: trap: out of bounds memory access (in invoke)"},
		{"(func $f (call $f))", "(call $f)", "error: main.wasm: stack overflow; look for recursion without end"},
		{"", "(loop (br_if 0 (i32.ne (memory.grow (i32.const 1)) (i32.const -1)))) unreachable",
			"error: main.wasm: out of memory: the limit is 64 MB (plugin_limits.memory_mb)"},
		{"", "(call $result (i32.const -1) (i32.const 2) (i32.const 0))",
			"error: main.wasm: set_invoke_result was given 2 bytes at 0xffffffff, which is out of range for a memory of 65536 bytes"},
		{"", "(call $reply (call $call <log> (i32.const 0) (i32.const 65537)))",
			"error: main.wasm: call was given 65537 bytes at 0x0, which is out of range for a memory of 65536 bytes"},
		{"", "(call $result <hello> (i32.const 0))",
			`error: main.wasm: the result is not JSON (invalid character 'h' looking for beginning of value, at byte 1): "hello"`},
		{"", `(call $result <'\ff'> (i32.const 0))`, `error: main.wasm: the result is not UTF-8: "\"\xff\""`},
		{"", "(call $reply (call $call <log> <[>))", `error: main.wasm: the argument list of log is not JSON (unexpected end of JSON input, at byte 1): "["`},
		{"", `(call $reply (call $call <\ff> <>))`, `error: main.wasm: call: the name "\xff" is not UTF-8`},
	} {
		p := load(t, codeOf(text{fields: tc.fields, invoke: tc.invoke}.source()), answers)
		for range 2 { // the second call shows that the first has left nothing behind
			equal(t, p.tool(t.Context(), "t", "{}"), tc.want)
		}
	}
}

func TestLoadNamesWhatIsWrong(t *testing.T) {
	replace := func(old, with string) []byte {
		return []byte(strings.Replace(string(text{}.source()), old, with, 1))
	}
	importing := func(line string) []byte { return text{imports: "(import " + line + ")"}.source() }
	whole := binary(t, text{}.source())
	for _, tc := range []struct {
		module []byte
		want   string
	}{
		{[]byte("(module)"), `the export "memory" is missing`},
		{[]byte("(module)"), `the export "register" is missing: it must be (func) or (func (result i64))`},
		{replace(`"__alloc"`, `"malloc"`), `the export "__alloc" is missing: it must be (func (param i32) (result i32))`},
		{replace("(param $arg_size i32)", ""), `the export "invoke" has the wrong signature, (func (param i32 i32 i32)): it must be (func (param i32 i32 i32 i32)) or (func (param i32 i32) (result i64))`},
		{replace(`(export "__free") (param i32 i32)`, `(export "__reusable")`), `the export "__free" is missing`},
		{replace(`"memory") 1`, `"memory") 2000`), "the module starts with 2000 pages of memory, which is over the limit of 64 MB"},
		{importing(`"kcode" "kv_gett" (func)`), `unknown import "kcode" "kv_gett": kcode offers call, fetch, fs_read, inject, kv_delete, kv_get,`},
		{importing(`"kcode" "run_tool" (func)`), `unknown import "kcode" "run_tool": reach this function through the import "kcode" "call"`},
		{importing(`"env" "kv_get" (func)`), `unknown import "env" "kv_get": import it from the module "kcode"`},
		{importing(`"gojs" "debug" (func)`), "build with GOOS=wasip1"},
		{importing(`"kcode" "kv_get" (func (param i32))`), `the import "kcode" "kv_get" has the wrong signature, (func (param i32)): it must be (func (param i32 i32) (result i64))`},
		{importing(`"env" "base" (global i32)`), `unknown import "env" "base"`},
		{importing(`"env" "table" (table 1 funcref)`), `unknown import "env" "table"`},
		{[]byte(`(import "env" "memory" (memory 1))`), `unknown import "env" "memory": kcode offers functions only`},
		{text{imports: `(import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))`, fields: `(func (export "_start") (call $exit (i32.const 0)))`}.source(), "-buildmode=c-shared"},
		{text{register: "unreachable"}.source(), "main.wasm: trap: unreachable (in register)"},
		{text{fields: "(start $s) (func $s unreachable)"}.source(), "trap: unreachable (in $s)"},
		{text{register: `(call $register_tool <\ff> <d>)`}.source(), `register_tool: "\xff" is not UTF-8`},
		{jsonGuest(`{'tools':`), "what register returned is not JSON"},
		{jsonGuest(`{'tool':[]}`), `register must return {"tools": [`},
		{whole[:3], "the module is cut short after 3 bytes"},
		{whole[:len(whole)-1], "the module is cut short"},
		{[]byte("\x00asm\x0d\x00\x01\x00"), "this is a component"},
		{[]byte("\x00\x00\x00\x00\x00\x00\x00\x00"), "this is not a Wasm module"},
		{[]byte(wat.Header + "\x63\x01\x00"), "the module is not valid"},
		{append(whole[:len(whole):len(whole)], make([]byte, 512)...), "the module is damaged"},
		{nil, `main.wasm:1:1: expected "(module", found the end of the file`},
	} {
		_, err := wasm.Runtime{}.Load(t.Context(), codeOf(tc.module), new(fakeHost).call)
		contains(t, fmt.Sprint(err), tc.want)
		contains(t, fmt.Sprint(err), "main.wasm:")
	}
}

func TestEveryTruncationIsAnErrorOrAWholeModule(t *testing.T) {
	whole := binary(t, text{invoke: echo}.source())
	loads := 0
	for size := range len(whole) {
		if p, err := (wasm.Runtime{}).Load(t.Context(), codeOf(whole[:size]), new(fakeHost).call); err == nil {
			loads++
			_ = p.Close()
		}
	}
	if loads != 2 { // without its names, and without its data too
		t.Errorf("%d truncations load", loads)
	}
}

func TestAnAllocatorThatMisbehaves(t *testing.T) {
	p := load(t, codeOf(text{invoke: echo}.source()), nil)
	contains(t, p.tool(t.Context(), "t", `"`+strings.Repeat("x", 70_000)+`"`), "__alloc returned 70002 bytes at 0x1001, which is out of range for a memory of 65536 bytes: it must grow")
	calling := strings.Replace(string(text{}.source()), "(global.get $next)", "(drop (call $try_call (i32.const 0) (i32.const 1) (i32.const 0) (i32.const 0))) (global.get $next)", 1)
	equal(t, load(t, codeOf([]byte(calling)), nil).tool(t.Context(), "t", "{}"), "error: main.wasm: __alloc calls try_call, and must call no import")
}

func TestAnEndlessLoopEndsWithItsContext(t *testing.T) {
	p := load(t, codeOf(text{invoke: "(loop (br_if 0 (i32.eq (local.get $name_size) (i32.const 4))))" + echo}.source()), nil)
	ctx, cancel := context.WithTimeoutCause(t.Context(), 20*time.Millisecond, errors.New("too slow"))
	defer cancel()
	equal(t, p.tool(ctx, "spin", "{}"), "error: too slow")
	equal(t, p.tool(t.Context(), "t", "{}"), "{}")
}

// counter answers with the number of calls that its instance has served.
var counter = text{
	register: "(i32.store8 (i32.const 4000) (i32.const 0x30))",
	invoke: `(i32.store8 (i32.const 4000) (i32.add (i32.load8_u (i32.const 4000)) (i32.const 1)))
		(drop (call $call <run_tool> <>)) (call $result (i32.const 4000) (i32.const 1) (i32.const 0))`,
}

const reusable = `(func (export "__reusable"))`

func TestEachCallStartsAfreshUnlessTheGuestIsReusable(t *testing.T) {
	for fields, want := range map[string]string{"": "111", reusable: "123"} {
		g := counter
		g.fields = fields
		p := load(t, codeOf(g.source()), nil)
		equal(t, p.tool(t.Context(), "t", "{}")+p.tool(t.Context(), "t", "{}")+p.tool(t.Context(), "t", "{}"), want)
	}
}

func TestNoStateOutlivesACall(t *testing.T) {
	// Each guest traps if it finds the change that it then makes.
	for _, g := range []text{
		{invoke: "(if (i32.load (i32.const 65532)) (then unreachable)) (i32.store (i32.const 65532) (i32.const 1))"},
		{invoke: "(if (i32.ne (memory.grow (i32.const 1)) (i32.const 1)) (then unreachable))"},
		{fields: "(global i32 (i32.const 7)) (global $g (mut i64) (i64.const 0)) (global $f (mut f64) (f64.const 0.5))",
			invoke: `(if (i32.or (i64.ne (global.get $g) (i64.const 0)) (f64.ne (global.get $f) (f64.const 0.5))) (then unreachable))
				(global.set $g (i64.const -1)) (global.set $f (f64.const 2))`},
		{fields: `(global $r (mut funcref) (ref.null func)) (func $f (export "f"))`,
			invoke: "(if (i32.eqz (ref.is_null (global.get $r))) (then unreachable)) (global.set $r (ref.func $f))"},
		{fields: "(table 0 funcref)", invoke: "(if (table.grow (ref.null func) (i32.const 1)) (then unreachable))"},
		{fields: `(data $d "x")`, invoke: "(memory.init $d (i32.const 999) (i32.const 0) (i32.const 1)) (data.drop $d)"},
	} {
		g.invoke += echo
		p := load(t, codeOf(g.source()), nil)
		for range 3 {
			equal(t, p.tool(t.Context(), "t", "{}"), "{}")
		}
	}
	p := load(t, codeOf(text{invoke: echo}.source()), nil)
	for range 1000 { // more than its allocator, which never frees, has room for
		equal(t, p.tool(t.Context(), "t", strings.Repeat("1", 100)), strings.Repeat("1", 100))
	}
}

func TestANestedCallHasItsOwnInstance(t *testing.T) {
	g := counter
	g.fields = reusable
	p := load(t, codeOf(g.source()), nil)
	var got []string
	nested := false
	p.during = func(string) {
		if nested = !nested; nested {
			got = append(got, "inner "+p.tool(t.Context(), "gate", "{}"))
		}
	}
	for range 2 {
		outer := p.tool(t.Context(), "t", "{}")
		got = append(got, "outer "+outer)
	}
	equal(t, strings.Join(got, ", "), "inner 1, outer 1, inner 2, outer 2")
}

func TestLaterInstancesStartFromTheFirstOnesAnswers(t *testing.T) {
	p := load(t, codeOf(text{
		// With a table, each call needs a new instance.
		fields:   "(table 0 funcref) (global $setting (mut i64) (i64.const 0))",
		register: "(global.set $setting (call $call <settings.get> <['tone']>)) (drop (call $call <notify> <['loaded']>))",
		invoke:   "(call $reply (global.get $setting))",
	}.source()), map[string]string{"settings.get": `"dry"`})
	for range 3 {
		equal(t, p.tool(t.Context(), "t", "{}"), `"dry"`)
	}
	equal(t, p.take(), "settings.get [\"tone\"]\nnotify [\"loaded\"]")
}

func TestALeakNeverFailsALaterCall(t *testing.T) {
	// The guest keeps a megabyte for each byte of its handler's name, after one call to the host or none.
	const leak = `(if (i32.eq (memory.grow (i32.mul (local.get $name_size) (i32.const 16))) (i32.const -1)) (then unreachable))`
	for invoke, sizes := range map[string][]int{
		"(drop (call $call <notify> <>))" + leak: {10, 10, 10, 10, 15, 47, 47, 1, 47},
		leak:                                     {15, 63, 15, 63},
	} {
		p := load(t, codeOf(text{fields: reusable, invoke: invoke + echo}.source()), nil)
		for _, megabytes := range sizes {
			equal(t, p.tool(t.Context(), strings.Repeat("x", megabytes), "{}"), "{}")
		}
	}
}

func TestACallThatHasActedIsNotRepeated(t *testing.T) {
	p := load(t, codeOf(text{fields: reusable, invoke: "(drop (call $call <notify> <>)) (drop (memory.grow (i32.const 2000))) unreachable"}.source()), nil)
	p.take()
	contains(t, p.tool(t.Context(), "t", "{}"), "out of memory")
	equal(t, p.take(), "notify []")
}

func TestMemoryKeepsItsContentAsItGrowsAndNoneBetweenCalls(t *testing.T) {
	// Each page must start out zero, and get a mark that is still there at the end.
	p := load(t, codeOf(text{invoke: `(local $at i32) (local.set $at (i32.const 60000))
		(loop (if (i32.load (local.get $at)) (then unreachable))
			(i32.store (local.get $at) (local.get $at))
			(local.set $at (i32.add (local.get $at) (i32.const 65536)))
			(br_if 0 (i32.lt_u (memory.grow (i32.const 1)) (i32.const 200))))
		(loop (local.set $at (i32.sub (local.get $at) (i32.const 65536)))
			(if (i32.ne (i32.load (local.get $at)) (local.get $at)) (then unreachable))
			(br_if 0 (i32.gt_u (local.get $at) (i32.const 65536))))` + echo}.source()), nil)
	for range 8 {
		equal(t, p.tool(t.Context(), "t", "{}"), "{}")
	}
}

func TestCallsOverlapAndOutliveClose(t *testing.T) {
	const calls = 40
	p := load(t, codeOf(text{invoke: "(drop (call $call <fetch> <>))" + echo}.source()), nil)
	var arrived, finished sync.WaitGroup
	closed := make(chan struct{})
	arrived.Add(calls)
	p.during = func(string) {
		arrived.Done()
		<-closed
	}
	for i := range calls {
		finished.Go(func() { equal(t, p.tool(t.Context(), "t", fmt.Sprint(i)), fmt.Sprint(i)) })
	}
	arrived.Wait()
	if err := p.Close(); err != nil {
		t.Error(err)
	}
	close(closed)
	finished.Wait()
	equal(t, p.tool(t.Context(), "t", "{}"), "error: the plugin w is closed")
}

func TestAnErrorFromAnotherHandlerIsAFailure(t *testing.T) {
	p := load(t, codeOf(text{invoke: "(call $result <'no'> (i32.const 1))"}.source()), nil)
	_, err := p.Invoke(t.Context(), abi.Invocation{Handler: "g", Role: "gate", Args: []byte("[{}]")}, p.call)
	equal(t, fmt.Sprint(err), "no")
}
