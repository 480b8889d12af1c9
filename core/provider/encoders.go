package provider

import (
	"runtime"
	"sync"
	"weak"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/provider/internal/wire"
)

// encoders holds each session's encoder between its requests. Nothing tells a provider that a session has ended,
// so they are held weakly: one that has been collected costs a single request the encoding of its whole window.
type encoders struct {
	bySession sync.Map
}

// borrow returns an encoder that no other request is using, and the function that gives it back.
func (es *encoders) borrow(req *model.Request) (encoder *wire.Encoder, giveBack func()) {
	session := req.Session
	if req.Aside {
		return &wire.Encoder{}, func() {}
	}
	if held, ok := es.bySession.LoadAndDelete(session); ok {
		encoder = held.(weak.Pointer[wire.Encoder]).Value()
	}
	if encoder == nil {
		encoder = &wire.Encoder{}
		runtime.AddCleanup(encoder, func(gone weak.Pointer[wire.Encoder]) { es.bySession.CompareAndDelete(session, gone) }, weak.Make(encoder))
	}
	return encoder, func() {
		es.bySession.Store(session, weak.Make(encoder))
		runtime.KeepAlive(encoder) // so that its cleanup cannot come before the store
	}
}
