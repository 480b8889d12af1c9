package codemode

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/core/worker"
)

func TestMain(m *testing.M) {
	worker.Main(Worker())
	os.Exit(m.Run())
}

const countSchema = `{"type": "object", "properties": {"count": {"type": "integer"}}, "required": ["count"]}`

func fake(name string, run func(ctx context.Context, args json.RawMessage) (tool.Result, error)) tool.Tool {
	return tool.Tool{Name: name, Run: func(ctx context.Context, call tool.Call) (tool.Result, error) { return run(ctx, call.Args) }}
}

func giving(name string, result tool.Result) tool.Tool {
	return fake(name, func(context.Context, json.RawMessage) (tool.Result, error) { return result, nil })
}

func echo() tool.Tool {
	t := fake("echo", func(_ context.Context, args json.RawMessage) (tool.Result, error) {
		return tool.Result{Text: "echoed", Structured: args}, nil
	})
	t.Schema = json.RawMessage(countSchema)
	return t
}

// hang is a tool that reports its start and its cancellation.
func hang() (t tool.Tool, started, cancelled chan struct{}) {
	started, cancelled = make(chan struct{}, 64), make(chan struct{}, 64)
	return fake("hang", func(ctx context.Context, _ json.RawMessage) (tool.Result, error) {
		started <- struct{}{}
		<-ctx.Done()
		cancelled <- struct{}{}
		return tool.Result{}, ctx.Err()
	}), started, cancelled
}

// open returns an engine with the sources "up", which has echo, fail and more, and "down".
func open(t testing.TB, policy Policy, opts Options, more ...tool.Tool) *Engine {
	t.Helper()
	if opts.Limits.ComputeTimeMs == 0 {
		opts.Limits.ComputeTimeMs = 120_000 // the race detector slows the engine many times over
	}
	e, err := New(policy, &opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(e.Close)
	e.SetSources(
		Source{Name: "up", Tools: append([]tool.Tool{echo(), giving("fail", tool.Errorf("no such ticket"))}, more...)},
		Source{Name: "down", Err: errors.New("connection refused")})
	return e
}

func wantValue(t testing.TB, e *Engine, code, want string) Result {
	t.Helper()
	result := e.Run(t.Context(), code)
	if !result.OK || string(result.Value) != want {
		t.Errorf("%.200s\n got %.500s (%v)\nwant %s", code, result.Value, result.Diagnostic, want)
	}
	return result
}

func wantFault(t *testing.T, e *Engine, code string, want fault, text string) Result {
	t.Helper()
	result := e.Run(t.Context(), code)
	if d := result.Diagnostic; result.OK || d == nil || (fault{d.Code, d.Phase}) != want || !strings.Contains(d.Message, text) {
		t.Fatalf("%.200s\n got %.200s %#v\nwant %v with %q", code, result.Value, d, want, text)
	}
	return result
}
