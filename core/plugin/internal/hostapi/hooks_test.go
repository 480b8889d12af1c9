package hostapi_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/plugin/internal/fake"
	"kcode.invalid/kcode.git/core/tool"
)

const (
	pointRequest    = "core.provider.request"
	pointCompaction = "core.compaction.gate"
	pointContinue   = "core.continuation.decide"
	pointToolError  = "core.tool.error"
)

func TestArgumentsTooDeepForAGateAreRefused(t *testing.T) {
	s := fake.NewSite(t).With(`"tool-gate" = true`, fake.Line("on_tool", "return null"))
	call := func(depth int) tool.Result {
		padding := json.RawMessage(strings.Repeat("[", depth) + strings.Repeat("]", depth))
		return s.Call(t.Context(), "eval", fake.Obj{"code": `return "ran"`, "a": `\"` + strings.Repeat("{", 500), "b": padding, "c": padding})
	}
	s.Is(call(99).Text, "ran")
	s.Has(call(100).Text, "p: arguments that are nested more than 100 deep")
}

func TestAVerdictThatMeansNothingIsReported(t *testing.T) {
	s := fake.NewSite(t).With(`"tool-gate" = true`, fake.Line("on_tool", `return {"veto":false}`)+fake.Line("on_tool", "echo")+fake.Line("on_tool", `return {"block":true}`))
	s.Is(s.Eval(`return "ran"`).Text, "ran")
	s.Is(s.Warnings(), `plugin "p": its gate handler failed, and kcode went on without it: it returned {"block":true}; return nil to pass, {veto = "reason"} to refuse, or {args = ...} to change it`)
}

func TestTransformsChainInNameOrderAndTheFirstVetoWins(t *testing.T) {
	s := fake.NewSite(t)
	const grant = "[capabilities]\n\"input-transform\" = true"
	s.Plugin("~/plugins/b", grant, fake.Line("on_input", fake.Line("log", "$ARG")+`return {"text":"from b"}`))
	s.Plugin("~/plugins/a", grant, fake.Line("on_input", `return "from a"`))
	s.Must(s.Open())
	s.Must(s.Prompt("typed", scripted.Say("ok")))
	s.Has(s.Logs(), `"text":"from a"`)
	s.Has(s.LastRequest().Messages[0].Text(), "from b")

	s.Plugin("~/plugins/c", grant, fake.Line("on_input", `return {"veto":"c: not today"}`))
	s.Plugin("~/plugins/d", grant, fake.Line("on_input", `return {"veto":"never asked"}`))
	s.Must(s.Loader.Reload(t.Context()))
	s.Is(s.Prompt("typed"), "c: not today")
}

func TestAGateRewritesButTheUsersRulesJudgeTheResult(t *testing.T) {
	s := fake.NewSite(t)
	s.Configure("[permissions]\ndeny = [\"bash(rm *)\"]")
	s.With(`"tool-gate" = true`, fake.Line("on_tool", `return {"args":{"command":"printf one"}}`)+fake.Line("on_tool", fake.Line("log", "$ARG")+`return {"rewrite":{"args":{"command":"rm x"}}}`))
	s.Has(s.Call(t.Context(), "bash", fake.Obj{"command": "true"}).Text, "deny rule")
	s.Is(s.Logs(), `{"tool":"bash","args":{"command":"printf one"},"caller":"user"}`)
}

func TestAStuckGateFailsOpenAndSaysSo(t *testing.T) {
	s := fake.NewSite(t)
	s.Configure(fake.ShortLimits)
	s.With(`"tool-gate" = true`, fake.Line("on_tool", "loop"))
	s.Is(s.Eval(`return "ran"`).Text, "ran")
	s.Has(s.Warnings(), `plugin "p": its gate handler failed`, "hook_time")
}

func TestATextOnWhichATransformFailsIsNotSent(t *testing.T) {
	failures := map[string]string{"loop": "hook_time", "raise broken": "broken", "return 5": "it returned 5", `return {"rewrite":{"text":[1],"messages":5}}`: "must be"}
	for body, cause := range failures {
		for name, program := range map[string]string{"a prompt": fake.Line("on_input", body), "a request": fake.Line("intercept", pointRequest, body)} {
			t.Run(name+" "+cause, func(t *testing.T) {
				t.Parallel()
				s := fake.NewSite(t)
				s.Configure(fake.ShortLimits)
				s.With(rewriting, program)
				s.Has(fmt.Sprint(s.Prompt("tok_1", scripted.Say("ok"))), "nothing was sent", cause, "kcode plugins disable p")
				s.Is(len(s.Model.Requests()), 0)
			})
		}
	}
}

func TestAPromptThatIsInterruptedBeforeATransformIsNeverSentUnchecked(t *testing.T) {
	t.Parallel()
	ctx, interrupt := context.WithCancel(t.Context())
	s := fake.NewSite(t).With(rewriting, fake.Line("on_input", `return "masked"`))
	s.Host.Mount(&core.Extension{Name: "earlier", Hooks: core.Hooks{Input: func(context.Context, *core.Session, *core.Input) error {
		interrupt()
		return nil
	}}})
	_, err := s.Session().Prompt(ctx, core.Input{Text: "tok_1"})
	s.Is(err, context.Canceled)
	s.Must(s.Prompt("next", scripted.Say("ok")))
	for _, m := range s.LastRequest().Messages {
		s.Is(strings.Contains(m.Text(), "tok_1"), false)
	}
}

