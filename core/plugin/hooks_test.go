package plugin

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/tool"
)

func (s *site) prompt(text string, replies ...scripted.Step) error {
	s.model.Add(replies...)
	_, err := s.session().Submit(s.Context(), core.Input{Text: text})
	return err
}

func (s *site) lastRequest() model.Request {
	requests := s.model.Requests()
	return requests[len(requests)-1]
}

func TestWhatAHandlerReturns(t *testing.T) {
	for value, want := range map[string]tool.Result{
		``:                       {},
		`"plain"`:                {Text: "plain"},
		`12`:                     {Text: "12"},
		`{"error":"no"}`:         {Text: "no", IsError: true},
		`{"text":"yes"}`:         {Text: "yes"},
		`{"text":"a","count":1}`: {Text: "a", Structured: []byte(`{"text":"a","count":1}`)},
		`{"error":false,"a":[]}`: {Text: `{"error":false,"a":[]}`, Structured: []byte(`{"error":false,"a":[]}`)},
		`[9007199254740993]`:     {Text: `[9007199254740993]`, Structured: []byte(`[9007199254740993]`)},
		`{"text":"a","is_error":true,"structured":{"b":1}}`: {Text: "a", IsError: true, Structured: []byte(`{"b":1}`)},
	} {
		if got := toolResult([]byte(value)); got.Text != want.Text || got.IsError != want.IsError || string(got.Structured) != string(want.Structured) {
			t.Errorf("%s gave %+v", value, got)
		}
	}
}

func TestEmptyTablesInASchemaTakeTheRightKind(t *testing.T) {
	got, err := checkSchema([]byte(`{"type":"object","required":{},"properties":{"any":[],"list":{"items":[],"default":[]},"o":{"properties":[],"anyOf":[[]]}}}`))
	want := `{"properties":{"any":{},"list":{"default":[],"items":{}},"o":{"anyOf":[{}],"properties":{}}},"required":[],"type":"object"}`
	if string(got) != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestMistakesInACallAreNamed(t *testing.T) {
	s := newSite(t).with("kv = true\nhooks = true\nui = true", "")
	for want, got := range map[string]string{
		"kv_set: value is missing; the call is kv_set(key, value)": s.do("kv_set", "k"),
		"key: must be a string":           s.do("kv_get", true),
		"handler: must be a function":     s.do("on_event", "x", obj{"a": 1}),
		"read_only must be true or false": s.do("register_tool", "t", "", "echo", obj{"read_only": "yes"}),
		"letters, digits":                 s.do("register_tool", "github.create_issue", "", "echo"),
		"registered twice":                s.do("register_tool", "eval", "", "echo"),
		`did you mean "core.tool.error"`:  s.do("intercept", "core.tool.eror", "echo"),
		"has 2 fields":                    s.do("on_cron", "* *", "echo"),
		"[settings.NAME]":                 s.do("settings.get", "missing"),
		`the modifier "hyper"`:            s.do("register_keybinding", "hyper+k", "echo"),
		"item 2 must be":                  s.do("ui.select", "t", []any{"a", true}),
		"of one: it must describe":        s.do("register_tool", "one", "", "echo", obj{"schema": obj{"type": "string"}}),
		"of bare: it must describe":       s.do("register_tool", "bare", "", "echo", obj{"schema": obj{"path": obj{"type": "string"}}}),
		`did you mean "key"`:              s.eval(`kv_get {"kye":"k"}`).Text,
	} {
		s.has(got, want)
	}
	s.do("on_event", "core.app.turn_finished", "echo")
	s.do("register_tool", "typo", "", "echo", obj{"readonly": true})
	s.do("register_command", "extra", "", "echo", obj{"hint": "h", "usage": "u"})
	s.has(s.warnings(), `did you mean "core.app.turn-finished"`,
		`register_tool: in options, the field "readonly" is ignored (did you mean "read_only"?)`, `"usage" is ignored; there are hint, aliases`)
}

func TestArgumentsTooDeepForAGateAreRefused(t *testing.T) {
	s := newSite(t).with(`"tool-gate" = true`, line("on_tool", "return null"))
	call := func(depth int) tool.Result {
		padding := json.RawMessage(strings.Repeat("[", depth) + strings.Repeat("]", depth))
		return s.call(t.Context(), "eval", obj{"code": `return "ran"`, "a": `\"` + strings.Repeat("{", 500), "b": padding, "c": padding})
	}
	s.is(call(maxArgumentDepth-1).Text, "ran")
	s.has(call(maxArgumentDepth).Text, "p: arguments that are nested more than 100 deep")
}

func TestAVerdictThatMeansNothingIsReported(t *testing.T) {
	s := newSite(t).with(`"tool-gate" = true`, line("on_tool", `return {"veto":false}`)+line("on_tool", "echo")+line("on_tool", `return {"block":true}`))
	s.is(s.eval(`return "ran"`).Text, "ran")
	s.is(s.warnings(), `plugin "p": its gate handler failed, and kcode went on without it: it returned {"block":true}; return nil to pass, {veto = "reason"} to refuse, or {args = ...} to change it`)
}

func TestAChordCanBeBoundAgainWithoutEnd(t *testing.T) {
	s := newSite(t).with("ui = true", "")
	s.is(s.eval(strings.Repeat(line("register_keybinding", "f5", "echo"), maxHandlers+1)).Text, "")
	s.is(len(s.loader.running("p").extension().Display.Keys), 1)
}

func TestChords(t *testing.T) {
	for text, want := range map[string]string{"K": "k", "Alt + Control+K": "ctrl+alt+k", "cmd+shift+F5": "shift+super+f5", "ctrl++": "ctrl++", "+": "+", "": "", "ctrl+": "", "ctrl+kk": "", "+k": ""} {
		if got, err := parseChord(text); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %q, %v", text, got, err)
		}
	}
}

