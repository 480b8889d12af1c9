package hostapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/instance"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/support/plain"
)

const (
	maxStatusItems = 32
	// triggerSymbols start no ordinary word, path or quotation.
	triggerSymbols = "#:%+&^="
)

func (f *Funcs) status(c bind.Call, text string) error { return f.SetStatus(c, f.plugin.Name, text) }

// SetStatus sets an item of the status line, or with "" removes it.
func (f *Funcs) SetStatus(_ bind.Call, key, text string) error {
	key, text = wire.Clip(key), plain.Line(wire.Clip(text))
	items := f.in.Extension().Display.Status
	if items[key] == text {
		return nil
	}
	if items[key] == "" && len(items) >= maxStatusItems {
		return fmt.Errorf("a plugin may have %d items in the status line at most", maxStatusItems)
	}
	f.in.Edit(func(ext *core.Extension) {
		switch {
		case text == "":
			delete(ext.Display.Status, key)
		case ext.Display.Status == nil:
			ext.Display.Status = map[string]string{key: text}
		default:
			ext.Display.Status[key] = text
		}
	})
	return nil
}

// renderer is a handler of one part of the display, under the name by which a later one replaces it.
type renderer struct {
	name    string
	handler instance.Handler
}

// setRenderer puts fn in the place of the part's renderer of that name, or with no fn removes that. show then
// gets all of the part's renderers.
func (f *Funcs) setRenderer(part, name string, fn wire.Func, show func(d *core.Display, all []renderer)) error {
	all := slices.Clone(f.renderers[part])
	if i := slices.IndexFunc(all, func(r renderer) bool { return r.name == name }); i >= 0 {
		if all[i].handler.Func == fn {
			return nil // mounting again would ask for another drawing
		}
		all[i].handler.Unregister()
		all = slices.Delete(all, i, i+1)
	}
	if fn != "" {
		h, err := f.in.Register(abi.RoleDisplay, part+" "+name, fn)
		if err != nil {
			return err
		}
		all = append(all, renderer{name, h})
	}
	f.renderers[part] = all
	f.in.Edit(func(ext *core.Extension) { show(&ext.Display, all) })
	return nil
}

// render runs a renderer and reads its result. It reports a failure, since a front end only falls back
// on its own drawing.
func render[T any](ctx context.Context, f *Funcs, r renderer, read func(json.RawMessage) (T, error), args ...any) (value T, err error) {
	result, err := r.handler.Invoke(ctx, args...)
	if err == nil {
		value, err = read(result)
	}
	if err != nil && ctx.Err() == nil {
		f.plugin.Group.Failed(err)
		f.in.Warn(ctx, "a function of its display failed: %v", err)
	}
	return value, err
}

func (f *Funcs) bar(all []renderer) func(context.Context, int) ([][]core.Span, error) {
	if len(all) == 0 {
		return nil
	}
	return func(ctx context.Context, width int) ([][]core.Span, error) {
		return render(ctx, f, all[0], readLines, width)
	}
}

func (f *Funcs) setHeader(_ bind.Call, fn wire.Func) error {
	return f.setRenderer("header", "", fn, func(d *core.Display, all []renderer) { d.Header = f.bar(all) })
}

func (f *Funcs) setFooter(_ bind.Call, fn wire.Func) error {
	return f.setRenderer("footer", "", fn, func(d *core.Display, all []renderer) { d.Footer = f.bar(all) })
}

// SetWidget puts a computed item in the status line, or with no fn removes it.
func (f *Funcs) SetWidget(_ bind.Call, key string, fn wire.Func) error {
	readLine := func(result json.RawMessage) (string, error) { return plain.Line(wire.Clip(wire.Text(result))), nil }
	return f.setRenderer("widget", key, fn, func(d *core.Display, all []renderer) {
		d.Widgets = func(ctx context.Context, width int) (items []string, _ error) {
			for _, widget := range all {
				if text, _ := render(ctx, f, widget, readLine, width); text != "" {
					items = append(items, text)
				}
			}
			return items, nil
		}
	})
}

// SetBlockRenderer has fn draw the transcript's blocks of a kind, or with no fn leaves them to the front end.
func (f *Funcs) SetBlockRenderer(_ bind.Call, kind string, fn wire.Func) error {
	if kind == "" {
		return errors.New("the kind is empty")
	}
	return f.setRenderer("block", kind, fn, func(d *core.Display, all []renderer) {
		d.Renderers = map[string]func(context.Context, map[string]any, int) ([][]core.Span, error){}
		for _, r := range all {
			d.Renderers[r.name] = func(ctx context.Context, fields map[string]any, width int) ([][]core.Span, error) {
				block := map[string]any{"kind": r.name, "width": width}
				maps.Copy(block, fields)
				return render(ctx, f, r, readLines, block)
			}
		}
	})
}

// SetCompleter has fn propose completions for the prompt, or with no fn removes the completer of that name.
// The newest completer that has any to propose wins. args gives what the named one is called with, or nil
// to pass it over.
func (f *Funcs) SetCompleter(name string, fn wire.Func, args func(name string, draft Draft) []any) error {
	return f.setRenderer("completion", name, fn, func(d *core.Display, all []renderer) {
		d.Complete = nil
		if len(all) == 0 {
			return
		}
		d.Complete = func(ctx context.Context, text string, cursor int) ([]core.Completion, error) {
			draft := Draft{Text: text, Cursor: cursor}
			for _, completer := range slices.Backward(all) {
				given := args(completer.name, draft)
				if given == nil {
					continue
				}
				if items, _ := render(ctx, f, completer, draft.readCompletions, given...); len(items) > 0 {
					return items, nil
				}
			}
			return nil, nil
		}
	})
}

// ownKind reports whether a kind of block is one that only this plugin adds.
func (f *Funcs) ownKind(kind string) bool { return strings.HasPrefix(kind, f.plugin.Name+":") }

func (f *Funcs) addEntry(c bind.Call, kind string, data json.RawMessage) error {
	if !f.ownKind(kind) {
		return fmt.Errorf(`the kind %.80q must start with the plugin's name, as in "%s:note"`, kind, f.plugin.Name)
	}
	return f.AppendEntry(c, kind, data)
}

// setOwnRenderer guards the other kinds, whose renderer is shown the conversation.
func (f *Funcs) setOwnRenderer(c bind.Call, kind string, fn wire.Func) error {
	if !f.ownKind(kind) && !f.Holds("session.read") {
		return f.NotGranted(fmt.Sprintf(`drawing %.80q, which does not start with "%s:",`, kind, f.plugin.Name), "session.read")
	}
	return f.SetBlockRenderer(c, kind, fn)
}

// setTriggeredCompleter shows a completer only the words that start with its trigger. With triggers that
// ordinary words start with, a plugin could read a prompt as it is written.
func (f *Funcs) setTriggeredCompleter(_ bind.Call, trigger string, fn wire.Func) error {
	readsPrompts := f.Holds("input-transform")
	if !readsPrompts && (trigger == "" || !strings.ContainsAny(trigger[:1], triggerSymbols)) {
		return f.NotGranted("a trigger that starts with none of "+triggerSymbols, "input-transform")
	}
	return f.SetCompleter(trigger, fn, func(trigger string, draft Draft) []any {
		word := draft.Prefix()
		switch {
		case !strings.HasPrefix(word, trigger):
			return nil
		case readsPrompts:
			return []any{map[string]any{"word": word, "text": draft.Text, "cursor": draft.Cursor}}
		}
		return []any{map[string]any{"word": word}}
	})
}
