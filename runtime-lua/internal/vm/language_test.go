package vm_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"

	lua "github.com/yuin/gopher-lua"

	"kcode.invalid/kcode.git/runtime-lua/internal/vm"
)

func TestMain(m *testing.M) {
	lua.MaxArrayIndex = 1 << 12 // as LimitArrays does, but low enough to pass quickly
	time.Local = time.UTC
	m.Run()
}

// TestBeyondLua51 covers what the reference interpreter cannot check, because it lacks it.
func TestBeyondLua51(t *testing.T) {
	for source, want := range map[string]string{
		"\xff\xfep\x00r\x00i\x00n\x00t\x00'\x00\xe9\x00'\x00": "é",
		"\ufeffprint(1)":                 "1",
		"#!/usr/bin/env lua\r\nprint(2)": "2",
		"\ufeff#!lua\nprint([[a\r\nb]])": "a\nb",
		"print('\\x41\\u{e9}\\z \n  b')": "Aéb",
		`local x <const> = 7; print(x // 2, -x // 2, x & 3, x | 8, x ~ 1, ~x, 1 << 4, 256 >> 4, 1 | 2 << 1)`: "3\t-4\t3\t15\t6\t-8\t16\t16\t5",
		`print(("ab"):rep(3, ","), ("%s %s"):format(nil, true), ("a b"):match("%g+"))`:                       "ab,ab,ab\tnil true\ta",
		`print(table.unpack(table.move({1, 2, 3}, 1, 3, 2)))`:                                                "1\t1\t2\t3",
		`print(table.pack(nil, nil).n, rawlen({1}), math.type(1), math.type(1.5), math.tointeger(2.5))`:      "2\t1\tinteger\tfloat\tnil",
		`print(math.log(8, 2), math.log(1000, 10), math.log(math.exp(2)), 0/0, tonumber("inf"))`:             "3\t3\t2\tnan\tnil",
		`print(#setmetatable({}, {__len = function() return 4 end}), xpcall(math.max, print, 1, 2))`:         "4\ttrue\t2",
		`print(os.time{year = 2024, month = 14, day = 1, hour = 0}, os.date("%F", 86400))`:                   "1738368000\t1970-01-02",
		`local goto = 1; print(goto)`: "1",

		`print(utf8.char(72, 228, 8364), utf8.len("häé€"), utf8.codepoint("häé", 1, -1))`: "Hä€\t4\t104\t228\t233",
		`print(utf8.len("a\255b"))`:                        "nil\t2",
		`for p, c in utf8.codes("aé€") do print(p, c) end`: "1\t97\n2\t233\n4\t8364",
		`local s = "aé€"; print(utf8.offset(s, 3), utf8.offset(s, -1), utf8.offset(s, 0, 3), utf8.offset(s, 4), utf8.offset(s, 5))`: "4\t4\t2\t7\tnil",
		`print(select(2, ("aé€"):gsub(utf8.charpattern, "")))`:                                                                      "3",

		// A goto closes the variables of the blocks that it leaves, and no others.
		`local n = 0; local function f() n = n + 1 end
		 for i = 1, 3 do if i == 2 then goto continue end; f(); ::continue:: end; f(); print(n)`: "3",
		`local n = 0; local function f() n = n + 1 end; goto on; ::on:: f(); print(n)`: "1",
		`local fs, i = {}, 0
		 ::again:: local x = i; fs[#fs + 1] = function() return x end; i = i + 1
		 if i == 9 then elseif i < 3 then goto again end; print(fs[1](), fs[2](), fs[3]())`: "0\t1\t2",
		`local f; for i = 1, 2 do for j = 1, 2 do f = function() return j end; goto out end end
		 ::out:: local a, b, c, d, e, g, h, k, l, m, n = 0; print(f())`: "1",
		`local function f() goto done; print("skipped"); ::done:: end; f(); print("end")`: "end",

		`local co = coroutine.wrap(function() print(pcall(function() return coroutine.yield(1) + 1 end)) end); co(); co(5)`: "true\t6",
		`print(select(2, xpcall(function()` + "\n" + `error("x") end, debug.traceback)))`:                                   "main.lua:2: x\nstack traceback:\n\tmain.lua:2",

		// A list may shrink while it is traversed.
		`local t = {1, 2, 3, x = 4, y = 5}; for k in pairs(t) do if k == 3 then table.remove(t) end; print(k) end`: "1\n2\n3\nx\ny",
		`local t = {1, nil, 3, x = 4}; for k in pairs(t) do t[k] = nil; print(k, #t) end`:                          "1\t3\n3\t0\nx\t0",
		`local t = {1, nil, 3, x = 4}; for k in pairs(t) do if k == 3 then t[k] = nil end; print(k, #t) end`:       "1\t3\n3\t1\nx\t1",

		`local t = {}; for i = 1, 2^12 + 5 do t[#t + 1] = "x" end; table.insert(t, "y"); table.remove(t, #t - 1)
		 local n = 0; for _ in ipairs(t) do n = n + 1 end; print(#t, n, t[#t], #table.concat(t))`: "4101\t4101\ty\t4101",
		"local t = {" + strings.Repeat("true, ", 25600) + "'z'}; print(#t, t[25601])": "25601\tz",
	} {
		if got, err := run(t.Context(), source); err != nil || got != want+"\n" {
			t.Errorf("%.200s\n got %q, %v\nwant %q", source, got, err, want)
		}
	}
}

