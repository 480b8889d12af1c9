package vm

import (
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"
)

func (s *State) openUTF8() {
	iterate := s.root.NewFunction(nextCodePoint)
	s.library("utf8", functions{
		"char":      utf8Char,
		"codepoint": codePoints,
		"codes":     func(L *lua.LState) int { return push(L, iterate, lua.LString(StringArg(L, 1)), lua.LNumber(0)) },
		"len":       utf8Length,
		"offset":    utf8Offset,
	}).RawSetString("charpattern", lua.LString("[\x00-\x7f\xc2-\xfd][\x80-\xbf]*"))
}

// decode returns the character that s starts with. Its size is 0 if that is not valid.
func decode(s string) (r rune, size int) {
	if r, size = utf8.DecodeRuneInString(s); r == utf8.RuneError && size == 1 {
		return r, 0
	}
	return r, size
}

func mustDecode(L *lua.LState, s string) (r rune, size int) {
	if r, size = decode(s); size == 0 {
		Fail(L, "invalid UTF-8 code")
	}
	return r, size
}

// span reads the second and third arguments as the positions of a part of s, counted from 0.
func span(L *lua.LState, s string, lastByDefault int) (start, end int) {
	start, end = absolute(s, optional(L, 2, intArg, 1))-1, absolute(s, optional(L, 3, intArg, lastByDefault))
	if start < 0 || start > len(s) {
		badArgument(L, 2, "position out of bounds")
	}
	if end > len(s) {
		badArgument(L, 3, "position out of bounds")
	}
	return start, end
}

func utf8Char(L *lua.LState) int {
	var s []byte
	for i := 1; i <= L.GetTop(); i++ {
		r := intArg(L, i)
		if r < 0 || r > utf8.MaxRune {
			badArgument(L, i, "value out of range")
		}
		s = utf8.AppendRune(s, rune(r))
	}
	return push(L, lua.LString(s))
}

func codePoints(L *lua.LState) int {
	s := StringArg(L, 1)
	var runes []rune
	for i, end := span(L, s, optional(L, 2, intArg, 1)); i < end && len(runes) <= maxResults; {
		r, size := mustDecode(L, s[i:])
		runes, i = append(runes, r), i+size
	}
	return pushEach(L, len(runes), func(i int) lua.LValue { return lua.LNumber(runes[i]) })
}

func nextCodePoint(L *lua.LState) int {
	s, i := StringArg(L, 1), max(intArg(L, 2), 0)
	if 0 < i && i <= len(s) {
		_, size := mustDecode(L, s[i-1:])
		i += size - 1
	}
	if i >= len(s) {
		return 0
	}
	r, _ := mustDecode(L, s[i:])
	return push(L, lua.LNumber(i+1), lua.LNumber(r))
}

func utf8Length(L *lua.LState) int {
	s, n := StringArg(L, 1), 0
	for i, end := span(L, s, -1); i < end; n++ {
		_, size := decode(s[i:])
		if size == 0 {
			return push(L, lua.LNil, lua.LNumber(i+1))
		}
		i += size
	}
	return push(L, lua.LNumber(n))
}

func utf8Offset(L *lua.LState) int {
	s, n, from := StringArg(L, 1), intArg(L, 2), 1
	if n < 0 {
		from = len(s) + 1
	}
	i := absolute(s, optional(L, 3, intArg, from)) - 1
	if i < 0 || i > len(s) {
		badArgument(L, 3, "position out of bounds")
	}
	inside := func() bool { return 0 < i && i < len(s) && !utf8.RuneStart(s[i]) }
	if n != 0 && inside() {
		Fail(L, "initial position is a continuation byte")
	}
	step := -1
	if n > 0 {
		step, n = 1, n-1
	}
	for inside() {
		i--
	}
	for ; n != 0; n -= step {
		for i += step; inside(); {
			i += step
		}
		if i < 0 || i > len(s) {
			return push(L, lua.LNil)
		}
	}
	return push(L, lua.LNumber(i+1))
}
