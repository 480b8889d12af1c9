package event

import (
	"slices"
	"sync"
)

// Bus delivers each event to every listener. The zero value is ready, and safe for concurrent use.
type Bus struct {
	mu        sync.Mutex
	listeners []*func(Event)
}

// Subscribe calls listen for every later event, until cancel is called.
//
// listen runs on the publisher's goroutine, so one publisher's events arrive in order and several
// publishers' may arrive at once. It must not block: a listener that can be slow queues the event.
func (b *Bus) Subscribe(listen func(Event)) (cancel func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.listeners = append(slices.Clip(b.listeners), &listen)
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.listeners = slices.DeleteFunc(slices.Clone(b.listeners), func(l *func(Event)) bool { return l == &listen })
	}
}

// Publish delivers e, and returns when every listener has.
func (b *Bus) Publish(e Event) {
	e.Kind = e.Data.kind()
	b.mu.Lock()
	listeners := b.listeners
	b.mu.Unlock()
	for _, listen := range listeners {
		(*listen)(e)
	}
}
