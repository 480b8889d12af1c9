package core

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/builtin/todo"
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

// clearOldResults replaces old results with notes, if the conversation has passed the size for that.
//
// From the first message that differs from the last request's, a request costs some twenty times as much as a
// cached one. So results are cleared only when that halves the conversation.
func (t *turn) clearOldResults(ctx context.Context, window sessionlog.Window, limits sizeLimits) error {
	from, size := t.host.Config().Compaction.ClearResultsTokens, t.meter.size(window)
	if from == 0 || size < from || from >= limits.summary {
		return nil
	}
	old := window[:firstUnseen(window)]
	for spared := 0; len(old) > 0; old = old[:len(old)-1] {
		spared += t.meter.tokens(old[len(old)-1:])
		if spared > min(keptResults, from/10) {
			break
		}
	}
	var results []sessionlog.Entry
	for i := range old {
		if clearable(&old[i]) {
			results = append(results, old[i])
		}
	}
	if len(results) == 0 || t.meter.tokens(results) < size/2 {
		return nil
	}
	return t.shorten(ctx, t.notesFor(results), results[len(results)-1].ID)
}

// clearable spares the results that are instructions, and not information.
func clearable(e *sessionlog.Entry) bool {
	large := e.Message.Role == model.ToolResult && e.Message.Tokens()*model.BytesPerToken >= leastCleared
	return large && !isResultOf(*e, skillTool) && !isResultOf(*e, todo.Name)
}

// notesFor saves results in one file, and returns by entry a note that says where each is.
func (t *turn) notesFor(results []sessionlog.Entry) map[string]string {
	var all strings.Builder
	for _, e := range results {
		all.WriteString(e.Message.Text() + "\n")
	}
	path, err := spill.Save(t.host.outputDir(), all.String())
	readOnly := map[string]bool{}
	for _, offered := range t.offer.tools {
		readOnly[offered.Name] = offered.ReadOnly
	}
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

// shortenUnseen cuts the results that the model has yet to see to room bytes in all, the longest first.
// It reports whether any was cut.
func (t *turn) shortenUnseen(ctx context.Context, window sessionlog.Window, room int) (bool, error) {
	results := unseenResults(window)
	slices.SortStableFunc(results, func(a, b sessionlog.Entry) int { return a.Message.Tokens() - b.Message.Tokens() })
	texts := map[string]string{}
	for i, e := range results {
		share, size := max(room/(len(results)-i), leastShown), e.Message.Tokens()*model.BytesPerToken
		if size > share {
			text := e.Message.Text()
			if whole, ok := t.entry(e.ID); ok { // It may have been shortened before.
				text = whole.Message.Text()
			}
			if len(e.Message.Blocks[0].Images) > 0 {
				text += "\n[Its images were left out to save space. Ask for fewer things at once.]"
			}
			texts[e.ID] = spill.BoundTo(t.host.outputDir(), text, share)
		}
		room -= min(size, share)
	}
	if len(texts) == 0 {
		return false, nil
	}
	return true, t.shorten(ctx, texts)
}

func unseenResults(window sessionlog.Window) (results []sessionlog.Entry) {
	for _, e := range window[firstUnseen(window):] {
		if e.HasRole(model.ToolResult) {
			results = append(results, e)
		}
	}
	return results
}

func (t *turn) shorten(ctx context.Context, texts map[string]string, lastCleared ...string) error {
	_, err := t.append(ctx, sessionlog.Entry{Type: sessionlog.ShortenEntry, Shortened: texts, Refs: lastCleared})
	t.changed(ctx, "context", "", "")
	return err
}

func (s *Session) entry(id string) (sessionlog.Entry, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Entry(id)
}

func isResultOf(e sessionlog.Entry, toolName string) bool {
	return e.HasRole(model.ToolResult) && e.Call != nil && e.Call.Tool == toolName && !e.Message.Blocks[0].IsError
}
