package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tetratelabs/wazero/sys"
)

// errMemory starts the error of a call that failed after it was refused memory.
var errMemory = errors.New("out of memory")

// explain turns the error that ended a call into one line for the plugin's author.
func (in *instance) explain(err error) error {
	file := in.plugin.file
	if in.ctx.Err() != nil {
		return context.Cause(in.ctx)
	}
	if in.memory.refused {
		return fmt.Errorf("%s: %w: the limit is %d MB (plugin_limits.memory_mb)", file, errMemory, in.plugin.budget.limit>>20)
	}
	message, trace, _ := strings.Cut(err.Error(), "\nwasm stack trace:\n")
	if in.aborted != nil {
		message, _, _ = strings.Cut(in.aborted.Error(), "\nwasm stack trace:\n")
		return fmt.Errorf("%s: %s", file, strings.Replace(message, "wasm error: ", "trap: ", 1))
	}
	message = strings.Replace(message, "wasm error: ", "trap: ", 1) + place(trace)
	if exit, ok := errors.AsType[*sys.ExitError](err); ok {
		message = fmt.Sprintf("exited with status %d", exit.ExitCode())
	}
	if words := in.stderr.lastWords(); words != "" {
		message += ": " + words
	}
	return fmt.Errorf("%s: %s", file, message)
}

// place names the innermost functions of wazero's stack trace, which has a line such as
// "\tmodule.function(i32)" for each, and deeper lines for their places in the source.
func place(trace string) string {
	const most = 4
	var names []string
	for line := range strings.Lines(trace) {
		if line == "\n" || len(names) == most {
			break
		}
		if end := strings.LastIndexByte(line, '('); end > 0 && !strings.HasPrefix(line, "\t\t") {
			_, name, _ := strings.Cut(line[:end], ".")
			names = append(names, name)
		}
	}
	if names == nil {
		return ""
	}
	return " (in " + strings.Join(names, ", from ") + ")"
}
