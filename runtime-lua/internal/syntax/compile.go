// Package syntax compiles Lua source for gopher-lua's virtual machine.
//
// It reads Lua 5.1, and from 5.4 goto, the escapes \x, \z and \u, floor division, the bitwise
// operators and <const>. It has a parser of its own because gopher-lua's misreads escapes, cannot tell
// "local function f" from "local f = function", and reports each mistake as "syntax error". The tree
// that it hands to gopher-lua's compiler avoids the shapes that this gets wrong: see lower.go.
package syntax

import (
	"errors"
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// Error is a mistake in the source.
type Error struct {
	File    string
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message) }

// Operators holds the functions that compiled code calls in place of an operator. The keys are "..",
// which takes any number of operands, "#", "//", "&", "|", "~", "<<", ">>", and "{}", which stores its
// third and later arguments in a table from the index that is its second, and returns the table.
type Operators map[string]*lua.LFunction

// Compile translates one file. A mistake in it is an [*Error].
func Compile(file, source string, operators Operators) (proto *lua.FunctionProto, err error) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case *Error:
			err = failure
		default:
			panic(failure)
		}
	}()
	p := parser{lexer: newLexer(file, source)}
	proto, err = lua.Compile(p.chunk(), file)
	if refused := (*lua.CompileError)(nil); errors.As(err, &refused) {
		return nil, &Error{file, max(refused.Line, 1), refused.Message}
	}
	link(proto, operators)
	return proto, nil
}

// link puts each operator's function in place of the constant that stands for it, where no
// assignment to a global can reach it.
func link(proto *lua.FunctionProto, operators Operators) {
	for i, constant := range proto.Constants {
		s, _ := constant.(lua.LString)
		if op, ok := strings.CutPrefix(string(s), operatorMark); ok && operators[op] != nil {
			proto.Constants[i] = operators[op]
		}
	}
	for _, inner := range proto.FunctionPrototypes {
		link(inner, operators)
	}
}
