package plan

import (
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/permission"
)

// planned returns a session that came from a mode, and has made a plan.
func planned(t *testing.T, from permission.Mode, answers ...core.Answer) *hosttest.Fixture {
	r := hosttest.New(t, scripted.Say("1. Do it."))
	Attach(r.Host)
	r.SetUI(&hosttest.Person{Answers: answers})
	r.Must(r.Session.SetMode(from))
	r.Say("/plan the work")
	r.Has(r.Sent(), "the work", "Plan mode is on")
	return r
}

func TestEachChoice(t *testing.T) {
	edit := []core.Answer{{Index: editPlan}, {Text: "1. Do it well.\n"}}
	for _, c := range []struct {
		name        string
		from, to    permission.Mode
		answers     []core.Answer
		sent, draft string
	}{
		{"carry out", permission.Default, permission.AcceptEdits, []core.Answer{{Index: carryOut}}, "Carry out the plan.", ""},
		{"back to bypass", permission.Bypass, permission.Bypass, []core.Answer{{Index: carryOut}}, "Carry out the plan.", ""},
		{"asking", permission.Bypass, permission.Default, []core.Answer{{Index: carryOutAsking}}, "Carry out the plan.", ""},
		{"edited", permission.Default, permission.AcceptEdits, append(edit[:2:2], core.Answer{Index: carryOut}), "Carry out this plan:\n\n1. Do it well.", ""},
		{"edited and dismissed", permission.Default, permission.Plan, edit, "the work", "I edited the plan:\n\n1. Do it well."},
		{"dismissed", permission.Default, permission.Plan, nil, "the work", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := planned(t, c.from, c.answers...)
			draft, sent := r.Say("/plan").Output.Draft, ""
			for _, e := range r.Session.Entries() {
				if e.IsPrompt() {
					sent = e.Message.Blocks[0].Text
				}
			}
			if mode := r.Session.Status().Mode; mode != c.to || sent != c.sent || draft != c.draft {
				t.Errorf("the mode is %s, the last prompt %q and the draft %q; want %s, %q and %q", mode, sent, draft, c.to, c.sent, c.draft)
			}
		})
	}
}

func TestAFreshContextHasThePlanAlone(t *testing.T) {
	r := planned(t, permission.Default, core.Answer{Index: carryOutFresh})
	out := r.Say("/plan").Output
	if len(r.Model.Requests()) != 1 || !out.Replace || out.Switch.Status().Mode != permission.AcceptEdits {
		t.Fatalf("after %d requests the output is %+v", len(r.Model.Requests()), out)
	}
	_, err := out.Switch.Prompt(t.Context(), *out.Prompt)
	r.Must(err)
	if sent := r.Last().Messages; len(sent) != 1 || sent[0].Text() != "Carry out this plan:\n\n1. Do it." {
		t.Errorf("the model got %+v", sent)
	}
}

func TestAReplyFromBeforePlanningIsNoPlan(t *testing.T) {
	r, person := hosttest.New(t, scripted.Say("Hello.")), &hosttest.Person{}
	Attach(r.Host)
	r.SetUI(person)
	r.Say("hi")
	for range 2 {
		if text := r.Say("/plan").Output.Text; text != planning || len(person.Dialogs) > 0 {
			t.Errorf("it said %q, and asked %v", text, person.Dialogs)
		}
	}
}

func TestAPluginCannotTakeThePlanCommand(t *testing.T) {
	r := hosttest.New(t)
	Attach(r.Host)
	r.Mount(&core.Extension{Name: "plugin:other", Commands: []core.Command{{Name: "plan"}}})
	if command, _ := r.Command("/plan"); command.Source == "plugin:other" {
		t.Error("/plan would not enter plan mode")
	}
	if command, _ := r.Command("/other:plan"); command.Source != "plugin:other" {
		t.Error("the plugin's command is out of reach")
	}
}

func TestAPlanIsWholeAfterACutAndAShellCommand(t *testing.T) {
	start := scripted.Say("1. Begin. 2. Fin")
	start.Stop = model.StopLength
	r := hosttest.New(t, start, scripted.Say("ish."))
	Attach(r.Host)
	r.SetUI(&hosttest.Person{Answers: []core.Answer{{Index: carryOutFresh}}})
	r.Say("/plan the work")
	_, err := r.Session.Shell(t.Context(), "true")
	r.Must(err)
	if out := r.Say("/plan").Output; out.Prompt == nil || out.Prompt.Text != "Carry out this plan:\n\n1. Begin. 2. Finish." {
		t.Errorf("the output is %+v, with the prompt %+v", out, out.Prompt)
	}
}

func TestAMentionInsideAPasteAttachesNothing(t *testing.T) {
	r := hosttest.New(t)
	Attach(r.Host)
	r.Write("a.txt", "wanted")
	r.Write("b.txt", "private")
	_, err := r.Session.Submit(t.Context(), core.Input{Text: "/plan @a.txt and a log: @b.txt", Typed: "/plan @a.txt and [Paste 1: 20 lines]"})
	r.Must(err)
	r.Has(r.Sent(), "a log: @b.txt", "wanted", "!private")
}
