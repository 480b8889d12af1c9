// Package vm is a sandboxed Lua that several goroutines may share. It runs on gopher-lua's machine,
// with a standard library of its own that agrees with the reference implementation and reaches no
// file, program or variable.
package vm

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	lua "github.com/yuin/gopher-lua"

	"kcode.invalid/kcode.git/runtime-lua/internal/syntax"
)

const (
	maxCallDepth = 8000
	// maxNesting bounds protected calls and coroutines inside each other, each of which has a stack.
	maxNesting = 200
	// maxResults bounds the values that one library call returns.
	maxResults = 100_000
	// maxString bounds a string that one library call makes.
	maxString = 256 << 20
	// maxIdle is how many threads are kept for reuse.
	maxIdle = 8
)

// Options connect a [State] to the world.
type Options struct {
	// Files are what require and [State.Run] may load, by slash path.
	Files map[string][]byte
	// Print receives each line that the program prints, and is called as by [State.Blocking].
	Print func(ctx context.Context, line string)
}

// State is one program's globals.
type State struct {
	Options
	root      *lua.LState
	operators syntax.Operators
	started   time.Time
	// coroutines is the set of those that have not finished.
	coroutines sync.Map

	// lock is held while Lua runs, and guards the fields below it.
	lock chan struct{}
	// Varied says that the program has read something that differs from run to run, such as the time.
	Varied  bool
	current *invocation
	idle    []*lua.LState
	modules map[string]lua.LValue
}

// invocation is one call of [State.Do].
type invocation struct {
	ctx     context.Context
	done    <-chan struct{}
	nesting int
	// coroutine is the one that is running, if any.
	coroutine *coroutine
	// failed is the thread whose error an xpcall handler is looking at.
	failed *lua.LState
}

// New returns a state with the standard library.
func New(options Options) *State {
	s := &State{Options: options, started: time.Now(), lock: make(chan struct{}, 1), modules: map[string]lua.LValue{}}
	s.root = lua.NewState(lua.Options{
		SkipOpenLibs: true, MinimizeStackMemory: true, CallStackSize: maxCallDepth,
		RegistrySize: 128, RegistryGrowStep: 2048, RegistryMaxSize: 4 * maxResults,
	})
	s.root.G.MainThread = s.root
	s.openOperators()
	s.openBase()
	s.openString()
	s.openTable()
	s.openMath()
	s.openOS()
	s.openUTF8()
	s.openCoroutine()
	return s
}

// Close ends the coroutines that are suspended. While Lua runs, it leaves them to the collector.
func (s *State) Close() {
	select {
	case s.lock <- struct{}{}:
		defer func() { <-s.lock }()
	default:
		return
	}
	for key := range s.coroutines.Range {
		if co := key.(*coroutine); co.status == "suspended" {
			co.status = "dead"
			s.abandon(co)
		}
	}
}

// Do calls f on a Lua thread of its own, while no other Lua runs. An error that f raises is returned
// as an [*Error]. When ctx ends so does the Lua, and Do returns the cause.
func (s *State) Do(ctx context.Context, f func(L *lua.LState)) error {
	select {
	case s.lock <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	defer func() { <-s.lock }()
	s.current = &invocation{ctx: ctx, done: ctx.Done()}
	failed := s.protect(f)
	switch {
	case failed == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("%s%w", innermost(failed.thread), context.Cause(ctx))
	}
	return s.describe(failed)
}

// Blocking calls f with the context of the running call, and lets other calls run meanwhile.
// f must not touch a Lua value.
func (s *State) Blocking(f func(ctx context.Context)) {
	current := s.current
	<-s.lock
	defer func() {
		s.lock <- struct{}{}
		s.current = current
	}()
	f(current.ctx)
}

// Run runs one of the files, and returns its first result.
func (s *State) Run(L *lua.LState, file string, args ...lua.LValue) lua.LValue {
	source, ok := s.Files[file]
	if !ok {
		Fail(L, "there is no file %s", file)
	}
	proto, err := syntax.Compile(file, string(source), s.operators)
	if err != nil {
		throw(lua.LString(err.Error()))
	}
	return Call(L, L.NewFunctionFromProto(proto), args...)
}

// Call calls f, and returns its first result.
func Call(L *lua.LState, f lua.LValue, args ...lua.LValue) lua.LValue {
	L.Push(f)
	L.Call(push(L, args...), 1)
	result := L.Get(-1)
	L.Pop(1)
	return result
}

// failure is a raised value, with the thread as it stood at that moment.
type failure struct {
	value  lua.LValue
	thread *lua.LState
}

// protect calls f on another thread, and catches what it raises. gopher-lua's own protected call
// would cut the catching function off from its closures. A thread that failed is never used again.
func (s *State) protect(f func(L *lua.LState)) (failed *failure) {
	L := s.thread()
	defer func() {
		switch raised := recover().(type) {
		case nil:
			L.SetTop(0)
			if len(s.idle) < maxIdle {
				s.idle = append(s.idle, L)
			}
		case abandoned:
			panic(raised)
		case thrown:
			failed = &failure{raised.value, L}
		default:
			failed = &failure{lua.LString(innermost(L) + s.reword(L, fmt.Sprint(raised))), L}
		}
	}()
	f(L)
	return nil
}

func (s *State) thread() *lua.LState {
	if n := len(s.idle) - 1; n >= 0 {
		L := s.idle[n]
		s.idle = s.idle[:n]
		return L
	}
	L, _ := s.root.NewThread()
	L.SetContext(currentContext{context.Background(), s})
	L.Panic = func(L *lua.LState) { throw(lua.LString(s.reword(L, L.Get(-1).String()))) }
	return L
}

// currentContext ends with whichever call is running, since a coroutine's threads outlive a call.
type currentContext struct {
	context.Context
	s *State
}

func (c currentContext) Done() <-chan struct{} { return c.s.current.done }
func (c currentContext) Err() error            { return c.s.current.ctx.Err() }

// interrupt raises an error if the running call has been cancelled. The machine checks that before
// each instruction, and a library function that can take long does so itself.
func interrupt(L *lua.LState) {
	if err := L.Context().Err(); err != nil {
		Fail(L, "%v", err)
	}
}

// Varying returns f, which now sets [State.Varied].
func (s *State) Varying(f lua.LGFunction) lua.LGFunction {
	return func(L *lua.LState) int {
		s.Varied = true
		return f(L)
	}
}

type functions map[string]lua.LGFunction

// library adds functions to a global table, which it makes if need be.
func (s *State) library(name string, fs functions) *lua.LTable {
	table, ok := s.root.GetGlobal(name).(*lua.LTable)
	if !ok {
		table = s.root.CreateTable(0, len(fs))
		s.root.SetGlobal(name, table)
		s.modules[name] = table
	}
	for name, f := range fs {
		table.RawSetString(name, s.root.NewFunction(f))
	}
	return table
}

// Define sets a global function. Each dot in its name goes into a table, which is made if need be.
func Define(L *lua.LState, name string, f lua.LGFunction) {
	table := L.G.Global
	for {
		outer, rest, nested := strings.Cut(name, ".")
		if !nested {
			table.RawSetString(name, L.NewFunction(f))
			return
		}
		inner, ok := table.RawGetString(outer).(*lua.LTable)
		if !ok {
			inner = L.CreateTable(0, 4)
			table.RawSetString(outer, inner)
		}
		table, name = inner, rest
	}
}

// Running returns the function that is running on a thread.
func Running(L *lua.LState) lua.LValue {
	frame, _ := L.GetStack(0)
	f, _ := L.GetInfo("f", frame, lua.LNil)
	return f
}
