// Package lua runs kcode plugins that are written in Lua: those with a manifest, single files in the
// kage dialect, and the tests of either.
//
// The language is Lua 5.1 with a few additions from 5.4. Its standard library reaches no file, program
// or variable; all that a plugin can do it does through the functions of [plugin.API].
package lua

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	glua "github.com/yuin/gopher-lua"

	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/runtime-lua/internal/vm"
)

// Runtime is the [plugin.Runtime] for Lua. The zero value is ready, and safe for concurrent use.
type Runtime struct{}

// Kind returns [plugin.Lua].
func (Runtime) Kind() plugin.Kind { return plugin.Lua }

// Repeats marks the runtime as a [plugin.Repeater].
func (Runtime) Repeats() {}

// Load runs the entry file. An error starts with the file and the line.
func (Runtime) Load(ctx context.Context, code *plugin.Code, host plugin.Host) (plugin.Instance, error) {
	if code.Confined {
		vm.LimitArrays()
	}
	in := &instance{dialect: code.Dialect, ids: map[*glua.LFunction]int{}}
	in.state = vm.New(vm.Options{Files: code.Files, Print: in.print})
	err := in.state.Do(withHost(ctx, host), func(L *glua.LState) {
		in.bind(L)
		in.state.Run(L, code.Entry)
		if in.state.Varied && code.Dialect != plugin.Test {
			in.send(L, "now_ms", []byte("[]"))
		}
	})
	if err != nil {
		in.state.Close()
		return nil, explainDialect(err, code.Dialect)
	}
	return in, nil
}

// instance is a loaded plugin. Its fields are guarded by the state's lock.
type instance struct {
	state   *vm.State
	dialect plugin.Dialect
	// handlers are the functions that the host has been told of. A handler's ID is its index.
	handlers []*glua.LFunction
	ids      map[*glua.LFunction]int
}

func (in *instance) Invoke(ctx context.Context, call plugin.Invocation, host plugin.Host) (result json.RawMessage, err error) {
	var failed error
	err = in.state.Do(withHost(ctx, host), func(L *glua.LState) { result, failed = in.invoke(L, call) })
	if err != nil {
		return nil, err
	}
	return result, failed
}

func (in *instance) invoke(L *glua.LState, call plugin.Invocation) (json.RawMessage, error) {
	id, err := strconv.Atoi(call.Handler)
	if err != nil || id < 0 || id >= len(in.handlers) {
		return nil, fmt.Errorf("there is no handler %q", call.Handler)
	}
	handler := in.handlers[id]
	L.Push(handler)
	if len(call.Args) > 0 {
		args, err := vm.Decode(L, call.Args, false)
		if err != nil {
			return nil, fmt.Errorf("%sthe handler's arguments: %w", vm.Defined(handler), err)
		}
		if args, ok := args.(*glua.LTable); ok {
			for arg := range vm.Items(args) {
				L.Push(arg)
			}
		}
	}
	L.Call(L.GetTop()-1, 2)
	value := L.Get(1)
	switch problem, complains := L.Get(2).(glua.LString); {
	case call.Role == "event" || call.Role == "cron": // nobody reads their results
		return nil, nil
	case value == glua.LNil && complains && (call.Role == "tool" || call.Role == "command"):
		return nil, errors.New(string(problem)) // Lua's own way to fail: return nil, message
	}
	result, err := vm.Encode(value, in.encoding())
	if err != nil {
		return nil, fmt.Errorf("%sin the handler's result, %w", vm.Defined(handler), err)
	}
	return result, nil
}

func (in *instance) Close() error {
	in.state.Close()
	return nil
}

// encoding returns the dialect's rules for data.
func (in *instance) encoding() vm.Encoding {
	if in.dialect == plugin.Kage {
		return vm.Encoding{Function: func(*glua.LFunction) string { return "null" }}
	}
	return vm.Encoding{InnerEmptyIsArray: true}
}

// reference returns the JSON that stands for a handler.
func (in *instance) reference(f *glua.LFunction) string {
	id, known := in.ids[f]
	if !known {
		id = len(in.handlers)
		in.handlers, in.ids[f] = append(in.handlers, f), id
	}
	return `{"$fn":"` + strconv.Itoa(id) + `"}`
}

type hostKey struct{}

func withHost(ctx context.Context, host plugin.Host) context.Context {
	return context.WithValue(ctx, hostKey{}, host)
}

// callHost calls the host of the load or invocation that ctx belongs to.
func callHost(ctx context.Context, name string, args json.RawMessage) (json.RawMessage, error) {
	return ctx.Value(hostKey{}).(plugin.Host)(ctx, name, args)
}

func (in *instance) print(ctx context.Context, line string) {
	args := []string{line}
	if in.dialect == plugin.Kage {
		args = []string{"info", line}
	}
	encoded, _ := json.Marshal(args)     // strings always encode
	_, _ = callHost(ctx, "log", encoded) // print has no way to fail
}
