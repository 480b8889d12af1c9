package kage

import (
	"context"
	"encoding/json"
	"errors"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/hostapi"
	"kcode.invalid/kcode.git/core/plugin/internal/kage/translate"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
)

// pick opens a picker. In kage, one with a malformed item counts as cancelled.
func (f *funcs) pick(c bind.Call, title string, items []json.RawMessage) (json.RawMessage, error) {
	value, err := f.shared.Select(c, title, items)
	if errors.Is(err, hostapi.ErrBadItem) {
		f.in.Warn(c, "ui.select: %v", err)
		return nil, nil
	}
	return value, err
}

func (f *funcs) clearStatus(c bind.Call, key string) error { return f.shared.SetStatus(c, key, "") }

type widgetSpec struct {
	Key    string    `json:"key"`
	Render wire.Func `json:"render"`
}

func (f *funcs) registerWidget(c bind.Call, spec widgetSpec) error {
	if spec.Key == "" || spec.Render == "" {
		return errors.New("a widget needs a key and a render function")
	}
	return f.shared.SetWidget(c, spec.Key, spec.Render)
}

type completerSpec struct {
	Name     string    `json:"name"`
	Complete wire.Func `json:"complete"`
}

func (f *funcs) addCompleter(_ bind.Call, spec completerSpec) error {
	if spec.Name == "" || spec.Complete == "" {
		return errors.New("a provider needs a name and a complete function")
	}
	args := func(_ string, draft hostapi.Draft) []any { return []any{draft.Prefix(), draft} }
	return f.shared.SetCompleter(spec.Name, spec.Complete, args)
}

const keyEvent = "on_terminal_input"

func (f *funcs) watchKeys(_ bind.Call, fn wire.Func) (int, error) {
	h, err := f.in.Register(abi.RoleDisplay, keyEvent, fn)
	if err != nil {
		return noHandle, err
	}
	remove := f.chains.Add(keyEvent, h)
	f.showKeyWatchers()
	return f.handleFor(func() {
		remove()
		f.showKeyWatchers()
	}), nil
}

// showKeyWatchers sets the hook only while there is a watcher, since a front end holds each key back for it.
func (f *funcs) showKeyWatchers() {
	var watch func(context.Context, string) (bool, error)
	if len(f.chains.Get(keyEvent)) > 0 {
		watch = func(ctx context.Context, chord string) (bool, error) {
			return f.raise(ctx, keyEvent, translate.KeyOf(chord)), nil
		}
	}
	f.in.Edit(func(ext *core.Extension) { ext.Display.Key = watch })
}
