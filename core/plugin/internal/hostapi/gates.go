package hostapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/tool"
)

// The chains of transforms and of gates.
const (
	pointInput = "input"
	pointGate  = "gate"
)

// maxArgumentDepth bounds the arguments that a gate is shown.
const maxArgumentDepth = 100

func (f *Funcs) onInput(_ bind.Call, fn wire.Func) error {
	return f.addToChain(abi.RoleInput, pointInput, fn, func(hooks *core.Hooks) { hooks.Input = f.transformInput })
}

func (f *Funcs) transformInput(ctx context.Context, _ *core.Session, in *core.Input) error {
	return f.decide(ctx, decision{
		point:   pointInput,
		redacts: true,
		payload: func() any { return map[string]string{"text": in.Text, "source": in.Source, "intent": in.Intent} },
		apply: func(v verdict) error {
			if err := wire.Decode(v.flattened().Text, &in.Text); err != nil {
				return fmt.Errorf("text %w", err)
			}
			return nil
		},
	})
}

func (f *Funcs) onTool(_ bind.Call, fn wire.Func) error {
	return f.addToChain(abi.RoleGate, pointGate, fn, func(hooks *core.Hooks) { hooks.Gate = f.gate })
}

// ToolCall is a call as a plugin sees it.
type ToolCall struct {
	Tool   string          `json:"tool"`
	Args   json.RawMessage `json:"args"`
	Caller string          `json:"caller,omitempty"`
}

// gate runs the plugin's gates. A question does not end the chain, since a later gate may refuse outright.
func (f *Funcs) gate(ctx context.Context, call *tool.Call) error {
	// A runtime would fail to read them, and whoever wrote the call would have opened the gate.
	if wire.NestsDeeper(call.Args, maxArgumentDepth) {
		return &core.Veto{Reason: fmt.Sprintf("arguments that are nested more than %d deep cannot be checked", maxArgumentDepth)}
	}
	var questions []string
	d := decision{
		point:   pointGate,
		payload: func() any { return ToolCall{call.Name, call.Args, call.Caller} },
		apply: func(v verdict) error {
			if wire.TypeOf(v.Ask) == wire.String {
				questions = append(questions, f.reason(v.Ask))
			} else if wire.IsTruthy(v.Ask) {
				questions = append(questions, "it wants this call approved")
			}
			return f.rewriteArgs(ctx, call, v.flattened().Args)
		},
	}
	// Other gates fail open. One that the policy requires is a guard that a team relies on.
	if f.plugin.Group.Required(f.plugin.Name) {
		d.failed = func(err error) {
			questions = append(questions, fmt.Sprintf("the policy requires its gate, which failed: %v", err))
		}
	}
	if err := f.decide(ctx, d); err != nil || len(questions) == 0 {
		return err
	}
	return &core.Question{Reason: wire.Clip(strings.Join(questions, "; "))}
}

func (f *Funcs) rewriteArgs(ctx context.Context, call *tool.Call, args json.RawMessage) error {
	if wire.IsNil(args) {
		return nil
	}
	changed := *call
	changed.Args = wire.Object(args)
	if wire.TypeOf(changed.Args) != wire.Table {
		return errors.New("args must be a table with named fields")
	}
	if call.Caller == f.plugin.Source { // or its gate could turn a call that the grant allows into any other
		if err := f.mayRun(ctx, changed); err != nil {
			return err
		}
	}
	*call = changed
	return nil
}
