package kitgen

import (
	"fmt"
	"go/format"
	"strings"
)

// goName writes the initialisms of a name in Pascal case as Go does.
func goName(name string) string {
	return strings.NewReplacer("Kv", "KV", "Fs", "FS", "Url", "URL", "Ui", "UI", "Id", "ID", "Hmac", "HMAC", "Usd", "USD", "NowMs", "NowMS").
		Replace(name)
}

func goType(t Type) string {
	switch t.Kind {
	case List:
		return "[]" + goType(*t.Item)
	case Map:
		return "map[string]" + goType(*t.Item)
	case Record:
		if t.Optional {
			return "*" + goName(t.Name)
		}
		return goName(t.Name)
	}
	return map[Kind]string{
		Any: "any", String: "string", Bytes: "guest.Bytes", Integer: "int64", Number: "float64", Boolean: "bool", Handler: "guest.Handler",
	}[t.Kind]
}

func goResult(t Type) string {
	if t.Optional && t.Kind == String { // bytes and records can be nil already
		return "*string"
	}
	return goType(t)
}

// Go returns the source of package kcode.
func Go(functions []Function) ([]byte, error) {
	var out strings.Builder
	out.WriteString(notice + "\npackage kcode\n\nimport \"kcode.invalid/kcode.git/runtime-wasm/guest\"\n")
	for _, f := range functions {
		name := goName(pascal(f.Name))
		for _, record := range f.records() {
			fmt.Fprintf(&out, "\n// %s is a table of [%s].\ntype %[1]s struct {\n", goName(record.Name), name)
			for _, field := range record.Fields {
				tag := field.Name
				if field.Optional {
					tag += ",omitzero"
				}
				fmt.Fprintf(&out, "%s %s `json:%q`\n", goName(pascal(field.Name)), goType(field.Type), tag)
			}
			out.WriteString("}\n")
		}
		params := each(f.Params, ", ", func(_ int, p Field) string { return camel(p.Name) + " " + goType(p.Type) })
		args := fmt.Sprintf("%q", f.Name) + each(f.Params, "", func(_ int, p Field) string { return ", " + camel(p.Name) })
		out.WriteString("\n" + comment("//", fmt.Sprintf("%s is kcode.%s. %s", name, f.Name, f.Doc)))
		if f.Result == nil {
			fmt.Fprintf(&out, "func %s(%s) error {\n_, err := guest.Call[any](%s)\nreturn err\n}\n", name, params, args)
		} else {
			fmt.Fprintf(&out, "func %s(%s) (%s, error) {\nreturn guest.Call[%[3]s](%s)\n}\n", name, params, goResult(*f.Result), args)
		}
	}
	return format.Source([]byte(out.String()))
}
