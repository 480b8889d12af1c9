package compaction

import (
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/logstore"
	"kcode.invalid/kcode.git/core/internal/spill"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
)

const (
	// keptResults is how many tokens of the results that the model saw last are spared by clearing, at most.
	keptResults = 10_000
	// leastCleared is the size in bytes below which a result costs about as little as the note for it.
	leastCleared = 500
	// leastShown is the size in bytes that no new result is shortened below.
	leastShown = 1000
)

// ToClear returns the old results to replace with notes, once the conversation has passed the size from.
//
// From the first message that differs from the last request's, a request costs some twenty times as much as a
// cached one. So results are cleared only when that halves the conversation.
func (m *Meter) ToClear(window logstore.Window, limits Limits, from int, kept Kept) []sessionlog.Entry {
	size := m.Size(window)
	if from == 0 || size < from || from >= limits.Summary {
		return nil
	}
	old := window[:FirstUnseen(window)]
	for spared := 0; len(old) > 0; old = old[:len(old)-1] {
		spared += m.Tokens(old[len(old)-1:])
		if spared > min(keptResults, from/10) {
			break
		}
	}
	var results []sessionlog.Entry
	for i := range old {
		if clearable(&old[i], kept) {
			results = append(results, old[i])
		}
	}
	if len(results) == 0 || m.Tokens(results) < size/2 {
		return nil
	}
	return results
}

// clearable spares the results that are instructions, and not information.
func clearable(e *sessionlog.Entry, kept Kept) bool {
	large := e.Message.Role == model.ToolResult && e.Message.Tokens()*model.BytesPerToken >= leastCleared
	return large && kept.of(*e) == 0
}

// ClearingNotes saves results in one file in dir, and returns by entry a note that says where each is.
// readOnly names the tools whose calls can be repeated.
func ClearingNotes(results []sessionlog.Entry, dir string, readOnly map[string]bool) map[string]string {
	var all strings.Builder
	for _, e := range results {
		all.WriteString(e.Message.Text() + "\n")
	}
	path, err := spill.Save(dir, all.String())
	notes, line := map[string]string{}, 1
	for _, e := range results {
		lines := strings.Count(e.Message.Text(), "\n") + 1
		ways := "repeat the call if that is safe"
		if err == nil {
			ways = fmt.Sprintf("read lines %d-%d of %s", line, line+lines-1, path)
		}
		if err == nil && e.Call != nil && readOnly[e.Call.Tool] {
			ways = "repeat the call, or " + ways
		}
		notes[e.ID] = "[Cleared to save space. To see it again, " + ways + "]"
		line += lines
	}
	return notes
}

// Shorten cuts the results that the model has yet to see to room bytes in all, the longest first.
// It saves each whole in dir, and returns the new texts by entry. stored finds an entry as the log has it.
func Shorten(window logstore.Window, room int, dir string, stored func(id string) (sessionlog.Entry, bool)) map[string]string {
	results := UnseenResults(window)
	slices.SortStableFunc(results, func(a, b sessionlog.Entry) int { return a.Message.Tokens() - b.Message.Tokens() })
	texts := map[string]string{}
	for i, e := range results {
		share, size := max(room/(len(results)-i), leastShown), e.Message.Tokens()*model.BytesPerToken
		if size > share {
			text := e.Message.Text()
			if whole, ok := stored(e.ID); ok { // It may have been shortened before.
				text = whole.Message.Text()
			}
			if len(e.Message.Blocks[0].Images) > 0 {
				text += "\n[Its images were left out to save space. Ask for fewer things at once.]"
			}
			texts[e.ID] = spill.BoundTo(dir, text, share)
		}
		room -= min(size, share)
	}
	return texts
}

// UnseenResults returns the results that the model has not been sent.
func UnseenResults(window logstore.Window) (results []sessionlog.Entry) {
	for _, e := range window[FirstUnseen(window):] {
		if e.HasRole(model.ToolResult) {
			results = append(results, e)
		}
	}
	return results
}
