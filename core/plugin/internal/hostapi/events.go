package hostapi

import (
	"context"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/schedule"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/suggest"
)

func (f *Funcs) onEvent(c bind.Call, kind string, fn wire.Func) error {
	h, err := f.in.Register(abi.RoleEvent, kind, fn)
	if err != nil {
		return err
	}
	if meant := misspeltKind(kind); meant != "" {
		f.in.Warn(c, "on_event: kcode raises no %q (did you mean %q?)", kind, meant)
	}
	f.in.Listen(kind, func(ctx context.Context, e event.Event) error {
		_, err := h.Invoke(ctx, e)
		return err
	})
	return nil
}

// misspeltKind returns the kind of event that was probably meant, or "". A later kcode, or an embedder,
// may raise kinds that are not listed, so only a near miss counts.
func misspeltKind(kind string) string {
	near := suggest.Nearest(kind, event.Kinds())
	if strings.HasSuffix(kind, "*") || near == kind {
		return ""
	}
	// All the kinds share their first word, which makes any other with that word look near.
	if difference := len(near) - len(kind); strings.HasPrefix(kind, "core.") && max(difference, -difference) > 2 {
		return ""
	}
	return near
}

func (f *Funcs) onCron(_ bind.Call, when string, fn wire.Func) error {
	if _, err := schedule.Parse(when); err != nil {
		return err
	}
	h, err := f.in.Register(abi.RoleTimer, when, fn)
	if err != nil {
		return err
	}
	fire := f.in.Ticker(func(ctx context.Context, _ event.Event) error {
		_, err := h.Invoke(ctx)
		return err
	})
	f.in.Edit(func(ext *core.Extension) {
		ext.Timers = append(ext.Timers, core.Timer{Name: when, Schedule: when, Fire: fire})
	})
	return nil
}
