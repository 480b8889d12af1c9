package hostapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/instance"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
)

// maxListed bounds the items of a picker and the entries of a listing.
const maxListed = 100_000

// cancelRate counts the dialogs that the user dismisses. A plugin that asked again after each refusal
// would leave no way back to the prompt.
var cancelRate = instance.Rate{Name: "cancelled", Burst: 10, Period: 5 * time.Second}

// ask returns nil for a dialog that was cancelled, or that nobody was there to see.
func (f *Funcs) ask(c bind.Call, d core.Dialog) (*core.Answer, error) {
	if err := AfterLoad(c); err != nil {
		return nil, err
	}
	if !f.plugin.Has(cancelRate) {
		f.in.Warn(c, "some of its dialogs are not shown, as %d were cancelled in quick succession", cancelRate.Burst)
		return nil, nil
	}
	d.From = f.plugin.Source
	d.Title, d.Message, d.Placeholder = wire.Clip(d.Title), wire.Clip(d.Message), wire.Clip(d.Placeholder)
	answer, err := f.host.Ask(c, d)
	if errors.Is(err, core.ErrCancelled) {
		if f.host.Attended(c) {
			f.plugin.Take(cancelRate)
		}
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &answer, nil
}

// ErrBadItem is in the error for an item that a picker cannot show.
var ErrBadItem = errors.New(`must be a string, or a table such as {label = "Red", value = 1, detail = "warm"}`)

// Select opens a picker, and returns the chosen item's value or label, or nil.
func (f *Funcs) Select(c bind.Call, title string, items []json.RawMessage) (json.RawMessage, error) {
	if len(items) > maxListed {
		return nil, fmt.Errorf("a picker may have %d items at most", maxListed)
	}
	d := core.Dialog{Kind: core.Select, Title: title}
	values := make([]json.RawMessage, len(items))
	for i, raw := range items {
		item := struct {
			Label, Value json.RawMessage
			Detail       string
		}{Label: raw}
		if wire.TypeOf(raw) == wire.Table && json.Unmarshal(raw, &item) != nil || !wire.IsScalar(item.Label) {
			return nil, fmt.Errorf("item %d %w", i+1, ErrBadItem)
		}
		d.Items = append(d.Items, core.Item{Label: wire.Clip(wire.Text(item.Label)), Detail: wire.Clip(item.Detail)})
		values[i] = item.Value
		if wire.IsNil(item.Value) {
			values[i] = item.Label
		}
	}
	answer, err := f.ask(c, d)
	if answer == nil || answer.Index < 0 || answer.Index >= len(values) {
		return nil, err
	}
	return values[answer.Index], nil
}

func (f *Funcs) confirm(c bind.Call, title, message string) (bool, error) {
	answer, err := f.ask(c, core.Dialog{Kind: core.Confirm, Title: title, Message: message})
	return answer != nil, err
}

func (f *Funcs) askLine(c bind.Call, title, placeholder string) (*string, error) {
	return answerText(f.ask(c, core.Dialog{Kind: core.Line, Title: title, Placeholder: placeholder}))
}

func (f *Funcs) askText(c bind.Call, title, text string) (*string, error) {
	return answerText(f.ask(c, core.Dialog{Kind: core.Editor, Title: title, Text: text}))
}

func answerText(answer *core.Answer, err error) (*string, error) {
	if answer == nil {
		return nil, err
	}
	return &answer.Text, nil
}
