package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"kcode.invalid/kcode.git/core/plugin/abi"
)

// The signatures of exports, as [signature] spells them.
const (
	sigNothing       = "(func)"
	sigAlloc         = "(func (param i32) (result i32))"
	sigFree          = "(func (param i32 i32))"
	sigRegisterJSON  = "(func (result i64))"
	sigInvokeImports = "(func (param i32 i32 i32 i32))"
	sigInvokeJSON    = "(func (param i32 i32) (result i64))"
)

// convention is what a module's exports say about how to run it.
type convention struct {
	// json is set for the convention in which invoke gets one JSON object and returns its result.
	json bool
	// reusable is set when an instance may serve more than one call.
	reusable bool
	// start is the export to call before register, or empty.
	start string
}

// signature spells a function's type as the text format does.
func signature(f api.FunctionDefinition) string {
	list := func(keyword string, types []api.ValueType) (text string) {
		if len(types) == 0 {
			return ""
		}
		for _, t := range types {
			text += " " + api.ValueTypeName(t)
		}
		return " (" + keyword + text + ")"
	}
	return "(func" + list("param", f.ParamTypes()) + list("result", f.ResultTypes()) + ")"
}

// checkExports names every export that is missing or has the wrong signature.
func checkExports(module wazero.CompiledModule) (convention, []error) {
	var faults []error
	exports := module.ExportedFunctions()
	// check reports whether the export is there.
	check := func(name string, required bool, allowed ...string) bool {
		f, want := exports[name], strings.Join(allowed, " or ")
		switch {
		case f == nil && required:
			faults = append(faults, fmt.Errorf("the export %q is missing: it must be %s", name, want))
		case f != nil && !slices.Contains(allowed, signature(f)):
			faults = append(faults, fmt.Errorf("the export %q has the wrong signature, %s: it must be %s", name, signature(f), want))
		}
		return f != nil
	}
	if module.ExportedMemories()["memory"] == nil {
		faults = append(faults, errors.New(`the export "memory" is missing: it must be the module's memory`))
	}
	a := convention{reusable: exports["__reusable"] != nil}
	check("__alloc", true, sigAlloc)
	check("__free", a.reusable, sigFree)
	check("register", true, sigNothing, sigRegisterJSON)
	a.json = check("invoke", true, sigInvokeImports, sigInvokeJSON) && signature(exports["invoke"]) == sigInvokeJSON
	for _, name := range []string{"_start", "_initialize"} {
		if check(name, false, sigNothing) {
			a.start = name
		}
	}
	return a, faults
}

// checkImports names every import that the host modules in r do not offer in that shape.
func checkImports(host abi.API, r wazero.Runtime, module wazero.CompiledModule) (faults []error) {
	offered := map[string]map[string]api.FunctionDefinition{}
	for _, name := range []string{kcodeModule, wasiModule, envModule} {
		if m := r.Module(name); m != nil {
			offered[name] = m.ExportedFunctionDefinitions()
		}
	}
	for _, f := range module.ImportedFunctions() {
		from, name, _ := f.Import()
		switch want := offered[from][name]; {
		case want == nil:
			faults = append(faults, fmt.Errorf("unknown import %q %q: %s", from, name, importAdvice(host, from, name)))
		case signature(want) != signature(f):
			faults = append(faults, fmt.Errorf("the import %q %q has the wrong signature, %s: it must be %s",
				from, name, signature(f), signature(want)))
		}
	}
	return faults
}

func importAdvice(host abi.API, from, name string) string {
	imports := kcodeImports(host)
	_, named := imports[name]
	_, inAPI := host.Find(name)
	switch {
	case named:
		return fmt.Sprintf("import it from the module %q", kcodeModule)
	case inAPI:
		return `reach this function through the import "kcode" "call"`
	case from == kcodeModule:
		return "kcode offers " + strings.Join(slices.Sorted(maps.Keys(imports)), ", ")
	case from == "gojs":
		return "build with GOOS=wasip1, not GOOS=js"
	}
	return fmt.Sprintf("a plugin can import from %q and %q", kcodeModule, wasiModule)
}
