package translate

import (
	"fmt"
	"strings"

	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/sessionlog"
)

// Entry is an item of session.entries().
type Entry struct {
	ID   string `json:"id"`
	Kind string `json:"kind"`
	Time string `json:"ts"`
	Role string `json:"role,omitempty"`
	Text string `json:"text,omitempty"`
}

// Entries returns those that kage has a kind for. It is empty until the conversation has begun.
func Entries(entries []sessionlog.Entry) wire.List[Entry] {
	var out wire.List[Entry]
	for _, e := range entries {
		entry := Entry{ID: e.ID, Kind: kind(e), Time: timestamp(e.Time)}
		if e.Type == sessionlog.MessageEntry {
			entry.Role = string(e.Message.Role)
			for _, b := range e.Message.Blocks {
				if b.Type == "text" && entry.Text == "" {
					entry.Text = b.Text
				}
			}
		}
		if entry.Kind != "" {
			out = append(out, entry)
		}
	}
	if len(out) == 1 {
		return nil
	}
	return out
}

func kind(e sessionlog.Entry) string {
	switch e.Type {
	case sessionlog.HeaderEntry, sessionlog.MessageEntry, sessionlog.CompactionEntry:
		return string(e.Type)
	case sessionlog.CustomEntry:
		if !strings.HasPrefix(e.Kind, "core.") {
			return string(e.Type)
		}
	case sessionlog.SettingEntry:
		return map[string]string{"model": "model_change", "effort": "thinking_level_change", "title": "title"}[e.Kind]
	}
	return ""
}

// Find returns the ID that starts with prefix, or the last one if prefix is empty.
func Find(entries []Entry, prefix string) (string, error) {
	var found []string
	for _, e := range entries {
		if strings.HasPrefix(e.ID, strings.ToUpper(prefix)) {
			found = append(found, e.ID)
		}
	}
	switch {
	case len(found) == 0:
		return "", fmt.Errorf("the conversation has no entry %q; take an id from session.entries()", prefix)
	case len(found) > 1 && prefix != "":
		return "", fmt.Errorf("%d entries start with %q; give more of the id", len(found), prefix)
	}
	return found[len(found)-1], nil
}
