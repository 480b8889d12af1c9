package lua

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	glua "github.com/yuin/gopher-lua"

	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/support/textfile"
	"kcode.invalid/kcode.git/runtime-lua/internal/vm"
)

// bind makes the dialect's global from the host API table.
func (p *program) bind(L *glua.LState) {
	for _, f := range p.api.Functions {
		if !f.OnRequest {
			p.attach(L, f)
		}
	}
	p.explainAbsences(L)
}

func (p *program) attach(L *glua.LState, f abi.Function) {
	call := p.local(f)
	if call == nil {
		call = func(L *glua.LState) int { return p.call(L, f) }
	}
	vm.Define(L, string(p.api.Dialect)+"."+f.Name, call)
}

// local returns this runtime's own version of a function, if it has one.
func (p *program) local(f abi.Function) glua.LGFunction {
	switch {
	case !f.Local:
		return nil
	case f.Name == "now_ms":
		return p.state.Varying(func(L *glua.LState) int { return give(L, glua.LNumber(time.Now().UnixMilli())) })
	case f.Name == "json.encode":
		return func(L *glua.LState) int {
			data, err := vm.Encode(L.Get(1), p.encoding())
			p.check(L, f, err)
			return give(L, glua.LString(data))
		}
	case f.Name == "json.decode":
		return func(L *glua.LState) int {
			value, err := vm.Decode(L, []byte(textfile.Lenient(vm.StringArg(L, 1))), false)
			p.check(L, f, err)
			return give(L, value)
		}
	}
	return nil
}

func give(L *glua.LState, value glua.LValue) int {
	L.Push(value)
	return 1
}

// check raises err, if there is one, at the line that called f.
func (p *program) check(L *glua.LState, f abi.Function, err error) {
	if err != nil {
		vm.Fail(L, "%s.%s: %v", p.api.Dialect, f.Name, err)
	}
}

// call passes the running function's arguments to the host.
func (p *program) call(L *glua.LState, f abi.Function) int {
	if first, ok := L.Get(1).(*glua.LTable); ok && isNamespace(L, first, f) {
		p.check(L, f, errors.New("call it with a dot, not a colon"))
	}
	if last := len(f.Params); f.Name == "log" && L.GetTop() >= last {
		L.Replace(last, p.message(L, L.Get(last)))
	}
	args := []byte{'['}
	for i, param := range f.Params[:min(len(f.Params), L.GetTop())] {
		arg, err := p.argument(L, f, param, L.Get(i+1))
		if err != nil {
			p.check(L, f, fmt.Errorf("in %s, %w", param.Name, err))
		}
		if i > 0 {
			args = append(args, ',')
		}
		args = append(args, arg...)
	}
	reply := p.send(L, f.Name, append(args, ']'))
	if f.Result == "" {
		return 0
	}
	if f.Remover() {
		return give(L, L.NewFunction(func(L *glua.LState) int {
			p.send(L, "off", slices.Concat([]byte("["), reply, []byte("]")))
			return 0
		}))
	}
	result, err := vm.Decode(L, reply, f.Binary())
	p.check(L, f, err)
	if granted, ok := result.(*glua.LTable); ok && f.Name == "request_capabilities" {
		for _, gated := range p.api.Functions {
			if gated.OnRequest && granted.RawGetString(gated.Capability) == glua.LTrue {
				p.attach(L, gated)
			}
		}
	}
	return give(L, result)
}

// isNamespace reports whether t is the table that holds f, the running function.
func isNamespace(L *glua.LState, t *glua.LTable, f abi.Function) bool {
	member, ok := t.RawGetString(f.Name[strings.LastIndex(f.Name, ".")+1:]).(*glua.LFunction)
	return ok && member == vm.Running(L)
}

func (p *program) send(L *glua.LState, name string, args json.RawMessage) (reply json.RawMessage) {
	var err error
	p.state.Blocking(func(ctx context.Context) { reply, err = callHost(ctx, name, args) })
	if err != nil {
		vm.Fail(L, "%v", err)
	}
	if len(reply) == 0 {
		return json.RawMessage("null")
	}
	return reply
}

func (p *program) argument(L *glua.LState, f abi.Function, param abi.Param, value glua.LValue) ([]byte, error) {
	if text, ok := vm.AsString(value); ok {
		switch {
		case param.Type == "bytes":
			return abi.Bytes(text).MarshalJSON()
		case param.Type == "string" && !f.Strict:
			value = glua.LString(text)
		}
	}
	if table, ok := value.(*glua.LTable); ok && strings.Contains(param.Type, "?: bytes") {
		value = wrapBytes(L, param.Type, table)
	}
	how := p.encoding()
	if strings.Contains(param.Type, "fun(") {
		how.Function = p.reference
		if err := checkHandlers(param.Type, value); err != nil {
			return nil, err
		}
	}
	return vm.Encode(value, how)
}

// wrapBytes returns a copy of a table in which each field of type bytes is written as [abi.Bytes] does.
func wrapBytes(L *glua.LState, kind string, table *glua.LTable) *glua.LTable {
	wrapped := L.CreateTable(0, 4)
	for key, field := table.Next(glua.LNil); key != glua.LNil; key, field = table.Next(key) {
		if text, ok := field.(glua.LString); ok && strings.Contains(kind, " "+key.String()+"?: bytes") && !utf8.ValidString(string(text)) {
			wrapper := L.CreateTable(0, 1)
			wrapper.RawSetString("$bytes", glua.LString(base64.StdEncoding.EncodeToString([]byte(text))))
			field = wrapper
		}
		wrapped.RawSet(key, field)
	}
	return wrapped
}

// checkHandlers refuses a string where a type has a function, at its top or in a field. The host would
// take it for a handler's ID.
func checkHandlers(kind string, value glua.LValue) (err error) {
	switch value := value.(type) {
	case glua.LString:
		if strings.HasPrefix(kind, "fun(") {
			err = fmt.Errorf("%.40q is a string; pass the function itself", string(value))
		}
	case *glua.LTable:
		value.ForEach(func(key, field glua.LValue) {
			if field.Type() == glua.LTString && strings.Contains(kind, " "+key.String()+": fun(") {
				err = checkHandlers("fun(", field)
			}
		})
	}
	return err
}

// message returns a value as print would write it, but a table as JSON if it can be.
func (p *program) message(L *glua.LState, value glua.LValue) glua.LString {
	if value.Type() == glua.LTTable && L.GetMetaField(value, "__tostring") == glua.LNil {
		if data, err := vm.Encode(value, p.encoding()); err == nil {
			return glua.LString(data)
		}
	}
	return glua.LString(vm.ToString(L, value))
}
