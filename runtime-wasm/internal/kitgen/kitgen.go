// Package kitgen writes the bindings of the guest kits from the host API's table. Its test keeps them current:
//
//	go test ./runtime-wasm/internal/kitgen -update
//
// The three kits follow one rule for what may be left out. A record or a result that may be nil has a type that can
// be. For any other parameter or field the zero value leaves it out, which is how the host reads it anyway.
package kitgen

import (
	"fmt"
	"strings"

	"kcode.invalid/kcode.git/core/plugin/abi"
)

const notice = "// Code generated from kcode's host API table. DO NOT EDIT.\n"

// Function is a function of the host API, with its types parsed.
type Function struct {
	// Name is the one in the table, such as "ui.select".
	Name, Doc string
	Params    []Field
	// Result is nil for a function that has none.
	Result *Type
}

// Functions returns those that the kits bind: all but the two for JSON, which each kit has in its own way.
func Functions(api abi.API) (functions []Function, err error) {
	for _, f := range api.Functions {
		if strings.HasPrefix(f.Name, "json.") {
			continue
		}
		parsed := Function{Name: f.Name, Doc: f.Doc}
		if f.Capability != "" {
			parsed.Doc += fmt.Sprintf(" It needs the capability %q.", f.Capability)
		}
		for _, p := range f.Params {
			t, err := parseType(p.Type, pascal(f.Name)+pascal(p.Name))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", f.Name, err)
			}
			t.Optional = p.Optional
			parsed.Params = append(parsed.Params, Field{p.Name, t})
		}
		if f.Result != "" {
			t, err := parseType(f.Result, pascal(f.Name)+"Result")
			if err != nil {
				return nil, fmt.Errorf("%s: %w", f.Name, err)
			}
			parsed.Result = &t
		}
		functions = append(functions, parsed)
	}
	return functions, nil
}

// records returns the records that the function takes and returns.
func (f Function) records() (all []Type) {
	for _, p := range f.Params {
		all = append(all, p.records()...)
	}
	if f.Result != nil {
		all = append(all, f.Result.records()...)
	}
	return all
}

func words(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return r == '_' || r == '.' })
}

func pascal(name string) (joined string) {
	for _, word := range words(name) {
		joined += strings.ToUpper(word[:1]) + word[1:]
	}
	return joined
}

func camel(name string) string { return name[:1] + pascal(name)[1:] }

// comment wraps text into lines that start with prefix.
func comment(prefix, text string) string {
	const width = 120
	var lines strings.Builder
	line := prefix
	for word := range strings.FieldsSeq(text) {
		if len(line)+len(word) >= width {
			lines.WriteString(line + "\n")
			line = prefix
		}
		line += " " + word
	}
	return lines.String() + line + "\n"
}

// each joins what describe makes of the fields.
func each(fields []Field, separator string, describe func(i int, field Field) string) string {
	parts := make([]string, len(fields))
	for i, field := range fields {
		parts[i] = describe(i, field)
	}
	return strings.Join(parts, separator)
}
