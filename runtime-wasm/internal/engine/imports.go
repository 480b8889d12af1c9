package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"kcode.invalid/kcode.git/core/plugin/abi"
)

const kcodeModule = "kcode"

// absent is the packed value -1.
const absent = ^uint64(0)

// hostImport is a function of the module "kcode".
type hostImport struct {
	// strings is how many pairs of pointer and length it takes, and flags how many plain i32 after those.
	strings, flags int
	// returns says that it gives a packed i64.
	returns bool
	// run gets views of the guest's memory. It returns nil for absent. An error ends the guest's call.
	run func(in *instance, args [][]byte, flags []uint64) ([]byte, error)
}

// kcodeImports returns the module's functions: a few of its own, and those of the host API that take only strings.
func kcodeImports(host abi.API) map[string]hostImport {
	imports := map[string]hostImport{
		"register_tool":     {strings: 2, run: registerTool},
		"set_invoke_result": {strings: 1, flags: 1, run: setInvokeResult},
		"call":              {strings: 2, returns: true, run: call},
		"try_call":          {strings: 2, returns: true, run: tryCall},
	}
	for name := range strings.FieldsSeq("log kv_get kv_set kv_delete kv_list notify inject fs_read fetch") {
		if f, ok := host.Find(name); ok {
			imports[name] = namedImport(f)
		}
	}
	return imports
}

// linkKcode offers the imports that module asks for, since each one costs a compilation.
func linkKcode(ctx context.Context, host abi.API, r wazero.Runtime, wanted []string) error {
	imports := kcodeImports(host)
	builder := r.NewHostModuleBuilder(kcodeModule)
	for _, name := range wanted {
		h, ok := imports[name]
		if !ok {
			continue
		}
		var results []api.ValueType
		if h.returns {
			results = []api.ValueType{api.ValueTypeI64}
		}
		params := slices.Repeat([]api.ValueType{api.ValueTypeI32}, 2*h.strings+h.flags)
		builder.NewFunctionBuilder().WithGoModuleFunction(api.GoModuleFunc(func(ctx context.Context, m api.Module, stack []uint64) {
			in := instanceOf(ctx)
			in.module = m // a start function runs before instantiation has returned it
			in.abortOn(h.serve(in, name, stack))
		}), params, results).Export(name)
	}
	_, err := builder.Instantiate(ctx)
	return err
}

func (h hostImport) serve(in *instance, name string, stack []uint64) (err error) {
	if in.allocating {
		return fmt.Errorf("__alloc calls %s, and must call no import", name)
	}
	args := make([][]byte, h.strings)
	for i := range args {
		if args[i], err = in.view(name+" was given", stack[2*i], stack[2*i+1]); err != nil {
			return err
		}
	}
	result, err := h.run(in, args, stack[2*h.strings:])
	switch {
	case err != nil || !h.returns:
	case result == nil:
		stack[0] = absent
	default:
		var pointer uint64
		pointer, err = in.give(result)
		stack[0] = pointer<<32 | uint64(len(result))
	}
	return err
}

// namedImport derives an import from an entry of the host API. It takes the leading parameters that
// can be strings, and returns a string as it is and any other value as JSON.
func namedImport(f abi.Function) hostImport {
	params := f.Params
	if i := slices.IndexFunc(params, func(p abi.Param) bool { return !slices.Contains([]string{"string", "bytes", "any"}, p.Type) }); i >= 0 {
		params = params[:i]
	}
	return hostImport{strings: len(params), returns: f.Result != "", run: func(in *instance, args [][]byte, _ []uint64) ([]byte, error) {
		values := make([]abi.Bytes, len(args))
		for i, arg := range args {
			if params[i].Type != "bytes" && !utf8.Valid(arg) {
				return nil, fmt.Errorf("%s: the %s is not UTF-8: %s", f.Name, params[i].Name, excerpt(arg))
			}
			values[i] = abi.Bytes(arg)
		}
		result, err := in.callHost(f.Name, mustJSON(values))
		if result == nil || !strings.HasPrefix(f.Result, "bytes") {
			return result, err
		}
		var text abi.Bytes
		err = json.Unmarshal(result, &text)
		return append([]byte{}, text...), err
	}}
}

// registerTool makes the tool's name its handler's too.
func registerTool(in *instance, args [][]byte, _ []uint64) ([]byte, error) {
	for _, arg := range args {
		if !utf8.Valid(arg) {
			return nil, fmt.Errorf("register_tool: %s is not UTF-8", excerpt(arg))
		}
	}
	return in.callHost("register_tool", mustJSON([]string{string(args[0]), string(args[1]), string(args[0])}))
}

func setInvokeResult(in *instance, args [][]byte, flags []uint64) ([]byte, error) {
	in.result, in.isError = slices.Clone(args[0]), uint32(flags[0]) != 0
	return nil, nil
}

func call(in *instance, args [][]byte, _ []uint64) ([]byte, error) {
	name, values := args[0], args[1]
	if !utf8.Valid(name) {
		return nil, fmt.Errorf("call: the name %s is not UTF-8", excerpt(name))
	}
	if len(values) == 0 || string(values) == "null" {
		values = []byte("[]")
	}
	if err := checkJSON("the argument list of "+string(name), values); err != nil {
		return nil, err
	}
	return in.callHost(string(name), slices.Clone(values))
}

// tryCall is call with Lua's pcall around it.
func tryCall(in *instance, args [][]byte, _ []uint64) ([]byte, error) {
	switch value, err := call(in, args, nil); {
	case in.ctx.Err() != nil:
		return nil, context.Cause(in.ctx)
	case err != nil:
		return mustJSON(map[string]string{"error": err.Error()}), nil
	case value == nil:
		return []byte(`{"value":null}`), nil
	default:
		return slices.Concat([]byte(`{"value":`), value, []byte("}")), nil
	}
}

// checkJSON says what is wrong with text that a guest gave as JSON.
func checkJSON(what string, text []byte) error {
	if !utf8.Valid(text) {
		return fmt.Errorf("%s is not UTF-8: %s", what, excerpt(text))
	}
	if json.Valid(text) {
		return nil
	}
	err := json.Unmarshal(text, new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("%w, at byte %d", err, syntax.Offset)
	}
	return fmt.Errorf("%s is not JSON (%w): %s", what, err, excerpt(text))
}

// excerpt quotes the start of a guest's bytes for a message.
func excerpt(text []byte) string {
	const most = 80
	if len(text) > most {
		return fmt.Sprintf("%q… (%d bytes)", text[:most], len(text))
	}
	return fmt.Sprintf("%q", text)
}

// mustJSON encodes a value that is made of strings and of JSON that has been checked.
func mustJSON(value any) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}
