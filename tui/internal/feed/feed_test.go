package feed

import (
	"encoding/json"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/tui/internal/golden"
	"kcode.invalid/kcode.git/tui/internal/transcript"
)

func TestLiveEvents(t *testing.T) {
	var f Feed
	apply := func(data event.Data) { f.Apply(event.Event{Session: "main", Data: data}) }
	start := func(session, id, parent, tool string) {
		data := event.Call{ID: id, Parent: parent, Tool: tool, Args: json.RawMessage(`{}`), Caller: "model"}
		if strings.Contains(tool, ".") {
			data.Caller = "codemode"
		}
		f.ApplyCall(event.Event{Session: session, Data: event.ToolStartedData{Call: data}}, map[string]string{"child": "main", "other": "main"}[session])
	}
	apply(event.MessageDeltaData{Text: "a reply that is void"})
	apply(event.MessageRetryData{Message: "overloaded", Attempt: 1, Of: 4, WaitMS: 2000})
	if want := "Retrying in 2s (1 of 4): overloaded"; f.Doing != want {
		t.Errorf("doing %q, want %q", f.Doing, want)
	}
	apply(event.MessageThinkingData{Text: "Hmm."})
	apply(event.MessageDeltaData{Text: "Split \x1b]2;ti"})
	apply(event.MessageDeltaData{Text: "tle\x07code"})
	start("main", "call_1", "", "subagent")
	start("child", "call_1", "call_1", "run_typescript")
	start("child", "call_2", "call_1", "docs.find")
	start("child", "call_3", "call_1", "docs.read")
	start("other", "call_9", "gone", "unseen")
	apply(event.ToolProgressData{ID: "call_1", Text: "live output"})
	apply(event.PluginVetoData{Plugin: "budget", Reason: "enough", Point: "request"})
	apply(event.TurnErrorData{Message: "budget: enough"})
	golden.Check(t, "live", f.View(50, 30))
}

func TestCallsStandInTheOrderOfTheReply(t *testing.T) {
	var f Feed
	reply := model.Message{Role: model.Assistant}
	for _, id := range []string{"a", "b", "c"} {
		reply.Blocks = append(reply.Blocks, model.Block{Type: model.CallBlock, ID: id})
	}
	f.Stored(sessionlog.Entry{ID: "1", Type: sessionlog.MessageEntry, Message: &reply})
	for _, id := range []string{"c", "a", "b"} {
		f.Apply(event.Event{Kind: event.ToolStarted, Data: event.ToolStartedData{Call: event.Call{ID: id, Tool: id}}})
	}
	if got := golden.Text(f.View(20, 9)); got != "○ a\n\n○ b\n\n○ c\n" {
		t.Errorf("got:\n%s", got)
	}
}

func TestAnErrorAdvisesTheSlashCommand(t *testing.T) {
	var f Feed
	f.Apply(event.Event{Kind: event.TurnError, Data: event.TurnErrorData{Message: "HTTP 401; run `kcode login openai` to replace the stored key"}})
	if text := golden.Text(f.View(80, 5)); !strings.Contains(text, "run `/login openai` to") {
		t.Error(text)
	}
}

func TestAFinishedCallIsNoLongerSaidToRun(t *testing.T) {
	var f Feed
	call := event.Call{ID: "a", Tool: "bash"}
	for _, data := range []event.Data{event.TurnStartedData{}, event.ToolStartedData{Call: call}, event.ToolFinishedData{Call: call}} {
		f.Apply(event.Event{Data: data})
	}
	if f.Doing != "Working" {
		t.Errorf("doing %q", f.Doing)
	}
}

func TestANoteToTheModelIsFoldedAway(t *testing.T) {
	note := func(shown, told string) sessionlog.Entry {
		return sessionlog.Entry{Type: sessionlog.MessageEntry, Source: "kcode", Text: shown, Message: new(model.Text(model.User, sessionlog.Note(told)))}
	}
	var f Feed
	f.Load([]sessionlog.Entry{note("Plan mode is off.", "Plan mode is off."), note("Read docs/AGENTS.md", "Use tabs.")})
	if got, want := strings.TrimSpace(golden.Text(f.View(40, 5))), "· Read docs/AGENTS.md"; got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestAReplyThatWasCutOffIsOneBlock(t *testing.T) {
	entry := func(id string, role model.Role, kind, text string) sessionlog.Entry {
		return sessionlog.Entry{ID: id, Type: sessionlog.MessageEntry, Kind: kind, Message: new(model.Text(role, text))}
	}
	entries := []sessionlog.Entry{
		entry("1", model.Assistant, sessionlog.CutOffKind, "given up"),
		entry("2", model.User, sessionlog.PromptKind, "again"),
		entry("3", model.Assistant, sessionlog.CutOffKind, "```go\nfu"),
		entry("4", model.Assistant, sessionlog.CutOffKind, "nc ma"),
		entry("5", model.Assistant, "", "in()\n```"),
	}
	var live, loaded Feed
	for _, e := range entries {
		if e.HasRole(model.Assistant) {
			live.Apply(event.Event{Data: event.MessageDeltaData{Text: e.Message.Text()}})
		}
		live.Stored(e)
	}
	loaded.Load(entries)
	for _, f := range []*Feed{&live, &loaded} {
		if got := f.Last(transcript.Assistant).Text; got != "```go\nfunc main()\n```" || f.Len() != 3 {
			t.Errorf("the last of %d blocks is %q", f.Len(), got)
		}
	}
}

func TestAProgressBarStaysInOneRow(t *testing.T) {
	var f Feed
	f.Apply(event.Event{Data: event.ToolStartedData{Call: event.Call{ID: "a", Tool: "fetch"}}})
	for _, text := range []string{"start\n", "\r1%", "\r2%\r"} {
		f.Apply(event.Event{Data: event.ToolProgressData{ID: "a", Text: text}})
	}
	if got := golden.Text(f.View(20, 9)); got != "○ fetch\n  │ start\n  │ 2%\n" {
		t.Errorf("got:\n%s", got)
	}
}
