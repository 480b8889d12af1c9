package vm

import (
	"fmt"
	"iter"
	"runtime"

	lua "github.com/yuin/gopher-lua"
)

// coroutine runs on a goroutine of its own. gopher-lua's coroutines cannot yield across pcall, a
// metamethod or an iterator.
type coroutine struct {
	status string
	next   func() (struct{}, bool)
	stop   func()
	yield  func(struct{}) bool
	// values are on their way in or out.
	values []lua.LValue
	failed *failure
	// nesting is the running call's when it resumed the coroutine.
	nesting int
	// handle is set only while the coroutine runs, so that one that a program drops can be collected.
	handle *thread
}

// thread is the Lua value that stands for a coroutine.
type thread struct{ *coroutine }

func (t *thread) String() string       { return fmt.Sprintf("thread: %p", t) }
func (t *thread) Type() lua.LValueType { return lua.LTThread }

// abandoned is the panic that unwinds a coroutine which nobody will resume. It runs without the
// state's lock, so it must touch nothing on its way.
type abandoned struct{}

func (s *State) openCoroutine() {
	s.library("coroutine", functions{
		"create":      func(L *lua.LState) int { return push(L, s.newThread(FunctionArg(L, 1))) },
		"status":      func(L *lua.LState) int { return push(L, lua.LString(threadArg(L).status)) },
		"isyieldable": func(L *lua.LState) int { return push(L, lua.LBool(s.current.coroutine != nil)) },
		"yield":       s.yield,
		"resume": func(L *lua.LState) int {
			values, ok := s.resume(L, threadArg(L), Arguments(L, 2))
			return push(L, lua.LBool(ok)) + push(L, values...)
		},
		"running": func(L *lua.LState) int {
			if co := s.current.coroutine; co != nil {
				return push(L, co.handle)
			}
			return push(L, lua.LNil)
		},
		"wrap": func(L *lua.LState) int {
			t := s.newThread(FunctionArg(L, 1))
			return push(L, L.NewFunction(func(L *lua.LState) int {
				values, ok := s.resume(L, t, Arguments(L, 1))
				if ok {
					return push(L, values...)
				}
				if message, ok := AsString(values[0]); ok {
					Fail(L, "%s", message)
				}
				throw(values[0])
				return 0
			}))
		},
	})
}

func threadArg(L *lua.LState) *thread {
	t, ok := L.Get(1).(*thread)
	if !ok {
		badArgument(L, 1, "coroutine expected")
	}
	return t
}

func (s *State) newThread(body lua.LValue) *thread {
	co := &coroutine{status: "suspended"}
	co.next, co.stop = iter.Pull(func(yield func(struct{}) bool) {
		defer s.coroutines.Delete(co)
		defer func() { _ = recover() }() // only abandoned gets past protect
		co.yield = yield
		co.failed = s.protect(func(L *lua.LState) {
			L.Push(body)
			L.Call(push(L, co.values...), lua.MultRet)
			co.values = Arguments(L, 1)
		})
	})
	s.coroutines.Store(co, nil)
	t := &thread{co}
	runtime.AddCleanup(t, s.abandon, co)
	return t
}

// abandon ends the goroutine of a suspended coroutine.
func (s *State) abandon(co *coroutine) {
	if _, unfinished := s.coroutines.LoadAndDelete(co); unfinished {
		co.stop()
	}
}

// resume returns what the coroutine yields or returns, or else false and the error.
func (s *State) resume(L *lua.LState, t *thread, args []lua.LValue) ([]lua.LValue, bool) {
	if t.status != "suspended" {
		return []lua.LValue{lua.LString("cannot resume " + t.status + " coroutine")}, false
	}
	call := s.nest(L)
	outer, nesting := call.coroutine, call.nesting
	if outer != nil {
		outer.status = "normal"
	}
	call.coroutine, call.nesting = t.coroutine, nesting+1
	t.status, t.handle, t.values, t.nesting = "running", t, args, call.nesting
	_, yielded := t.next()
	values := t.values
	t.status, t.handle, t.values = "suspended", nil, nil
	call.coroutine, call.nesting = outer, nesting
	if outer != nil {
		outer.status = "running"
	}
	if !yielded {
		t.status = "dead"
	}
	if t.failed != nil {
		interrupt(L)
		return []lua.LValue{t.failed.value}, false
	}
	return values, true
}

func (s *State) yield(L *lua.LState) int {
	co := s.current.coroutine
	if co == nil {
		Fail(L, "attempt to yield from outside a coroutine")
	}
	inside := s.current.nesting - co.nesting
	co.values = Arguments(L, 1)
	if !co.yield(struct{}{}) {
		panic(abandoned{})
	}
	s.current.nesting += inside
	return push(L, co.values...)
}
