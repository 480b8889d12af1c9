// Package feed turns a session's stored entries and live events into the blocks of a transcript.
package feed

import (
	"encoding/json"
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
	// Doing describes the step that a turn is at.
	Doing string
	Todos transcript.Todos

	// reply holds the blocks of the reply that is arriving.
	reply   []*transcript.Block
	running map[string]runningCall
	// expected is a prompt that is shown but not yet stored.
	expected *transcript.Block
	// loaded is the newest entry that was read from the log.
	loaded string
	// told is the last note, so that a failure which arrives by two routes is shown once.
	told string
}

// runningCall is a call and the block that shows it, which for a nested call is its outermost caller's.
type runningCall struct {
	call  *transcript.Call
	block *transcript.Block
}

// Note adds a line of plain text, unless it repeats the last one since [Feed.Forget].
func (f *Feed) Note(color styled.Color, from, text string) {
	if whole := strings.TrimPrefix(from+": "+text, ": "); whole != f.told {
		f.told = whole
		f.Add(&transcript.Block{Kind: transcript.Note, Color: color, From: from, Text: text})
	}
}

// Forget lets the last note be shown again.
func (f *Feed) Forget() { f.told = "" }

// Expect shows a prompt at once, ahead of its entry.
func (f *Feed) Expect(prompt string) {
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
	switch d := e.Data; e.Kind {
	case event.TurnStarted, event.MessageStart:
		f.Doing = "Working"
		f.endReply()
	case event.MessageThinking:
		f.Doing = "Thinking"
		f.stream(transcript.Thinking, d.String("text"))
	case event.MessageDelta:
		f.Doing = "Writing"
		f.stream(transcript.Assistant, d.String("text"))
	case event.MessageCall:
		f.Doing = "Preparing " + d.String("tool")
	case event.MessageRetry:
		for _, b := range f.reply {
			f.Remove(b)
		}
		f.reply = nil
		f.Doing = fmt.Sprintf("Retrying in %v (%v of %v): %s", millis(d["wait_ms"]).Round(time.Second), d["attempt"], d["of"], d.String("message"))
	case event.SessionCompacting:
		f.Doing = "Summarising the conversation"
	case event.TurnFinished, event.TurnError:
		f.Doing = ""
		if f.endReply(); d["interrupted"] == true {
			f.Note(styled.Muted, "", "Interrupted")
		} else if e.Kind == event.TurnError {
			f.Note(styled.Error, "", d.String("message"))
		}
	case event.PluginVeto:
		if d.String("point") != "gate" { // the refused call says the same
			f.Note(styled.Warning, d.String("plugin"), d.String("reason"))
		}
	case event.SubagentFinished:
		outcome := " finished"
		if d["is_error"] == true {
			outcome = " failed"
		}
		if len(f.running) == 0 { // else the call that waits for it shows the result
			f.Note(styled.Muted, "", "Subagent "+d.String("name")+outcome)
		}
	default:
		f.ApplyCall(e, false)
	}
}

// ApplyCall shows a tool event, of the session or of one of its subagents. The calls of a subagent that
// runs in the background have no running call to stand under, and are left out.
func (f *Feed) ApplyCall(e event.Event, subagent bool) {
	d := e.Data
	id := d.String("session") + d.String("id") // two models may choose the same ID
	r, known := f.running[id]
	switch {
	case e.Kind == event.ToolStarted:
		f.startCall(id, d, subagent)
	case e.Kind == event.ToolProgress && known:
		r.call.Progress(d.String("text"))
		r.block.Changed()
	case e.Kind == event.ToolFinished && known:
		delete(f.running, id)
		args, _ := d["args"].(json.RawMessage) // a gate may have changed them
		*r.call = transcript.Call{Name: r.call.Name, Caller: r.call.Caller, Children: r.call.Children, Args: args}
		r.call.Structured, _ = d["structured"].(json.RawMessage)
		r.call.Duration = millis(d["duration_ms"])
		f.finishCall(r.call, d.String("text"), d.String("diff"), d["is_error"] == true, d["denied"] == true, !subagent)
		r.block.Changed()
	}
}

func (f *Feed) startCall(id string, d event.Data, subagent bool) {
	args, _ := d["args"].(json.RawMessage)
	r := runningCall{call: &transcript.Call{Name: d.String("tool"), Caller: d.String("caller"), Args: args}}
	if parent, nested := f.parent(d); nested {
		parent.call.Children, r.block = append(parent.call.Children, r.call), parent.block
		r.block.Changed()
	} else if subagent {
		return
	} else {
		r.block, f.Doing = f.Add(&transcript.Block{Kind: transcript.Tool, Call: r.call}), "Running "+r.call.Name
	}
	if f.running == nil {
		f.running = map[string]runningCall{}
	}
	f.running[id] = r
}

// parent finds the call that made this one, in the same session or else in another.
func (f *Feed) parent(d event.Data) (runningCall, bool) {
	parent := d.String("parent")
	if r, ok := f.running[d.String("session")+parent]; ok || parent == "" {
		return r, ok
	}
	for id, r := range f.running {
		if strings.HasSuffix(id, parent) {
			return r, true
		}
	}
	return runningCall{}, false
}

func (f *Feed) finishCall(c *transcript.Call, text, diff string, failed, denied, own bool) {
	c.State, c.Output, c.Diff = transcript.Done, text, diff
	if denied {
		c.State = transcript.Denied
	} else if failed {
		c.State = transcript.Failed
	}
	if todos, ok := c.Todos(); ok && own {
		f.Todos = todos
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
	if n := len(f.reply); n > 0 {
		f.reply[n-1].Finish()
	}
	f.reply = nil
}

func millis(v any) time.Duration {
	ms, _ := v.(int64)
	return time.Duration(ms) * time.Millisecond
}
