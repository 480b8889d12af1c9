package headless_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/headless"
	"kcode.invalid/kcode.git/core/internal/feature/subagent"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
)

// runWithLaterNote makes a run in which a note arrives after the first turn.
func runWithLaterNote(t *testing.T, r *hosttest.Fixture, in core.Input) error {
	r.Mount(&core.Extension{Name: "test", Hooks: core.Hooks{SessionStart: func(_ context.Context, s *core.Session, _ bool) (string, error) {
		if s != r.Session { // a subagent's session would be woken too, unless it had closed by then
			return "", nil
		}
		release := r.Hold()
		go func() {
			defer release()
			if s.WhenIdle(t.Context()) == nil {
				s.Inject(core.Input{Source: "subagent:explore", Text: "The report."})
			}
		}()
		return "", nil
	}}})
	return headless.Printer{Stdout: io.Discard, Stderr: io.Discard}.Run(t.Context(), r.Session, headless.Job{Input: in})
}

func TestALaterTurnThatFailsFailsTheRun(t *testing.T) {
	r := hosttest.New(t, scripted.Say("Started."), scripted.Fail(errors.New("the service is down")))
	r.Has(fmt.Sprint(runWithLaterNote(t, r, core.Input{Text: "go"})), "subagent:explore", "the service is down")
}

func TestALaterTurnSharesTheBoundOnRounds(t *testing.T) {
	list := scripted.Call("fs_list", `{}`)
	r := hosttest.New(t, scripted.Say("Started."), scripted.Call("subagent", `{"prompt":"look","background":true}`), list, list, scripted.Say("Free."))
	subagent.Attach(r.Host)
	r.Has(fmt.Sprint(runWithLaterNote(t, r, core.Input{Text: "go", MaxRounds: 2})), "limit of 2 rounds")
	if n := len(r.Model.Requests()); n != 4 {
		t.Errorf("%d requests, want 2 of the session and 2 of its subagent", n)
	}
	r.Has(r.Say("after the run").Text, "Free.")
}

func TestTheOutcomeHoldsTheWorkOfASubagentInTheBackground(t *testing.T) {
	r := hosttest.New(t)
	r.Settings.Permissions.Deny = []string{"fs_write"}
	r.Reopen()
	subagent.Attach(r.Host)
	answer := func(req *model.Request) scripted.Step {
		switch last := req.Messages[len(req.Messages)-1].Text(); {
		case strings.HasPrefix(last, "go"):
			return scripted.Call("subagent", `{"prompt":"look","background":true}`)
		case strings.HasPrefix(last, "Started"):
			return scripted.Say("Sent.")
		case strings.HasPrefix(last, "look"):
			if err := r.Session.WhenIdle(t.Context()); err != nil {
				return scripted.Fail(err)
			}
			return scripted.Call("fs_write", `{"path":"a","content":""}`)
		case strings.Contains(last, "FINDINGS"):
			return scripted.Say("The answer.")
		}
		return scripted.Say("FINDINGS")
	}
	step := scripted.Parts(scripted.Func(answer), scripted.Step{Usage: model.Usage{Input: 2, Output: 1, Cost: 0.5, Unpriced: true}})
	r.Model.Add(slices.Repeat([]scripted.Step{step}, 5)...)
	var out strings.Builder
	printer := headless.Printer{Format: headless.JSON, Stdout: &out, Stderr: io.Discard}
	r.Must(printer.Run(t.Context(), r.Session, headless.Job{Input: core.Input{Text: "go"}}))
	r.Has(out.String(), `"result":"Sent.\n\nThe answer."`, `"output_tokens":5,"cost_usd":2.5,"unpriced":true`, `"denials":[{"tool":"fs_write"`)
}
