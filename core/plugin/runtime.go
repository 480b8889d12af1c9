package plugin

import (
	"context"
	"encoding/json"
)

// Kind is what a plugin is made of, as its manifest's "kind" spells it.
type Kind string

// The kinds of plugin.
const (
	Lua     Kind = "Lua"
	Wasm    Kind = "Wasm"
	Content Kind = "Content"
)

// Dialect is the part of the host API that some code sees. Its value is the name of the Lua global
// that holds the functions.
type Dialect string

// The dialects.
const (
	Kcode Dialect = "kcode" // a plugin with a manifest
	Kage  Dialect = "kage"  // a single NAME.lua
	Test  Dialect = "t"     // a file of a plugin's tests folder
)

// Runtime runs plugins of one kind. It knows nothing of grants, limits or where it runs: the same
// value serves in a worker and in the host's process.
type Runtime interface {
	Kind() Kind
	// Load runs the plugin's top level, which registers its handlers through host. An error names the
	// file and line. ctx and host are good until Load returns.
	Load(ctx context.Context, code *Code, host Host) (Instance, error)
}

// Instance is a loaded plugin.
type Instance interface {
	// Invoke runs a handler and returns its value as JSON; nil or null stands for no value. It should
	// return soon after ctx ends, which is how a time limit arrives.
	//
	// Invocations overlap, but only one computes at a time: another starts or resumes only while this
	// one waits in host for a function that [Function.Waits]. That wait is not counted as compute time.
	// In the host's process an invocation that ignores ctx is left behind, so state still needs a lock,
	// released around host.
	Invoke(ctx context.Context, call Invocation, host Host) (json.RawMessage, error)
	Close() error
}

// Compiler is a [Runtime] with costly work to do before any of the plugin's code runs.
type Compiler interface {
	// Compile is called before Load, in the same process and with the same *Code. It has two minutes and
	// 1 GB; the plugin's own limits begin afterwards, on top of what the process then holds.
	Compile(ctx context.Context, code *Code) error
}

// Repeater is a [Runtime] whose top level makes the same host calls whenever it has the same code and
// gets the same replies. One that reads a clock or random numbers also calls "now_ms", to say so. A host
// may then put off Load, and the worker, until a handler is needed.
type Repeater interface {
	// Repeats does nothing but mark the runtime.
	Repeats()
}

// Scaffolder is a [Runtime] that has a starter plugin.
type Scaffolder interface {
	// Scaffold returns every file of a plugin of that name, plugin.toml included, by slash path.
	Scaffold(name string) map[string][]byte
}

// Stubber is a [Runtime] that can describe the API to an editor.
type Stubber interface {
	// Stubs returns files by their slash path in a plugin's folder.
	Stubs() map[string][]byte
}

// Code is what a runtime loads. Its bytes are the ones that the host checked: a runtime reads no file
// of the plugin's.
type Code struct {
	// Name is the plugin's.
	Name    string
	Dialect Dialect
	// Entry is the key in Files to run: "main.lua", "main.wasm", "NAME.lua" or "tests/NAME.lua".
	Entry string
	// Files holds the entry and, for Lua, the bundle's other *.lua files, by slash path.
	Files map[string][]byte
	// CacheDir is a folder for a [Compiler], shared only with runs of the same entry bytes. It may be empty or unusable.
	CacheDir string
	// MemoryMB is the plugin's limit. In a worker it bounds the whole process.
	MemoryMB int
	// Confined says that this is a worker, which is killed if an invocation ignores its context.
	Confined bool
}

// Invocation is one call of a handler.
type Invocation struct {
	// Handler is the ID under which the guest registered it.
	Handler string
	// Role is what it was registered as: "tool", "command", "event", "cron", "input", "gate",
	// "intercept", "key", "display" or "test". The host interprets the result; a runtime need not.
	Role string
	// Args is a JSON array of its arguments.
	Args json.RawMessage
}

// Host calls the [Function] of that name on behalf of the load or invocation that it was given to.
// The guest sees an error as one that it raised itself.
//
// args is a JSON array, or an object keyed by [Param.Name]. Two kinds of value need a wrapper:
//
//   - A function, at any depth, is {"$fn": "ID"}, with an ID of the runtime's choosing. For a parameter
//     of type "function" the bare string will do.
//   - A string that is not UTF-8 is written as [Bytes] does, for a parameter or a field of type "bytes" and
//     in the result of a function marked [Function.Binary]. Elsewhere its stray bytes become U+FFFD.
//
// Where the host expects an object it takes [] for an empty one, and the reverse.
type Host func(ctx context.Context, name string, args json.RawMessage) (json.RawMessage, error)
