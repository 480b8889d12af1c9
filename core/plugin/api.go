package plugin

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Function is one entry of the host API. The Lua globals, Wasm's imports, the editor stubs and the
// reference page all derive from these entries.
type Function struct {
	// Name has dots where tables nest: "ui.select".
	Name string
	// Capability is the grant that a call needs, as the dialect spells it, or empty.
	Capability string
	Params     []Param
	// Result is a type like a [Param]'s, or empty.
	Result string
	Doc    string
	// Waits marks a function that can take long. Meanwhile the plugin's clock stops, and its other
	// handlers may run.
	Waits bool
	// Binary marks a result in which strings are written as [Bytes].
	Binary bool
	// Local marks a function that a runtime may provide itself, to spare the call.
	Local bool
	// OnRequest marks a function that is nil until request_capabilities has answered true for Capability.
	OnRequest bool
	// Remover marks a result that is a handle. Lua gets a function in its place, which calls "off" with it.
	Remover bool
	// Strict marks a function that takes no number in place of a string.
	Strict bool
}

// Param is one parameter of a [Function].
type Param struct {
	Name string
	// Type is in the notation of the Lua language server, with "bytes" for a string that need not be
	// text. A function's type starts with "fun(".
	Type     string
	Optional bool
}

// API returns a dialect's functions, in the order of the reference page.
func API(dialect Dialect) []Function {
	var functions []Function
	for _, e := range table()[dialect] {
		functions = append(functions, e.Function)
	}
	return slices.Clip(functions)
}

// entry is a row of the host API table.
type entry struct {
	Function
	fn reflect.Value
}

var (
	tableOnce sync.Once
	tableRows map[Dialect][]entry
)

// table is not a sync.OnceValue, which would be an initialisation cycle: its functions lead back here.
func table() map[Dialect][]entry {
	tableOnce.Do(func() {
		tableRows = map[Dialect][]entry{Kcode: kcodeEntries(), Kage: kageEntries(), Test: testEntries()}
	})
	return tableRows
}

type trait int

const (
	waits trait = 1 << iota
	binary
	local
	onRequest
	remover
	strict
)

// def makes an entry from a signature such as "kv_get(key: string; other?: bytes) -> string?".
func def(capability, signature string, traits trait, doc string) entry {
	signature, result, _ := strings.Cut(signature, " -> ")
	name, params, _ := strings.Cut(strings.TrimSuffix(signature, ")"), "(")
	f := Function{
		Name: name, Capability: capability, Result: result, Doc: doc,
		Waits: traits&waits != 0, Binary: traits&binary != 0, Local: traits&local != 0,
		OnRequest: traits&onRequest != 0, Remover: traits&remover != 0, Strict: traits&strict != 0,
	}
	for param := range strings.SplitSeq(params, "; ") {
		if name, kind, ok := strings.Cut(param, ": "); ok {
			name, optional := strings.CutSuffix(name, "?")
			f.Params = append(f.Params, Param{Name: name, Type: kind, Optional: optional})
		}
	}
	return entry{Function: f}
}

// do gives an entry its Go function: a func(*call, ...) with an argument for each parameter, which
// returns an error, a value, both or nothing. An argument that was left out has its zero value.
// A function of the test dialect may take a driver in place of the call.
func (e entry) do(function any) entry {
	e.fn = reflect.ValueOf(function)
	return e
}

// run takes one argument for each parameter, nil where it was left out.
func (e entry) run(c *call, args []json.RawMessage) (result any, err error) {
	in := []reflect.Value{reflect.ValueOf(c)}
	if e.fn.Type().In(0) == reflect.TypeFor[driver]() {
		if c.rig == nil {
			return nil, errors.New("it works only inside a test's body")
		}
		if err := c.rig.accept(args); err != nil {
			return nil, err
		}
		in[0] = reflect.ValueOf(driver{c.rig, c.ctx})
	}
	for i, arg := range args {
		value := reflect.New(e.fn.Type().In(i + 1))
		if err := decode(arg, value.Interface()); err != nil {
			return nil, fmt.Errorf("%s: %w", e.Params[i].Name, err)
		}
		// kage has fields that mean nothing here, and a test's call has no guest to warn for.
		if c.guest != nil && c.dialect == Kcode {
			if stray := strayField(arg, value.Type().Elem()); stray != "" {
				c.warn(c.ctx, "%s: in %s, %s", e.Name, e.Params[i].Name, stray)
			}
		}
		in = append(in, value.Elem())
	}
	// This goroutine is the host's, where a panic would end every session.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("kcode has a bug, and failed with: %v", cause)
		}
	}()
	for _, out := range e.fn.Call(in) {
		if out.Type() != reflect.TypeFor[error]() {
			result = out.Interface()
		} else if !out.IsNil() {
			err = out.Interface().(error)
		}
	}
	return result, err
}
