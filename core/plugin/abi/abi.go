// Package abi is the contract between kcode and a runtime, which runs the code of plugins of one kind.
//
// It imports only the standard library, so a runtime is built without the agent. A runtime knows no
// function of the host API beforehand: each [Code] brings the [API] that it may call.
//
// It is for kcode's own modules, and may change in any release.
package abi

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

// Runtime runs plugins of one kind. It knows nothing of grants, limits or where it runs: the same
// value serves in a worker and in the host's process.
type Runtime interface {
	Kind() Kind
	// Load runs the plugin's top level, which registers its handlers through host. An error names the
	// file and line. ctx and host are good until Load returns.
	Load(ctx context.Context, code *Code, host HostFunc) (Program, error)
}

// Program is code that a runtime has loaded.
type Program interface {
	// Invoke runs a handler and returns its value as JSON; nil or null stands for no value. It should
	// return soon after ctx ends, which is how a time limit arrives.
	//
	// Invocations overlap, but only one computes at a time: another starts or resumes only while this
	// one waits in host for a function that [Function.Waits]. That wait is not counted as compute time.
	// In the host's process an invocation that ignores ctx is left behind, so state still needs a lock,
	// released around host.
	Invoke(ctx context.Context, call Invocation, host HostFunc) (json.RawMessage, error)
	Close() error
}

// Compiler is a [Runtime] with costly work to do before any of the plugin's code runs.
type Compiler interface {
	// Compile is called before Load, in the same process and with the same *Code. It has two minutes and
	// 1 GB; the plugin's own limits begin afterwards, on top of what the process then holds.
	Compile(ctx context.Context, code *Code) error
}

// Deterministic is a [Runtime] whose top level makes the same host calls whenever it has the same code
// and gets the same replies. A top level that reads a clock or random numbers also calls "now_ms", to say
// so. A host may then put off Load, and the worker, until a handler is needed.
type Deterministic interface {
	// Deterministic does nothing but mark the runtime.
	Deterministic()
}

// Scaffolder is a [Runtime] that has starter plugins.
type Scaffolder interface {
	// Scaffold returns a plugin of that name in a language, or with "" in the runtime's usual one.
	Scaffold(name, language string) (Starter, error)
}

// Starter is a working plugin to start from.
type Starter struct {
	// Files holds every file, plugin.toml included, by slash path.
	Files map[string][]byte
	// Build is the command line that makes the plugin's code in its folder. It is empty if there is nothing to build.
	Build string
}

// Stubber is a [Runtime] that can describe the API to an editor.
type Stubber interface {
	// Stubs returns files by their slash path in a plugin's folder.
	Stubs(apis []API) map[string][]byte
}

// Code is what a runtime loads. Its bytes are the ones that the host checked: a runtime reads no file
// of the plugin's.
type Code struct {
	// Name is the plugin's.
	Name string
	// API is what the code may call.
	API API
	// Entry is the key in Files to run: "main.lua", "main.wasm", "NAME.lua" or "tests/NAME.lua".
	Entry string
	// Files holds the entry and, for Lua, the plugin's other *.lua files, by slash path.
	Files map[string][]byte
	// CacheDir is a folder for a [Compiler], shared only with runs of the same entry bytes. It may be empty or unusable.
	CacheDir string
	// MemoryMB is the plugin's limit. In a worker it bounds the whole process.
	MemoryMB int
	// Confined says that this is a worker, which is killed if an invocation ignores its context.
	Confined bool
}

// Role is what a handler was registered as. The host interprets a handler's result by its role; a runtime need not.
type Role string

// The roles. RoleLoad is that of a plugin's top level, and so of no [Invocation].
const (
	RoleLoad      Role = "load"
	RoleTool      Role = "tool"
	RoleCommand   Role = "command"
	RoleKey       Role = "key"
	RoleTest      Role = "test"
	RoleEvent     Role = "event"
	RoleCron      Role = "cron"
	RoleTimeout   Role = "timeout"
	RoleInput     Role = "input"
	RoleGate      Role = "gate"
	RoleIntercept Role = "intercept"
	RoleDisplay   Role = "display"
)

// Invocation is one call of a handler.
type Invocation struct {
	// Handler is the ID under which the plugin registered it.
	Handler string
	Role    Role
	// Args is a JSON array of its arguments.
	Args json.RawMessage
	// Released lists the IDs that the host has finished with since the last invocation, once for each time
	// that it was given one. A runtime may forget a function of which the host holds no more.
	Released []string
}

// HostFunc calls the [Function] of that name on behalf of the load or invocation that it was given to.
// The plugin sees an error as one that it raised itself.
//
// args is a JSON array, or an object keyed by [Param.Name]. Two kinds of value need a wrapper:
//
//   - A function, at any depth, is {"$fn": "ID"}, with an ID of the runtime's choosing. For a parameter
//     whose type is a function the bare string will do.
//   - A string that is not UTF-8 is written as [Bytes] does, for a parameter or a field of type "bytes" and
//     in the result of a function that is [Function.Binary]. Elsewhere its stray bytes become U+FFFD.
//
// Where the host expects an object it takes [] for an empty one, and the reverse.
type HostFunc func(ctx context.Context, name string, args json.RawMessage) (json.RawMessage, error)
