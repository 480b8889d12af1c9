package core_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
)

func cutOff(text string) scripted.Step {
	return parts(say(text), scripted.Step{Stop: model.StopLength})
}

func TestTheAnswerIsWholeAlsoAfterAResume(t *testing.T) {
	open, empty := call("todo", `{"items":[{"text":"polish"}]}`), scripted.Step{}
	for name, c := range map[string]struct {
		steps []scripted.Step
		want  string
	}{
		"continued":              {[]scripted.Step{cutOff("one, "), cutOff("tw"), empty, say("o")}, "one, two"},
		"cut off, then worked":   {[]scripted.Step{cutOff("I will"), call("bash", `{"command":"true"}`), say("final")}, "final"},
		"empty at first":         {[]scripted.Step{empty, empty, say("late")}, "late"},
		"reminded, and stands":   {[]scripted.Step{open, say("the answer"), say("Done.")}, "the answer"},
		"reminded, and silent":   {[]scripted.Step{open, say("the answer"), empty}, "the answer"},
		"reminded, and added to": {[]scripted.Step{open, say("the answer"), open, cutOff("and "), say("more")}, "the answer\n\nand more"},
	} {
		r := hosttest.New(t, c.steps...)
		result, err := r.Session.Prompt(t.Context(), core.Input{Text: "go", Unattended: true})
		r.Must(err)
		r.Reopen()
		again, err := r.Session.Prompt(t.Context(), core.Input{})
		if result.Text != c.want || again.Text != c.want || err != nil || len(r.Model.Requests()) != len(c.steps) {
			t.Errorf("%s: got %q, and then %q, %v, in %d requests", name, result.Text, again.Text, err, len(r.Model.Requests()))
		}
	}
}

func TestAReplyThatNeverEndsOrNeverComesFails(t *testing.T) {
	r := hosttest.New(t, slices.Repeat([]scripted.Step{cutOff("x")}, 6)...)
	result, err := r.Try("go")
	r.Has(fmt.Sprint(result.Text, err), "xxxxxx", "output limit 6 times")
	r.Model.Add(say("y"))
	result, err = r.Session.Prompt(t.Context(), core.Input{})
	r.Has(fmt.Sprint(result.Text, err), "xxxxxxy<nil>")

	r = hosttest.New(t, call("bash", `{"command":"true"}`), scripted.Step{}, scripted.Step{}, say(" \n"))
	_, err = r.Try("go")
	r.Has(fmt.Sprint(err), "empty 3 times")
}

func TestJSONCanBeContinuedAndOutlastsAReminder(t *testing.T) {
	r := hosttest.New(t, call("todo", `{"items":[{"text":"polish"}]}`), cutOff(`{"a":`), say(`1}`))
	result, err := r.Session.Prompt(t.Context(), core.Input{Text: "go", Schema: []byte(`{"type":"object"}`), Unattended: true})
	if err != nil || string(result.Structured) != `{"a":1}` || r.Model.Requests()[2].Schema != nil {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestAReplyIsNotHeldToOnlyAPartOfItsSchema(t *testing.T) {
	for _, schema := range []string{`{"pattern":"^a(?<!b)$"}`, `{"patternProperties":{"(a)\\1":false}}`} {
		r := hosttest.New(t, say(`"anything"`))
		_, err := r.Session.Prompt(t.Context(), core.Input{Text: "go", Schema: []byte(schema)})
		if err == nil || len(r.Model.Requests()) > 0 {
			t.Fatalf("%s was taken", schema)
		}
		r.Has(err.Error(), "cannot be checked", "RE2")
	}
}

func TestOnlyAModelThatIsAloneIsToldSoAndReminded(t *testing.T) {
	work := parts(call("todo", `{"items":[{"text":"polish"},{"text":"sweep","status":"done"}]}`), call("bash", `{"command":"sleep 600","background":true}`))
	r := hosttest.New(t, work, say("answer"))
	r.Say("go")
	r.Has(r.Sent(), "!Nobody is here", "!Before you stop")

	r = hosttest.New(t, work, say("answer"), say("done"), say("second"), work, say("last"))
	for _, in := range []core.Input{{}, {}, {MaxRounds: 2}} { // Old work, and a turn at its limit, get no reminder.
		in.Text, in.Unattended = "go", true
		_, err := r.Session.Prompt(t.Context(), in)
		r.Must(err)
	}
	reminded := r.Model.Requests()[2].Messages
	r.Has(reminded[len(reminded)-1].Text(), "polish", "!sweep", "job1: sleep 600")
	if sent := r.Sent(); strings.Count(sent, "Nobody is here") != 1 || strings.Count(sent, "Before you stop") != 1 {
		t.Error(sent)
	}
}

func TestRepeatsBringARemarkAndThenAStop(t *testing.T) {
	bash := func(command string) scripted.Step { return call("bash", fmt.Sprintf(`{"command":%q}`, command)) }
	read := call("fs_list", `{}`)
	for name, c := range map[string]struct {
		cycle    []scripted.Step
		requests int
		remark   string
	}{
		"a failing command":          {[]scripted.Step{bash("false")}, 10, "failed 3 times"},
		"two in turn, and a look":    {[]scripted.Step{bash("false"), bash("exit 2"), read}, 28, "failed 3 times"},
		"with its keys in any order": {[]scripted.Step{call("fs_read", `{"path":"x","limit":1}`), call("fs_read", `{"limit":1,"path":"x"}`)}, 10, "failed 3 times"},
		"with a change between":      {[]scripted.Step{bash("false"), bash("true")}, 25, "!same call"},
		"with other output":          {[]scripted.Step{bash("echo >>n; wc -l n; false")}, 13, "failed 10 times"},
		"a success":                  {[]scripted.Step{read}, 13, "with the same result"},
	} {
		r := hosttest.New(t, slices.Repeat(c.cycle, 12)...)
		_, err := r.Try("go")
		if got := len(r.Model.Requests()); got != c.requests || (err != nil) != (got <= 12*len(c.cycle)) {
			t.Errorf("%s: %v after %d requests", name, err, got)
		}
		r.Has(r.Sent(), c.remark)
	}
}

func TestNewsAfterAReminderDoesNotDisplaceTheAnswer(t *testing.T) {
	r := hosttest.New(t, call("todo", `{"items":[{"text":"polish"}]}`), say("the answer"))
	r.Model.Add(scripted.Func(func(*model.Request) scripted.Step {
		r.Session.Inject(core.Input{Source: "subagent:a", Text: "a report"})
		return call("fs_list", `{}`)
	}))
	result, err := r.Session.Prompt(t.Context(), core.Input{Text: "go", Unattended: true})
	r.Must(err)
	r.Has(r.Sent(), "a report")
	r.Has(result.Text, "the answer", "!done")
}

func TestAReplyThatTheServerDroppedBringsTheToolsNames(t *testing.T) {
	r := hosttest.New(t, scripted.Step{Usage: model.Usage{Input: 100, Output: 30}})
	r.Say("go")
	r.Has(r.Sent(), "could not be read", "fs_read")
}

func TestAnAnswerThatIsRepeatedAfterAReminderIsGivenOnce(t *testing.T) {
	r := hosttest.New(t, call("todo", `{"items":[{"text":"polish"}]}`), say("It is 42."), say("It is 42.\n"))
	result, err := r.Session.Prompt(t.Context(), core.Input{Text: "go", Unattended: true})
	if err != nil || result.Rounds != 3 || result.Text != "It is 42." {
		t.Errorf("got %+v, %v", result, err)
	}
}
