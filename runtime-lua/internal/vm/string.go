package vm

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"kcode.invalid/kcode.git/runtime-lua/internal/pattern"
)

func (s *State) openString() {
	library := s.library("string", functions{
		"byte":    stringByte,
		"char":    stringChar,
		"find":    func(L *lua.LState) int { return find(L, true) },
		"match":   func(L *lua.LState) int { return find(L, false) },
		"format":  format,
		"gmatch":  gmatch,
		"gsub":    gsub,
		"len":     func(L *lua.LState) int { return push(L, lua.LNumber(len(StringArg(L, 1)))) },
		"lower":   func(L *lua.LState) int { return flipCase(L, 'A', 'Z') },
		"upper":   func(L *lua.LState) int { return flipCase(L, 'a', 'z') },
		"rep":     repeat,
		"reverse": reverse,
		"sub": func(L *lua.LState) int {
			return push(L, lua.LString(slice(StringArg(L, 1), intArg(L, 2), optional(L, 3, intArg, -1))))
		},
	})
	meta := s.root.CreateTable(0, 8)
	meta.RawSetString("__index", library)
	for event, f := range stringArithmetic() {
		meta.RawSetString(event, s.root.NewFunction(f))
	}
	s.root.SetMetatable(lua.LString(""), meta)
}

// absolute turns a position that counts from the end of s into one that counts from 1.
func absolute(s string, i int) int {
	if i < 0 {
		return max(len(s)+i+1, 0)
	}
	return i
}

func slice(s string, first, last int) string {
	first, last = max(absolute(s, first), 1), min(absolute(s, last), len(s))
	if first > last {
		return ""
	}
	return s[first-1 : last]
}

func stringByte(L *lua.LState) int {
	first := optional(L, 2, intArg, 1)
	s := slice(StringArg(L, 1), first, optional(L, 3, intArg, first))
	return pushEach(L, len(s), func(i int) lua.LValue { return lua.LNumber(s[i]) })
}

func stringChar(L *lua.LState) int {
	s := make([]byte, L.GetTop())
	for i := range s {
		c := intArg(L, i+1)
		if c < 0 || c > 255 {
			badArgument(L, i+1, "invalid value")
		}
		s[i] = byte(c)
	}
	return push(L, lua.LString(s))
}

func flipCase(L *lua.LState, first, last byte) int {
	s := []byte(StringArg(L, 1))
	for i, c := range s {
		if first <= c && c <= last {
			s[i] ^= 0x20
		}
	}
	return push(L, lua.LString(s))
}

func repeat(L *lua.LState) int {
	s, n, separator := StringArg(L, 1), intArg(L, 2), optional(L, 3, StringArg, "")
	if n <= 0 || s == "" && separator == "" {
		return push(L, lua.LString(""))
	}
	checkSize(L, float64(len(s)+len(separator))*float64(n))
	return push(L, lua.LString(strings.Repeat(separator+s, n)[len(separator):]))
}

func reverse(L *lua.LState) int {
	s := []byte(StringArg(L, 1))
	slices.Reverse(s)
	return push(L, lua.LString(s))
}

// search is a matcher with its latest match.
type search struct {
	pattern.Matcher
	L          *lua.LState
	start, end int
}

func newSearch(L *lua.LState, subject, pat string) *search {
	m := &search{L: L}
	m.Subject, m.Pattern = subject, pat
	m.Fail = func(message string) { Fail(m.L, "%s", message) }
	m.Check = func() { interrupt(m.L) }
	return m
}

func (m *search) find(from int, anchored bool) bool {
	m.start, m.end = m.Find(from, anchored)
	return m.start >= 0
}

// capture returns the ith capture. The first of a pattern that has none is the whole match.
func (m *search) capture(i int) lua.LValue {
	switch {
	case i == 0 && len(m.Captures) == 0:
		return lua.LString(m.Subject[m.start:m.end])
	case i >= len(m.Captures):
		m.Fail("invalid capture index")
	case m.Captures[i].End < 0:
		m.Fail("unfinished capture")
	case m.Captures[i].Position:
		return lua.LNumber(m.Captures[i].Start + 1)
	}
	return lua.LString(m.Subject[m.Captures[i].Start:m.Captures[i].End])
}

