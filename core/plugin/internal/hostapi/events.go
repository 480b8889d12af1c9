package hostapi

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/schedule"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/instance"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/support/suggest"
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
	h, err := f.in.Register(abi.RoleCron, when, fn)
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

const maxTimeout = 7 * 24 * time.Hour

// timeoutRate keeps a handler that sets its own timer again from running without a pause.
var timeoutRate = instance.Rate{Name: "timeout", Burst: 1000, Period: time.Second / 100}

func (f *Funcs) setTimeout(c bind.Call, ms int, fn wire.Func) (int, error) {
	if ms < 0 || int64(ms) > maxTimeout.Milliseconds() {
		return 0, fmt.Errorf("ms is %d, but must be from 0 to %d, which is a week", ms, maxTimeout.Milliseconds())
	}
	if !f.plugin.Take(timeoutRate) {
		return 0, fmt.Errorf("the limit is %d timers at once, then %d a second", timeoutRate.Burst, time.Second/timeoutRate.Period)
	}
	h, err := f.in.Register(abi.RoleTimeout, rand.Text(), fn) // a name that no later instance has
	if err != nil {
		return 0, err
	}
	id, err := f.in.After(c, time.Duration(ms)*time.Millisecond, h)
	if err != nil {
		h.Release()
	}
	return id, err
}

func (f *Funcs) clearTimeout(_ bind.Call, id int) (bool, error) { return f.in.Cancel(id), nil }
