package core

import (
	"context"
	"errors"
)

// ErrBusy says that something cannot be done while a turn runs. See [Session.WhenIdle].
// It is for kcode's own modules, and may change in any release.
var ErrBusy = errors.New("a turn is running; wait for it, or interrupt it")

// ErrInterrupted is the error of a turn that [Session.Interrupt] or [Host.Close] ended.
// It is for kcode's own modules, and may change in any release.
var ErrInterrupted = errors.New("interrupted")

var errClosed = errors.New("the session is closed")

// acquire waits for the session's turn lock, which release frees. The context that it returns ends
// when the session is interrupted.
func (s *Session) acquire(ctx context.Context) (_ context.Context, release func(), _ error) {
	select {
	case s.turnLock <- struct{}{}:
	case <-ctx.Done():
		return nil, nil, context.Cause(ctx)
	}
	s.awaitLastEvent()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing {
		<-s.turnLock
		return nil, nil, errClosed
	}
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(s.host.life, func() { cancel(ErrInterrupted) })
	s.interrupt = cancel
	return ctx, func() {
		s.mu.Lock()
		s.interrupt = nil
		s.steerable = false
		s.mu.Unlock()
		stop()
		cancel(nil)
		<-s.turnLock
	}, nil
}

// awaitLastEvent returns when the turn that last held the turn lock has raised its last event.
func (s *Session) awaitLastEvent() {
	s.lastEvent.Lock()
	defer s.lastEvent.Unlock()
}

// Interrupt ends the running turn, if there is one: its request, its commands and its subagents.
// Queued messages stay queued. It is for kcode's own modules, and may change in any release.
func (s *Session) Interrupt() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.interrupt != nil {
		s.interrupt(ErrInterrupted)
	}
}

// Busy reports whether a turn or a summary is running. It is for kcode's own modules, and may change in any release.
func (s *Session) Busy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.interrupt != nil
}

// WhenIdle waits until the running turn, and those in line behind it, have ended.
// It must not be called from within one of them. It is for kcode's own modules, and may change in any release.
func (s *Session) WhenIdle(ctx context.Context) error {
	select {
	case s.turnLock <- struct{}{}:
		<-s.turnLock
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Close interrupts the turn, waits for it, and frees the session for other processes.
// Turns that wait in line fail without running. It is safe to call twice.
// It is for kcode's own modules, and may change in any release.
func (s *Session) Close() (err error) {
	s.closeOnce.Do(func() {
		s.mu.Lock()
		s.closing = true
		s.mu.Unlock()
		s.Interrupt()
		_ = s.WhenIdle(context.Background()) // fails only when its context ends
		s.awaitLastEvent()
		s.runEndHooks()
		s.mu.Lock()
		s.closed = true
		err = s.log.Close()
		s.mu.Unlock()
	})
	s.host.unregister(s)
	return err
}
