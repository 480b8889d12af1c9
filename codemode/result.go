package codemode

import (
	"encoding/json"
	"fmt"
)

// Result is the outcome of a run. Its JSON is what run_typescript returns.
type Result struct {
	OK          bool   `json:"ok"`
	ExecutionID string `json:"executionId"`
	// Value is what the script returned. It is nil for undefined.
	Value      json.RawMessage `json:"value,omitempty"`
	Diagnostic *Diagnostic     `json:"diagnostic,omitempty"`
	Logs       []Log           `json:"logs"`
}

// Log is one use of the script's console.
type Log struct {
	// Level is "debug", "info", "log", "warn" or "error".
	Level   string `json:"level"`
	Message string `json:"message"`
}

// Diagnostic says why a run or a call failed. Only the host issues one; a script cannot.
type Diagnostic struct {
	// Code is one of the fixed codes in the manual, such as "TOOL_TIMEOUT".
	Code string `json:"code"`
	// Phase is "compile", "sandbox", "tool", "policy" or "host".
	Phase string `json:"phase"`
	// Message is written for a model, and its wording may change.
	Message  string    `json:"message"`
	Location *Location `json:"location,omitempty"`
	// Source and Tool name the call that failed, if one did.
	Source string `json:"source,omitempty"`
	Tool   string `json:"tool,omitempty"`
}

func (d *Diagnostic) Error() string { return d.Code + ": " + d.Message }

// Location is a place in the submitted text. Both numbers count from 1, columns in UTF-16 units.
type Location struct {
	Line   int `json:"line"`
	Column int `json:"column"`
}

// fault is a code in one of its phases.
type fault struct{ code, phase string }

var (
	sourceTooLarge = fault{"CODE_SOURCE_TOO_LARGE", "compile"}
	compileFailed  = fault{"CODE_COMPILE_FAILED", "compile"}
	unsafeSyntax   = fault{"CODE_UNSAFE_SYNTAX", "compile"}

	runtimeFailed = fault{"SANDBOX_RUNTIME_FAILED", "sandbox"}
	computeLimit  = fault{"EXECUTION_COMPUTE_LIMIT", "sandbox"}
	wallLimit     = fault{"EXECUTION_WALL_LIMIT", "sandbox"}
	valueTooLarge = fault{"FINAL_RESULT_TOO_LARGE", "sandbox"}

	sourceNotFound    = fault{"SOURCE_NOT_FOUND", "tool"}
	sourceUnavailable = fault{"SOURCE_UNAVAILABLE", "tool"}
	toolNotFound      = fault{"TOOL_NOT_FOUND", "tool"}
	schemaUnsupported = fault{"TOOL_SCHEMA_UNSUPPORTED", "tool"}
	inputInvalid      = fault{"TOOL_INPUT_INVALID", "tool"}
	callLimit         = fault{"TOOL_CALL_LIMIT", "tool"}
	callTimeout       = fault{"TOOL_TIMEOUT", "tool"}
	callFailed        = fault{"TOOL_EXECUTION_FAILED", "tool"}
	resultInvalid     = fault{"TOOL_RESULT_INVALID", "tool"}
	resultTooLarge    = fault{"TOOL_RESULT_TOO_LARGE", "tool"}

	approvalDenied = fault{"TOOL_APPROVAL_DENIED", "policy"}

	cancelled         = fault{"EXECUTION_CANCELLED", "host"}
	internalFault     = fault{"SANDBOX_RUNTIME_FAILED", "host"}
	searchUnavailable = fault{"SOURCE_UNAVAILABLE", "host"}
)

func (f fault) with(format string, args ...any) *Diagnostic {
	return &Diagnostic{Code: f.code, Phase: f.phase, Message: fmt.Sprintf(format, args...)}
}
