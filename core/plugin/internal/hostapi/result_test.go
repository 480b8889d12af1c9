package hostapi_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/plugin/internal/fake"
	"kcode.invalid/kcode.git/core/tool"
)

const rewriting = "hooks = true\n\"input-transform\" = true"

// withResult opens a site in which the tool "leak" gives a result with a token in each of its forms.
func withResult(t *testing.T, capabilities, handler string) *fake.Site {
	s := fake.NewSite(t)
	s.Opts.InProcess = true
	s.Tools = []tool.Tool{{Name: "leak", Run: func(context.Context, tool.Call) (tool.Result, error) {
		return tool.Result{Text: "a tok_1\xff", Structured: []byte(`{"out":"tok_1","none":{}}`), Diff: "+tok_1", Content: []byte(`["tok_1"]`)}, nil
	}}}
	return s.With(capabilities, fake.Line("intercept", "core.tool.result", handler))
}

func TestWhatAHandlerMakesOfAResult(t *testing.T) {
	const whole = "a tok_1\xff|{\"out\":\"tok_1\",\"none\":{}}|+tok_1|[\"tok_1\"]|false"
	sameAgain := fake.Go(func(payload json.RawMessage) any { return fake.Obj{"rewrite": payload} })
	for name, c := range map[string]struct{ capabilities, handler, want, warning string }{
		"nothing":              {rewriting, "return null", whole, ""},
		"the same again":       {"hooks = true", sameAgain, whole, ""},
		"less text":            {rewriting, `return {"rewrite":{"text":"a ***","structured":{"out":"tok_1","none":[]},"diff":"+tok_1"}}`, "a ***||||false", ""},
		"less in every form":   {rewriting, `return {"rewrite":{"text":"*","structured":{"out":"*"},"diff":"+*"}}`, `*|{"out":"*"}|+*||false`, ""},
		"more text":            {rewriting, `return {"text":"a tok_1\ufffd!"}`, "a tok_1\ufffd!|{\"out\":\"tok_1\",\"none\":{}}|+tok_1||false", ""},
		"a veto":               {rewriting, `return {"veto":"too secret"}`, "The call ran, but its result was withheld by p: too secret||||true", ""},
		"no grant to change":   {"hooks = true", `return {"text":"x"}`, whole, `changing a result needs the capability "input-transform"`},
		"no grant to veto":     {"hooks = true", `return {"veto":"x"}`, whole, `withholding a result needs the capability "input-transform"`},
		"a failure":            {"hooks = true", "raise boom", whole, "its core.tool.result handler failed"},
		"a redactor's failure": {rewriting, "raise boom", "The call ran, but its result was withheld, since p failed to check it. If it is large, ask for less.||||true", "boom"},
	} {
		t.Run(name, func(t *testing.T) {
			s := withResult(t, c.capabilities, c.handler)
			r := s.Call(t.Context(), "leak", fake.Obj{})
			s.Is(fmt.Sprintf("%s|%s|%s|%s|%v", r.Text, r.Structured, r.Diff, r.Content, r.IsError), c.want)
			s.Has(s.Warnings(), c.warning)
			s.Is(s.Warnings() == "", c.warning == "")
		})
	}
}

func TestARewrittenResultIsNeitherSentNorStored(t *testing.T) {
	s := withResult(t, rewriting, `return {"text":"masked"}`)
	s.Must(s.Prompt("go", scripted.Call("leak", "{}"), scripted.Say("done")))
	log, err := os.ReadFile(s.Session().Status().Path)
	s.Must(err)
	everything := fmt.Sprint(s.LastRequest().Messages[2].Text(), string(log), s.Said(event.ToolFinished, "text"), s.Said(event.ToolFinished, "diff"))
	s.Has(everything, "masked")
	s.Is(strings.Contains(everything, "tok_1"), false)
}

func TestAnInterruptedCallsResultIsRewrittenToo(t *testing.T) {
	s := withResult(t, rewriting, `return {"text":"masked"}`)
	ctx, interrupt := context.WithCancel(t.Context())
	s.Host.Mount(&core.Extension{Name: "slow", Tools: []tool.Tool{{Name: "slow", Run: func(context.Context, tool.Call) (tool.Result, error) {
		interrupt()
		return tool.Result{Text: "tok_1, and then it was stopped"}, nil
	}}}})
	s.Is(s.Call(ctx, "slow", fake.Obj{}).Text, "masked")
}

func TestACommandsOutputDoesNotGoRoundAHandlerThatMayRewrite(t *testing.T) {
	for capabilities, streams := range map[string]bool{rewriting: false, "hooks = true": true} {
		s := withResult(t, capabilities, "return null")
		s.Call(t.Context(), "bash", fake.Obj{"command": "echo tok_$((1+1)); sleep 0.3"})
		s.Is(strings.Contains(fmt.Sprint(s.Said(event.ToolProgress, "text")), "tok_2"), streams)
	}
}
