package wasm_test

import (
	"context"
	"errors"
	"testing"
	"time"
)

func loadGo(t *testing.T, answers map[string]string) loaded {
	return load(t, asInAWorker(goGuest(t), scratch), answers)
}

func TestGoGuestRegisters(t *testing.T) {
	p := loadGo(t, map[string]string{"settings.get": `"Hello"`})
	calls := p.take()
	for _, want := range []string{
		`log ["loading"]`,
		`register_tool ["echo","Returns its arguments","tool echo",null]`,
		`register_tool ["greet","Greets","tool greet",{"schema":{"type":"object",`,
		`register_command ["shout","Shouts","command shout"]`,
		`on_tool ["gate"]`, `on_input ["input"]`, `on_event ["demo.*","event demo.*"]`,
		`intercept ["core.tool.error","intercept core.tool.error"]`, `on_cron ["5m","pulse"]`,
	} {
		contains(t, calls, want)
	}
	equal(t, p.tool(t.Context(), "tool greet", `{"name":"Ada"}`), `"Hello, Ada"`)
	contains(t, p.tool(t.Context(), "tool greet", `{"name":1}`), `{"error":"json: cannot unmarshal number`)
	contains(t, p.tool(t.Context(), "tool late", `{}`), "make handlers in an init function")
}

func TestGoGuestFailures(t *testing.T) {
	p := loadGo(t, map[string]string{"settings.get": `"Hello"`, "kv_get": "!not granted"})
	call := func(name, arg string) string { return p.tool(t.Context(), "tool "+name, arg) }
	equal(t, call("count", "{}"), `"1"`)
	equal(t, call("fail", `{}`), `{"error":"plainly"}`)
	equal(t, call("host", `{"name":"kv_get","args":["k"]}`), `{"error":"not granted"}`)
	equal(t, call("fail", `{"how":"read"}`), `"true []"`)
	equal(t, call("fail", `{"how":"panic"}`), `{"error":"panic in tool fail: on purpose"}`)
	contains(t, p.take(), "goguest/main.go:")
	equal(t, call("count", "{}"), `"2"`)

	equal(t, call("fail", `{"how":"exit"}`), "error: main.wasm: exited with status 3: giving up")
	equal(t, call("count", "{}"), `"1"`)
	equal(t, call("greet", `{"name":"again"}`), `"Hello, again"`)
	equal(t, p.take(), `log ["giving up"]`) // the new instance loaded without a word

	contains(t, call("leak", `{"mb":200}`), "out of memory: the limit is 128 MB")
	ctx, cancel := context.WithTimeoutCause(t.Context(), 50*time.Millisecond, errors.New("too slow"))
	defer cancel()
	equal(t, p.tool(ctx, "tool fail", `{"how":"sleep"}`), "error: too slow")
}

func TestALeakingGoGuestKeepsWorking(t *testing.T) {
	p := loadGo(t, nil)
	var got string
	for range 12 {
		got += p.tool(t.Context(), "tool leak", `{"mb":12}`)
	}
	equal(t, got, `"1""2""3""1""2""3""1""2""3""1""2""3"`)
}
