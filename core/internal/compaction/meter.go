package compaction

import (
	"slices"

	"kcode.invalid/kcode.git/core/internal/logstore"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
)

// Meter estimates how large a model finds a conversation. The zero value knows only the text's size.
type Meter struct {
	// Overhead is the estimate of the system prompt and the tools.
	Overhead int
	// density is how many tokens the model counts for each estimated one, or 0 for as many.
	density float64
}

// maxDensity is that of text in which each byte is a token.
const maxDensity = model.BytesPerToken

// Calibrate takes the latest count that the service has made of the window, if it holds one.
func (m *Meter) Calibrate(window logstore.Window) {
	for i, e := range slices.Backward(window) {
		if e.Usage != nil && e.Usage.Prompt() > 0 {
			density := float64(e.Usage.Prompt()) / float64(m.Overhead+Estimate(window[:i])+1)
			m.density = min(max(density, 1), maxDensity)
			return
		}
	}
}

// Size returns the tokens of a request with that window: the latest count, plus an estimate of what came since.
func (m *Meter) Size(window logstore.Window) int {
	for i, e := range slices.Backward(window) {
		if e.Usage != nil && e.Usage.Prompt() > 0 {
			return e.Usage.Total() + m.Tokens(window[i+1:])
		}
	}
	return m.scale(m.Overhead) + m.Tokens(window)
}

// Tokens returns the estimate of some entries, corrected by the density.
func (m *Meter) Tokens(entries []sessionlog.Entry) int { return m.scale(Estimate(entries)) }

func (m *Meter) scale(estimated int) int { return int(float64(estimated) * max(m.density, 1)) }

// Bytes returns how much text makes that many tokens.
func (m *Meter) Bytes(tokens int) int {
	return int(float64(tokens*model.BytesPerToken) / max(m.density, 1))
}

// Estimate goes by the length of the text alone.
func Estimate(entries []sessionlog.Entry) (tokens int) {
	const perMessage = 4
	for i := range entries {
		tokens += entries[i].Message.Tokens() + perMessage
	}
	return tokens
}

// FirstUnseen returns where the part of a window begins that the model has not been sent: at its latest
// reply if that is still to be followed up, and otherwise after it.
func FirstUnseen(window logstore.Window) int {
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
	if len(window) > 0 && window[0].Kind == logstore.SummaryKind {
		return 1
	}
	return 0
}

// Unexplained returns how many of the tokens that the service counts the estimate cannot see, such as
// thinking that the service keeps to itself.
func (m *Meter) Unexplained(window logstore.Window) int {
	return m.Size(window) - m.scale(m.Overhead) - m.Tokens(window)
}
