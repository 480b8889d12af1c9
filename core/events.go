package core

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"kcode.invalid/kcode.git/core/event"
)

// Events returns the bus. It is for kcode's own modules, and may change in any release.
func (h *Host) Events() *event.Bus { return &h.bus }

// Listen subscribes a front end to the bus, and first hands it the warnings and notices that were
// raised before any front end listened. listen gets one event at a time; it must neither block nor raise one.
func (h *Host) Listen(listen func(event.Event)) (cancel func()) {
	var order sync.Mutex
	order.Lock()
	defer order.Unlock()
	h.mu.Lock()
	early := h.early
	h.early, h.listened = nil, true
	cancel = h.frontEnds.Subscribe(func(e event.Event) {
		order.Lock()
		defer order.Unlock()
		listen(e)
	})
	h.mu.Unlock()
	for _, e := range early {
		listen(e)
	}
	return cancel
}

// tellFrontEnds passes an event on to those who called Listen, or keeps it for the first to do so. Were
// they on the bus themselves, an event published just as one joined would be neither kept nor heard.
func (h *Host) tellFrontEnds(e event.Event) {
	if !h.keepEarly(e) {
		h.frontEnds.Publish(e)
	}
}

func (h *Host) keepEarly(e event.Event) (kept bool) {
	const most = 256
	if e.Kind != event.Warning && e.Kind != event.PluginNotify && e.Kind != event.PluginLog {
		return false
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.listened && len(h.early) < most {
		h.early = append(h.early, e)
	}
	return !h.listened
}

// Emit publishes an event, with the source, intent and session that ctx carries.
// It is for kcode's own modules, and may change in any release.
func (h *Host) Emit(ctx context.Context, data event.Data) {
	session := ""
	if s := SessionFrom(ctx); s != nil {
		session = s.id
	}
	h.publish(ctx, session, data)
}

func (h *Host) publish(ctx context.Context, session string, data event.Data) {
	sc := scopeOf(ctx)
	h.bus.Publish(event.Event{
		Source:  cmp.Or(sc.source, h.opts.Source),
		Intent:  cmp.Or(sc.intent, event.System),
		Session: session,
		Data:    data,
	})
}

// Warn tells the user of a problem that stops nothing. It is for kcode's own modules, and may change in any release.
func (h *Host) Warn(ctx context.Context, format string, args ...any) {
	h.Emit(ctx, event.WarningData{Message: fmt.Sprintf(format, args...)})
}
