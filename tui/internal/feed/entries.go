package feed

import (
	"cmp"
	"encoding/json"
	"strings"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/tui/internal/styled"
	"kcode.invalid/kcode.git/tui/internal/transcript"
)

// Load shows a stored conversation in place of all else. Nothing is laid out until it is seen.
func (f *Feed) Load(entries []sessionlog.Entry) {
	f.Clear()
	*f = Feed{Model: f.Model, Tools: f.Tools, Agents: f.Agents, running: f.running}
	calls := map[string]*transcript.Call{}
	for _, e := range entries {
		f.loaded = max(f.loaded, e.ID)
		if e.Type != sessionlog.MessageEntry || e.Message.Role == model.User {
			f.addEntry(e)
			continue
		}
		for _, b := range e.Message.Blocks {
			switch c := calls[b.ID]; {
			case b.Type == model.CallBlock:
				calls[b.ID] = &transcript.Call{Tools: f.Tools, Name: b.Name, Args: b.Args, State: transcript.Failed, Output: "Interrupted"}
				f.Add(&transcript.Block{Kind: transcript.Tool, Call: calls[b.ID]})
			case b.Type == model.ResultBlock && c != nil:
				record := *cmp.Or(e.Call, &sessionlog.CallRecord{Tool: c.Name})
				record.Args, record.Text, record.IsError = c.Args, b.Text, b.IsError
				*c = *f.recorded(record)
				f.readTodos(c)
			default:
				f.addText(b)
			}
		}
		f.joinParts(e)
	}
	for _, a := range f.Agents { // they outlive the part of the conversation that started them
		f.Add(a.block)
	}
}

func (f *Feed) recorded(r sessionlog.CallRecord) *transcript.Call {
	c := &transcript.Call{Tools: f.Tools, Name: r.Tool, Args: r.Args, Diff: r.Diff, ExitCode: r.ExitCode, Duration: millis(r.DurationMS)}
	c.Finish(r.Text, nil, r.IsError, r.Denied)
	for _, inner := range r.Calls {
		c.Children = append(c.Children, f.recorded(inner))
	}
	return c
}

// Stored shows an entry that was just added, where its events have not shown it already.
func (f *Feed) Stored(e sessionlog.Entry) {
	switch message := e.Type == sessionlog.MessageEntry; {
	case e.ID <= f.loaded, e.Type == sessionlog.PartialEntry:
	case message && e.Message.Role == model.Assistant:
		if len(f.reply) == 0 { // a provider that does not stream
			for _, b := range e.Message.Blocks {
				f.addText(b)
			}
		}
		f.endReply()
		f.joinParts(e)
		f.planned = nil
		for _, b := range e.Message.Blocks {
			if b.Type == model.CallBlock {
				f.planned = append(f.planned, plannedCall{id: b.ID})
			}
		}
	case message && (e.Message.Role == model.ToolResult || e.Call != nil):
	case f.expected != nil && e.IsPrompt() && FromUser(e):
		f.expected.Text = cmp.Or(e.Text, f.expected.Text) // a plugin may have taken something out
		f.expected.Changed()
		f.expected = nil
	default:
		f.addEntry(e)
	}
}

// joinParts follows a reply that has just been shown. It makes one block of a reply that was cut off and of its
// rest, since the cut may be inside a word or a code block.
func (f *Feed) joinParts(e sessionlog.Entry) {
	if !e.HasRole(model.Assistant) || f.cutOff == nil && e.Kind != sessionlog.CutOffKind {
		return
	}
	last := f.Last(transcript.Assistant)
	if last == nil || e.Message.Text() == "" && len(e.Message.Calls()) == 0 {
		return
	}
	if f.cutOff != nil && last != f.cutOff && last.Text == e.Message.Text() {
		f.Remove(last)
		f.cutOff.Text += last.Text
		f.cutOff.Changed()
		last = f.cutOff
	}
	f.cutOff = nil
	if e.Kind == sessionlog.CutOffKind && len(e.Message.Calls()) == 0 {
		f.cutOff = last
	}
}

// FromUser reports whether an entry is a message that a person wrote, and not a program.
func FromUser(e sessionlog.Entry) bool {
	return e.HasRole(model.User) && e.Call == nil && !strings.Contains(e.Source, ":") && e.Source != "kcode"
}

// IsShell reports whether a line is a command for the shell.
func IsShell(text string) bool { return len(text) > 1 && text[0] == '!' }

func (f *Feed) addText(b model.Block) {
	switch {
	case b.Type == model.TextBlock:
		f.Add(&transcript.Block{Kind: transcript.Assistant, Text: b.Text})
	case b.Type == model.ThinkingBlock && b.Text != "":
		f.Add(&transcript.Block{Kind: transcript.Thinking, Text: b.Text})
	}
}

func (f *Feed) addEntry(e sessionlog.Entry) {
	switch e.Type {
	case sessionlog.MessageEntry:
		block := &transcript.Block{Kind: transcript.User, Text: cmp.Or(e.Text, e.Message.Text())}
		switch name, report := strings.CutPrefix(e.Source, "subagent:"); {
		case e.Call != nil:
			block = &transcript.Block{Kind: transcript.Tool, Call: f.recorded(*e.Call)}
			block.Call.Caller = tool.ByUser
		case report:
			block = &transcript.Block{Kind: transcript.Summary, From: "Report of subagent " + name, Text: injected(e.Message)}
		case e.Source == sessionlog.NoteSource && e.Message.Text() != sessionlog.Note(e.Text): // written for the user
			block.Kind, block.Color = transcript.Note, styled.Muted
		case e.Source == sessionlog.NoteSource:
			block.Kind, block.From = transcript.Aside, "Note to the model"
		case !FromUser(e):
			block.From = e.Source
		}
		if block.Kind == transcript.User {
			f.cutOff = nil
		}
		f.Add(block)
	case sessionlog.PartialEntry:
		f.cutOff = nil
		f.Add(&transcript.Block{Kind: transcript.Assistant, Text: e.Text})
		f.Add(&transcript.Block{Kind: transcript.Note, Color: styled.Muted, Text: "Cut short"})
	case sessionlog.CompactionEntry:
		f.Add(&transcript.Block{Kind: transcript.Summary, From: "Summary of the conversation so far", Text: e.Text})
	case sessionlog.CustomEntry:
		if !strings.HasPrefix(e.Kind, "core.") {
			var data struct{ Text, Title string }
			_ = json.Unmarshal(e.Data, &data) // other data is shown as JSON
			f.Add(&transcript.Block{Kind: transcript.Custom, From: e.Kind, Text: cmp.Or(data.Text, data.Title, string(e.Data))})
		}
	}
}

// injected returns the text that [core.Session.Inject] wrapped for the model.
func injected(m *model.Message) string {
	_, rest, _ := strings.Cut(m.Text(), "\n")
	text, _, _ := strings.Cut(rest, "</kcode>")
	return text
}
