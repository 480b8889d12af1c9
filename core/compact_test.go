package core_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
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
		if req.Aside {
			summaries++
			return say("so far")
		}
		rounds++
		if rounds < 20 {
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
	r := hosttest.New(t, say("old reply"), fail(model.ErrOverflow), fail(model.ErrOverflow), say("HALF"), say("WHOLE"))
	r.Say("old prompt here")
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

func TestAFailedSummaryIsTriedAgainOnceTheConversationHasGrown(t *testing.T) {
	todo := call("todo", `{"items":[]}`)
	r := hosttest.New(t, say("old reply"), sized(150_000, todo), say(" \n"), sized(170_000, todo), say("SUMMARY"), say("finished"))
	r.Say("old prompt")
	r.Has(r.Say("go").Text, "finished")
	r.Has(r.Sent(), "SUMMARY", "!old prompt")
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
	r := hosttest.New(t, say("Understood."), cutOff("The user wants to"))
	r.Say("never touch billing")
	r.Has(fmt.Sprint(r.Session.Compact(t.Context(), "")), "cut off")
	r.Say("carry on")
	r.Has(r.Sent(), "never touch billing", "!The user wants to")
}

func withWindow(t *testing.T, tokens int, steps ...scripted.Step) *hosttest.Fixture {
	r := hosttest.New(t, steps...)
	r.Settings.DefaultModel, r.Settings.Models = "ollama/m", map[string]config.Model{"m": {ContextWindow: tokens}}
	r.Reopen()
	return r
}

func TestASummaryRepeatsTheLastRequestAndKeepsWhatIsUnseen(t *testing.T) {
	echo := func(word string) scripted.Step { return call("bash", `{"command":"echo `+word+`$((6*7))"}`) }
	r := hosttest.New(t, say("old reply"), sized(150_000, echo("unseen")), say("SUMMARY"))
	r.Say("old prompt")
	r.Say("go")
	last, summary := r.Model.Requests()[1], r.Model.Requests()[2]
	asked := summary.Messages[len(summary.Messages)-1].Text()
	summary.Messages, summary.Aside = summary.Messages[:len(summary.Messages)-1], false
	if !reflect.DeepEqual(last, summary) || !strings.Contains(asked, "Summarise") {
		t.Errorf("got %+v\nafter %+v", summary, last)
	}
	r.Has(r.Sent(), "SUMMARY", "unseen42", "!old reply")

	r.Model.Add(echo("never"), say("FROM THE TRANSCRIPT"))
	r.Must(r.Session.Compact(t.Context(), ""))
	r.Say("next")
	r.Has(r.Sent(), "FROM THE TRANSCRIPT", "!unseen42", "!never")
}

func TestResultsThatAloneOverflowAreShortenedAndCanBeReadWhole(t *testing.T) {
	var reads []scripted.Step
	for n := range 8 {
		reads = append(reads, call("bash", fmt.Sprintf(`{"command":"seq -f 'file%d-line%%g' 800"}`, n)))
	}
	r := withWindow(t, 16_000, parts(reads...))
	r.Say("go")
	if requests := r.Model.Requests(); len(requests) != 2 || requests[1].Tokens() > 12_000 {
		t.Errorf("%d requests, the last of %d tokens", len(requests), new(r.Last()).Tokens())
	}
	r.Has(r.Sent(), "file0-line1\n", "saved in", "file7-line800", "!file3-line400")
	r.Has(sessionlog.Markdown(r.Session.Entries()), "file3-line400")
}

func TestTheWorkingStateOutlastsEverySummary(t *testing.T) {
	r := hosttest.New(t, parts(
		call("skill", `{"name":"small"}`), call("skill", `{"name":"large"}`), call("todo", `{"items":[{"text":"polish the doorknob"}]}`),
		call("fs_write", `{"path":"made.txt","content":"x"}`), call("bash", `{"command":"sleep 600","background":true}`),
	), say("ok"), say("FIRST"), say("ok"), say("SECOND"))
	r.Settings.Compaction.AutoCompactTokens = 30_000
	r.Reopen()
	skill := func(name, body string) core.Skill {
		return core.Skill{Name: name, Description: "A skill", Body: func() (string, error) { return body, nil }}
	}
	r.Mount(&core.Extension{Name: "p", Skills: []core.Skill{skill("small", "RULE marmalade"), skill("large", strings.Repeat("bulk ", 8000))}})
	for range 2 {
		r.Say("go")
		r.Must(r.Session.Compact(t.Context(), ""))
	}
	r.Say("next")
	r.Has(r.Sent(), "SECOND", "[ ] polish the doorknob", "job1: sleep 600", "first: made.txt", "RULE marmalade", "!bulk")
	r.Has(r.Sent(), `"large"}. Load it again`)
}

func TestAClearedResultCanBeHadBackAndStaysClearedOnResume(t *testing.T) {
	r := withWindow(t, 1_000_000)
	r.Settings.Compaction.ClearResultsTokens = 20_000
	r.Reopen()
	for n := range 8 {
		r.Model.Add(call("bash", fmt.Sprintf(`{"command":"seq -f 'run%d-line%%g' 1000"}`, n)))
	}
	r.Say("go")
	before := r.Last().Messages
	note := regexp.MustCompile(`read lines (\d+)-\d+ of (.*)\]`).FindStringSubmatch(before[4].Text())
	if note == nil {
		t.Fatalf("the second result is %.100q", before[4].Text())
	}
	r.Reopen()
	r.Model.Add(call("fs_read", fmt.Sprintf(`{"path":%q,"offset":%s,"limit":1}`, note[2], note[1])))
	r.Say("again")
	after := r.Last().Messages
	r.Has(after[len(after)-1].Text(), "run1-line1\n")
	if !reflect.DeepEqual(after[:len(before)], before) {
		t.Error("the conversation's beginning changed again")
	}
}

func TestAConversationStaysUnderTheDearerTier(t *testing.T) {
	for limit, want := range map[int]string{0: "SUMMARY", 900_000: "old reply"} {
		r := hosttest.New(t, sized(260_000, say("old reply")), say("SUMMARY"))
		r.Settings.DefaultModel, r.Settings.Compaction.AutoCompactTokens = "openai/gpt-6.1-sol", limit
		r.Reopen()
		r.Say("old prompt")
		r.Say("next")
		r.Has(r.Sent(), want)
	}
}

func TestTheFocusOfASummaryPassesInputTransforms(t *testing.T) {
	r := hosttest.New(t, say("one"), say("the summary"))
	r.Mount(&core.Extension{Name: "redact", Hooks: core.Hooks{Input: func(_ context.Context, _ *core.Session, in *core.Input) error {
		in.Text = strings.ReplaceAll(in.Text, "hunter2", "[removed]")
		return nil
	}}})
	r.Say("go")
	r.Must(r.Session.Compact(t.Context(), "keep hunter2"))
	r.Has(r.Sent(), "keep [removed]", "!hunter2")
}