func TestErrorsNameFileLineAndCause(t *testing.T) {
	for source, want := range map[string]string{
		"\n\nlocal = 1":                               "main.lua:3: '<name>' expected near '='",
		"if x then\r\nprint(1)\r\n":                   "main.lua:3: 'end' expected (to close 'if' at line 1) near '<eof>'",
		"x = {\n1\n2}":                                "main.lua:3: '}' expected (to close '{' at line 1) near '2'",
		"if a != b then end":                          "main.lua:1: Lua has no '!='; write '~='",
		"x = “a”":                                     "main.lua:1: unexpected symbol '“'",
		"x = 'a\n'":                                   "main.lua:1: unfinished string",
		"--[[\n\n":                                    "main.lua:1: unfinished long comment; close it with ]]",
		`x = "\xg1"`:                                  `main.lua:1: invalid escape: write \x and two`,
		`x = "\300"`:                                  `main.lua:1: invalid escape: \255 is the largest`,
		"x = 3x":                                      "main.lua:1: malformed number near '3x'",
		"\nbreak":                                     "main.lua:2: no loop to break",
		"local f <close> = 1":                         "main.lua:1: <close> is not supported",
		"x = " + strings.Repeat("(", 5000):            "main.lua:1: the code nests more than 1000 levels deep",
		"x = y" + strings.Repeat("+y", 5000):          "main.lua:1: the code nests more than 1000 levels deep",
		"local t = {}\nt.missing()":                   "main.lua:2: attempt to call 'missing' (a nil value)",
		"local t = {}\nreturn t.a.b":                  "main.lua:2: attempt to index 't.a' (a nil value) with key 'b'",
		"\ntypo:send()":                               "main.lua:2: attempt to index 'typo' (a nil value) with key 'send'",
		"local t = {}; return t.b, t[1].b":            "main.lua:1: attempt to index a nil value with key 'b'",
		"\nreturn 'a' .. nil":                         "main.lua:2: attempt to concatenate a nil value",
		"\nreturn #5":                                 "main.lua:2: attempt to get length of a number value",
		"\nreturn 1.5 | 1":                            "main.lua:2: number has no integer representation",
		"\nerror({code = 7})":                         `main.lua:2: {"code":7}`,
		"\nerror('bare', 0)":                          "main.lua:2: bare",
		"\nstring.rep({})":                            "main.lua:2: bad argument #1 to 'rep' (string expected, got table)",
		"local s = ('x'):rep(2^40)":                   "main.lua:1: resulting string too large",
		"unpack({}, 1, 1e9)":                          "main.lua:1: too many results",
		"local function f() return 1 + f() end f()":   "main.lua:1: stack overflow",
		"local function f() assert(pcall(f)) end f()": "stack overflow (more than 200 nested",
		"local function f() coroutine.wrap(f)() end f()":                        "stack overflow (more than 200 nested",
		"print(setmetatable({}, {__index = function(t, k) return t[k] end}).x)": "main.lua:1: stack overflow",
		"coroutine.yield()":    "main.lua:1: attempt to yield from outside a coroutine",
		"require('../secret')": "main.lua:1: module '../secret' not found",
		"require('main')":      "main.lua:1: module 'main' is required while it is still loading",
	} {
		if _, err := run(t.Context(), source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s\n got %.300v\nwant %s", source, err, want)
		}
	}
}

