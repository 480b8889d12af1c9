package core

import (
	"cmp"
	"context"
	"slices"
	"time"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/sessionlog"
)

// Steer gives the running turn a message, which the model sees at its next round. It reports false,
// and does nothing, when no turn is running. The message is stored at once, so a crash does not lose it.
// It is for kcode's own modules, and may change in any release.
func (s *Session) Steer(in Input) bool {
	s.mu.Lock()
	running := s.steerable
	s.mu.Unlock()
	if !running {
		return false
	}
	ctx := s.withOrigin(s.host.life, in)
	if s.transform(ctx, &in) != nil {
		return true // the veto has been shown
	}
	if !s.enqueue(ctx, in) {
		s.wake(in)
	}
	return true
}

// A plugin that answers each finished turn with a note would otherwise spend without end.
const (
	maxWakes   = 20
	wakePeriod = 10 * time.Minute
)

// Inject gives the agent a note from a program. A busy session sees it at its next round, and an idle
// one starts a turn in the background, 20 times in 10 minutes at most; further notes wait for the next turn.
// It is for kcode's own modules, and may change in any release.
func (s *Session) Inject(in Input) {
	in.Intent, in.Typed = cmp.Or(in.Intent, event.Automation), cmp.Or(in.Typed, in.Text)
	in.Text = sessionlog.Note("A note from " + cmp.Or(in.Source, "a program") + ":\n" + in.Text)
	ctx := s.withOrigin(s.host.life, in)
	if s.enqueue(ctx, in) {
		return
	}
	s.mu.Lock()
	s.wakes = slices.DeleteFunc(s.wakes, func(at time.Time) bool { return time.Since(at) > wakePeriod })
	allowed := len(s.wakes) < maxWakes
	if allowed {
		s.wakes = append(s.wakes, time.Now())
	}
	s.mu.Unlock()
	if allowed {
		s.wake(in)
	} else {
		s.host.Warn(ctx, "notes have woken this session %d times in %v, which is the limit; the next turn will see the rest",
			maxWakes, wakePeriod)
	}
}

// enqueue reports whether a running turn will take the message.
func (s *Session) enqueue(ctx context.Context, in Input) (taken bool) {
	e := s.userEntry(ctx, in)
	e.Type = sessionlog.QueuedEntry
	s.mu.Lock()
	_, err := s.appendLocked(e)
	taken = s.steerable
	s.mu.Unlock()
	if err != nil {
		s.host.Warn(ctx, "%v", err)
	}
	s.changed(ctx, "queued", "", "")
	return taken
}

// wake starts a turn for what is queued. Its outcome shows in its events.
func (s *Session) wake(cause Input) {
	release := s.host.Hold()
	go func() {
		defer release()
		_, _ = s.runTurn(s.host.life, Input{Source: cause.Source, Intent: cause.Intent, Unattended: cause.Unattended}, true)
	}()
}

// Unqueue takes back the messages that wait for the next round and came from this front end, and
// returns them as they were typed. The output of a shell command stays, as that has run.
// It is for kcode's own modules, and may change in any release.
func (s *Session) Unqueue() []string {
	var texts, ids []string
	s.mu.Lock()
	for _, e := range s.log.Queued() {
		if e.Source == s.host.opts.Source && e.Call == nil {
			texts, ids = append(texts, e.Text), append(ids, e.ID)
		}
	}
	if len(ids) > 0 {
		_, _ = s.appendLocked(sessionlog.Entry{Type: sessionlog.WithdrawnEntry, Refs: ids}) // the next entry reports a full disk
	}
	s.mu.Unlock()
	s.changed(context.Background(), "queued", "", "")
	return texts
}

// deliverQueued moves the queued messages into the conversation. kind is given to the first.
func (s *Session) deliverQueued(ctx context.Context, kind string) error {
	for {
		s.mu.Lock()
		if len(s.log.Queued()) == 0 {
			s.mu.Unlock()
			return nil
		}
		e := s.log.Queued()[0]
		id, err := s.appendLocked(sessionlog.Entry{
			Type: sessionlog.MessageEntry, Kind: kind, Refs: []string{e.ID},
			Text: e.Text, Source: e.Source, Message: e.Message, Call: e.Call,
		})
		s.mu.Unlock()
		s.emit(ctx, event.EntryAddedData{ID: id, Type: string(sessionlog.MessageEntry)})
		s.changed(ctx, "queued", "", "")
		kind = ""
		if err != nil {
			return err
		}
	}
}

// openQueue lets [Session.Steer] hand messages to the turn that has just begun.
func (s *Session) openQueue() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.steerable = true
}

// closeQueue reports whether the queue is empty, and if so closes it to this turn in the same step.
// Otherwise a message could arrive after the turn's last look, and wait for ever.
func (s *Session) closeQueue() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.steerable = len(s.log.Queued()) > 0
	return !s.steerable
}
