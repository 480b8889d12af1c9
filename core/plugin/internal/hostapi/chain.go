package hostapi

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/instance"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
)

// addToChain adds a handler to the chain of a point, and lets setHook put the point's hook in place.
func (f *Funcs) addToChain(role abi.Role, point string, fn wire.Func, setHook func(*core.Hooks)) error {
	h, err := f.in.Register(role, point, fn)
	if err != nil {
		return err
	}
	f.chains.Add(point, h)
	f.in.Edit(func(ext *core.Extension) { setHook(&ext.Hooks) })
	return nil
}

// verdict is what the handler of a gate, a transform or an intercept returned.
type verdict struct {
	Veto    json.RawMessage `json:"veto"`
	Ask     json.RawMessage `json:"ask"`
	Rewrite json.RawMessage `json:"rewrite"`
	Text    json.RawMessage `json:"text"`
	Args    json.RawMessage `json:"args"`
}

// readVerdict returns nil for a handler that lets the payload pass as it is.
func readVerdict(role abi.Role, value json.RawMessage) (*verdict, error) {
	if wire.IsNil(value) || wire.IsEmpty(value) || string(value) == "true" {
		return nil, nil
	}
	if wire.TypeOf(value) == wire.String && role == abi.RoleInput {
		return &verdict{Text: value}, nil
	}
	var v verdict
	if wire.TypeOf(value) == wire.Table && json.Unmarshal(value, &v) == nil {
		if v.Veto != nil || v.Rewrite != nil || v.Text != nil || v.Args != nil || v.Ask != nil && role == abi.RoleGate {
			return &v, nil
		}
	}
	// A table such as {block = true} was meant to do something, and must not pass in silence.
	change := "rewrite"
	switch role {
	case abi.RoleInput:
		change = "text"
	case abi.RoleGate:
		change = "args"
	}
	return nil, fmt.Errorf(`it returned %.80s; return nil to pass, {veto = "reason"} to refuse, or {%s = ...} to change it`, value, change)
}

// flattened returns the verdict with the text and args of its rewrite, where it has none of its own.
func (v verdict) flattened() verdict {
	var inner verdict
	if json.Unmarshal(v.Rewrite, &inner) != nil {
		return v
	}
	if wire.IsNil(v.Text) {
		v.Text = inner.Text
	}
	if wire.IsNil(v.Args) {
		v.Args = inner.Args
	}
	return v
}

// decision is one run of the handlers of a point.
type decision struct {
	point string
	// payload returns what the next handler is shown, as those before it left it.
	payload func() any
	// apply, if set, carries out a verdict that is no veto.
	apply func(verdict) error
	// failed, if set, takes the error of a handler in place of [Funcs.reportSkipped].
	failed func(error)
	// redacts says that the handlers may be there to take secrets out of the payload. See [Funcs.Unchecked].
	redacts bool
}

// decide runs the handlers in order, and returns the first veto. A handler that fails is skipped, unless it may redact.
func (f *Funcs) decide(ctx context.Context, d decision) error {
	for _, h := range f.chains.Get(d.point) {
		veto, err := f.consult(ctx, h, d)
		switch {
		case veto != nil:
			return veto
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil && d.redacts:
			return f.Unchecked(d.point, err)
		case err != nil && d.failed != nil:
			d.failed(err)
		case err != nil:
			f.reportSkipped(ctx, d.point, err)
		}
	}
	return nil
}

// Unchecked is the veto for a text that a handler failed to check. To skip the handler would send the secrets
// that it is there to take out.
func (f *Funcs) Unchecked(point string, err error) *core.Veto {
	f.plugin.Group.Failed(err)
	const reason = "nothing was sent, since its %s handler failed: %s. To go on without the plugin, run `kcode plugins disable %s`"
	return &core.Veto{Reason: fmt.Sprintf(reason, point, strings.TrimSuffix(wire.Clip(err.Error()), "."), f.plugin.Name)}
}

// consult runs one handler, and carries out its verdict unless that is a veto.
func (f *Funcs) consult(ctx context.Context, h instance.Handler, d decision) (*core.Veto, error) {
	value, err := h.Invoke(ctx, d.payload())
	if err != nil {
		return nil, err
	}
	v, err := readVerdict(h.Role(), value)
	switch {
	case v == nil:
		return nil, err
	case wire.IsTruthy(v.Veto):
		return &core.Veto{Reason: f.reason(v.Veto)}, nil
	case d.apply == nil:
		return nil, nil
	}
	return nil, d.apply(*v)
}

// reason reads that of a veto or a question. The host names the plugin, and so do many plugins.
func (f *Funcs) reason(value json.RawMessage) string {
	return wire.Clip(strings.TrimPrefix(wire.Text(value), f.plugin.Name+": "))
}

// reportSkipped reports a handler of a chain that failed. Unlike the instance's other warnings this
// one repeats: each is a check that did not happen.
func (f *Funcs) reportSkipped(ctx context.Context, point string, err error) {
	f.plugin.Group.Failed(err)
	f.host.Warn(core.WithOrigin(ctx, f.plugin.Source, ""),
		"plugin %q: its %s handler failed, and kcode went on without it: %v", f.plugin.Name, point, err)
}

// Intercept passes any payload through the handlers of a point, with no turn around them, and returns
// what they left of it. It is for a plugin's tests.
func (f *Funcs) Intercept(ctx context.Context, point string, payload json.RawMessage) (json.RawMessage, error) {
	err := f.decide(ctx, decision{
		point:   point,
		redacts: (point == pointRequest || point == pointToolResult) && f.Holds("input-transform"),
		payload: func() any { return payload },
		apply: func(v verdict) error {
			if !wire.IsNil(v.Rewrite) {
				payload = v.Rewrite
			}
			return nil
		},
	})
	return payload, err
}
