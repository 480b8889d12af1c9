package core_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/sessionlog"
)

func sized(tokens int, step scripted.Step) scripted.Step {
	return parts(step, scripted.Step{Usage: model.Usage{Input: tokens, Output: 1}})
}

func TestALargeConversationIsSummarisedMidTurn(t *testing.T) {
	r := hosttest.New(t, say("ancient reply"), sized(150_000, parts(scripted.Think("hm"), call("bash", `{"command":"echo recent"}`))), say("THE SUMMARY"))
	r.Say("ancient prompt")
	r.Say("this prompt")
	r.Reopen()
	r.Say("later")
	r.Has(r.Sent(), "THE SUMMARY", "this prompt", "recent", "later", "!ancient")
	r.Has(fmt.Sprint(r.Last().Messages), "!hm")
	r.Has(sessionlog.Markdown(r.Session.Entries()), "ancient reply", "THE SUMMARY")
}

func TestASummaryThatOverflowsIsMadeInParts(t *testing.T) {
	r := hosttest.New(t)
	r.Say("alpha " + strings.Repeat("filler ", 4000) + "omega")
	var seen string
	var summariser scripted.Step
	summariser = scripted.Func(func(req *model.Request) scripted.Step {
		if len(req.Tools) > 0 {
			return say("answered")
		}
		r.Model.Add(summariser)
		if text := req.Messages[0].Text(); len(text) < 10_000 {
			seen += text
			return say("SO FAR")
		}
		return fail(model.ErrOverflow)
	})
	r.Model.Add(fail(model.ErrOverflow), summariser)
	r.Has(r.Say("question").Text, "answered")
	r.Has(seen, "alpha", "SO FAR", "omega")
	r.Has(r.Sent(), "SO FAR", "question", "!filler")
}

func TestAHugePromptDoesNotCostASummaryEachRound(t *testing.T) {
	r := hosttest.New(t)
	r.Settings.Compaction.AutoCompactTokens = 10_000
	r.Reopen()
	r.Write("page", strings.Repeat("x", 1600))
	rounds, summaries := 0, 0
	var step scripted.Step
	step = scripted.Func(func(req *model.Request) scripted.Step {
		r.Model.Add(step)
		if len(req.Tools) == 0 {
			summaries++
		} else if rounds++; rounds < 20 {
			return sized(len(fmt.Sprint(req.Messages))/4, call("fs_read", `{"path":"page"}`))
		}
		return say("so far")
	})
	r.Model.Add(step)
	r.Say(strings.Repeat("long ", 9000))
	if summaries < 1 || summaries > 8 {
		t.Errorf("%d summaries in %d rounds", summaries, rounds)
	}
}

func TestEvenAShortSummaryIsTriedInParts(t *testing.T) {
	r := hosttest.New(t, say("old reply"), fail(model.ErrOverflow), say("HALF"), say("WHOLE"))
	r.Say("old prompt")
	r.Must(r.Session.Compact(t.Context(), ""))
	r.Say("new")
	r.Has(r.Sent(), "WHOLE", "new", "!old")
}

func TestAFailedSummaryChangesNothingAndDoesNotLoop(t *testing.T) {
	todo := sized(150_000, call("todo", `{"items":[]}`))
	r := hosttest.New(t, say("old reply"), todo, say(" \n"), todo, say("finished"))
	r.Say("old prompt")
	r.Has(r.Say("go").Text, "finished")
	r.Has(r.Sent(), "old reply")
	r.Has(r.Warnings(), "blank")

	r.Model.Add(fail(model.ErrOverflow), say("SUMMARY"), fail(model.ErrOverflow), say("never asked for"))
	if _, err := r.Try("more"); !errors.Is(err, model.ErrOverflow) {
		t.Errorf("a second overflow gave %v", err)
	}
}

func TestAPromptThatAloneOverflowsSaysSo(t *testing.T) {
	r := hosttest.New(t, fail(model.ErrOverflow))
	_, err := r.Try("huge")
	r.Has(fmt.Sprint(err), "shorten it")
}

func TestAHookWritesOrPutsOffTheSummary(t *testing.T) {
	r := hosttest.New(t)
	r.Say("old")
	veto := error(&core.Veto{Reason: "not now"})
	hook(r, "p", core.Hooks{Compaction: func(_ context.Context, _ *core.Session, c *core.Compaction) error {
		c.Summary = "BY THE HOOK"
		return veto
	}})
	r.Has(fmt.Sprint(r.Session.Compact(t.Context(), "")), "p: not now")
	veto = nil
	r.Must(r.Session.Compact(t.Context(), ""))
	r.Say("new")
	r.Has(r.Sent(), "BY THE HOOK", "new", "!old")
}

func TestASummaryThatWasCutOffReplacesNothing(t *testing.T) {
	cutOff := parts(say("The user wants to"), scripted.Step{Stop: model.StopLength})
	r := hosttest.New(t, say("Understood."), cutOff)
	r.Say("never touch billing")
	r.Has(fmt.Sprint(r.Session.Compact(t.Context(), "")), "cut off")
	r.Say("carry on")
	r.Has(r.Sent(), "never touch billing", "!The user wants to")
}
