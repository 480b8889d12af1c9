package vm

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"sync"

	lua "github.com/yuin/gopher-lua"
)

// Error is an error that no pcall caught. Its text starts with a file and a line, where there is one.
type Error struct{ Message string }

func (e *Error) Error() string { return e.Message }

// thrown is the panic that carries a Lua error.
type thrown struct{ value lua.LValue }

func throw(value lua.LValue) { panic(thrown{value}) }

// Fail raises an error at the line that called the running Go function.
func Fail(L *lua.LState, format string, args ...any) {
	throw(lua.LString(where(L, 1) + fmt.Sprintf(format, args...)))
}

// frames yields the calls on a thread from a level outwards.
func frames(L *lua.LState, level int) func(func(*lua.Debug) bool) {
	return func(yield func(*lua.Debug) bool) {
		for ; ; level++ {
			frame, ok := L.GetStack(level)
			if !ok {
				return
			}
			if _, err := L.GetInfo("Sln", frame, lua.LNil); err != nil || !yield(frame) {
				return
			}
		}
	}
}

func position(frame *lua.Debug) string {
	if frame.CurrentLine <= 0 {
		return ""
	}
	return fmt.Sprintf("%s:%d: ", frame.Source, frame.CurrentLine)
}

// where returns "FILE:LINE: " for the call at a level, or "" if that is not in Lua.
func where(L *lua.LState, level int) string {
	for frame := range frames(L, level) {
		return position(frame)
	}
	return ""
}

// innermost is like where, for the nearest call that is in Lua.
func innermost(L *lua.LState) string {
	for frame := range frames(L, 0) {
		if at := position(frame); at != "" {
			return at
		}
	}
	return ""
}

// Defined returns "FILE:LINE: " for the start of a Lua function, or "".
func Defined(f lua.LValue) string {
	if f, ok := f.(*lua.LFunction); ok && !f.IsG {
		return fmt.Sprintf("%s:%d: ", f.Proto.SourceName, f.Proto.LineDefined)
	}
	return ""
}

// calledAs returns the name by which the running function was called, or "?".
func calledAs(L *lua.LState) string {
	for frame := range frames(L, 0) {
		if frame.What != "main" && frame.Name != "(anonymous)" {
			return frame.Name
		}
		break
	}
	return "?"
}

func traceback(L *lua.LState, level int) string {
	const most = 20
	lines := []string{"stack traceback:"}
	for frame := range frames(L, level) {
		if len(lines) > most {
			lines = append(lines, "...")
			break
		}
		if at := position(frame); at != "" && frame.What == "main" {
			lines = append(lines, strings.TrimSuffix(at, ": "))
		} else if at != "" {
			lines = append(lines, at+"in function '"+frame.Name+"'")
		}
	}
	return strings.Join(lines, "\n\t")
}

var positioned = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[^:\n]+\.lua:\d+: `) })

func (s *State) describe(failed *failure) *Error {
	message := "error object is a " + failed.value.Type().String() + " value"
	s.protect(func(L *lua.LState) {
		value := failed.value
		if table, ok := value.(*lua.LTable); ok && L.GetMetaField(value, "__tostring") == lua.LNil {
			if encoded, err := Encode(table, Encoding{}); err == nil {
				message = string(encoded)
			}
			return
		}
		message = ToString(L, value)
	})
	if !positioned().MatchString(message) {
		message = innermost(failed.thread) + message
	}
	return &Error{message}
}

// reword puts the machine's own messages in the words that Lua programmers know.
func (s *State) reword(L *lua.LState, message string) string {
	if before, after, ok := strings.Cut(message, "a non-table object("); ok {
		kind, key, _ := strings.Cut(after, ") with key ")
		if name := s.indexed(L, strings.Trim(key, "'")); name != "" {
			return fmt.Sprintf("%s'%s' (a %s value) with key %s", before, name, kind, key)
		}
		return fmt.Sprintf("%sa %s value with key %s", before, kind, key)
	}
	for _, pair := range [...][2]string{
		{"lua callstack overflow", "stack overflow"},
		{"registry overflow", "stack overflow"},
		{"__unm undefined", "attempt to negate a value that is not a number"},
		{"a non-function object", "a value that is not a function"},
	} {
		message = strings.Replace(message, pair[0], pair[1], 1)
	}
	return strings.TrimPrefix(message, " ")
}

var dotted = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Za-z_]\w*(?:[.:][A-Za-z_]\w*)*`) })

// indexed returns what the running line writes before ".key", if only one name stands there. The
// machine does not tell which instruction failed, so the source has to.
func (s *State) indexed(L *lua.LState, key string) (name string) {
	for frame := range frames(L, 0) {
		lines := bytes.SplitN(s.Files[frame.Source], []byte("\n"), max(frame.CurrentLine+1, 0))
		if frame.CurrentLine < 1 || frame.CurrentLine > len(lines) {
			break
		}
		for _, chain := range dotted().FindAll(lines[frame.CurrentLine-1], -1) {
			words := strings.FieldsFunc(string(chain), func(r rune) bool { return r == '.' || r == ':' })
			for i, word := range words {
				if word != key {
					continue
				}
				found := strings.Join(words[:i], ".")
				if found == "" || name != "" && name != found {
					return ""
				}
				name = found
			}
		}
		break
	}
	return name
}
