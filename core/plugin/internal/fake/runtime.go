// Package fake is what the tests of the plugin packages share: a runtime that stands in for Lua, and a
// project with a real host in it.
package fake

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/support/rawjson"
	"kcode.invalid/kcode.git/core/worker"
)

// Main is the TestMain of a package whose tests start workers.
func Main(m *testing.M) {
	worker.Main(plugin.Worker(Runtime{}))
	os.Exit(m.Run())
}

// Runtime stands in for Lua, which core cannot import. A program is lines of `FUNCTION [ARGS]`,
// its value is that of the last, and a handler's ID is its program. A few words are its own: see run.
type Runtime struct{}

// Kind implements [abi.Runtime].
func (Runtime) Kind() abi.Kind { return abi.Lua }

// Deterministic implements [abi.Deterministic].
func (Runtime) Deterministic() {}

// Load implements [abi.Runtime].
func (r Runtime) Load(ctx context.Context, code *abi.Code, host abi.HostFunc) (abi.Program, error) {
	_, err := r.Invoke(ctx, abi.Invocation{Handler: string(code.Files[code.Entry])}, host)
	return r, err
}

// Close implements [abi.Program].
func (Runtime) Close() error { return nil }

// Invoke implements [abi.Program].
func (r Runtime) Invoke(ctx context.Context, call abi.Invocation, host abi.HostFunc) (value json.RawMessage, err error) {
	var args []json.RawMessage
	_ = json.Unmarshal(call.Args, &args)
	for line := range strings.Lines(call.Handler) {
		if word, rest, _ := strings.Cut(strings.TrimSpace(line), " "); word != "" {
			if value, err = r.run(ctx, word, rest, append(args, nil)[0], host); err != nil {
				return nil, err
			}
		}
	}
	return value, nil
}

var hoard [][]byte

func (r Runtime) run(ctx context.Context, word, rest string, arg json.RawMessage, host abi.HostFunc) (json.RawMessage, error) {
	switch word {
	case "return":
		return json.RawMessage(rest), nil
	case "echo":
		return arg, nil
	case "eval": // runs the argument's "code"
		var args struct{ Code string }
		_ = json.Unmarshal(arg, &args)
		return r.Invoke(ctx, abi.Invocation{Handler: args.Code}, host)
	case "wrap": // gives a host function's result as text, whatever its shape
		name, args, _ := strings.Cut(rest, " ")
		value, err := host(ctx, name, json.RawMessage(args))
		text, _ := rawjson.Marshal(string(value))
		return text, err
	case "go":
		run, _ := goFuncs.Load(rest)
		return rawjson.Marshal(run.(func(json.RawMessage) any)(arg))
	case "pid":
		return rawjson.Marshal(os.Getpid())
	case "raise":
		return nil, errors.New(rest)
	case "crash":
		panic(rest)
	case "huge":
		return fmt.Appendf(nil, `"%s"`, bytes.Repeat([]byte("x"), wire.MaxData)), nil
	case "loop", "hang", "forever", "flood":
		for word == "hang" || ctx.Err() == nil {
			runtime.Gosched()
			switch word {
			case "flood":
				hoard = append(hoard, bytes.Repeat([]byte{1}, 1<<20))
			case "forever":
				name, args, _ := strings.Cut(rest, " ")
				_, _ = host(ctx, name, json.RawMessage(args))
			}
		}
		return nil, ctx.Err()
	}
	return host(ctx, word, json.RawMessage(strings.ReplaceAll(rest, `"$ARG"`, string(arg))))
}

// Line returns one line of a program.
func Line(function string, args ...any) string {
	encoded, _ := rawjson.Marshal(append([]any{}, args...))
	return fmt.Sprintf("%s %s\n", function, encoded)
}

// Obj is a table with named fields.
type Obj = map[string]any

var (
	goFuncs sync.Map
	lastGo  atomic.Int64
)

// Go returns a program that calls run with its argument, decoded. It needs a site that is InProcess.
func Go[T any](run func(arg T) any) string {
	id := fmt.Sprint(lastGo.Add(1))
	goFuncs.Store(id, func(raw json.RawMessage) any {
		var arg T
		if err := wire.Decode(raw, &arg); err != nil {
			panic(err)
		}
		return run(arg)
	})
	return "go " + id + "\n"
}

// EvalTool lets a test run any program inside the plugin.
var EvalTool = Line("register_tool", "eval", "Runs a program", "eval") +
	Line("register_tool", "peek", "Runs it read-only", "eval", Obj{"read_only": true})
