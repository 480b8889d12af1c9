package instance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/support/rawjson"
	"kcode.invalid/kcode.git/core/worker"
)

var (
	// errOverrun marks a handler that was stopped for using too much.
	errOverrun = errors.New("it was stopped")
	// The process can end before a call has begun, or while the call waits for the host.
	errEndedBefore = errors.New("its worker has ended")
	errEndedDuring = errors.New("its worker ended while this call was waiting")
)

// overran reports whether a handler was stopped for using too much time or memory.
func overran(err error) bool { return errors.Is(err, errOverrun) || errors.Is(err, worker.ErrMemory) }

// call is one load or invocation, from when it asks for the compute token until it returns.
type call struct {
	in    *Instance
	role  abi.Role
	clock *clock
	abort context.CancelCauseFunc
	// orphaned says that the process ended while the call waited, and so through no fault of the call's.
	orphaned atomic.Bool

	// serial lets in one host function at a time, and guards the fields below.
	serial sync.Mutex
	// computing says that the call holds the compute token.
	computing bool
	waitsLeft int
	returned  bool
}

// budget returns the compute time of a role, the setting that it comes from, and how often the handler may wait.
func (in *Instance) budget(role abi.Role) (limit time.Duration, setting string, waits int) {
	switch role {
	case abi.RoleLoad, abi.RoleTool, abi.RoleCommand, abi.RoleKey, abi.RoleTest:
		return in.Limits.ToolTime, "tool_time", 10_000
	}
	return in.Limits.HookTime, "hook_time", 1000
}

// work is a load or an invocation of the process.
type work func(context.Context, abi.HostFunc) (json.RawMessage, error)

// run gives work the compute token, a time limit and the host API.
func (in *Instance) run(ctx context.Context, role abi.Role, work work) (json.RawMessage, error) {
	limit, setting, waits := in.budget(role)
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	c := &call{in: in, role: role, abort: abort, waitsLeft: waits}
	c.clock = &clock{limit: limit, cpu: in.process.CPU, alarm: &in.alarm, expire: func() {
		abort(fmt.Errorf("%w after %v of computing; look for an endless loop, or raise plugin_limits.%s", errOverrun, limit, setting))
	}}
	if err := c.resume(ctx); err != nil {
		return nil, err
	}
	defer c.finish()
	if in.process.Err() != nil {
		return nil, errEndedBefore
	}
	if role != abi.RoleLoad {
		in.invoked.Store(true)
	}
	result, err := work(ctx, c.serve)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil && c.orphaned.Load():
		return nil, fmt.Errorf("%w (%s), so a part of its work may be done", errEndedDuring, err.Error())
	}
	return result, err
}

// finish interrupts a host function that is still running, waits for it, and gives the token back.
func (c *call) finish() {
	c.abort(nil)
	c.serial.Lock()
	defer c.serial.Unlock()
	c.pause()
	c.returned = true
}

// resume waits for the compute token. With one invocation computing at a time, each is charged for
// its own time only, and a gate does not run out of time behind a slow tool.
func (c *call) resume(ctx context.Context) error {
	select {
	case c.in.compute <- struct{}{}:
		c.computing = true
		c.clock.start()
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (c *call) pause() {
	if c.computing {
		c.computing = false
		c.clock.stop()
		<-c.in.compute
	}
}

// serve is the [abi.HostFunc] of the call.
func (c *call) serve(ctx context.Context, name string, args json.RawMessage) (json.RawMessage, error) {
	c.serial.Lock()
	defer c.serial.Unlock()
	if c.returned {
		return nil, errors.New("the handler that this call belongs to has returned")
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	in := c.in
	entry, err := in.table.Find(in.Dialect.Name, name)
	if err != nil {
		return nil, err
	}
	hostCall := bind.Call{Context: core.WithOrigin(ctx, in.Plugin.Source, ""), Role: c.role}
	if in.Dialect.WarnsOfFields {
		hostCall.Ignored = func(ctx context.Context, message string) { in.Warn(ctx, "%s", message) }
	}
	if entry.Capability != "" && !in.API.Holds(entry.Capability) {
		result, err := in.API.Refuse(hostCall, entry.Function)
		if err != nil {
			return nil, err
		}
		return rawjson.Marshal(result)
	}
	defer in.Plugin.beginHostCall(chainOf(ctx))()
	if entry.Waits {
		return c.wait(hostCall, entry, args)
	}
	defer c.clock.charge(time.Now())
	return entry.Call(hostCall, args)
}

// wait runs a function that can take long, and lets the instance's other handlers compute meanwhile.
func (c *call) wait(hostCall bind.Call, entry *bind.Entry, args json.RawMessage) (json.RawMessage, error) {
	c.waitsLeft--
	if c.waitsLeft < 0 {
		c.abort(fmt.Errorf("%w for calling %s and the like too often; look for an endless loop", errOverrun, entry.Name))
		return nil, errOverrun
	}
	c.pause()
	result, err := entry.Call(hostCall, args)
	stopped := c.resume(hostCall)
	c.orphaned.Store(c.in.process.Err() != nil)
	if stopped != nil {
		return nil, stopped
	}
	return result, err
}
