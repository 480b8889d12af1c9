package plugin

import (
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/process"
	"kcode.invalid/kcode.git/core/worker"
)

// Runtime runs plugins of one kind. The modules runtime-lua and runtime-wasm each have one.
type Runtime = abi.Runtime

// Kind is what a plugin is made of, as its manifest's "kind" spells it.
type Kind = abi.Kind

// The kinds of plugin.
const (
	Lua     = abi.Lua
	Wasm    = abi.Wasm
	Content = abi.Content
)

// Worker is the kind of worker that runs plugins. Give it to [worker.Main].
func Worker(runtimes ...Runtime) worker.Kind { return process.Worker(runtimes) }
