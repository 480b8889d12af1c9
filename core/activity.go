package core

import (
	"context"
	"errors"

	"kcode.invalid/kcode.git/core/internal/bug"
)

// Hold marks work that outlasts the call that began it, until release is called. Turns hold the host too.
// It is for kcode's own modules, and may change in any release.
func (h *Host) Hold() (release func()) { return h.held.Add() }

// Wait returns when nothing holds the host. It is for kcode's own modules, and may change in any release.
func (h *Host) Wait(ctx context.Context) error { return h.held.Wait(ctx) }

// Start runs start-up work, such as loading plugins, in the background. Turns and calls wait for it.
// If it fails, they all fail with its error, until a [Host.Reload] succeeds. ctx ends when the host closes.
// It is for kcode's own modules, and may change in any release.
func (h *Host) Start(work func(ctx context.Context) error) {
	done := h.starting.Add()
	go func() {
		defer done()
		if err := bug.Run("start-up", func() error { return work(scope{starting: true}.in(h.life)) }); err != nil {
			h.mu.Lock()
			defer h.mu.Unlock()
			h.startErr = errors.Join(h.startErr, err)
		}
	}()
}

// Require adds a condition that must hold for any turn or call to run. check must be quick.
//
// It is for kcode's own modules, and may change in any release.
func (h *Host) Require(check func() error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.required = append(h.required, check)
}

// Ready waits for the work given to [Host.Start]. It returns the errors of that work, and of the
// conditions given to [Host.Require], as a [*SetupError]. It is for kcode's own modules, and may change in any release.
func (h *Host) Ready(ctx context.Context) error {
	if scopeOf(ctx).starting {
		return nil
	}
	if err := h.starting.Wait(ctx); err != nil {
		return err
	}
	h.mu.Lock()
	err, required := h.startErr, h.required
	h.mu.Unlock()
	for _, check := range required {
		err = errors.Join(err, check())
	}
	return setupError(err)
}

// SetupError says that the settings, the policy or the options keep a turn from starting, so that
// trying again as things are is of no use. It is for kcode's own modules, and may change in any release.
type SetupError struct{ Err error }

func (e *SetupError) Error() string { return e.Err.Error() }
func (e *SetupError) Unwrap() error { return e.Err }

func setupError(err error) error {
	if err == nil {
		return nil
	}
	return &SetupError{err}
}

// BetweenTurns waits until no turn runs in any session, and runs change while new ones wait.
// It must not be called from within a turn. It is for kcode's own modules, and may change in any release.
func (h *Host) BetweenTurns(ctx context.Context, change func()) error {
	for {
		if err := h.turns.Wait(ctx); err != nil {
			return err
		}
		if h.ifNoTurn(change) {
			return nil
		}
	}
}

func (h *Host) ifNoTurn(change func()) bool {
	h.turnGate.Lock()
	defer h.turnGate.Unlock()
	if h.turns.Busy() != nil {
		return false
	}
	change()
	return true
}

func (h *Host) beginTurn() (done func()) {
	h.turnGate.Lock()
	defer h.turnGate.Unlock()
	return h.turns.Add()
}
