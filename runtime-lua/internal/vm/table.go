package vm

import (
	"slices"
	"sort"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// LimitArrays makes every Lua table in the process keep keys from about a million up in its hash
// part. Without it, seen[12345678] = true allocates every slot below that key. It changes a setting
// of gopher-lua's, so it is for a process that runs no other Lua, before the first [New].
func LimitArrays() { lua.MaxArrayIndex = 1 << 20 }

// Item returns t[i], without metamethods.
func Item(t *lua.LTable, i int) lua.LValue {
	if 0 < i && i < lua.MaxArrayIndex {
		return t.RawGetInt(i)
	}
	return t.RawGetH(lua.LNumber(i))
}

// Length returns #t, without metamethods. A long list goes on in the table's hash part.
func Length(t *lua.LTable) int {
	n := t.Len()
	if n > 0 {
		trim(t, n)
	}
	if n < lua.MaxArrayIndex-1 {
		return n
	}
	span := 1
	for span < 1<<30 && Item(t, n+span) != lua.LNil {
		span *= 2
	}
	return n + sort.Search(span, func(i int) bool { return Item(t, n+i+1) == lua.LNil })
}

// trim drops the nils that follow t[n], the last item of the table's array. gopher-lua keeps them and passes over them
// for each length, so emptying a stack with t[#t] = nil would take quadratic time.
func trim(t *lua.LTable, n int) {
	const lastSlot = 0 // to Remove
	last := t.Remove(lastSlot)
	for last == lua.LNil {
		last = t.Remove(lastSlot)
	}
	t.RawSetInt(n, last)
}

func (s *State) openTable() {
	s.library("table", functions{
		"concat": tableConcat,
		"getn":   func(L *lua.LState) int { return push(L, lua.LNumber(Length(TableArg(L, 1)))) },
		"insert": tableInsert,
		"maxn":   tableMax,
		"move":   tableMove,
		"pack":   tablePack,
		"remove": tableRemove,
		"sort":   tableSort,
		"unpack": unpack,
	})
}

func unpack(L *lua.LState) int {
	t := TableArg(L, 1)
	first, last := optional(L, 2, intArg, 1), optional(L, 3, intArg, Length(t))
	return pushEach(L, last-first+1, func(i int) lua.LValue { return Item(t, first+i) })
}

// List returns a table that holds items.
func List(L *lua.LState, items ...lua.LValue) *lua.LTable {
	t := L.CreateTable(len(items), 0)
	for i, item := range items {
		t.RawSetInt(i+1, item)
	}
	return t
}

func tablePack(L *lua.LState) int {
	t := List(L, Arguments(L, 1)...)
	t.RawSetString("n", lua.LNumber(L.GetTop()))
	return push(L, t)
}

func tableConcat(L *lua.LState) int {
	t, separator := TableArg(L, 1), optional(L, 2, StringArg, "")
	first, last := optional(L, 3, intArg, 1), optional(L, 4, intArg, Length(t))
	var out strings.Builder
	for i := first; i <= last; i++ {
		item, ok := AsString(Item(t, i))
		if !ok {
			Fail(L, "invalid value (%s) at index %d in table for 'concat'", Item(t, i).Type(), i)
		}
		checkSize(L, float64(out.Len()+len(separator)+len(item)))
		if i > first {
			out.WriteString(separator)
		}
		out.WriteString(item)
	}
	return push(L, lua.LString(out.String()))
}

// move copies n items, which may overlap with where they go.
func move(L *lua.LState, source *lua.LTable, from int, target *lua.LTable, to, n int) {
	for done := range n {
		if done%4096 == 4095 {
			interrupt(L)
		}
		i := done
		if source == target && to > from {
			i = n - 1 - done
		}
		target.RawSetInt(to+i, Item(source, from+i))
	}
}

func tableMove(L *lua.LState) int {
	source, from := TableArg(L, 1), intArg(L, 2)
	target := optional(L, 5, TableArg, source)
	move(L, source, from, target, intArg(L, 4), intArg(L, 3)-from+1)
	return push(L, target)
}

func tableInsert(L *lua.LState) int {
	t := TableArg(L, 1)
	end := Length(t) + 1
	at := end
	if L.GetTop() == 3 {
		at = intArg(L, 2)
	} else if L.GetTop() != 2 {
		Fail(L, "wrong number of arguments to 'insert'")
	}
	move(L, t, at, t, at+1, end-at)
	t.RawSetInt(at, L.Get(-1))
	return 0
}

func tableRemove(L *lua.LState) int {
	t := TableArg(L, 1)
	n := Length(t)
	at := optional(L, 2, intArg, n)
	if at < 1 || at > n {
		return push(L, lua.LNil)
	}
	if n < lua.MaxArrayIndex {
		return push(L, t.Remove(at))
	}
	removed := Item(t, at)
	move(L, t, at+1, t, at, n-at+1)
	return push(L, removed)
}

func tableMax(L *lua.LState) int {
	var most lua.LNumber
	TableArg(L, 1).ForEach(func(key, _ lua.LValue) {
		if n, ok := key.(lua.LNumber); ok {
			most = max(most, n)
		}
	})
	return push(L, most)
}

// byOrder sorts Lua values with one call of less for each comparison.
type byOrder struct {
	items []lua.LValue
	less  func(a, b lua.LValue) bool
}

func (o byOrder) Len() int           { return len(o.items) }
func (o byOrder) Less(i, j int) bool { return o.less(o.items[i], o.items[j]) }
func (o byOrder) Swap(i, j int)      { o.items[i], o.items[j] = o.items[j], o.items[i] }

func tableSort(L *lua.LState) int {
	t, order := TableArg(L, 1), optional(L, 2, FunctionArg, nil)
	items, comparisons := slices.Collect(Items(t)), 0
	sort.Sort(byOrder{items, func(a, b lua.LValue) bool {
		comparisons++
		if comparisons%4096 == 0 {
			interrupt(L)
		}
		if order != nil {
			return lua.LVAsBool(Call(L, order, a, b))
		}
		return L.LessThan(a, b)
	}})
	for i, item := range items {
		t.RawSetInt(i+1, item)
	}
	return 0
}

// Items yields t[1] to t[#t].
func Items(t *lua.LTable) func(func(lua.LValue) bool) {
	return func(yield func(lua.LValue) bool) {
		for i, n := 1, Length(t); i <= n && yield(Item(t, i)); i++ {
		}
	}
}
