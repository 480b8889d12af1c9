package hostapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/instance"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/support/rawjson"
	"kcode.invalid/kcode.git/core/tool"
)

// spendRate is shared by all that makes the model work, since each costs money.
var spendRate = instance.Rate{Name: "spend", Burst: 30, Period: 2 * time.Second}

// Spend counts one more thing that makes the model work, or refuses it.
func (f *Funcs) Spend() error {
	if !f.plugin.Take(spendRate) {
		return errors.New("the limit is 30 notes, subagents and model requests at once, then one in two seconds")
	}
	return nil
}

// Inject gives the agent a note.
func (f *Funcs) Inject(c bind.Call, text string) error {
	if err := AfterLoad(c); err != nil {
		return err
	}
	if err := NotReadOnly(c); err != nil {
		return err
	}
	if text == "" || len(text) > tool.MaxText {
		return fmt.Errorf("a note must have 1 to %d bytes, and this one has %d", tool.MaxText, len(text))
	}
	if err := f.Spend(); err != nil {
		return err
	}
	return f.plugin.Group.Inject(core.Input{Text: text, Source: f.plugin.Source, Intent: event.Automation})
}

// ToolReply is a tool's result as a plugin sees it.
type ToolReply struct {
	Text       string          `json:"text"`
	Structured json.RawMessage `json:"structured,omitempty"`
	IsError    bool            `json:"is_error"`
}

// ReplyOf returns what a plugin sees of a result.
func ReplyOf(result tool.Result) ToolReply {
	return ToolReply{Text: result.Text, Structured: result.Structured, IsError: result.IsError}
}

func (f *Funcs) runTool(c bind.Call, name string, args json.RawMessage) (ToolReply, error) {
	if err := AfterLoad(c); err != nil {
		return ToolReply{}, err
	}
	call := tool.Call{Name: name, Args: wire.Object(args), Caller: f.plugin.Source}
	call.Root, call.Dir = f.Folders(c)
	if err := f.mayRun(c, call); err != nil {
		return ToolReply{}, err
	}
	const most = 2 * wire.MaxData // the text and the structured result may each hold all of it
	result := f.host.Call(c, call)
	if size := len(result.Text) + len(result.Structured); size > most {
		return ToolReply{}, fmt.Errorf("the result of %s has %d bytes, which is past the limit of %d MB", name, size, most>>20)
	}
	return ReplyOf(result), nil
}

// mayRun holds a call of the plugin's own to the rules of its grant, if that has any.
func (f *Funcs) mayRun(ctx context.Context, call tool.Call) error {
	grant, _ := f.in.Grants.Find("run-tool")
	if grant.Scope == nil {
		return nil
	}
	call.Effects, _ = f.host.Effects(ctx, call) // no pattern covers a call that has none, and the call reports the fault
	if rules, err := access.ParseRules(grant.Scope); err != nil || !rules.Covers(call) {
		return fmt.Errorf(`this call of %.80s is outside the capability "run-tool" = %s; add a rule for it in plugin.toml`,
			call.Name, wire.TOMLList(grant.Scope))
	}
	return nil
}

type subagentSpec struct {
	Prompt string `json:"prompt"`
	Kind   string `json:"kind,omitempty"`
	Name   string `json:"name,omitempty"`
}

func (f *Funcs) spawnSubagent(c bind.Call, spec subagentSpec) (json.RawMessage, error) {
	if err := AfterLoad(c); err != nil {
		return nil, err
	}
	if spec.Prompt == "" {
		return nil, errors.New("prompt is missing")
	}
	if err := f.Spend(); err != nil {
		return nil, err
	}
	args, err := rawjson.Marshal(struct {
		subagentSpec
		Background bool `json:"background"`
	}{spec, true})
	if err != nil {
		return nil, err
	}
	result := f.host.Call(c, tool.Call{Name: "subagent", Args: args, Caller: f.plugin.Source})
	if result.IsError {
		return nil, errors.New(result.Text)
	}
	return result.Structured, nil
}
