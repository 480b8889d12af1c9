package abi

import (
	"slices"
	"strings"
)

// Dialect names a set of host functions. Its value is the name of the Lua global that holds them.
type Dialect string

// The dialects.
const (
	Kcode Dialect = "kcode" // a plugin with a manifest
	Kage  Dialect = "kage"  // a single NAME.lua
	Test  Dialect = "t"     // a file of a plugin's tests folder
)

// API describes the functions of one dialect. The Lua globals, Wasm's imports, the guest kits, the
// editor stubs and the reference page all derive from it.
type API struct {
	Dialect Dialect
	// Functions are in the order of the reference page.
	Functions []Function
}

// Find returns the function of that name.
func (a API) Find(name string) (Function, bool) {
	i := slices.IndexFunc(a.Functions, func(f Function) bool { return f.Name == name })
	if i < 0 {
		return Function{}, false
	}
	return a.Functions[i], true
}

// Function describes one function of the host API. Its JSON, which is how it reaches a worker, holds only
// what a runtime needs.
type Function struct {
	// Name has dots where tables nest: "ui.select".
	Name string
	// Capability is the grant that a call needs, as the dialect spells it, or empty.
	Capability string  `json:",omitempty"`
	Params     []Param `json:",omitempty"`
	// Result is a type like a [Param]'s, or empty.
	Result string `json:",omitempty"`
	Doc    string `json:"-"`
	// Waits marks a function that can take long. Meanwhile the plugin's clock stops, and its other
	// handlers may run.
	Waits bool `json:",omitempty"`
	// Local marks a function that needs nothing of the host, so that a runtime or its worker may answer it.
	Local bool `json:",omitempty"`
	// OnRequest marks a function that is nil until request_capabilities has answered true for Capability.
	OnRequest bool `json:",omitempty"`
	// Strict marks a function that takes no number in place of a string.
	Strict bool `json:",omitempty"`
	// Replayable marks a function that only describes the plugin to the host, or the reverse. A top level
	// that calls no other kind can be recorded, and replayed by a later host without running the code.
	Replayable bool `json:"-"`
	// EveryTurn marks a function whose handler most turns will need, so that a replayed plugin starts at once.
	EveryTurn bool `json:"-"`
}

// Binary reports whether the strings in the result are written as [Bytes].
func (f Function) Binary() bool { return strings.Contains(f.Result, "bytes") }

// Remover reports whether the result is a handle. Lua gets a function in its place, which calls "off" with it.
func (f Function) Remover() bool { return f.Result == "fun()" }

// Param is one parameter of a [Function].
type Param struct {
	Name string
	// Type is in the notation of the Lua language server, with "bytes" for a string that need not be
	// text. A function's type starts with "fun(".
	Type     string
	Optional bool `json:",omitempty"`
}
