// Package loop carries messages between the interface's components, and between them and other goroutines.
//
// Bubble Tea delivers the result of a command at some later time, so a key could overtake it. A component that
// reports to its parent therefore uses [Loop.Send], whose message is handled before the next key. Work that
// blocks runs in [Loop.Go], and comes back as a message too.
package loop

import (
	"context"
	"slices"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
)

// frameGap is the least time between two batches from other goroutines, so that a fast stream is laid out once a frame.
const frameGap = 16 * time.Millisecond

// Loop is shared by all components. Any goroutine may call [Loop.Post] and [Loop.Context]; the other methods
// belong to Bubble Tea's.
type Loop struct {
	ctx  context.Context
	sent []tea.Msg
	cmds []tea.Cmd

	mu     sync.Mutex
	posted batch
	ready  chan struct{}
}

// batch is the messages that other goroutines have posted since the last one.
type batch []tea.Msg

// Merger is a message that can be joined to an earlier one which still waits, so that a flood takes bounded memory.
type Merger interface {
	Merge(earlier Merger) (merged Merger, ok bool)
}

// New returns a loop, all of whose work ends with ctx.
func New(ctx context.Context) *Loop {
	l := &Loop{ctx: ctx, ready: make(chan struct{}, 1)}
	l.Do(l.nextBatch)
	return l
}

// Context ends when the interface does.
func (l *Loop) Context() context.Context { return l.ctx }

// Send has a message handled right after the current one. A nil message is dropped.
func (l *Loop) Send(msg tea.Msg) {
	if msg != nil {
		l.sent = append(l.sent, msg)
	}
}

// Do hands a command to Bubble Tea.
func (l *Loop) Do(cmd tea.Cmd) { l.cmds = append(l.cmds, cmd) }

// Go runs work on another goroutine. Its result is handled after every event that the work raised.
func (l *Loop) Go(work tea.Cmd) {
	l.Do(func() tea.Msg {
		if result := work(); result != nil {
			l.Post(result)
		}
		return nil
	})
}

// After has a message handled once a delay has passed.
func (l *Loop) After(delay time.Duration, msg tea.Msg) {
	l.Do(tea.Tick(delay, func(time.Time) tea.Msg { return msg }))
}

// Post has a message handled soon. It keeps the order of one goroutine's messages, and never blocks.
func (l *Loop) Post(msg tea.Msg) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.merge(msg) {
		l.posted = append(l.posted, msg)
	}
	select {
	case l.ready <- struct{}{}:
	default:
	}
}

// merge looks back no further than the last message of another kind, which must not be overtaken.
func (l *Loop) merge(msg tea.Msg) bool {
	next, ok := msg.(Merger)
	if !ok {
		return false
	}
	for i, waiting := range slices.Backward(l.posted) {
		earlier, ok := waiting.(Merger)
		if !ok {
			break
		}
		if merged, ok := next.Merge(earlier); ok {
			l.posted[i] = merged
			return true
		}
	}
	return false
}

func (l *Loop) nextBatch() tea.Msg {
	time.Sleep(frameGap)
	select {
	case <-l.ready:
	case <-l.ctx.Done():
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	taken := l.posted
	l.posted = nil
	return taken
}

// Handle gives msg to route, and then each message that is sent meanwhile. With a nil msg it gives only those.
func (l *Loop) Handle(msg tea.Msg, route func(tea.Msg)) {
	if posted, ok := msg.(batch); ok {
		for _, each := range posted {
			l.Handle(each, route)
		}
		l.Do(l.nextBatch)
		return
	}
	l.Send(msg)
	for len(l.sent) > 0 {
		next := l.sent[0]
		l.sent = l.sent[1:]
		route(next)
	}
}

// Flush returns the commands that have been collected since the last call.
func (l *Loop) Flush() tea.Cmd {
	cmds := l.cmds
	l.cmds = nil
	return tea.Batch(cmds...)
}
