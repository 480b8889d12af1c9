// Package bug keeps a panic in one part from ending the process, and with it every session.
package bug

import (
	"fmt"
	"path"
	"runtime"
	"strings"
)

// Catch, when deferred, turns a panic into an error that says who failed and on which line.
func Catch(err *error, who string) {
	cause := recover()
	if cause == nil {
		return
	}
	var callers [16]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers[:])])
	frame, more := frames.Next()
	for more && strings.HasPrefix(strings.TrimPrefix(frame.Function, "internal/"), "runtime") {
		frame, more = frames.Next()
	}
	*err = fmt.Errorf("%s has a bug, and failed at %s:%d with: %v", who, path.Base(frame.File), frame.Line, cause)
}

// Run returns the error of work, or else its panic as one.
func Run(who string, work func() error) (err error) {
	defer Catch(&err, who)
	return work()
}
