package kage_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/plugin/internal/fake"
	"kcode.invalid/kcode.git/core/tool"
)

// sent returns the text of each message that the model last saw.
func sent(s *fake.Site) string {
	var texts []string
	for _, m := range s.LastRequest().Messages {
		texts = append(texts, m.Text())
	}
	return strings.Join(texts, " | ")
}

// journal notes the events that a plugin hears.
type journal struct {
	mu    sync.Mutex
	lines []string
}

// on returns a subscription that notes the event's name and these fields of its payload.
func (j *journal) on(name string, fields ...string) string {
	return fake.Line("on", name, fake.Go(func(raw json.RawMessage) any {
		var payload map[string]json.RawMessage
		_ = json.Unmarshal(raw, &payload) // a list has no fields
		line := name
		for _, field := range fields {
			line += " " + string(payload[field])
		}
		j.mu.Lock()
		defer j.mu.Unlock()
		j.lines = append(j.lines, line)
		return nil
	}))
}

// take waits for the plugin, and returns what it has heard since the last time.
func (j *journal) take(s *fake.Site) string {
	s.Must(s.Host.Wait(s.Context()))
	j.mu.Lock()
	defer j.mu.Unlock()
	heard := strings.Join(j.lines, "\n")
	j.lines = nil
	return heard
}

func TestEventsComeInOrder(t *testing.T) {
	var j journal
	s := start(t, `"input-transform"`, j.on("before_agent_start", "first_user_message")+j.on("agent_start")+j.on("agent_end", "ok")+
		j.on("turn_start", "index")+j.on("turn_end", "index", "had_tool_calls")+j.on("should_stop_after_turn", "index")+
		j.on("transform_context")+j.on("before_provider_request", "model")+j.on("after_provider_response")+
		j.on("message_start")+j.on("message_update", "delta")+j.on("message_end", "usage")+
		j.on("tool_call", "name", "input")+j.on("tool_result", "is_error")+j.on("thinking_level_select", "next"))
	call, say := scripted.Call("fs_read", `{"path":"README"}`), scripted.Say("hi")
	call.Usage, say.Usage = model.Usage{Input: 1, Output: 2, CacheRead: 3, CacheWrite: 4}, model.Usage{Input: 5, Output: 6}
	s.Must(s.Prompt("read it", call, say))
	s.Is(j.take(s), `before_agent_start "read it"
agent_start
turn_start 0
transform_context
before_provider_request "a/b"
message_start
tool_call "fs_read" {"path":"README"}
message_end {"cache_read":3,"cache_write":4,"input":1,"output":2}
after_provider_response
turn_end 0 true
should_stop_after_turn 0
tool_result false
turn_start 1
transform_context
before_provider_request "a/b"
message_start
message_update "hi"
message_end {"cache_read":0,"cache_write":0,"input":5,"output":6}
after_provider_response
turn_end 1 false
should_stop_after_turn 1
agent_end true`)

	s.Has(s.Prompt("again", scripted.Fail(errors.New("down"))), "down")
	s.Has(j.take(s), "agent_start\nturn_start 0\ntransform_context\nbefore_provider_request \"a/b\"\nmessage_start\nagent_end false")

	child, err := s.Host.NewSession(&core.SessionOptions{Parent: s.Session()})
	s.Must(err)
	s.Model.Add(scripted.Say("helped"))
	_, err = child.Prompt(t.Context(), core.Input{Text: "help"})
	s.Must(err)
	s.Must(s.Session().SetEffort("high"))
	s.Is(j.take(s), "transform_context\nbefore_provider_request \"a/b\"\nthinking_level_select \"high\"")

	s.Model.Add(scripted.Say("summary"))
	s.Must(s.Session().Compact(t.Context(), ""))
	s.Is(j.take(s), "transform_context\nbefore_provider_request \"a/b\"")
	s.Is(s.Warnings(), "")
}

func TestHandlersFailAloneAndCanLeave(t *testing.T) {
	stop := fake.Go(func(turn map[string]any) any { return turn["had_tool_calls"] })
	s := start(t, "", fake.Line("on", "turn_end", "raise boom")+fake.Line("on", "turn_end", fake.Line("log", "info", "once")+fake.Line("off", 2))+
		fake.Line("on", "turn_ned", "echo")+fake.Line("on", "transform_context", "echo")+fake.Line("on", "should_stop_after_turn", stop))
	s.Must(s.Prompt("one", scripted.Say("ok")))
	s.Must(s.Prompt("two", scripted.Call("fs_read", `{"path":"README"}`)))
	s.Is(s.Logs(), "once")
	s.Is(len(s.Model.Requests()), 2)
	s.Has(s.Warnings(), `plugin "p": its handler for turn_end failed: boom`, `never raises the event "turn_ned" (did you mean "turn_end"?)`,
		`transform_context needs the capability "input-transform"; to grant it, put p = ["input-transform"] under [plugins.capabilities]`)
}

