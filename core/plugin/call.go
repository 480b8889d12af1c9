package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/suggest"
)

// The roles of a handler, as [Invocation.Role] lists them, and of a plugin's top level.
const (
	roleLoad      = "load"
	roleTool      = "tool"
	roleCommand   = "command"
	roleKey       = "key"
	roleTest      = "test"
	roleEvent     = "event"
	roleCron      = "cron"
	roleInput     = "input"
	roleGate      = "gate"
	roleIntercept = "intercept"
	roleDisplay   = "display"
)

// call is one load or invocation, as the host's functions see it.
type call struct {
	*guest
	// ctx is that of the host function that is running.
	ctx  context.Context
	role string
	// rig is set in a test's body.
	rig *Rig
	// stranded says that the process ended while the call waited, and so through no fault of the call's.
	stranded atomic.Bool

	// serial lets in one host function at a time, and guards the fields below.
	serial sync.Mutex
	clock  *clock
	abort  context.CancelCauseFunc
	// computing says that the call holds the guest's turn.
	computing bool
	waitsLeft int
	over      bool
}

// errOverrun marks a handler that was stopped for using too much.
var errOverrun = errors.New("it was stopped")

// run gives work the guest's turn, a time limit and the host API.
func (g *guest) run(ctx context.Context, role string, work func(context.Context, Host) (json.RawMessage, error)) (json.RawMessage, error) {
	limit, setting, waits := g.limits.HookTime, "hook_time", 1000
	if role == roleLoad || role == roleTool || role == roleCommand || role == roleKey || role == roleTest {
		limit, setting, waits = g.limits.ToolTime, "tool_time", 10_000
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	c := &call{guest: g, role: role, abort: abort, waitsLeft: waits}
	c.rig, _ = ctx.Value(rigKey{}).(*Rig)
	c.clock = &clock{limit: limit, cpu: g.process.CPU, alarm: &g.alarm, expire: func() {
		abort(fmt.Errorf("%w after %v of computing; look for an endless loop, or raise plugin_limits.%s", errOverrun, limit, setting))
	}}
	if err := c.resume(ctx); err != nil {
		return nil, err
	}
	defer func() {
		abort(nil)
		c.serial.Lock()
		defer c.serial.Unlock()
		c.pause()
		c.over = true
	}()
	if g.process.Err() != nil {
		return nil, errGone
	}
	if role != roleLoad {
		g.used.Store(true)
	}
	result, err := work(ctx, c.serve)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err == nil || !c.stranded.Load():
		return result, err
	}
	return nil, fmt.Errorf("%w (%s), so a part of its work may be done", errStranded, err.Error())
}

// The process can end before a call has begun, or while the call waits for the host.
var (
	errGone     = errors.New("its worker has ended")
	errStranded = errors.New("its worker ended while this call was waiting")
)

// resume waits for the guest's turn. With one invocation computing at a time, each is charged for
// its own time only, and a gate does not run out of time behind a slow tool.
func (c *call) resume(ctx context.Context) error {
	select {
	case c.turn <- struct{}{}:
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
		<-c.turn
	}
}

// serve is the guest's [Host]: the one place where grants are checked.
func (c *call) serve(ctx context.Context, name string, raw json.RawMessage) (json.RawMessage, error) {
	c.serial.Lock()
	defer c.serial.Unlock()
	if c.over {
		return nil, errors.New("the handler that this call belongs to has returned")
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	e, err := findEntry(c.dialect, name)
	if err != nil {
		return nil, err
	}
	c.ctx = core.WithOrigin(ctx, c.slot.source, "")
	if e.Capability != "" && !c.holds(e.Capability) {
		return c.refuse(e)
	}
	defer c.slot.act(chainOf(ctx))()
	if !e.Waits {
		defer c.clock.charge(time.Now())
		return c.perform(e, raw)
	}
	c.waitsLeft--
	if c.waitsLeft < 0 {
		c.abort(fmt.Errorf("%w for calling %s and the like too often; look for an endless loop", errOverrun, name))
		return nil, errOverrun
	}
	c.pause()
	result, err := c.perform(e, raw)
	stopped := c.resume(ctx)
	c.stranded.Store(c.process.Err() != nil)
	if stopped != nil {
		return nil, stopped
	}
	return result, err
}

func (c *call) perform(e *entry, raw json.RawMessage) (json.RawMessage, error) {
	args, err := e.arguments(raw)
	var result any
	if err == nil {
		result, err = e.run(c, args)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.Name, err)
	}
	return encode(result)
}

func findEntry(dialect Dialect, name string) (*entry, error) {
	entries := table()[dialect]
	if i := slices.IndexFunc(entries, func(e entry) bool { return e.Name == name }); i >= 0 {
		return &entries[i], nil
	}
	var names []string
	for _, e := range entries {
		names = append(names, e.Name)
	}
	return nil, fmt.Errorf("kcode has no function %s.%.80s%s", dialect, name, suggest.Hint(name, names))
}

// afterLoad refuses what must wait until every plugin is in place, other plugins' gates above all.
func (c *call) afterLoad() error {
	if c.role == roleLoad || c.role == roleDisplay {
		return errors.New("it cannot be used while the plugin loads or draws; call it from a tool, a command or an event's handler")
	}
	return nil
}
