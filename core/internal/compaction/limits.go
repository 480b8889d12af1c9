package compaction

import (
	"cmp"

	"kcode.invalid/kcode.git/core/model"
)

// Limits are a conversation's limits, in tokens.
type Limits struct {
	// Window is the model's, or a guess at it.
	Window int
	// Summary is the size past which the conversation is summarised.
	Summary int
	// Results is the size that new results may bring it to. It is above Summary if the user has set that low.
	Results int
}

// unknownLimit is the size at which a conversation is summarised if its model's window is not known.
const unknownLimit = 100_000

// LimitsFor takes the size that the user has set for summaries, and the size at which the service has
// refused the conversation. Either may be 0.
func LimitsFor(info model.Info, set, refusedAt int) Limits {
	window := info.Window
	if refusedAt > 0 {
		window = min(cmp.Or(window, refusedAt), refusedAt)
	}
	limit := max(window/2, min(window*4/5, window-info.MaxOutput))
	if window == 0 {
		limit = max(unknownLimit, set)
		window = limit * 5 / 4
	}
	if set > 0 {
		return Limits{Window: window, Summary: set, Results: limit}
	}
	if tier := info.LongPrompt.Above; tier > 0 {
		limit = min(limit, tier*9/10) // The margin is for what the estimate of the newest results gets wrong.
	}
	return Limits{Window: window, Summary: limit, Results: limit}
}
