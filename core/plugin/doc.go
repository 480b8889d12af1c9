// Package plugin loads plugins into a host, and holds them to their grants.
//
// [Attach] finds the user's and the project's plugins, checks them against trust and policy, and mounts
// each as a [core.Extension] named "plugin:NAME". A plugin's code runs in a [Runtime], in a worker of its
// own, and reaches the host only through the functions that [API] lists.
package plugin

// The limits of one plugin. docs/plugin-reference.md lists them too.
const (
	maxLuaSource  = 8 << 20
	maxWasmSource = 64 << 20
	// maxFiles counts all that is in a plugin's folder.
	maxFiles = 10_000
	// maxData bounds a handler's result, a file that is read or written, and a fetched body.
	maxData = 16 << 20
	// maxMessage bounds a description, a log line and other text for people.
	maxMessage     = 16 << 10
	maxSchema      = 256 << 10
	maxSchemaDepth = 64
	// maxArgumentDepth bounds the arguments that a gate is shown.
	maxArgumentDepth = 100
	maxHandlers      = 1000
	maxListed        = 100_000
	// maxQueued is how many events may wait, and maxChain how many may cause one another.
	maxQueued = 1024
	maxChain  = 8
)
