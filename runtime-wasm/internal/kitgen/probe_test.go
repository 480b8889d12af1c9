package kitgen

import (
	"fmt"
	"strings"
)

// A probe is a guest with the handler "probe", which gets {function, args}. It turns the arguments into
// its language's own types, calls that function's binding, and returns {value} with the result. Its handler
// "panic" fails in the language's own way, and its top level calls inject, whose failure must fail the load.

func goProbe(functions []Function) string {
	var bindings strings.Builder
	for _, f := range functions {
		fmt.Fprintf(&bindings, "%q: kcode.%s,\n", f.Name, goName(pascal(f.Name)))
	}
	return `package main

import (
	"encoding/json"
	"reflect"

	"kcode.invalid/kcode.git/runtime-wasm/guest"
	"kcode.invalid/kcode.git/runtime-wasm/guest/kcode"
)

var bindings = map[string]any{` + bindings.String() + `}

func init() {
	guest.Handle("probe", func(call struct { Function string; Args []json.RawMessage }) (any, error) {
		binding := reflect.ValueOf(bindings[call.Function])
		var args []reflect.Value
		for i, text := range call.Args {
			arg := reflect.New(binding.Type().In(i))
			if err := json.Unmarshal(text, arg.Interface()); err != nil {
				return nil, err
			}
			args = append(args, arg.Elem())
		}
		results := binding.Call(args)
		err, _ := results[len(results)-1].Interface().(error)
		if bytes, ok := results[0].Interface().(guest.Bytes); len(results) == 1 || ok && bytes == nil {
			return map[string]any{"value": nil}, err
		}
		return map[string]any{"value": results[0].Interface()}, err
	})
	guest.Handle("panic", func(any) (any, error) { panic("on purpose") })
	guest.Register("inject", "loading")
}

func main() {}
`
}

func rustProbe(functions []Function) string {
	var arms strings.Builder
	for _, f := range functions {
		args := each(f.Params, ", ", func(i int, p Field) string {
			switch {
			case p.Kind == String:
				return fmt.Sprintf("&arg::<String>(&call, %d)?", i)
			case p.Kind == Bytes:
				return fmt.Sprintf("arg::<Bytes>(&call, %d)?", i)
			case p.Kind == Handler && p.Optional:
				return fmt.Sprintf("Some(Handler(arg::<String>(&call, %d)?.leak()))", i)
			case p.Kind == Handler:
				return fmt.Sprintf("Handler(arg::<String>(&call, %d)?.leak())", i)
			}
			return fmt.Sprintf("arg(&call, %d)?", i)
		})
		fmt.Fprintf(&arms, "%q => json!(%s(%s)?),\n", f.Name, rustName(f.Name), args)
	}
	return `use kcode::*;

plugin!(register);

fn register() -> Result<()> {
    handler("probe", probe);
    handler("panic", |_: Value| -> Result<()> { panic!("on purpose") });
    inject("loading")
}

fn arg<T: serde::de::DeserializeOwned>(call: &Value, index: usize) -> Result<T> {
    Ok(T::deserialize(&call["args"][index])?)
}

fn probe(call: Value) -> Result<Value> {
    let value = match call["function"].as_str().unwrap() {
` + arms.String() + `_ => unreachable!(),
    };
    Ok(json!({"value": value}))
}
`
}

func assemblyScriptProbe(functions []Function) string {
	var cases strings.Builder
	imports := []string{"handler", "Json", "Bytes"}
	for _, f := range functions {
		imports = append(imports, asName(f.Name))
		for _, record := range f.records() {
			imports = append(imports, record.Name, "read"+record.Name, "write"+record.Name)
		}
		args := each(f.Params, ", ", func(i int, p Field) string { return asFromJSON(p.Type, fmt.Sprintf("args[%d]", i)) })
		fmt.Fprintf(&cases, "if (name == %q) {\n", f.Name)
		switch t := f.Result; {
		case t == nil:
			fmt.Fprintf(&cases, "%s(%s); return Json.nil();\n", asName(f.Name), args)
		case t.Optional:
			fmt.Fprintf(&cases, "const r = %s(%s); return r === null ? Json.nil() : %s;\n", asName(f.Name), args, asToJSON(*t, "r"))
		default:
			fmt.Fprintf(&cases, "const r = %s(%s); return %s;\n", asName(f.Name), args, asToJSON(*t, "r"))
		}
		cases.WriteString("}\n")
	}
	return `import { ` + strings.Join(imports, ", ") + ` } from "./kcode";
import { readList, readMap, writeList, writeMap } from "./kcode/json";
export { allocate as __alloc, invoke } from "./kcode";

export function register(): void {
  handler("probe", (call: Json): Json => Json.object().set("value", probe(call.get("function").asText, call.get("args").items)));
  handler("panic", (call: Json): Json => { throw new Error("on purpose"); });
  inject("loading");
}

function probe(name: string, args: Json[]): Json {
` + cases.String() + `throw new Error(name);
}
`
}