// replacing returns a handler that gives its payload back, with each old text in its JSON replaced by the new.
func replacing(oldAndNew ...string) string {
	return fake.Go(func(raw json.RawMessage) any {
		return json.RawMessage(strings.NewReplacer(oldAndNew...).Replace(string(raw)))
	})
}

func TestARequestOnWhichATransformFailsIsNotSent(t *testing.T) {
	t.Parallel()
	for body, cause := range map[string]string{"loop": "hook_time", "raise broken": "broken"} {
		for _, name := range []string{"transform_context", "before_provider_request"} {
			s := start(t, `"input-transform"`, fake.Line("on", name, body), fake.ShortLimits)
			s.Has(s.Prompt("tok_1", scripted.Say("ok")).Error(), "nothing was sent", name, cause)
			s.Is(len(s.Model.Requests()), 0)
		}
	}
}

func TestASummaryThatATransformFailsToPrepareIsNotAskedFor(t *testing.T) {
	t.Parallel()
	for body, cause := range map[string]string{"raise broken": "broken", `return {"prompt":[1]}`: "malformed plan"} {
		s := start(t, `"input-transform"`, fake.Line("on", "compact_prepare", body))
		s.Must(s.Prompt("tok_1", scripted.Say("ok")))
		s.Has(s.Session().Compact(t.Context(), "").Error(), cause)
		s.Is(len(s.Model.Requests()), 1)
	}
}

func TestTransformsChain(t *testing.T) {
	system := func(change func(old string) string) string {
		return fake.Line("on", "before_provider_request", fake.Go(func(request map[string]any) any {
			request["system"] = change(request["system"].(string))
			return request
		}))
	}
	s := start(t, `"input-transform"`, fake.Line("on", "transform_context", replacing(`"one`, `"one!`))+
		system(func(string) string { return "rules" })+fake.Line("on", "before_provider_request", "return null")+
		system(func(old string) string { return old + " and more" })+fake.Line("on", "compact_prepare", `return {"summary":"in short"}`))
	s.Must(s.Prompt("one", scripted.Call("todo", `{"items":[]}`), scripted.Say("ok")))
	// The second request starts from what the first transform returned.
	s.Is(s.LastRequest().Messages[0].Text(), "one!!")
	s.Is(s.LastRequest().System, "rules and more")
	s.Is(string(s.LastRequest().Messages[1].Calls()[0].Args), `{"items":[]}`)
	s.Is(s.Session().Entries()[1].Message.Text(), "one")

	s.Must(s.Session().Compact(t.Context(), ""))
	s.Must(s.Prompt("two", scripted.Say("ok")))
	s.Has(sent(s), "in short")
	s.Do("on", "transform_context", "return []")
	s.Has(s.Prompt("three"), "p: transform_context returned a malformed conversation")
}

func TestWhatIsKeptFromTheModelStaysOutOfASummary(t *testing.T) {
	for _, name := range []string{"transform_context", "before_provider_request"} {
		s := start(t, `"input-transform"`, fake.Line("on", name, replacing("hunter2", "***")))
		s.Must(s.Prompt("my password is hunter2", scripted.Say("noted"), scripted.Say("summary")))
		s.Must(s.Session().Compact(t.Context(), ""))
		s.Has(sent(s), "my password is ***")
		s.Is(s.Warnings(), "")
	}
}

func TestTemperatureIsNotDroppedInSilence(t *testing.T) {
	s := start(t, `"input-transform"`, fake.Line("on", "before_provider_request", replacing(`{"model"`, `{"temperature":0.5,"model"`)))
	s.Must(s.Prompt("hi", scripted.Say("ok")))
	s.Has(s.Warnings(), "temperature and thinking have no effect")
}

func TestProgressAndAChangeOfModelAreHeard(t *testing.T) {
	var j journal
	s := start(t, "", j.on("tool_update", "content")+j.on("tool_result", "text")+j.on("model_select", "prev", "next", "source"))
	s.Host.Mount(&core.Extension{Name: "slow", Tools: []tool.Tool{{Name: "slow", ReadOnly: true, Run: func(_ context.Context, call tool.Call) (tool.Result, error) {
		call.Progress("half")
		return tool.Result{Text: "whole"}, nil
	}}}})
	s.Must(s.Prompt("go", scripted.Call("slow", "{}"), scripted.Say("done")))
	s.Is(j.take(s), "tool_update \"half\"\ntool_result \"whole\"")

	// It hears of no call but the model's, as it was not told of any other's start.
	s.Call(s.Session().Context(t.Context()), "slow", fake.Obj{})
	s.Must(s.Session().SetModel("a/other"))
	s.Must(s.Session().SetEffort("low"))
	s.Is(j.take(s), `model_select "a/b" "a/other" "set"`)
}

func TestWhatATransformDidOnceHoldsInASummary(t *testing.T) {
	s := start(t, `"input-transform"`, fake.Line("on", "transform_context", replacing("hunter2", "***")))
	s.Must(s.Prompt("my password is hunter2", scripted.Say("noted"), scripted.Say("summary")))
	s.Do("off", 1)
	s.Must(s.Session().Compact(t.Context(), ""))
	s.Has(sent(s), "my password is ***", "Summarise")
}
