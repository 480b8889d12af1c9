package app

import (
	"context"
	"slices"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/sessionlog"
)

const (
	// frameGap is the least time between two batches, so that a fast stream is laid out once a frame.
	frameGap = 16 * time.Millisecond
	// maxProgress bounds a call's output that waits to be shown, as it does while $EDITOR has the terminal.
	maxProgress = 32 << 10
)

// inbox carries messages from other goroutines to the model, in order, and never blocks a sender.
type inbox struct {
	mu    sync.Mutex
	queue batch
	ready chan struct{}
}

// batch is what the inbox held.
type batch []tea.Msg

// heard is an event. One that opens a session or moves its end comes with the conversation as it was then.
type heard struct {
	event.Event
	session *core.Session
	entries []sessionlog.Entry
}

func newInbox() *inbox { return &inbox{ready: make(chan struct{}, 1)} }

func (in *inbox) post(msg tea.Msg) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if !in.merge(msg) {
		in.queue = append(in.queue, msg)
	}
	select {
	case in.ready <- struct{}{}:
	default:
	}
}

// merge adds a call's output to the same call's that is already waiting.
func (in *inbox) merge(msg tea.Msg) bool {
	e, _ := msg.(heard)
	next, ok := e.Data.(event.ToolProgressData)
	for i := len(in.queue) - 1; ok && i >= 0; i-- {
		waiting, _ := in.queue[i].(heard)
		last, ok := waiting.Data.(event.ToolProgressData)
		if !ok {
			break
		}
		if last.ID == next.ID && waiting.Session == e.Session {
			text := last.Text + next.Text
			last.Text = text[max(len(text)-maxProgress, 0):]
			waiting.Data = last
			in.queue[i] = waiting
			return true
		}
	}
	return false
}

// next waits for the next batch.
func (in *inbox) next(ctx context.Context) tea.Cmd {
	return func() tea.Msg {
		time.Sleep(frameGap)
		select {
		case <-in.ready:
		case <-ctx.Done():
			return nil
		}
		in.mu.Lock()
		defer in.mu.Unlock()
		taken := in.queue
		in.queue = nil
		return taken
	}
}

// listen is the one adapter from the host's events to messages.
func (in *inbox) listen(host *core.Host) (cancel func()) {
	return host.Listen(func(e event.Event) {
		h := heard{Event: e}
		switch e.Kind {
		case event.FileChanged, event.TimerTick:
			return
		case event.SessionOpened, event.SessionBranched:
			live := host.Live()
			if i := slices.IndexFunc(live, func(s *core.Session) bool { return s.ID() == e.Session }); i >= 0 {
				h.session, h.entries = live[i], live[i].Entries()
			}
		}
		in.post(h)
	})
}