func TestCancellingStopsEveryKindOfSlowCode(t *testing.T) {
	for _, source := range []string{
		`while true do end`,
		`while true do pcall(function() while true do end end) end`,
		`while true do xpcall(error, function() while true do end end) end`,
		`while true do coroutine.resume(coroutine.create(function() while true do end end)) end`,
		`return ("a"):rep(200):find(("a*"):rep(30) .. "b")`,
		`return ("("):rep(1e7):find("%b()")`,
		`return table.move({}, 1, 2^50, 2^51)`,
	} {
		cause := errors.New("out of time")
		ctx, cancel := context.WithTimeoutCause(t.Context(), 20*time.Millisecond, cause)
		if _, err := run(ctx, source); !errors.Is(err, cause) {
			t.Errorf("%s: got %v", source, err)
		}
		cancel()
	}
}

func TestDroppedCoroutinesEnd(t *testing.T) {
	s := vm.New(vm.Options{Files: map[string][]byte{"main.lua": []byte(`
		for i = 1, 500 do coroutine.wrap(function() pcall(coroutine.yield) end)() end
		kept = {}
		for i = 1, 500 do kept[i] = coroutine.wrap(coroutine.yield); kept[i]() end`)}})
	before := runtime.NumGoroutine()
	if err := s.Do(t.Context(), func(L *lua.LState) { s.Run(L, "main.lua") }); err != nil {
		t.Fatal(err)
	}
	awaitGoroutines := func(most int) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); runtime.NumGoroutine() > most; runtime.GC() {
			if time.Now().After(deadline) {
				t.Fatalf("%d goroutines are left, want %d at most", runtime.NumGoroutine(), most)
			}
		}
	}
	awaitGoroutines(before + 510)
	s.Close()
	awaitGoroutines(before + 10)
}

func FuzzProgram(f *testing.F) {
	f.Add("local a, b <const> = {1, x = 0x1p2, [[s]]}, '\\u{41}' for k in pairs(a) do goto e end ::e:: return a.x // 2 .. b")
	f.Add("function a.b:c(...) repeat if #... > 1 then break end until -x ~= ~y end --[=[ ]=]")
	f.Fuzz(func(t *testing.T, source string) {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		if _, err := run(ctx, source); err != nil && strings.Contains(err.Error(), "runtime error") {
			t.Fatal(err)
		}
	})
}

func FuzzPatternAndFormat(f *testing.F) {
	f.Add("key = (a, b)", "^(%w+)%s-=?%f[%S]%b()()[^%]a-z]*%1$")
	f.Add("12.5", "%-5.2f %q %#x %%")
	f.Fuzz(func(t *testing.T, subject, pattern string) {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		s := vm.New(vm.Options{})
		for _, name := range []string{"find", "match", "gsub", "format"} {
			args := []lua.LValue{lua.LString(subject), lua.LString(pattern), lua.LString(subject)}
			if name == "format" {
				args = args[1:]
			} else if name != "gsub" {
				args = args[:2]
			}
			err := s.Do(ctx, func(L *lua.LState) { vm.Call(L, L.GetField(L.GetGlobal("string"), name), args...) })
			if err != nil && strings.Contains(err.Error(), "runtime error") {
				t.Fatal(name, err)
			}
		}
	})
}
