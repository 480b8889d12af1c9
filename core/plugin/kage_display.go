package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plain"
	"kcode.invalid/kcode.git/core/plugin/internal/kage"
)

// drawer is a handler of one part of the display, under the name by which a later one replaces it.
type drawer struct {
	name string
	handler
}

// draw puts fn, or with none nothing, in the place of the part's drawer of that name. show then gets
// all of the part's drawers.
func (c *call) draw(part, name string, fn funcRef, show func(d *core.Display, drawers []drawer)) error {
	c.mu.Lock()
	drawers := slices.Clone(c.kage.drawers[part])
	c.mu.Unlock()
	if i := slices.IndexFunc(drawers, func(d drawer) bool { return d.name == name }); i >= 0 {
		if drawers[i].id == fn {
			return nil // mounting again would ask for another drawing
		}
		drawers[i].drop()
		drawers = slices.Delete(drawers, i, i+1)
	}
	if fn != "" {
		h, err := c.handle(roleDisplay, part+" "+name, fn)
		if err != nil {
			return err
		}
		drawers = append(drawers, drawer{name, h})
	}
	c.edit(func(ext *core.Extension) {
		if c.kage.drawers == nil {
			c.kage.drawers = map[string][]drawer{}
		}
		c.kage.drawers[part] = drawers
		show(&ext.Display, drawers)
	})
	return nil
}

// ask runs a drawer, and reports a failure: a front end only falls back on its own drawing.
func ask[T any](ctx context.Context, h handler, read func(json.RawMessage) (T, error), args ...any) (value T, err error) {
	result, err := h.invoke(ctx, args...)
	if err == nil {
		value, err = read(result)
	}
	if err != nil && ctx.Err() == nil {
		h.owner.warn(ctx, "a function of its display failed: %v", err)
	}
	return value, err
}

func bar(drawers []drawer) func(context.Context, int) ([][]core.Span, error) {
	if len(drawers) == 0 {
		return nil
	}
	return func(ctx context.Context, width int) ([][]core.Span, error) {
		return ask(ctx, drawers[0].handler, kage.Lines, width)
	}
}

func (c *call) setHeader(fn funcRef) error {
	return c.draw("header", "", fn, func(d *core.Display, drawers []drawer) { d.Header = bar(drawers) })
}

func (c *call) setFooter(fn funcRef) error {
	return c.draw("footer", "", fn, func(d *core.Display, drawers []drawer) { d.Footer = bar(drawers) })
}

func (c *call) clearStatus(key string) error { return c.setStatus(key, "") }

type widgetSpec struct {
	Key    string  `json:"key"`
	Render funcRef `json:"render"`
}

func (c *call) registerWidget(spec widgetSpec) error {
	if spec.Key == "" || spec.Render == "" {
		return errors.New("a widget needs a key and a render function")
	}
	line := func(result json.RawMessage) (string, error) { return plain.Line(clip(asText(result))), nil }
	return c.draw("widget", spec.Key, spec.Render, func(d *core.Display, drawers []drawer) {
		d.Widgets = func(ctx context.Context, width int) (items []string, _ error) {
			for _, widget := range drawers {
				if text, _ := ask(ctx, widget.handler, line, width); text != "" {
					items = append(items, text)
				}
			}
			return items, nil
		}
	})
}

func (c *call) registerRenderer(kind string, fn funcRef) error {
	if kind == "" {
		return errors.New("the kind is empty")
	}
	return c.draw("block", kind, fn, func(d *core.Display, drawers []drawer) {
		d.Renderers = map[string]func(context.Context, map[string]any, int) ([][]core.Span, error){}
		for _, renderer := range drawers {
			d.Renderers[renderer.name] = func(ctx context.Context, fields map[string]any, width int) ([][]core.Span, error) {
				block := map[string]any{"kind": renderer.name, "width": width}
				maps.Copy(block, fields)
				return ask(ctx, renderer.handler, kage.Lines, block)
			}
		}
	})
}

type providerSpec struct {
	Name     string  `json:"name"`
	Complete funcRef `json:"complete"`
}

func (c *call) addCompleter(spec providerSpec) error {
	if spec.Name == "" || spec.Complete == "" {
		return errors.New("a provider needs a name and a complete function")
	}
	return c.draw("completion", spec.Name, spec.Complete, func(d *core.Display, drawers []drawer) {
		d.Complete = func(ctx context.Context, text string, cursor int) ([]core.Completion, error) {
			read := func(result json.RawMessage) ([]core.Completion, error) { return kage.Completions(result, text, cursor) }
			for _, provider := range slices.Backward(drawers) {
				if items, _ := ask(ctx, provider.handler, read, kage.Prefix(text, cursor), map[string]any{"text": text, "cursor": cursor}); len(items) > 0 {
					return items, nil
				}
			}
			return nil, nil
		}
	})
}

const keyEvent = "on_terminal_input"

func (c *call) watchKeys(fn funcRef) (int, error) {
	h, err := c.handle(roleDisplay, keyEvent, fn)
	if err != nil {
		return 0, err
	}
	g := c.guest
	unlink := g.link(keyEvent, h)
	// A front end holds each key back for as long as some extension watches keys.
	show := func(ext *core.Extension) {
		ext.Display.Key = nil
		if len(g.chains[keyEvent]) > 0 {
			ext.Display.Key = func(ctx context.Context, chord string) (bool, error) {
				return g.raise(ctx, keyEvent, kage.KeyOf(chord)), nil
			}
		}
	}
	g.edit(show)
	return g.remover(func() {
		unlink()
		g.edit(show)
	}), nil
}
