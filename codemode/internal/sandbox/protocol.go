// Package sandbox is the worker's side of a run: it compiles a script and runs it in QuickJS.
//
// Host and worker take turns. The worker runs the script until it can only wait, and answers with
// the tool calls that it made; the host resumes it with their replies. So the time that a call to
// the worker takes is compute time, and waiting for tools is not.
package sandbox

import (
	"encoding/json"

	"kcode.invalid/kcode.git/codemode/internal/compile"
)

// The methods of a worker. Each answers with a [Turn].
const (
	// Compile takes the script's text. An outcome means that it was refused.
	Compile = "compile"
	// Start takes a [Setup], and runs the compiled script in a VM that has run nothing else.
	Start = "start"
	// Resume takes a JSON array of {"id", "ok", "value"}, where the value is a result or an error.
	Resume = "resume"
)

// Setup is what a script can see and use.
type Setup struct {
	// Tools holds each source's name followed by those of its tools.
	Tools [][]string
	// The worker sends no input, value or log entry past these sizes.
	InputBytes, ValueBytes, LogBytes int
	MemoryBytes                      int
}

// Turn is what a script did until it had to wait. Its logs come before it, each batch as a JSON
// array in a call to the host.
type Turn struct {
	Calls   []Call   `json:",omitempty"`
	Outcome *Outcome `json:",omitempty"`
}

// Call is a script's call of a tool.
type Call struct {
	ID           int
	Source, Tool string
	// Input is nil if it is too large, or if Fault says why it is not JSON.
	Input json.RawMessage `json:",omitempty"`
	Bytes int
	Fault string `json:",omitempty"`
}

// Log is one use of the console.
type Log struct {
	Level   string `json:"level"`
	Message string `json:"message"`
}

// Ending is how a script ended.
type Ending string

// The endings. The prelude spells some of them too.
const (
	Returned    Ending = "returned"
	BadSyntax   Ending = "bad-syntax"
	Unsafe      Ending = "unsafe"
	Threw       Ending = "threw"
	CallFailed  Ending = "call-failed" // it threw the error of a tool call
	OutOfMemory Ending = "out-of-memory"
	TooLarge    Ending = "too-large"
	Stuck       Ending = "stuck" // it awaits what nothing can settle
)

// Outcome ends a run. The worker is then ready for another.
type Outcome struct {
	Ending  Ending
	Value   json.RawMessage  `json:",omitempty"`
	Message string           `json:",omitempty"`
	At      compile.Position `json:",omitzero"`
	// Callee is the name that was called, if that was no function.
	Callee string `json:",omitempty"`
	// Call is the ID of the failed call, and Bytes the size of a value that is too large.
	Call, Bytes int `json:",omitempty"`
}
