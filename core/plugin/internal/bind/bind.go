// Package bind ties each function of the host API to the Go function that carries it out.
//
// A dialect is a [Table] of entries. Each is made by one of the Func and Proc constructors from a description, its
// parameters and a Go function. A [Param] carries its Go type, so the compiler refuses an entry whose
// function takes other arguments than the ones it describes.
package bind

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/bug"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/support/rawjson"
	"kcode.invalid/kcode.git/core/support/suggest"
)

// Call is one call of a host function. It is the context of the work that the function does.
type Call struct {
	context.Context
	// Role is that of the handler which makes the call.
	Role abi.Role
	// Ignored, if set, is told of a field in the arguments that means nothing to the function.
	Ignored func(ctx context.Context, message string)
}

// Entry is one function of a dialect.
type Entry struct {
	abi.Function
	// Run takes one argument for each parameter, nil where it was left out.
	Run func(c Call, args []json.RawMessage) (any, error)
}

// Table is the functions of a dialect, in the order of the reference page.
type Table []Entry

// Describe returns the table as a runtime sees it.
func (t Table) Describe(dialect abi.Dialect) abi.API {
	api := abi.API{Dialect: dialect, Functions: make([]abi.Function, len(t))}
	for i, e := range t {
		api.Functions[i] = e.Function
	}
	return api
}

// Find returns the entry of that name. dialect is for the error.
func (t Table) Find(dialect abi.Dialect, name string) (*Entry, error) {
	for i := range t {
		if t[i].Name == name {
			return &t[i], nil
		}
	}
	names := make([]string, len(t))
	for i, e := range t {
		names[i] = e.Name
	}
	return nil, fmt.Errorf("kcode has no function %s.%.80s%s", dialect, name, suggest.Hint(name, names))
}

// Call runs the function on arguments as a runtime sends them, and returns its result as JSON.
func (e *Entry) Call(c Call, raw json.RawMessage) (json.RawMessage, error) {
	args, err := e.split(raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.Name, err)
	}
	result, err := e.runSafely(c, args)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.Name, err)
	}
	return rawjson.Marshal(result)
}

// runSafely turns a panic into an error, since on the host's side it would end every session.
func (e *Entry) runSafely(c Call, args []json.RawMessage) (_ any, err error) {
	defer bug.Catch(&err, "it")
	return e.Run(c, args)
}

// split returns one value for each parameter, from a list of arguments or a table of named ones.
func (e *Entry) split(raw json.RawMessage) ([]json.RawMessage, error) {
	var list []json.RawMessage
	var named map[string]json.RawMessage
	target := any(&list)
	if wire.TypeOf(raw) == wire.Table {
		target = &named
	}
	if err := wire.Decode(raw, target); err != nil {
		return nil, fmt.Errorf("its arguments: %w", err)
	}
	args := make([]json.RawMessage, len(e.Params))
	copy(args, list) // as in Lua, those beyond the last parameter are dropped
	for _, name := range slices.Sorted(maps.Keys(named)) {
		i := slices.Index(e.paramNames(), name)
		if i < 0 {
			return nil, fmt.Errorf("it has no parameter %.80q%s", name, suggest.Hint(name, e.paramNames()))
		}
		args[i] = named[name]
	}
	for i, param := range e.Params {
		switch kind := wire.TypeOf(args[i]); {
		case kind == wire.Nil && !param.Optional && param.Type != "any":
			return nil, fmt.Errorf("%s is missing; the call is %s(%s)", param.Name, e.Name, strings.Join(e.paramNames(), ", "))
		case kind == wire.Number && !e.Strict && (param.Type == "string" || param.Type == "bytes"):
			args[i] = fmt.Appendf(nil, `"%s"`, args[i])
		}
	}
	return args, nil
}

func (e *Entry) paramNames() []string {
	names := make([]string, len(e.Params))
	for i, param := range e.Params {
		names[i] = param.Name
	}
	return names
}

// newEntry makes an entry whose run decodes the arguments into Go values through scan.
func newEntry(f abi.Function, params []abi.Param, run func(c Call, scan func(targets ...any) error) (any, error)) Entry {
	f.Params = params
	name := f.Name
	return Entry{Function: f, Run: func(c Call, args []json.RawMessage) (any, error) {
		return run(c, func(targets ...any) error {
			for i, target := range targets {
				if err := wire.Decode(args[i], target); err != nil {
					return fmt.Errorf("%s: %w", params[i].Name, err)
				}
				if c.Ignored == nil {
					continue
				}
				if unknown := unknownField(args[i], reflect.TypeOf(target).Elem()); unknown != "" {
					c.Ignored(c, fmt.Sprintf("%s: in %s, %s", name, params[i].Name, unknown))
				}
			}
			return nil
		})
	}}
}

// unknownField describes a field of a table that the struct it was decoded into lacks, or returns "".
func unknownField(table json.RawMessage, target reflect.Type) string {
	var fields map[string]json.RawMessage
	if target.Kind() != reflect.Struct || json.Unmarshal(table, &fields) != nil {
		return ""
	}
	var known []string
	for field := range target.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		known = append(known, name)
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(known, strings.ToLower(name)) {
			return fmt.Sprintf("the field %.80q is ignored%s", name, HintOrList(name, known))
		}
	}
	return ""
}

// HintOrList returns what follows "unknown NAME" in a message: the nearest of the known names, or else all of them.
func HintOrList(name string, known []string) string {
	if hint := suggest.Hint(name, known); hint != "" {
		return hint
	}
	return "; there are " + strings.Join(known, ", ")
}
