package core

import (
	"context"
	"errors"
	"strings"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/bug"
)

// each gives every extension's hooks to run, in name order, and returns the first veto.
// Any other failure, a panic too, is a warning.
func (h *Host) each(ctx context.Context, point string, run func(*Hooks) error) error {
	for _, m := range h.catalog.Load().mounts {
		err := bug.Run("it", func() error { return run(&m.Hooks) })
		name := strings.TrimPrefix(m.Name, "plugin:")
		if veto, ok := errors.AsType[*Veto](err); ok {
			h.Emit(WithOrigin(ctx, m.Name, ""), event.PluginVeto, event.Data{"plugin": name, "reason": veto.Reason, "point": point})
			return &Veto{By: name, Reason: veto.Reason}
		}
		if err != nil && ctx.Err() == nil {
			h.Warn(ctx, "%s: its %s hook failed, and kcode went on without it: %v", name, point, err)
		}
	}
	return nil
}

// intercept runs the hooks that see a value of a session.
func intercept[T any](ctx context.Context, s *Session, point string, value T, pick func(*Hooks) func(context.Context, *Session, T) error) error {
	return s.host.each(ctx, point, func(hooks *Hooks) error {
		if hook := pick(hooks); hook != nil {
			return hook(ctx, s, value)
		}
		return nil
	})
}

// announce runs the hooks that only learn of something, and so cannot refuse it.
func announce(ctx context.Context, s *Session, point string, pick func(*Hooks) func(context.Context, *Session) error) {
	_ = s.host.each(ctx, point, func(hooks *Hooks) error {
		if hook := pick(hooks); hook != nil {
			return hook(ctx, s)
		}
		return nil
	})
}
