package advisor_test

import (
	"testing"

	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/stock"
)

var say, call = scripted.Say, scripted.Call

func TestTheJudgeSendsTheAgentBackOnce(t *testing.T) {
	edit := call("bash", `{"command":"echo line >>a; cp a secret"}`)
	r := hosttest.New(t, say("no edit"), edit, say("did it"), say("b is missing"), edit, say("mended"), edit, say("again"), say("**PASS**"))
	r.Settings.JudgeOrchestration.Enabled, r.Settings.Permissions.Deny = true, []string{"fs_read(secret)"}
	r.Reopen()
	stock.Attach(r.Host)
	r.Has(r.Say("a question").Text, "no edit")
	r.Has(r.Say("write a and b").Text, "mended")
	r.Has(r.Model.Requests()[3].Messages[0].Text(), "write a and b", "+line", "did it", "!a question", "!secret")
	r.Has(r.Sent(), "b is missing")
	r.Has(r.Say("more").Text, "again")
	if len(r.Model.Requests()) != 9 {
		t.Errorf("%d requests", len(r.Model.Requests()))
	}
}

func TestTheAdvisor(t *testing.T) {
	ask := call("advisor", `{"question":"which way?"}`)
	r := hosttest.New(t, ask, call("fs_write", `{"path":"a","content":"x"}`), say("unjudged"), ask, say("go left"))
	stock.Attach(r.Host)
	r.Has(r.Say("the task").Text, "unjudged")
	r.Has(r.Sent(), `unknown tool "advisor"`)
	r.Settings.Subagent.AdvisorEnabled, r.Settings.Subagent.AdvisorModel = true, "anthropic/claude-opus-5"
	r.Say("/reload")
	r.Say("again")
	asked := r.Model.Requests()[4]
	r.Has(asked.Model+asked.Messages[0].Text()+r.Sent(), "claude-opus-5", "the task", "which way?", "go left", "!interrupted")
}
