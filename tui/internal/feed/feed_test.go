package feed

import (
	"encoding/json"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/tui/internal/golden"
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
