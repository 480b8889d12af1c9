package core

import (
	"cmp"
	"slices"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
)

// A conversation is kept within its model's window, and cheap, by three means. Each adds an entry to the log,
// which changes what the model is sent and removes nothing.
//
//   - Clearing (shorten.go) replaces old tool results with a note, many at a time. It is for large windows.
//   - A summary (compact.go) replaces all that the model has already seen, but for the prompt and the latest rounds.
//   - Shortening (shorten.go) cuts the middle out of results that the model has yet to see, if they alone are too large.

// sizeLimits are a conversation's limits, in tokens.
type sizeLimits struct {
	// window is the model's, or a guess at it.
	window int
	// summary is the size past which the conversation is summarised.
	summary int
	// results is the size that new results may bring it to. It is above summary if the user has set that low.
	results int
}

// unknownLimit is the size at which a conversation is summarised if its model's window is not known.
const unknownLimit = 100_000

// sizeLimits takes the size at which the service has refused the conversation, or 0.
func (h *Host) sizeLimits(info model.Info, refusedAt int) sizeLimits {
	window := info.Window
	if refusedAt > 0 {
		window = min(cmp.Or(window, refusedAt), refusedAt)
	}
	limit := max(window/2, min(window*4/5, window-info.MaxOutput))
	set := h.Config().Compaction.AutoCompactTokens
	if window == 0 {
		limit = max(unknownLimit, set)
		window = limit * 5 / 4
	}
	if set > 0 {
		return sizeLimits{window: window, summary: set, results: limit}
	}
	if tier := info.LongPrompt.Above; tier > 0 {
		limit = min(limit, tier*9/10) // The margin is for what the estimate of the newest results gets wrong.
	}
	return sizeLimits{window: window, summary: limit, results: limit}
}

// meter estimates how large a model finds a conversation. The zero value knows only the text's size.
type meter struct {
	// overhead is the estimate of the system prompt and the tools.
	overhead int
	// density is how many tokens the model counts for each estimated one, or 0 for as many.
	density float64
}

// maxDensity is that of text in which each byte is a token.
const maxDensity = model.BytesPerToken

// calibrate takes the latest count that the service has made of the window, if it holds one.
func (m *meter) calibrate(window sessionlog.Window) {
	for i, e := range slices.Backward(window) {
		if e.Usage != nil && e.Usage.Prompt() > 0 {
			density := float64(e.Usage.Prompt()) / float64(m.overhead+estimate(window[:i])+1)
			m.density = min(max(density, 1), maxDensity)
			return
		}
	}
}

// size returns the tokens of a request with that window: the latest count, plus an estimate of what came since.
func (m *meter) size(window sessionlog.Window) int {
	for i, e := range slices.Backward(window) {
		if e.Usage != nil && e.Usage.Prompt() > 0 {
			return e.Usage.Total() + m.tokens(window[i+1:])
		}
	}
	return m.scale(m.overhead) + m.tokens(window)
}

func (m *meter) tokens(entries []sessionlog.Entry) int { return m.scale(estimate(entries)) }

func (m *meter) scale(estimated int) int { return int(float64(estimated) * max(m.density, 1)) }

// bytes returns how much text makes that many tokens.
func (m *meter) bytes(tokens int) int {
	return int(float64(tokens*model.BytesPerToken) / max(m.density, 1))
}

func estimate(entries []sessionlog.Entry) (tokens int) {
	const perMessage = 4
	for i := range entries {
		tokens += entries[i].Message.Tokens() + perMessage
	}
	return tokens
}

// firstUnseen returns where the part of a window begins that the model has not been sent: at its latest
// reply if that is still to be followed up, and otherwise after it.
func firstUnseen(window sessionlog.Window) int {
	prompted := false
	for i, e := range slices.Backward(window) {
		prompted = prompted || e.IsPrompt()
		if !e.HasRole(model.Assistant) {
			continue
		}
		if prompted && len(e.Message.Calls()) == 0 {
			return i + 1
		}
		return i
	}
	if len(window) > 0 && window[0].Kind == sessionlog.SummaryKind {
		return 1
	}
	return 0
}
