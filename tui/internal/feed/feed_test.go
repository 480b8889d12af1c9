package feed

import (
	"encoding/json"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/tui/internal/golden"
)

func TestLiveEvents(t *testing.T) {
	var f Feed
	apply := func(kind string, data event.Data) { f.Apply(event.Event{Kind: kind, Data: data}) }
	start := func(session, id, parent, tool string) {
		data := event.Data{"session": session, "id": id, "parent": parent, "tool": tool, "args": json.RawMessage(`{}`), "caller": "model"}
		if strings.Contains(tool, ".") {
			data["caller"] = "codemode"
		}
		f.ApplyCall(event.Event{Kind: event.ToolStarted, Data: data}, map[string]string{"child": "main", "other": "main"}[session])
	}
	apply(event.MessageDelta, event.Data{"text": "a reply that is void"})
	apply(event.MessageRetry, event.Data{"message": "overloaded", "attempt": 1, "of": 4, "wait_ms": int64(2000)})
	if want := "Retrying in 2s (1 of 4): overloaded"; f.Doing != want {
		t.Errorf("doing %q, want %q", f.Doing, want)
	}
	apply(event.MessageThinking, event.Data{"text": "Hmm."})
	apply(event.MessageDelta, event.Data{"text": "Split \x1b]2;ti"})
	apply(event.MessageDelta, event.Data{"text": "tle\x07code"})
	start("main", "call_1", "", "subagent")
	start("child", "call_1", "call_1", "run_typescript")
	start("child", "call_2", "call_1", "docs.find")
	start("child", "call_3", "call_1", "docs.read")
	start("other", "call_9", "gone", "unseen")
	apply(event.ToolProgress, event.Data{"session": "main", "id": "call_1", "text": "live output"})
	apply(event.PluginVeto, event.Data{"plugin": "budget", "reason": "enough", "point": "request"})
	apply(event.TurnError, event.Data{"message": "budget: enough"})
	golden.Check(t, "live", f.View(50, 30))
}

func TestCallsStandInTheOrderOfTheReply(t *testing.T) {
	var f Feed
	reply := model.Message{Role: model.Assistant}
	for _, id := range []string{"a", "b", "c"} {
		reply.Blocks = append(reply.Blocks, model.Block{Type: model.CallBlock, ID: id})
	}
	f.Stored(core.Entry{ID: "1", Type: core.MessageEntry, Message: &reply})
	for _, id := range []string{"c", "a", "b"} {
		f.Apply(event.Event{Kind: event.ToolStarted, Data: event.Data{"id": id, "tool": id}})
	}
	if got := golden.Text(f.View(20, 9)); got != "○ a\n\n○ b\n\n○ c\n" {
		t.Errorf("got:\n%s", got)
	}
}

func TestAnErrorAdvisesTheSlashCommand(t *testing.T) {
	var f Feed
	f.Apply(event.Event{Kind: event.TurnError, Data: event.Data{"message": "HTTP 401; run `kcode login openai` to replace the stored key"}})
	if text := golden.Text(f.View(80, 5)); !strings.Contains(text, "run `/login openai` to") {
		t.Error(text)
	}
}

func TestAFinishedCallIsNoLongerSaidToRun(t *testing.T) {
	var f Feed
	for _, kind := range []string{event.TurnStarted, event.ToolStarted, event.ToolFinished} {
		f.Apply(event.Event{Kind: kind, Data: event.Data{"id": "a", "tool": "bash"}})
	}
	if f.Doing != "Working" {
		t.Errorf("doing %q", f.Doing)
	}
}