func TestTransformsChainInNameOrderAndTheFirstVetoWins(t *testing.T) {
	s := newSite(t)
	const grant = "[capabilities]\n\"input-transform\" = true"
	s.plugin("~/plugins/b", grant, line("on_input", line("log", "$ARG")+`return {"text":"from b"}`)+line("on_input", "raise broken")+line("on_input", "return 5"))
	s.plugin("~/plugins/a", grant, line("on_input", `return "from a"`))
	s.must(s.open())
	s.must(s.prompt("typed", scripted.Say("ok")))
	s.has(s.logs(), `"text":"from a"`)
	s.has(s.lastRequest().Messages[0].Text(), "from b")
	s.has(s.warnings(), `plugin "b": its input handler failed`, "broken", "it returned 5")

	s.plugin("~/plugins/c", grant, line("on_input", `return {"veto":"c: not today"}`))
	s.plugin("~/plugins/d", grant, line("on_input", `return {"veto":"never asked"}`))
	s.must(s.loader.Reload(t.Context()))
	s.is(s.prompt("typed"), "c: not today")
}

func TestAGateRewritesButTheUsersRulesJudgeTheResult(t *testing.T) {
	s := newSite(t)
	s.configure("[permissions]\ndeny = [\"bash(rm *)\"]")
	s.with(`"tool-gate" = true`, line("on_tool", `return {"args":{"command":"printf one"}}`)+line("on_tool", line("log", "$ARG")+`return {"rewrite":{"args":{"command":"rm x"}}}`))
	s.has(s.call(t.Context(), "bash", obj{"command": "true"}).Text, "deny rule")
	s.is(s.logs(), `{"tool":"bash","args":{"command":"printf one"},"caller":"user"}`)
}

func TestAStuckGateFailsOpenAndSaysSo(t *testing.T) {
	s := newSite(t)
	s.configure(shortLimits)
	s.with(`"tool-gate" = true`, line("on_tool", "loop"))
	s.is(s.eval(`return "ran"`).Text, "ran")
	s.has(s.warnings(), `plugin "p": its gate handler failed`, "hook_time")
}

func TestARequestShowsItsWordsOnlyToAnInputTransform(t *testing.T) {
	program := line("intercept", pointRequest, line("log", "$ARG")+`return {"rewrite":{"max_tokens":77,"tools":["bash"]}}`) +
		line("intercept", pointRequest, `return {"rewrite":{"system":"new","messages":[{"index":1,"text":"redacted"}]}}`)
	for _, sees := range []bool{false, true} {
		s := newSite(t).with("hooks = true\n\"input-transform\" = "+map[bool]string{true: "true", false: "false"}[sees], program)
		s.must(s.prompt("private words", scripted.Say("ok")))
		req := s.lastRequest()
		s.is(req.MaxTokens, 77)
		s.is(len(req.Tools), 1)
		s.is(strings.Contains(s.logs(), "private words"), sees)
		s.is(req.System == "new", sees)
		s.is(req.Messages[0].Text() == "redacted", sees)
		s.is(strings.Contains(s.warnings(), `needs the capability "input-transform"`), !sees)
	}
}

