package core

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"kcode.invalid/kcode.git/core/tool"
)

// callTogether takes each call through the gates and the permission engine before it runs the first, so
// that either all are allowed or none runs. It stops at a call that fails, and returns that one's index,
// or -1. The model's calls are held to the tools that its agent has.
func (h *Host) callTogether(ctx context.Context, calls []tool.Call) (results []tool.Result, failed int) {
	results, failed = make([]tool.Result, len(calls)), -1
	var waiting []func() (struct{}, bool)
	for i, call := range calls {
		// The dispatch is a coroutine, which pauses once the call is allowed.
		resume, stop := iter.Pull(func(pause func(struct{}) bool) {
			opts := dispatchOptions{allowed: func() error {
				if !pause(struct{}{}) || failed >= 0 {
					return errors.New("not run, as another part of the change failed")
				}
				return nil
			}}
			if call.Caller == tool.ByModel && !SessionFrom(ctx).mayUse(call.Name) {
				opts.fault = fmt.Errorf("that takes the tool %s, which this agent does not have", call.Name)
			}
			results[i] = h.dispatch(ctx, call, opts)
		})
		defer stop()
		if _, allowed := resume(); !allowed {
			failed = i
			break
		}
		waiting = append(waiting, resume)
	}
	for i, resume := range waiting {
		resume()
		if failed < 0 && results[i].IsError {
			failed = i
		}
	}
	for i := len(waiting) + 1; i < len(calls); i++ {
		results[i] = tool.Errorf("not run")
	}
	return results, failed
}
