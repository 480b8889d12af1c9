package plugin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/suggest"
	"kcode.invalid/kcode.git/core/tool"
)

func (c *call) log(message json.RawMessage) {
	const burst, perSecond = 1000, 100
	if c.slot.logs.take(burst, time.Second/perSecond) {
		c.host.Emit(c.ctx, event.PluginLogData{Plugin: c.slot.name, Message: clip(asText(message))})
	} else {
		c.warn(c.ctx, "some of its log is dropped: the limit is %d lines at once, then %d a second", burst, perSecond)
	}
}

func (c *call) notify(title, body string) {
	c.notice(event.PluginNotifyData{Title: clip(title), Body: clip(body)})
}

// notice raises core.plugin.notify.
func (c *call) notice(data event.PluginNotifyData) {
	const burst = 50
	data.Plugin = c.slot.name
	if c.slot.notices.take(burst, time.Second) {
		c.host.Emit(c.ctx, data)
	} else {
		c.warn(c.ctx, "some of its notifications are dropped: the limit is %d at once, then one a second", burst)
	}
}

func (c *call) setting(name string) (any, error) {
	value, declared := c.settings[name]
	if !declared {
		hint := suggest.Hint(name, slices.Sorted(maps.Keys(c.settings)))
		return nil, fmt.Errorf("unknown setting %.80q%s", name, cmp.Or(hint, "; declare it in a [settings.NAME] table of plugin.toml"))
	}
	return value, nil
}

func (*call) encodeJSON(value json.RawMessage) string { return cmp.Or(string(value), "null") }

func (*call) decodeJSON(text string) (value json.RawMessage, err error) {
	err = json.Unmarshal([]byte(text), &value)
	return value, err
}

func (*call) now() int64 { return time.Now().UnixMilli() }

func (c *call) kvGet(key string) (*Bytes, error) { return c.slot.get(key) }

func (s *slot) get(key string) (*Bytes, error) {
	value, err := s.store.Get(key)
	if value == nil {
		return nil, err
	}
	return new(Bytes(value)), err
}

func (c *call) kvSet(key string, value Bytes) error { return c.slot.store.Set(key, []byte(value)) }

func (c *call) kvDelete(key string) error { return c.slot.store.Set(key, nil) }

func (c *call) kvList(prefix string) ([]string, error) { return c.slot.store.List(prefix) }

// errReadOnly refuses what a read-only tool promised not to do.
var errReadOnly = errors.New("a read-only tool cannot do that; register the tool without read_only, or in the kage dialect with a risk")

// mayChange refuses a change to the world in plan mode, and under a read-only tool.
func (c *call) mayChange() error {
	if core.ReadOnly(c.ctx) {
		return errReadOnly
	}
	if c.host.Mode(c.ctx) == permission.Plan {
		return errors.New("plan mode does not allow it")
	}
	return nil
}

func (c *call) inject(text string) error {
	switch err := c.afterLoad(); {
	case err != nil:
		return err
	case core.ReadOnly(c.ctx):
		return errReadOnly
	case text == "" || len(text) > tool.MaxText:
		return fmt.Errorf("a note must have 1 to %d bytes, and this one has %d", tool.MaxText, len(text))
	case !c.slot.spawns.take(spawnBurst, spawnPeriod):
		return errTooEager
	}
	return c.slot.loader.outside.inject(core.Input{Text: text, Source: c.slot.source, Intent: event.Automation})
}

// Notes and subagents cost money, so they share a limit.
const (
	spawnBurst  = 30
	spawnPeriod = 2 * time.Second
)

var errTooEager = errors.New("the limit is 30 notes and subagents at once, then one in two seconds")

// toolReply is a result as a plugin sees it.
type toolReply struct {
	Text       string          `json:"text"`
	Structured json.RawMessage `json:"structured,omitempty"`
	IsError    bool            `json:"is_error"`
}

func (c *call) runTool(name string, args json.RawMessage) (toolReply, error) {
	call := tool.Call{Name: name, Args: asObject(args), Caller: c.slot.source}
	if err := c.afterLoad(); err != nil {
		return toolReply{}, err
	}
	call.Root, call.Dir = c.folders()
	call.Effects, _ = c.host.Effects(c.ctx, call) // no pattern covers a call that has none, and the call reports the fault
	if err := c.mayRun(call); err != nil {
		return toolReply{}, err
	}
	result := c.host.Call(c.ctx, call)
	if size := len(result.Text) + len(result.Structured); size > 2*maxData {
		return toolReply{}, fmt.Errorf("the result of %s has %d bytes, which is past the limit of %d MB", name, size, 2*maxData>>20)
	}
	return toolReply{result.Text, result.Structured, result.IsError}, nil
}

// mayRun holds a call of the plugin's own to the rules of its grant, if that has any.
func (g *guest) mayRun(call tool.Call) error {
	grant, _ := g.grants.Find("run-tool")
	if rules, err := permission.ParseRules(grant.Scope); grant.Scope != nil && (err != nil || !rules.Covers(call)) {
		return fmt.Errorf(`this call of %.80s is outside the capability "run-tool" = %s; add a rule for it in plugin.toml`, call.Name, tomlList(grant.Scope))
	}
	return nil
}

type subagentSpec struct {
	Prompt string `json:"prompt"`
	Kind   string `json:"kind,omitempty"`
	Name   string `json:"name,omitempty"`
}

func (c *call) spawnSubagent(spec subagentSpec) (json.RawMessage, error) {
	switch err := c.afterLoad(); {
	case err != nil:
		return nil, err
	case spec.Prompt == "":
		return nil, errors.New("prompt is missing")
	case !c.slot.spawns.take(spawnBurst, spawnPeriod):
		return nil, errTooEager
	}
	args, err := encode(struct {
		subagentSpec
		Background bool `json:"background"`
	}{spec, true})
	if err != nil {
		return nil, err
	}
	result := c.host.Call(c.ctx, tool.Call{Name: "subagent", Args: args, Caller: c.slot.source})
	if result.IsError {
		return nil, errors.New(result.Text)
	}
	return result.Structured, nil
}

// folders returns the root and the working directory of the session that the call belongs to.
func (c *call) folders() (root, dir string) {
	if s := core.SessionFrom(c.ctx); s != nil {
		return s.Folders()
	}
	return c.host.Project().Root, c.host.Project().Dir
}
