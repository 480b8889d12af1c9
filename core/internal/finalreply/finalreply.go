// Package finalreply reads what the model has answered to a prompt, as text or as JSON that fits a schema.
package finalreply

import (
	"strings"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
)

// Answer is what the model has said to the latest prompt. It may have taken several replies.
type Answer struct {
	// standing is what the model had answered when it was reminded of open work.
	standing string
	// latest is its latest reply since, with the parts of one that was continued joined up.
	latest string
	// Complete is false if the model still owes a reply, or the rest of one.
	Complete bool
}

// In reads the answer from the end of a conversation, so that a resumed session gives the same one.
func In(entries []sessionlog.Entry) (a Answer) {
	start := len(entries)
	for start > 0 && !entries[start-1].IsPrompt() {
		start--
	}
	cutOff := false
	for _, e := range entries[start:] {
		if e.Type != sessionlog.MessageEntry {
			continue
		}
		a.Complete = false
		if e.Kind == sessionlog.ReminderKind {
			a.standing, a.latest = a.Text(), ""
		}
		if !e.HasRole(model.Assistant) {
			continue
		}
		text, calls := e.Message.Text(), len(e.Message.Calls()) > 0
		switch {
		case calls:
			a.latest, cutOff = "", false
		case strings.TrimSpace(text) == "":
			a.Complete = !cutOff && e.Kind != sessionlog.CutOffKind && a.Text() != ""
		default:
			if !cutOff {
				a.latest = ""
			}
			a.latest, cutOff = a.latest+text, e.Kind == sessionlog.CutOffKind
			a.Complete = !cutOff
		}
	}
	return a
}

// stands reports whether the model has added nothing to the answer that it gave before a reminder.
func (a Answer) stands() bool {
	said := strings.Trim(a.latest, " \t\r\n.!\"*")
	repeated := strings.TrimSpace(a.latest) == strings.TrimSpace(a.standing)
	return a.standing != "" && (said == "" || strings.EqualFold(said, "done") || repeated)
}

// Last returns the last of the answer's parts that says something.
func (a Answer) Last() string {
	if a.stands() {
		return a.standing
	}
	return a.latest
}

// Text returns the whole answer.
func (a Answer) Text() string {
	if a.standing == "" || a.stands() {
		return a.Last()
	}
	return strings.TrimRight(a.standing, "\n") + "\n\n" + a.latest
}
