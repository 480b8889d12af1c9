package kitgen

import (
	"fmt"
	"strings"
)

func rustName(name string) string { return strings.Join(words(name), "_") }

// rustType is the type of a field or an item, which owns its value.
func rustType(t Type) string {
	switch t.Kind {
	case List:
		return "Vec<" + rustType(*t.Item) + ">"
	case Map:
		return "BTreeMap<String, " + rustType(*t.Item) + ">"
	case Record, Handler:
		name := t.Name
		if t.Kind == Handler {
			name = "Handler"
		}
		if t.Optional {
			return "Option<" + name + ">"
		}
		return name
	}
	return map[Kind]string{Any: "Value", String: "String", Bytes: "Bytes", Integer: "i64", Number: "f64", Boolean: "bool"}[t.Kind]
}

func rustResult(t *Type) string {
	switch {
	case t == nil:
		return "()"
	case t.Optional && t.Kind != Record:
		return "Option<" + rustType(*t) + ">"
	}
	return rustType(*t)
}

// rustParam returns a parameter's declaration, and the expression that is sent for it.
func rustParam(p Field) (declared, sent string) {
	switch p.Kind {
	case String:
		return p.Name + ": &str", p.Name
	case Bytes:
		return p.Name + ": impl AsRef<[u8]>", "Bytes::from(" + p.Name + ".as_ref())"
	}
	return p.Name + ": " + rustType(p.Type), p.Name
}

// Rust returns the source of the crate's module api.
func Rust(functions []Function) []byte {
	var out strings.Builder
	out.WriteString(notice + "\nuse crate::{call, is_default, json, Bytes, Handler, Result, Value};\n")
	out.WriteString("use serde::{Deserialize, Serialize};\nuse std::collections::BTreeMap;\n")
	for _, f := range functions {
		for _, record := range f.records() {
			fmt.Fprintf(&out, "\n/// A table of [`%s`].\n#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]\n", rustName(f.Name))
			fmt.Fprintf(&out, "pub struct %s {\n", record.Name)
			for _, field := range record.Fields {
				if field.Optional {
					out.WriteString("    #[serde(default, skip_serializing_if = \"is_default\")]\n")
				}
				fmt.Fprintf(&out, "    pub %s: %s,\n", field.Name, rustType(field.Type))
			}
			out.WriteString("}\n")
		}
		var params, args []string
		for _, p := range f.Params {
			declared, sent := rustParam(p)
			params, args = append(params, declared), append(args, sent)
		}
		out.WriteString("\n" + comment("///", f.Doc))
		fmt.Fprintf(&out, "pub fn %s(%s) -> Result<%s> {\n", rustName(f.Name), strings.Join(params, ", "), rustResult(f.Result))
		fmt.Fprintf(&out, "    call(%q, json!([%s]))\n}\n", f.Name, strings.Join(args, ", "))
	}
	return []byte(out.String())
}
