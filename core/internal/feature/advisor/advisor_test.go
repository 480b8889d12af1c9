package advisor_test

import (
	"strings"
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

func TestAJudgeThatSaysNothingHasNotPassedTheWork(t *testing.T) {
	r := hosttest.New(t, call("fs_write", `{"path":"a","content":"x"}`), say("did it"), say(" "))
	r.Settings.JudgeOrchestration.Enabled = true
	r.Reopen()
	stock.Attach(r.Host)
	r.Has(r.Say("write a").Text+r.Warnings(), "did it", "gave no answer")
}

func TestALongConversationIsCutBetweenLines(t *testing.T) {
	r := hosttest.New(t, call("advisor", `{"question":"which way?"}`), say("left"))
	r.Settings.Subagent.AdvisorEnabled = true
	r.Reopen()
	stock.Attach(r.Host)
	r.Say(strings.Repeat("<a secret of some length>\n", 6000))
	asked := r.Model.Requests()[1].Messages[0].Text()
	r.Has(asked, "bytes left out")
	if starts, ends := strings.Count(asked, "<a"), strings.Count(asked, "length>"); starts != ends {
		t.Errorf("%d lines start, and %d end", starts, ends)
	}
	r.Has(asked, "length>\n[…", "…]\n<a secret")
}
