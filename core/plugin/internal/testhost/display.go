package testhost

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/instance"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/sessionlog"
)

const usualWidth = 80

// plainLines returns the text of each line, without its styles.
func plainLines(lines [][]core.Span, err error) ([]string, error) {
	texts := []string{}
	for _, line := range lines {
		var text strings.Builder
		for _, span := range line {
			text.WriteString(span.Text)
		}
		texts = append(texts, text.String())
	}
	return texts, err
}

func (h *Host) status(c bind.Call) ([]string, error) {
	return act(c, h, func(ctx context.Context, in *instance.Instance) ([]string, error) {
		d := in.Extension().Display
		items := []string{}
		for _, key := range slices.Sorted(maps.Keys(d.Status)) {
			items = append(items, d.Status[key])
		}
		if d.Widgets == nil {
			return items, nil
		}
		widgets, err := d.Widgets(ctx, usualWidth)
		return append(items, widgets...), err
	})
}

// bar returns the function that draws the header or the footer.
func (h *Host) bar(top bool) func(bind.Call, int) ([]string, error) {
	return func(c bind.Call, width int) ([]string, error) {
		return act(c, h, func(ctx context.Context, in *instance.Instance) ([]string, error) {
			d := in.Extension().Display
			draw := d.Footer
			if top {
				draw = d.Header
			}
			if draw == nil {
				return nil, nil
			}
			return plainLines(draw(ctx, cmp.Or(width, usualWidth)))
		})
	}
}

func (h *Host) render(c bind.Call, kind string, block wire.Map[any], width int) ([]string, error) {
	return act(c, h, func(ctx context.Context, in *instance.Instance) ([]string, error) {
		d := in.Extension().Display
		if d.Renderers[kind] == nil {
			return nil, fmt.Errorf("the plugin does not draw %.80q, only %q", kind, slices.Sorted(maps.Keys(d.Renderers)))
		}
		return plainLines(d.Renderers[kind](ctx, block, cmp.Or(width, usualWidth)))
	})
}

func (h *Host) complete(c bind.Call, draft string) ([]map[string]string, error) {
	return act(c, h, func(ctx context.Context, in *instance.Instance) ([]map[string]string, error) {
		d := in.Extension().Display
		items := []map[string]string{}
		if d.Complete == nil {
			return items, nil
		}
		completions, err := d.Complete(ctx, draft, len(draft))
		for _, item := range completions {
			items = append(items, map[string]string{"value": item.Value, "label": item.Label, "detail": item.Detail})
		}
		return items, err
	})
}

type customEntry struct {
	Kind string          `json:"kind"`
	Data json.RawMessage `json:"data"`
}

func (h *Host) entries(c bind.Call) ([]customEntry, error) {
	err := h.do(c, func(context.Context, *instance.Instance) error { return nil })
	entries := []customEntry{}
	for _, e := range h.session.Entries() {
		if e.Type == sessionlog.CustomEntry && !strings.HasPrefix(e.Kind, "core.") {
			entries = append(entries, customEntry{e.Kind, e.Data})
		}
	}
	return entries, err
}
