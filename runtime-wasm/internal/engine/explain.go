package engine

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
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
	message = strings.Replace(message, "wasm error: ", "trap: ", 1) + place(trace, in.plugin.module.Name())
	if exit, ok := errors.AsType[*sys.ExitError](err); ok {
		message = fmt.Sprintf("exited with status %d", exit.ExitCode())
	}
	if strings.HasPrefix(message, "stack overflow") {
		message += "; look for recursion without end"
	}
	if in.isError { // a panic handler has said why
		message += ": " + strings.Join(strings.Fields(errorText(in.result)), " ")
	} else if words := in.stderr.lastWords(); words != "" {
		message += ": " + words
	}
	return fmt.Errorf("%s: %s", file, message)
}

// place names the innermost functions of wazero's stack trace, which has a line such as
// "\tmodule.function(i32)" for each, and deeper lines for their places in the source.
func place(trace, module string) string {
	const most = 4
	var names []string
	for line := range strings.Lines(trace) {
		if line == "\n" || len(names) == most {
			break
		}
		if end := strings.LastIndexByte(line, '('); end > 0 && !strings.HasPrefix(line, "\t\t") {
			name := strings.TrimPrefix(line[:end], "\t"+module+".")
			if name, own := demangle(name); own && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	if names == nil {
		return ""
	}
	return " (in " + strings.Join(names, ", from ") + ")"
}

// demangle returns the path in a Rust symbol, and any other name as it is. own is false for a function
// of Rust's own libraries, of which a panic passes through a dozen.
func demangle(name string) (path string, own bool) {
	start := regexp.MustCompile(`^\$?(_ZN|_R\w*?Cs[0-9A-Za-z]*_)`).FindString(name) // up to the crate's name
	var parts []string
	for rest := name[len(start):]; start != ""; {
		text := strings.TrimLeft(rest, "0123456789")
		size, err := strconv.Atoi(rest[:len(rest)-len(text)])
		if strings.HasSuffix(start, "_") {
			text = strings.TrimPrefix(text, "_")
		}
		if err != nil || size > len(text) || size == 17 && text[size:] == "E" { // that last part is a hash
			break
		}
		parts, rest = append(parts, text[:size]), text[size:]
	}
	if parts == nil {
		return name, true
	}
	return strings.Join(parts, "::"), !slices.Contains([]string{"std", "core", "alloc", "__rustc", "panic_abort"}, parts[0])
}
