package kitgen

import (
	"fmt"
	"strings"
)

// asName returns a name in camel case, and avoids the one word of the table that AssemblyScript keeps for itself.
func asName(name string) string {
	if name == "from" {
		return "from_"
	}
	return camel(name)
}

func asType(t Type) string {
	switch t.Kind {
	case List:
		return asType(*t.Item) + "[]"
	case Map:
		return "Map<string, " + asType(*t.Item) + ">"
	case Record:
		if t.Optional {
			return t.Name + " | null"
		}
		return t.Name
	}
	return map[Kind]string{
		Any: "Json", String: "string", Bytes: "Bytes", Integer: "i64", Number: "f64", Boolean: "bool", Handler: "string",
	}[t.Kind]
}

func asZero(t Type) string {
	switch {
	case t.Kind == Record && t.Optional:
		return "null"
	case t.Kind == Record || t.Kind == Map:
		return "new " + asType(t) + "()"
	}
	return map[Kind]string{
		Any: "Json.nil()", String: `""`, Bytes: `Bytes.of("")`, Integer: "0", Number: "0", Boolean: "false", Handler: `""`, List: "[]",
	}[t.Kind]
}

// asToJSON returns the expression that turns a value into a Json.
func asToJSON(t Type, value string) string {
	switch t.Kind {
	case Any:
		return value
	case List, Map:
		helper := map[Kind]string{List: "writeList", Map: "writeMap"}[t.Kind]
		return fmt.Sprintf("%s<%s>(%s, (item: %[2]s): Json => %[4]s)", helper, asType(*t.Item), value, asToJSON(*t.Item, "item"))
	case Record:
		return "write" + t.Name + "(" + value + ")"
	case Bytes:
		return value + ".toJson()"
	case Integer:
		return "Json.number(f64(" + value + "))"
	}
	return "Json." + map[Kind]string{String: "text", Handler: "text", Number: "number", Boolean: "boolean"}[t.Kind] + "(" + value + ")"
}

// asFromJSON returns the expression that turns a Json into a value.
func asFromJSON(t Type, json string) string {
	switch t.Kind {
	case Any:
		return json
	case List, Map:
		helper := map[Kind]string{List: "readList", Map: "readMap"}[t.Kind]
		return fmt.Sprintf("%s<%s>(%s, (item: Json): %[2]s => %[4]s)", helper, asType(*t.Item), json, asFromJSON(*t.Item, "item"))
	case Record:
		if t.Optional {
			return fmt.Sprintf("%s.isNil ? null : read%s(%[1]s)", json, t.Name)
		}
		return "read" + t.Name + "(" + json + ")"
	case Bytes:
		return "Bytes.fromJson(" + json + ")"
	case Integer:
		return "i64(" + json + ".asNumber)"
	}
	return json + map[Kind]string{String: ".asText", Handler: ".asText", Number: ".asNumber", Boolean: ".asBoolean"}[t.Kind]
}

// AssemblyScript returns the source of the package's api.ts.
func AssemblyScript(functions []Function) []byte {
	var out strings.Builder
	out.WriteString(notice + `
import { call } from "./abi";
import { Bytes } from "./bytes";
import { Json, readList, readMap, writeList, writeMap } from "./json";
`)
	for _, f := range functions {
		for _, record := range f.records() {
			asRecord(&out, record, asName(f.Name))
		}
		params := each(f.Params, ", ", func(_ int, p Field) string {
			if p.Optional {
				return asName(p.Name) + ": " + asType(p.Type) + " = " + asZero(p.Type)
			}
			return asName(p.Name) + ": " + asType(p.Type)
		})
		args := each(f.Params, ", ", func(_ int, p Field) string { return asToJSON(p.Type, asName(p.Name)) })
		result, body := "void", fmt.Sprintf("call(%q, [%s]);", f.Name, args)
		if t := f.Result; t != nil {
			value := asFromJSON(*t, "result")
			result = asType(*t)
			if t.Optional && t.Kind != Record {
				result, value = result+" | null", "result.isNil ? null : "+value
			}
			body = "const result = " + body + "\n  return " + value + ";"
		}
		fmt.Fprintf(&out, "\n/**\n%s */\nexport function %s(%s): %s {\n  %s\n}\n", comment(" *", f.Doc), asName(f.Name), params, result, body)
	}
	return []byte(out.String())
}

func asRecord(out *strings.Builder, record Type, function string) {
	fmt.Fprintf(out, "\n/** A table of %s. */\nexport class %s {\n", function, record.Name)
	for _, field := range record.Fields {
		fmt.Fprintf(out, "  %s: %s = %s;\n", asName(field.Name), asType(field.Type), asZero(field.Type))
	}
	fmt.Fprintf(out, "}\n\nexport function read%s(json: Json): %[1]s {\n  const record = new %[1]s();\n", record.Name)
	for _, field := range record.Fields {
		fmt.Fprintf(out, "  record.%s = %s;\n", asName(field.Name), asFromJSON(field.Type, fmt.Sprintf("json.get(%q)", field.Name)))
	}
	fmt.Fprintf(out, "  return record;\n}\n\nexport function write%s(record: %[1]s | null): Json {\n", record.Name)
	out.WriteString("  if (record === null) {\n    return Json.nil();\n  }\n  const json = Json.object();\n")
	for _, field := range record.Fields {
		method := "set"
		if field.Optional && field.Kind != Any {
			method = "setUnlessZero"
		}
		fmt.Fprintf(out, "  json.%s(%q, %s);\n", method, field.Name, asToJSON(field.Type, "record."+asName(field.Name)))
	}
	out.WriteString("  return json;\n}\n")
}