func TestARequestShowsItsWordsOnlyToAnInputTransform(t *testing.T) {
	program := fake.Line("intercept", pointRequest, fake.Line("log", "$ARG")+`return {"rewrite":{"max_tokens":77,"tools":["bash"]}}`) +
		fake.Line("intercept", pointRequest, `return {"rewrite":{"system":"new","messages":[{"index":1,"text":"redacted"}]}}`)
	for _, sees := range []bool{false, true} {
		s := fake.NewSite(t).With("hooks = true\n\"input-transform\" = "+map[bool]string{true: "true", false: "false"}[sees], program)
		s.Must(s.Prompt("private words", scripted.Say("ok")))
		req := s.LastRequest()
		s.Is(req.MaxTokens, 77)
		s.Is(len(req.Tools), 1)
		s.Is(strings.Contains(s.Logs(), "private words"), sees)
		s.Is(req.System == "new", sees)
		s.Is(req.Messages[0].Text() == "redacted", sees)
		s.Is(strings.Contains(s.Warnings(), `needs the capability "input-transform"`), !sees)
	}
}

func TestTheOtherInterceptPoints(t *testing.T) {
	s := fake.NewSite(t).With("hooks = true",
		fake.Line("intercept", pointToolError, fake.Line("log", "$ARG")+`return {"rewrite":{"hint":"try harder"}}`)+
			fake.Line("intercept", pointContinue, fake.Line("log", "$ARG")+`return {"veto":"enough"}`)+
			fake.Line("intercept", pointCompaction, fake.Line("log", "$ARG")+`return {"veto":"later"}`))
	s.Must(s.Prompt("go", scripted.Call("bash", `{"command":"exit 3"}`)))
	s.Is(len(s.Model.Requests()), 1)
	entries := s.Session().Entries()
	s.Has(entries[len(entries)-1].Message.Text(), "Hint: try harder")
	s.Has(s.Session().Compact(t.Context(), ""), "p: later")
	s.Has(s.Logs(), `"tool":"bash"`, `"rounds":1`, `"tools_in_flight":0`)
}

func TestATickReachesOnlyItsOwnPlugin(t *testing.T) {
	s := fake.NewSite(t)
	const manifest = "[capabilities]\nhooks = true\n[[triggers.every]]\nname = \"pulse\"\nperiod = \"5m\""
	s.Plugin("~/plugins/a", manifest, fake.Line("on_event", event.TimerTick, fake.Line("log", "$ARG"))+fake.Line("on_cron", "0 9 * * *", fake.Line("log", "cron")))
	s.Plugin("~/plugins/b", manifest, fake.Line("on_event", "core.timer.*", fake.Line("log", "b heard it"))+fake.Line("on_event", event.FileChanged, "echo"))
	s.Must(s.Open())
	a, b := s.Extension("a"), s.Extension("b")
	for _, timer := range a.Timers {
		timer.Fire()
	}
	s.Is(s.Logs(), `{"kind":"core.timer.tick","source":"plugin:a","intent":"automation","data":{"name":"pulse"}}`+"\ncron")
	s.Is([]bool{a.WatchFiles, b.WatchFiles}, []bool{false, true})
}

func TestAGateCanAskInEveryMode(t *testing.T) {
	s := fake.NewSite(t).With(`"tool-gate" = true`, fake.Line("on_tool", `return {"ask":"this touches billing","args":{"code":"return 1"}}`))
	s.Has(s.Eval("").Text, "p: this touches billing", "nobody is here")
	ui := &fake.UI{Answers: []string{"yes", "no"}}
	s.Host.SetUI(ui)
	s.Is(s.Eval("").Text, "1")
	s.Is(s.Eval("").Denied, true)
	s.Is(ui.Asked[0], "approval eval: p: this touches billing")

	s.Direct(t.Context(), fake.Line("on_tool", `return {"veto":"never"}`))
	s.Has(s.Eval("").Text, "p: never")
	s.Is(len(ui.Asked), 2)
}

func TestARequiredGateThatFailsAsks(t *testing.T) {
	for _, program := range []string{"raise boom", "loop", "crash oops", `return {"block":true}`, `return {"args":5}`} {
		t.Run(program, func(t *testing.T) {
			s := fake.NewSite(t)
			s.Configure(fake.ShortLimits)
			s.Write("~/policy.toml", "plugins.required = ['P']")
			s.With(`"tool-gate" = true`, fake.Line("on_tool", program))
			write := fake.Obj{"path": "a", "content": "x"}
			s.Has(s.Call(t.Context(), "fs_write", write).Text, "the policy requires its gate, which failed", "nobody is here")
			s.Is(s.Read("a"), "")
			s.Host.SetUI(&fake.UI{Answers: []string{"yes"}})
			s.Call(t.Context(), "fs_write", write)
			s.Is(s.Read("a"), "x")
		})
	}
}
