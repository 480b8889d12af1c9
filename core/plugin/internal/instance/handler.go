package instance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/process"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/support/rawjson"
)

const (
	maxHandlers = 1000
	// maxAttempts is how often one invocation is tried when the process keeps ending under it.
	maxAttempts = 3
)

// Handler is a function of the plugin's that the host can invoke. Handlers are comparable.
type Handler struct {
	// Func is the ID by which the runtime knows the function.
	Func  wire.Func
	key   handlerKey
	owner *Instance
}

// handlerKey finds the same handler in a later instance of the plugin.
type handlerKey struct {
	role abi.Role
	name string
	// n counts the earlier handlers with the same role and name.
	n int
}

// Register makes a function of the plugin's a handler.
func (in *Instance) Register(role abi.Role, name string, fn wire.Func) (Handler, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	switch {
	case fn == "":
		return Handler{}, errors.New("its handler must be a function")
	case len(name) > 256 || len(fn) > 4096:
		return Handler{}, fmt.Errorf("the name %.80q is past the limit of 256 bytes, or its handler's ID past 4096", name)
	case len(in.handlers) >= maxHandlers:
		return Handler{}, fmt.Errorf("a plugin may have %d handlers at most", maxHandlers)
	}
	h := Handler{Func: fn, key: handlerKey{role: role, name: name}, owner: in}
	for in.handlers[h.key].owner != nil {
		h.key.n++
	}
	in.handlers[h.key] = h
	return h, nil
}

// Role returns what the handler was registered as.
func (h Handler) Role() abi.Role { return h.key.role }

// Unregister forgets a handler that has been replaced or removed.
func (h Handler) Unregister() {
	h.owner.mu.Lock()
	defer h.owner.mu.Unlock()
	if h.owner.handlers[h.key] == h {
		delete(h.owner.handlers, h.key)
	}
}

// Release is Unregister for a handler that will never be invoked again, and lets the runtime forget its function.
func (h Handler) Release() {
	h.Unregister()
	h.owner.mu.Lock()
	defer h.owner.mu.Unlock()
	h.owner.released = append(h.owner.released, string(h.Func))
}

func (in *Instance) takeReleased() []string {
	in.mu.Lock()
	defer in.mu.Unlock()
	released := in.released
	in.released = nil
	return released
}

// Invoke runs the handler, or its namesake if the plugin has been loaded again since. It restarts a
// plugin whose process has ended.
func (h Handler) Invoke(ctx context.Context, args ...any) (json.RawMessage, error) {
	encoded, err := rawjson.Marshal(append([]any{}, args...))
	if err != nil {
		return nil, err
	}
	for attempts := 0; ; {
		in, err := h.owner.Plugin.live()
		if err != nil {
			return nil, err
		}
		result, err := in.invoke(ctx, h, encoded)
		notBegun := errors.Is(err, errEndedBefore)
		if !notBegun && (!errors.Is(err, errEndedDuring) || !h.repeatable(ctx)) {
			return result, err
		}
		// A call that was still waiting for the token when another one crashed the process uses up no attempt.
		// That cannot go on for ever, since every such crash has ended one of the other calls.
		if !notBegun || !in.invoked.Load() {
			attempts++
		}
		if attempts == maxAttempts {
			return nil, err
		}
	}
}

// repeatable reports whether a run that was cut short may begin again. To ask a check twice is better
// than to fail open, and a read-only tool has changed nothing but its own store.
func (h Handler) repeatable(ctx context.Context) bool {
	switch h.Role() {
	case abi.RoleGate, abi.RoleInput, abi.RoleIntercept:
		return true
	case abi.RoleTool:
		return core.ReadOnly(ctx)
	}
	return false
}

func (in *Instance) invoke(ctx context.Context, h Handler, args json.RawMessage) (json.RawMessage, error) {
	if !in.acquire() {
		return nil, errEndedBefore
	}
	defer in.release()
	if h.owner != in {
		in.mu.Lock()
		h = in.handlers[h.key]
		in.mu.Unlock()
		if h.owner == nil {
			return nil, errors.New("it was loaded again, and no longer has that handler")
		}
	}
	if err := in.process.Wake(ctx); err != nil { // before the handler's clock starts
		return nil, err
	}
	result, err := in.run(ctx, h.Role(), func(ctx context.Context, host abi.HostFunc) (json.RawMessage, error) {
		return in.process.Invoke(ctx, abi.Invocation{Handler: string(h.Func), Role: h.Role(), Args: args, Released: in.takeReleased()}, host)
	})
	if err != nil {
		return nil, in.explain(err)
	}
	if err := process.CheckSize(result); err != nil {
		return nil, err
	}
	if len(result) > 0 && !json.Valid(result) {
		return nil, fmt.Errorf("its result is not JSON, or is nested too deeply: %.80q", result)
	}
	return result, nil
}

// Chains holds lists of handlers by name, such as those of an intercept point. The zero value is empty,
// and it is safe for concurrent use.
type Chains struct {
	mu    sync.Mutex
	lists map[string][]Handler
}

// Add puts a handler at the end of a chain. remove takes it out again, and unregisters it.
func (c *Chains) Add(name string, h Handler) (remove func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lists == nil {
		c.lists = map[string][]Handler{}
	}
	c.lists[name] = append(slices.Clip(c.lists[name]), h)
	return func() {
		c.mu.Lock()
		c.lists[name] = slices.DeleteFunc(slices.Clone(c.lists[name]), func(other Handler) bool { return other == h })
		c.mu.Unlock()
		h.Unregister()
	}
}

// Get returns a chain as it is now. The slice must not be changed.
func (c *Chains) Get(name string) []Handler {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.lists[name]
}
