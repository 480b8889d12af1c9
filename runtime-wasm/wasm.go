// Package wasm runs kcode plugins that are WebAssembly modules, in binary or in text.
//
// docs/wasm-abi.md specifies what a module exports and imports. Package guest implements that for Go.
package wasm

import (
	"context"
	"runtime"
	"sync"
	"weak"

	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/runtime-wasm/internal/engine"
)

// Runtime is the [abi.Runtime] for plugins of kind "Wasm". The zero value is ready for use, and
// costs nothing until a plugin loads.
//
// Only a worker can stop every runaway guest. In the host's process, one that recurses without a
// loop ignores its time limit and stalls Go's collector, so run only trusted plugins there.
type Runtime struct{}

// Kind implements [abi.Runtime]. It is for kcode's own modules, and may change in any release.
func (Runtime) Kind() abi.Kind { return abi.Wasm }

// compiled holds the result of [Runtime.Compile] until Load takes it, by a weak pointer to the code.
var compiled sync.Map

// Compile implements [abi.Compiler]. It keeps machine code in the code's cache folder, and does
// without if that folder is unusable. It is for kcode's own modules, and may change in any release.
func (Runtime) Compile(ctx context.Context, code *abi.Code) error {
	module, err := engine.Compile(ctx, code)
	if err != nil {
		return err
	}
	key := weak.Make(code)
	compiled.Store(key, module)
	runtime.AddCleanup(code, compiled.Delete, any(key)) // in case Load never comes
	return nil
}

// Load implements [abi.Runtime]. It checks the module's imports and exports, and calls its register
// function. It compiles the module first, unless [Runtime.Compile] has.
// It is for kcode's own modules, and may change in any release.
func (Runtime) Load(ctx context.Context, code *abi.Code, host abi.HostFunc) (_ abi.Program, err error) {
	held, _ := compiled.LoadAndDelete(weak.Make(code))
	module, ok := held.(*engine.Module)
	if !ok {
		if module, err = engine.Compile(ctx, code); err != nil {
			return nil, err
		}
	}
	p, err := module.Load(ctx, code, host)
	if err != nil {
		return nil, err
	}
	return p, nil
}
