// Package bridge is the interface as the host sees it. It turns the host's events and questions, which come
// on the host's goroutines, into messages.
package bridge

import (
	"context"
	"slices"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/loop"
	"kcode.invalid/kcode.git/tui/internal/message"
)

// maxProgress bounds a call's output that waits to be shown, as it does while $EDITOR has the terminal.
const maxProgress = 32 << 10

// Attach makes the interface the host's [core.UI], and passes on its events, until detach is called.
func Attach(host *core.Host, l *loop.Loop, keys *keymap.Map) (detach func()) {
	stopListening := host.Listen(func(e event.Event) { forward(host, l, e) })
	host.SetUI(frontEnd{l, keys})
	host.OnReload(func(context.Context) error {
		l.Post(message.Reloaded{})
		return nil
	})
	return func() {
		stopListening()
		host.SetUI(nil)
	}
}

func forward(host *core.Host, l *loop.Loop, e event.Event) {
	msg := message.Event{Event: e}
	switch e.Data.(type) {
	case event.FileChangedData, event.TimerTickData:
		return
	case event.ToolProgressData:
		l.Post(Progress{e})
		return
	case event.SessionOpenedData, event.SessionBranchedData:
		live := host.Live()
		if i := slices.IndexFunc(live, func(s *core.Session) bool { return s.ID() == e.Session }); i >= 0 {
			msg.Opened, msg.Entries = live[i], live[i].Entries()
		}
	}
	l.Post(msg)
}

// Progress is an event with a call's live output. It is a type of its own so that it can be merged.
type Progress struct{ event.Event }

// Merge implements [loop.Merger].
func (p Progress) Merge(earlier loop.Merger) (loop.Merger, bool) {
	merged, _ := earlier.(Progress)
	before, ok := merged.Data.(event.ToolProgressData)
	next, _ := p.Data.(event.ToolProgressData)
	if !ok || before.ID != next.ID || merged.Session != p.Session {
		return nil, false
	}
	text := before.Text + next.Text
	before.Text = text[max(len(text)-maxProgress, 0):]
	merged.Data = before
	return merged, true
}