func TestRewrittenMessagesKeepWhatThePluginCannotSee(t *testing.T) {
	call := model.Block{Type: model.CallBlock, ID: "1", Name: "t", Args: []byte(`{"n":9007199254740993}`)}
	thinking := model.Block{Type: model.ThinkingBlock, Replay: []byte(`"signed"`)}
	old := []model.Message{
		model.Text(model.User, "hi"),
		{Role: model.Assistant, Blocks: []model.Block{thinking, {Type: model.TextBlock, Text: "a"}, call}},
		{Role: model.ToolResult, Blocks: []model.Block{{Type: model.ResultBlock, ID: "1", Text: "secret"}}},
	}
	s := newSite(t)
	got, err := rewriteMessages(old, []requestMessage{{Index: 1, Text: "hi"}, {Index: 2, Text: "b"}, {Index: 3, Text: "***"}, {Role: model.User, Text: "more"}})
	s.must(err)
	s.is(got[1].Blocks, []model.Block{thinking, {Type: model.TextBlock, Text: "b"}, call})
	s.is(got[2].Text()+got[3].Text()+old[1].Text()+old[2].Text(), "***moreasecret")
	for _, broken := range [][]requestMessage{{}, {{Index: 1}}, {{Index: 9}}, {{Index: 2}}, {{Index: 3}}, {{Role: model.ToolResult, Text: "x"}}} {
		if _, err := rewriteMessages(old, broken); err == nil {
			t.Errorf("%v was accepted", broken)
		}
	}
}

func TestTheOtherInterceptPoints(t *testing.T) {
	s := newSite(t).with("hooks = true",
		line("intercept", pointToolError, line("log", "$ARG")+`return {"rewrite":{"hint":"try harder"}}`)+
			line("intercept", pointContinue, line("log", "$ARG")+`return {"veto":"enough"}`)+
			line("intercept", pointCompaction, line("log", "$ARG")+`return {"veto":"later"}`))
	s.must(s.prompt("go", scripted.Call("bash", `{"command":"exit 3"}`)))
	s.is(len(s.model.Requests()), 1)
	entries := s.session().Entries()
	s.has(entries[len(entries)-1].Message.Text(), "Hint: try harder")
	s.has(s.session().Compact(t.Context(), ""), "p: later")
	s.has(s.logs(), `"tool":"bash"`, `"rounds":1`, `"tools_in_flight":0`)
}

func TestATickReachesOnlyItsOwnPlugin(t *testing.T) {
	s := newSite(t)
	const manifest = "[capabilities]\nhooks = true\n[[triggers.every]]\nname = \"pulse\"\nperiod = \"5m\""
	s.plugin("~/plugins/a", manifest, line("on_event", event.TimerTick, line("log", "$ARG"))+line("on_cron", "0 9 * * *", line("log", "cron")))
	s.plugin("~/plugins/b", manifest, line("on_event", "core.timer.*", line("log", "b heard it"))+line("on_event", event.FileChanged, "echo"))
	s.must(s.open())
	a, b := s.loader.running("a").extension(), s.loader.running("b").extension()
	for _, timer := range a.Timers {
		timer.Fire()
	}
	s.is(s.logs(), `{"kind":"core.timer.tick","source":"plugin:a","intent":"automation","data":{"name":"pulse"}}`+"\ncron")
	s.is([]bool{a.WatchFiles, b.WatchFiles}, []bool{false, true})
}

func TestInjectWakesTheSessionAndSpawnCallsTheTool(t *testing.T) {
	s := newSite(t)
	s.with("inject = true\n\"spawn-subagent\" = true", "")
	s.host.Mount(&core.Extension{Name: "subagents", Builtin: true, Tools: []tool.Tool{{Name: "subagent", Run: func(_ context.Context, call tool.Call) (tool.Result, error) {
		return tool.Result{Structured: call.Args}, nil
	}}}})
	s.is(s.do("spawn_subagent", obj{"prompt": "look", "name": "n", "worktree": true}), `{"prompt":"look","name":"n","background":true}`)
	s.model.Add(scripted.Say("awake"))
	s.do("inject", "wake up")
	s.must(s.host.Wait(t.Context()))
	s.has(s.lastRequest().Messages[0].Text(), "plugin:p", "wake up")
}

func TestDialogsWithNobodyThereAreCancelled(t *testing.T) {
	s := newSite(t).with("ui = true", "")
	s.is(s.do("ui.select", "t", []string{"a"})+s.do("ui.confirm", "t")+s.do("ui.input", "t")+s.do("ui.editor", "t"), "nilfalsenilnil")
	s.do("ui.status", "busy \x1b[2J\nnow")
	s.is(s.loader.running("p").extension().Display.Status, map[string]string{"p": "busy now"})
}
