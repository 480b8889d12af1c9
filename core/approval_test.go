package core_test

import (
	"context"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/permission"
)

// approver answers each approval with a function.
type approver func(context.Context) (core.Verdict, error)

func (f approver) Approve(ctx context.Context, _ core.Approval) (core.Verdict, error) { return f(ctx) }

func (approver) Ask(context.Context, core.Dialog) (core.Answer, error) {
	return core.Answer{}, core.ErrCancelled
}

func writeCall(path string) scripted.Step {
	return call("fs_write", `{"path":"`+path+`","content":"x"}`)
}

func TestARuleForTheSessionEndsWithIt(t *testing.T) {
	r := hosttest.New(t, writeCall("a"), writeCall("a"), say("done"), writeCall("a"))
	person := &hosttest.Person{Verdict: core.ForSession}
	r.SetUI(person)
	r.Must(r.Session.SetMode(permission.Default))
	r.Say("go")
	if len(person.Approvals) != 1 || len(r.SavedRules().Texts()) != 0 {
		t.Errorf("asked %d times and saved %q, want one question and no saved rule", len(person.Approvals), r.SavedRules().Texts())
	}
	other, err := r.NewSession(&core.SessionOptions{Mode: permission.Default})
	r.Must(err)
	_, err = other.Prompt(t.Context(), core.Input{Text: "go"})
	r.Must(err)
	if len(person.Approvals) != 2 {
		t.Errorf("asked %d times, want another question in another session", len(person.Approvals))
	}
}

func TestARedirectSkipsTheRestOfTheReply(t *testing.T) {
	r := hosttest.New(t, scripted.Parts(writeCall("a"), writeCall("b")), writeCall("c"))
	verdicts := []core.Verdict{core.Redirect, core.Once}
	r.SetUI(approver(func(ctx context.Context) (core.Verdict, error) {
		verdict := verdicts[0]
		verdicts = verdicts[1:]
		if verdict == core.Redirect {
			core.SessionFrom(ctx).Steer(core.Input{Text: "write c instead"})
		}
		return verdict, nil
	}))
	r.Must(r.Session.SetMode(permission.Default))
	r.Say("go")
	r.Has(r.Sent(), "the user refused", "asked for something else", "write c instead")
	r.Has(r.Read("a")+r.Read("b")+r.Read("c"), "(missing)(missing)x")
}

func TestAChangeOfModeSettlesAQuestion(t *testing.T) {
	for mode, want := range map[permission.Mode]string{permission.AcceptEdits: "x", permission.Plan: "(missing)"} {
		r := hosttest.New(t, writeCall("a"))
		r.SetUI(approver(func(ctx context.Context) (core.Verdict, error) {
			r.Must(r.Session.SetMode(mode))
			<-ctx.Done()
			return core.Refuse, ctx.Err()
		}))
		r.Must(r.Session.SetMode(permission.Default))
		r.Say("go")
		if got := r.Read("a"); got != want {
			t.Errorf("after a switch to %s the file is %q, want %q", mode, got, want)
		}
	}
}
