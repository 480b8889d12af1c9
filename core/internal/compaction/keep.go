package compaction

import (
	"slices"

	"kcode.invalid/kcode.git/core/internal/logstore"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
)

// The reasons for a summary, as hooks, events and the log have them.
const (
	Manual      = "manual"
	ForSize     = "size"
	ForOverflow = "overflow"
)

// ToKeep returns the IDs of the entries that a summary leaves as they are. An automatic one keeps the last
// prompt and all that the model has yet to see. As far as room allows it then keeps what the user has added
// since the prompt, and, unless the service has already refused the conversation, the latest whole rounds.
func (m *Meter) ToKeep(window logstore.Window, reason string, limits Limits) map[string]bool {
	keep := map[string]bool{}
	if reason == Manual {
		return keep
	}
	unseen, start := FirstUnseen(window), 0
	for i, e := range window {
		if e.IsPrompt() {
			start = i
		}
		keep[e.ID] = i >= unseen
	}
	if start >= unseen {
		return keep
	}
	keep[window[start].ID] = window[start].IsPrompt()
	since := window[start+1 : unseen]

	const most = 20_000
	room := min(limits.Summary/5, most)
	for i, e := range slices.Backward(since) {
		if size := m.Tokens(since[i : i+1]); e.HasRole(model.User) && e.Source != sessionlog.NoteSource && size <= room {
			keep[e.ID], room = true, room-size
		}
	}
	room -= m.Tokens(window[unseen:])
	var round []string
	for i, e := range slices.Backward(since) {
		if e.HasRole(model.User) {
			continue
		}
		room -= m.Tokens(since[i : i+1])
		if room < 0 || reason == ForOverflow {
			break
		}
		round = append(round, e.ID)
		if e.HasRole(model.Assistant) {
			for _, id := range round {
				keep[id] = true
			}
			round = nil
		}
	}
	return keep
}

// Replaced returns the entries that a summary would stand for, other than the summary before it.
func Replaced(window logstore.Window, keep map[string]bool) (entries []sessionlog.Entry) {
	for _, e := range window {
		if !keep[e.ID] && e.Kind != logstore.SummaryKind {
			entries = append(entries, e)
		}
	}
	return entries
}
