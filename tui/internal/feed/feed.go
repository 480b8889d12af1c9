// Package feed turns a session's stored entries and live events into the blocks of a transcript.
package feed

import (
	"fmt"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/tui/internal/styled"
	"kcode.invalid/kcode.git/tui/internal/transcript"
)

// Feed is one session's transcript, and what the session is doing. The zero value is empty.
type Feed struct {
	transcript.Model
	// Tools describes the calls. It may be nil.
	Tools *transcript.Tools
	// Doing describes the step that a turn is at.
	Doing  string
	Todos  transcript.Todos
	Agents []Agent

	// reply holds the blocks of the reply that is arriving.
	reply   []*transcript.Block
	planned []plannedCall
	// preview follows the call whose arguments are arriving, and previews holds the blocks of that reply's long ones.
	preview  *preview
	previews []*transcript.Block
	running  map[callKey]runningCall
	// cutOff is a reply that reached the output limit, and whose rest has been asked for.
	cutOff *transcript.Block
	// expected is a prompt that is shown but not yet stored.
	expected *transcript.Block
	// loaded is the newest entry that was read from the log.
	loaded string
	// lastNote is kept so that a failure which arrives by two routes is shown once.
	lastNote string
}

// Note adds a line of plain text, unless it repeats the last one since [Feed.ForgetNote].
func (f *Feed) Note(color styled.Color, from, text string) {
	if whole := strings.TrimPrefix(from+": "+text, ": "); whole != f.lastNote {
		f.lastNote = whole
		f.Add(&transcript.Block{Kind: transcript.Note, Color: color, From: from, Text: text})
	}
}

// ForgetNote lets the last note be shown again.
func (f *Feed) ForgetNote() { f.lastNote = "" }

// Expect shows a prompt at once, ahead of its entry.
func (f *Feed) Expect(prompt string) {
	f.cutOff = nil
	f.expected = f.Add(&transcript.Block{Kind: transcript.User, Text: prompt})
}

// Retract says that the expected prompt will not be stored, and removes it unless told to keep it.
func (f *Feed) Retract(keep bool) {
	if f.expected != nil && !keep {
		f.Remove(f.expected)
	}
	f.expected = nil
}

// Apply shows an event of the session itself.
func (f *Feed) Apply(e event.Event) {
	switch d := e.Data.(type) {
	case event.TurnStartedData, event.MessageStartData:
		f.Doing = "Working"
		f.endReply()
	case event.MessageThinkingData:
		f.Doing = "Thinking"
		f.stream(transcript.Thinking, d.Text)
	case event.MessageDeltaData:
		f.Doing = "Writing"
		f.stream(transcript.Assistant, d.Text)
	case event.MessageCallData:
		f.Doing = "Preparing " + f.Tools.View(d.Tool).Title
		f.startPreview(d.Tool)
	case event.MessageArgumentsData:
		f.extendPreview(d.Text)
	case event.MessageRetryData:
		for _, b := range f.reply {
			f.Remove(b)
		}
		f.reply = nil
		f.endPreviews()
		f.Doing = "Retrying"
		if wait := millis(d.WaitMS).Round(time.Second); wait > 0 {
			f.Doing += fmt.Sprint(" in ", wait)
		}
		f.Doing += fmt.Sprintf(" (%d of %d): %s", d.Attempt, d.Of, d.Message)
	case event.SessionCompactingData:
		f.Doing = "Summarising the conversation"
	case event.TurnFinishedData:
		f.Doing = ""
		f.endReply()
	case event.TurnErrorData:
		f.Doing = ""
		f.endReply()
		if d.Interrupted {
			f.Note(styled.Muted, "", "Interrupted")
		} else {
			f.Fail(d.Message)
		}
	case event.PluginVetoData:
		if d.Point != "gate" { // the refused call says the same
			f.Note(styled.Warning, d.Plugin, d.Reason)
		}
	default:
		f.ApplyCall(e, "")
	}
}

func (f *Feed) stream(kind transcript.Kind, delta string) {
	if n := len(f.reply); n == 0 || f.reply[n-1].Kind != kind {
		if n > 0 {
			f.reply[n-1].Finish()
		}
		f.reply = append(f.reply, f.Add(&transcript.Block{Kind: kind}))
	}
	f.reply[len(f.reply)-1].Append(delta)
}

func (f *Feed) endReply() {
	f.endPreviews()
	if n := len(f.reply); n > 0 {
		f.reply[n-1].Finish()
	}
	f.reply = nil
}

func millis(ms int64) time.Duration {
	return time.Duration(ms) * time.Millisecond
}

// Fail shows an error. Where it advises the shell's login command, it names the one that can be typed here.
func (f *Feed) Fail(message string) {
	f.Note(styled.Error, "", strings.ReplaceAll(message, "`kcode login", "`/login"))
}
