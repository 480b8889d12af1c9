package vm

import (
	"context"
	"runtime/metrics"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

func (s *State) openBase() {
	s.root.SetGlobal("_G", s.root.G.Global)
	s.root.SetGlobal("_VERSION", lua.LString("Lua 5.1"))
	iterateKeys, iterateItems := s.root.NewFunction(next), s.root.NewFunction(nextItem)
	s.library("_G", functions{
		"assert":         assert,
		"collectgarbage": s.Varying(collectGarbage),
		"error":          raise,
		"getmetatable":   getMetatable,
		"setmetatable":   setMetatable,
		"pcall":          s.pcall,
		"xpcall":         s.xpcall,
		"print":          s.print,
		"require":        s.require,
		"select":         selectArguments,
		"tonumber":       toNumber,
		"unpack":         unpack,
		"ipairs":         func(L *lua.LState) int { return push(L, iterateItems, TableArg(L, 1), lua.LNumber(0)) },
		"pairs":          func(L *lua.LState) int { return push(L, iterateKeys, TableArg(L, 1), lua.LNil) },
		"rawequal":       func(L *lua.LState) int { return push(L, lua.LBool(anyArg(L, 1) == anyArg(L, 2))) },
		"rawget":         func(L *lua.LState) int { return push(L, TableArg(L, 1).RawGet(anyArg(L, 2))) },
		"tostring":       func(L *lua.LState) int { return push(L, lua.LString(ToString(L, anyArg(L, 1)))) },
		"type":           func(L *lua.LState) int { return push(L, lua.LString(anyArg(L, 1).Type().String())) },
		"rawlen": func(L *lua.LState) int {
			if t, ok := L.Get(1).(*lua.LTable); ok {
				return push(L, lua.LNumber(Length(t)))
			}
			return lengthOperator(L)
		},
		"rawset": func(L *lua.LState) int {
			L.RawSet(TableArg(L, 1), anyArg(L, 2), anyArg(L, 3))
			return push(L, L.Get(1))
		},
	}).RawSetString("next", iterateKeys)
	s.library("debug", functions{"traceback": s.traceback})
}

func assert(L *lua.LState) int {
	if lua.LVAsBool(anyArg(L, 1)) {
		return L.GetTop()
	}
	if value := L.Get(2); value != lua.LNil && !lua.LVCanConvToString(value) {
		throw(value)
	}
	Fail(L, "%s", optional(L, 2, StringArg, "assertion failed!"))
	return 0
}

// collectGarbage only counts: Go's collector needs no steering, and a script must not be able to stall it.
func collectGarbage(L *lua.LState) int {
	if optional(L, 1, StringArg, "collect") != "count" {
		return push(L, lua.LNumber(0))
	}
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(heap)
	return push(L, lua.LNumber(heap[0].Value.Uint64())/1024)
}

func raise(L *lua.LState) int {
	value := L.Get(1)
	if level := optional(L, 2, intArg, 1); level > 0 {
		if message, ok := AsString(value); ok {
			value = lua.LString(where(L, level) + message)
		}
	}
	throw(value)
	return 0
}

func getMetatable(L *lua.LState) int {
	v := anyArg(L, 1)
	if t, ok := v.(*lua.LTable); v == lua.LNil || ok && originOf(t) != nil {
		return push(L, lua.LNil)
	}
	return push(L, L.GetMetatable(v))
}

func setMetatable(L *lua.LState) int {
	t, meta := TableArg(L, 1), L.Get(2)
	if L.GetTop() < 2 || meta != lua.LNil && meta.Type() != lua.LTTable {
		badArgument(L, 2, "nil or table expected")
	}
	if L.GetMetaField(t, "__metatable") != lua.LNil {
		Fail(L, "cannot change a protected metatable")
	}
	t.Metatable = meta
	return push(L, t)
}

func next(L *lua.LState) int {
	t, after := TableArg(L, 1), L.Get(2)
	// The array may have shrunk since it gave this index, and from past its end gopher-lua would skip a key.
	if i, ok := after.(lua.LNumber); ok && i >= 1 && i < lua.LNumber(lua.MaxArrayIndex) && isInteger(float64(i)) && t.RawGet(i) == lua.LNil {
		if after = min(i, lua.LNumber(Length(t))); after == lua.LNumber(0) {
			after = lua.LNil
		}
	}
	key, value := t.Next(after)
	if key == lua.LNil {
		return push(L, lua.LNil)
	}
	return push(L, key, value)
}

func nextItem(L *lua.LState) int {
	i := intArg(L, 2) + 1
	if value := Item(TableArg(L, 1), i); value != lua.LNil {
		return push(L, lua.LNumber(i), value)
	}
	return 0
}

func selectArguments(L *lua.LState) int {
	count := L.GetTop() - 1
	if L.Get(1) == lua.LString("#") {
		return push(L, lua.LNumber(count))
	}
	n := intArg(L, 1)
	if n == 0 || n < -count {
		badArgument(L, 1, "index out of range")
	}
	if n < 0 {
		return -n
	}
	return max(count-n+1, 0)
}

func toNumber(L *lua.LState) int {
	base := optional(L, 2, intArg, 10)
	if base < 2 || base > 36 {
		badArgument(L, 2, "base out of range")
	}
	if base == 10 {
		if n, ok := asNumber(anyArg(L, 1)); ok {
			return push(L, lua.LNumber(n))
		}
		return push(L, lua.LNil)
	}
	digits := strings.ToLower(strings.TrimSpace(StringArg(L, 1)))
	if base == 16 {
		digits = strings.TrimPrefix(digits, "0x")
	}
	if n, err := strconv.ParseInt(digits, base, 64); err == nil {
		return push(L, lua.LNumber(n))
	}
	if n, err := strconv.ParseUint(digits, base, 64); err == nil {
		return push(L, lua.LNumber(n))
	}
	return push(L, lua.LNil)
}

// nest counts one more protected call or coroutine inside the running call, and returns that call.
func (s *State) nest(L *lua.LState) *invocation {
	if s.current.nesting >= maxNesting {
		Fail(L, "stack overflow (more than %d nested pcalls or coroutines)", maxNesting)
	}
	return s.current
}

// try calls f with args in protected mode, and pushes true and its results unless it fails.
func (s *State) try(L *lua.LState, f lua.LValue, args []lua.LValue) (n int, failed *failure) {
	s.nest(L).nesting++
	failed = s.protect(func(inner *lua.LState) {
		inner.Push(f)
		inner.Call(push(inner, args...), lua.MultRet)
		args = Arguments(inner, 1)
	})
	s.current.nesting--
	if failed != nil {
		interrupt(L)
		return 0, failed
	}
	return push(L, lua.LTrue) + push(L, args...), nil
}

func (s *State) pcall(L *lua.LState) int {
	n, failed := s.try(L, anyArg(L, 1), Arguments(L, 2))
	if failed != nil {
		return push(L, lua.LFalse, failed.value)
	}
	return n
}

func (s *State) xpcall(L *lua.LState) int {
	handler := anyArg(L, 2)
	n, failed := s.try(L, L.Get(1), Arguments(L, 3))
	if failed == nil {
		return n
	}
	s.current.failed = failed.thread
	n, again := s.try(L, handler, []lua.LValue{failed.value})
	s.current.failed = nil
	switch {
	case again != nil:
		return push(L, lua.LFalse, again.value)
	case n == 1:
		return push(L, lua.LFalse, lua.LNil)
	}
	return push(L, lua.LFalse, L.Get(1-n))
}

func (s *State) traceback(L *lua.LState) int {
	message, ok := AsString(L.Get(1))
	if ok {
		message += "\n"
	} else if L.Get(1) != lua.LNil {
		return push(L, L.Get(1))
	}
	if s.current.failed != nil {
		return push(L, lua.LString(message+traceback(s.current.failed, 0)))
	}
	return push(L, lua.LString(message+traceback(L, 1)))
}

func (s *State) print(L *lua.LState) int {
	var words []string
	for _, v := range Arguments(L, 1) {
		words = append(words, ToString(L, v))
	}
	s.Blocking(func(ctx context.Context) { s.Print(ctx, strings.Join(words, "\t")) })
	return 0
}

// require loads a module once. "a.b" is a/b.lua or a/b/init.lua among [Options.Files].
func (s *State) require(L *lua.LState) int {
	name := StringArg(L, 1)
	path := strings.ReplaceAll(name, ".", "/")
	switch module, known := s.modules[path]; {
	case known && module == nil:
		Fail(L, "module '%s' is required while it is still loading; break the cycle", name)
	case known:
		return push(L, module)
	}
	for _, file := range [...]string{path + ".lua", path + "/init.lua"} {
		if _, ok := s.Files[file]; !ok {
			continue
		}
		s.modules[path] = nil
		var module lua.LValue
		if failed := s.protect(func(L *lua.LState) { module = s.Run(L, file, lua.LString(name)) }); failed != nil {
			delete(s.modules, path)
			throw(failed.value)
		}
		if module == lua.LNil {
			module = lua.LTrue
		}
		s.modules[path] = module
		return push(L, module)
	}
	Fail(L, "module '%s' not found: require loads only the plugin's own files, and there is no %s.lua or %[2]s/init.lua", name, path)
	return 0
}
