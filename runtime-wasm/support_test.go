package wasm_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/plugintest"
	"kcode.invalid/kcode.git/core/worker"
	wasm "kcode.invalid/kcode.git/runtime-wasm"
	"kcode.invalid/kcode.git/runtime-wasm/internal/fixture"
)

// scratch lasts for the whole run, so that the Go guest is compiled once.
var scratch string

func TestMain(m *testing.M) {
	worker.Main(plugin.Worker(wasm.Runtime{}))
	var err error
	if scratch, err = os.MkdirTemp("", "wasm"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

var builtGuest []byte

func goGuest(t testing.TB) []byte {
	if builtGuest == nil {
		builtGuest = fixture.BuildGo(t, "testdata/goguest")
	}
	return builtGuest
}

// text writes a guest in a few lines. In its code, <some text> stands for a pointer to that text and
// its length, in which ' stands for a quote and \ff for a byte.
type text struct {
	imports, fields  string
	register, invoke string
}

func (g text) source() []byte {
	if g.register == "" {
		g.register = "(call $register_tool <t> <A tool>)"
	}
	source := `(module
		(import "kcode" "register_tool" (func $register_tool (param i32 i32 i32 i32)))
		(import "kcode" "set_invoke_result" (func $result (param i32 i32 i32)))
		(import "kcode" "call" (func $call (param i32 i32 i32 i32) (result i64)))
		(import "kcode" "try_call" (func $try_call (param i32 i32 i32 i32) (result i64)))
		` + g.imports + allocator + g.fields + `
		(func $unpack (param i64) (result i32 i32)
			(i32.wrap_i64 (i64.shr_u (local.get 0) (i64.const 32))) (i32.wrap_i64 (local.get 0)))
		(func $reply (param i64)
			(if (i64.ne (local.get 0) (i64.const -1)) (then (call $result (call $unpack (local.get 0)) (i32.const 0)))))
		(func (export "register") ` + g.register + `)
		(func (export "invoke") (param $name i32) (param $name_size i32) (param $arg i32) (param $arg_size i32) ` + g.invoke + `)`
	return withStrings(source)
}

const allocator = `
	(memory (export "memory") 1)
	(global $next (mut i32) (i32.const 4096))
	(func (export "__alloc") (param i32) (result i32)
		(global.get $next) (global.set $next (i32.add (global.get $next) (local.get 0))))
	(func (export "__free") (param i32 i32))`

// withStrings replaces each <text>, and closes the module.
func withStrings(source string) []byte {
	var data strings.Builder
	for address := 0; ; {
		before, rest, found := strings.Cut(source, "<")
		if !found {
			return fmt.Appendf(nil, "%s\n(data (i32.const 0) \"%s\"))", source, &data)
		}
		literal, after, _ := strings.Cut(rest, ">")
		size := len(literal) - 2*strings.Count(literal, `\`)
		source = fmt.Sprintf("%s(i32.const %d) (i32.const %d)%s", before, address, size, after)
		data.WriteString(strings.ReplaceAll(literal, "'", `\"`))
		address += size
	}
}

// fakeHost records calls as "name args", and answers them from a table.
type fakeHost struct {
	answers map[string]string
	// during runs inside each call.
	during func(name string)

	mu    sync.Mutex
	calls []string
}

func (h *fakeHost) call(_ context.Context, name string, args json.RawMessage) (json.RawMessage, error) {
	h.mu.Lock()
	h.calls = append(h.calls, name+" "+string(args))
	h.mu.Unlock()
	if h.during != nil {
		h.during(name)
	}
	if message, failed := strings.CutPrefix(h.answers[name], "!"); failed {
		return nil, errors.New(message)
	}
	return json.RawMessage(h.answers[name]), nil
}

// take returns the calls since the last take, one a line.
func (h *fakeHost) take() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	calls := strings.Join(h.calls, "\n")
	h.calls = nil
	return calls
}

func codeOf(module []byte) *abi.Code {
	return &abi.Code{Name: "w", API: plugintest.API(abi.Kcode), Entry: "main.wasm", Files: map[string][]byte{"main.wasm": module}, MemoryMB: 64}
}

// loaded is a plugin in the test's own process.
type loaded struct {
	abi.Program
	*fakeHost
}

func load(t testing.TB, code *abi.Code, answers map[string]string) loaded {
	t.Helper()
	host := &fakeHost{answers: answers}
	instance, err := wasm.Runtime{}.Load(t.Context(), code, host.call)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = instance.Close() })
	return loaded{instance, host}
}

// tool returns a tool's result, or "error: " and why it has none.
func (l loaded) tool(ctx context.Context, handler, arg string) string {
	result, err := l.Invoke(ctx, abi.Invocation{Handler: handler, Role: "tool", Args: []byte("[" + arg + "]")}, l.call)
	if err != nil {
		return "error: " + err.Error()
	}
	return string(result)
}

func equal(t testing.TB, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %.1000s\nwant %.1000s", got, want)
	}
}

func contains(t testing.TB, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("\n    got %.1000s\nwithout %s", got, want)
	}
}

// scratchDir returns a new folder that outlives the test.
func scratchDir(t testing.TB) string {
	dir, err := os.MkdirTemp(scratch, "")
	if err != nil {
		t.Fatal(err)
	}
	return dir
}