func (m *search) pushCaptures() int { return pushEach(m.L, max(len(m.Captures), 1), m.capture) }

// find is string.find, which gives positions, and string.match, which does not.
func find(L *lua.LState, positions bool) int {
	s, pat := StringArg(L, 1), StringArg(L, 2)
	from := min(max(absolute(s, optional(L, 3, intArg, 1))-1, 0), len(s))
	if positions && (lua.LVAsBool(L.Get(4)) || !strings.ContainsAny(pat, "^$*+?.([%-")) {
		if i := strings.Index(s[from:], pat); i >= 0 {
			return push(L, lua.LNumber(from+i+1), lua.LNumber(from+i+len(pat)))
		}
		return push(L, lua.LNil)
	}
	pat, anchored := strings.CutPrefix(pat, "^")
	switch m := newSearch(L, s, pat); {
	case !m.find(from, anchored):
		return push(L, lua.LNil)
	case positions:
		return push(L, lua.LNumber(m.start+1), lua.LNumber(m.end)) + pushEach(L, len(m.Captures), m.capture)
	default:
		return m.pushCaptures()
	}
}

func gmatch(L *lua.LState) int {
	m, from := newSearch(L, StringArg(L, 1), StringArg(L, 2)), 0
	return push(L, L.NewFunction(func(L *lua.LState) int {
		m.L = L
		if !m.find(from, false) {
			return 0
		}
		from = max(m.end, m.start+1)
		return m.pushCaptures()
	}))
}

func gsub(L *lua.LState) int {
	s, with := StringArg(L, 1), L.Get(3)
	pat, anchored := strings.CutPrefix(StringArg(L, 2), "^")
	limit := optional(L, 4, intArg, len(s)+1)
	if !lua.LVCanConvToString(with) && with.Type() != lua.LTTable && with.Type() != lua.LTFunction {
		badArgument(L, 3, "string/function/table expected")
	}
	if anchored {
		limit = min(limit, 1)
	}
	var out strings.Builder
	m, copied, n := newSearch(L, s, pat), 0, 0
	for from := 0; n < limit && m.find(from, anchored); from = max(m.end, m.start+1) {
		out.WriteString(s[copied:m.start])
		m.replace(&out, with)
		copied = m.end
		n++
		if n%1024 == 0 {
			interrupt(L)
		}
	}
	if n == 0 {
		return push(L, lua.LString(s), lua.LNumber(0))
	}
	out.WriteString(s[copied:])
	return push(L, lua.LString(out.String()), lua.LNumber(n))
}

func (m *search) replace(out *strings.Builder, with lua.LValue) {
	var value lua.LValue
	switch with.(type) {
	case *lua.LTable:
		value = m.L.GetTable(with, m.capture(0))
	case *lua.LFunction:
		m.L.Push(with)
		m.L.Call(m.pushCaptures(), 1)
		value = m.L.Get(-1)
		m.L.Pop(1)
	default:
		template, _ := AsString(with)
		m.expand(out, template)
		return
	}
	text, ok := AsString(value)
	if lua.LVIsFalse(value) {
		text = m.Subject[m.start:m.end]
	} else if !ok {
		Fail(m.L, "invalid replacement value (a %s)", value.Type())
	}
	m.write(out, text)
}

func (m *search) expand(out *strings.Builder, template string) {
	for {
		before, after, found := strings.Cut(template, "%")
		m.write(out, before)
		if !found {
			return
		}
		if after == "" {
			m.Fail("invalid use of '%' in replacement string; write '%%'")
		}
		text := after[:1]
		if c := after[0]; c == '0' {
			text = m.Subject[m.start:m.end]
		} else if '1' <= c && c <= '9' {
			text, _ = AsString(m.capture(int(c - '1')))
		}
		m.write(out, text)
		template = after[1:]
	}
}

func (m *search) write(out *strings.Builder, text string) {
	checkSize(m.L, float64(out.Len()+len(text)))
	out.WriteString(text)
}
