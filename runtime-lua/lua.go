// Package lua runs kcode plugins that are written in Lua: those with a manifest, single files in the
// kage dialect, and the tests of either.
//
// The language is Lua 5.1 with a few additions from 5.4. Its standard library reaches no file, program
// or variable; all that a plugin can do it does through the functions of its [abi.API].
package lua

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	glua "github.com/yuin/gopher-lua"

	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/runtime-lua/internal/vm"
)

// Runtime is the [abi.Runtime] for Lua. The zero value is ready, and safe for concurrent use.
type Runtime struct{}

// Kind returns [abi.Lua]. It is for kcode's own modules, and may change in any release.
func (Runtime) Kind() abi.Kind { return abi.Lua }

// Deterministic marks the runtime as [abi.Deterministic]. It is for kcode's own modules, and may change in any release.
func (Runtime) Deterministic() {}

// Load runs the entry file. An error starts with the file and the line.
// It is for kcode's own modules, and may change in any release.
func (Runtime) Load(ctx context.Context, code *abi.Code, host abi.HostFunc) (abi.Program, error) {
	if code.Confined {
		vm.LimitArrays()
	}
	p := &program{api: code.API, handlers: map[string]*handler{}, ids: map[*glua.LFunction]string{}}
	p.state = vm.New(vm.Options{Files: code.Files, Print: p.print})
	err := p.state.Do(withHost(ctx, host), func(L *glua.LState) {
		p.bind(L)
		p.state.Run(L, code.Entry)
		if p.state.Varied && code.API.Dialect != abi.Test {
			p.send(L, "now_ms", []byte("[]"))
		}
	})
	if err != nil {
		p.state.Close()
		return nil, explainDialect(err, code.API.Dialect)
	}
	return p, nil
}

// program is a loaded plugin. Its fields are guarded by the state's lock.
type program struct {
	state *vm.State
	api   abi.API
	// handlers are the functions that the host holds, by their IDs, and ids is the reverse.
	handlers map[string]*handler
	ids      map[*glua.LFunction]string
	// nextID counts the IDs that have been given out.
	nextID int
}

// handler is a function that the host has been given, so many times.
type handler struct {
	function *glua.LFunction
	given    int
}

func (p *program) Invoke(ctx context.Context, call abi.Invocation, host abi.HostFunc) (result json.RawMessage, err error) {
	var failed error
	err = p.state.Do(withHost(ctx, host), func(L *glua.LState) { result, failed = p.invoke(L, call) })
	if err != nil {
		return nil, err
	}
	return result, failed
}

func (p *program) invoke(L *glua.LState, call abi.Invocation) (json.RawMessage, error) {
	p.release(call.Released)
	if p.handlers[call.Handler] == nil {
		return nil, fmt.Errorf("there is no handler %q", call.Handler)
	}
	handler := p.handlers[call.Handler].function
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
	case call.Role == abi.RoleEvent || call.Role == abi.RoleCron || call.Role == abi.RoleTimeout: // nobody reads their results
		return nil, nil
	case value == glua.LNil && complains && (call.Role == abi.RoleTool || call.Role == abi.RoleCommand):
		return nil, errors.New(string(problem)) // Lua's own way to fail: return nil, message
	}
	result, err := vm.Encode(value, p.encoding())
	if err != nil {
		return nil, fmt.Errorf("%sin the handler's result, %w", vm.Defined(handler), err)
	}
	return result, nil
}

func (p *program) Close() error {
	p.state.Close()
	return nil
}

// encoding returns the dialect's rules for data.
func (p *program) encoding() vm.Encoding {
	if p.api.Dialect == abi.Kage {
		return vm.Encoding{Function: func(*glua.LFunction) string { return "null" }}
	}
	return vm.Encoding{InnerEmptyIsArray: true}
}

// reference returns the JSON that stands for a handler.
func (p *program) reference(f *glua.LFunction) string {
	id, known := p.ids[f]
	if !known {
		id = strconv.Itoa(p.nextID)
		p.nextID++
		p.handlers[id], p.ids[f] = &handler{function: f}, id
	}
	p.handlers[id].given++
	return `{"$fn":"` + id + `"}`
}

// release forgets the functions that the host no longer holds, such as those of timers that have run.
func (p *program) release(ids []string) {
	for _, id := range ids {
		h := p.handlers[id]
		if h == nil {
			continue
		}
		h.given--
		if h.given == 0 {
			delete(p.handlers, id)
			delete(p.ids, h.function)
		}
	}
}

type hostKey struct{}

func withHost(ctx context.Context, host abi.HostFunc) context.Context {
	return context.WithValue(ctx, hostKey{}, host)
}

// callHost calls the host of the load or invocation that ctx belongs to.
func callHost(ctx context.Context, name string, args json.RawMessage) (json.RawMessage, error) {
	return ctx.Value(hostKey{}).(abi.HostFunc)(ctx, name, args)
}

func (p *program) print(ctx context.Context, line string) {
	args := []string{line}
	if p.api.Dialect == abi.Kage {
		args = []string{"info", line}
	}
	encoded, _ := json.Marshal(args)     // strings always encode
	_, _ = callHost(ctx, "log", encoded) // print has no way to fail
}
