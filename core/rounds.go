package core

import (
	"cmp"
	"context"
	"sync/atomic"
)

// sharedRounds is a bound on model requests that several turns of a session draw on.
type sharedRounds struct {
	limit int
	used  atomic.Int64
}

// LimitRounds bounds the model requests of the session's turns together, until lift is called. So it also binds the turns
// that notes start. A prompt that automation sends has its own bound. It is for kcode's own modules, and may change in any release.
func (s *Session) LimitRounds(limit int) (lift func()) {
	s.rounds.Store(&sharedRounds{limit: limit})
	return func() { s.rounds.Store(nil) }
}

// sharedRounds returns the bound that the turn shares with others, or nil.
func (t *turn) sharedRounds() *sharedRounds {
	if t.automated {
		return nil
	}
	return t.rounds.Load()
}

// spentRounds returns the bound on model requests that the turn has reached, or 0.
func (t *turn) spentRounds() int {
	if limit := t.in.MaxRounds; limit > 0 && t.snapshot().Rounds >= limit {
		return limit
	}
	if shared := t.sharedRounds(); shared != nil && shared.used.Load() >= int64(shared.limit) {
		return shared.limit
	}
	return 0
}

// TurnBounds returns the bound on model requests of the turn that ctx belongs to, or 0, and whether its reply must fit a schema.
// It is for kcode's own modules, and may change in any release.
func TurnBounds(ctx context.Context) (maxRounds int, hasSchema bool) {
	t := scopeOf(ctx).turn
	if t == nil {
		return 0, false
	}
	maxRounds = t.in.MaxRounds
	if shared := t.sharedRounds(); shared != nil {
		maxRounds = cmp.Or(maxRounds, shared.limit)
	}
	return maxRounds, t.in.Schema != nil
}
