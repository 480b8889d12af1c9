package commands_test

import (
	"fmt"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/internal/feature/commands"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
)

func fixture(t *testing.T, steps ...scripted.Step) *hosttest.Fixture {
	r := hosttest.New(t, steps...)
	commands.Attach(r.Host)
	return r
}

func TestSettings(t *testing.T) {
	r := fixture(t)
	r.Has(r.Say("/mode").Output.Text, "Mode: `bypass`", "- `plan`")
	_, err := r.Try("/effort lots")
	r.Has(fmt.Sprint(err), "minimal, low")
	r.SetUI(&hosttest.Person{Answers: []core.Answer{{Index: 0}}})
	for _, line := range []string{"/mode", "/effort High", "/model anthropic/claude-opus-5", "/effort"} {
		r.Say(line)
	}
	next := r.Say("/new second").Output.Switch.Status()
	r.Has(fmt.Sprintln(next.Title, next.Model, next.Effort, next.Mode), "second anthropic/claude-opus-5 high plan")
}

func TestLoginLeadsToAModel(t *testing.T) {
	r := fixture(t)
	person := &hosttest.Person{Answers: []core.Answer{{Text: "a-key"}}}
	r.SetUI(person)
	r.Say("/login anthropic")
	if err := r.Providers().Check("anthropic"); err != nil || person.Dialogs[0].Kind != core.Secret {
		t.Error(err, person.Dialogs)
	}
}

func TestSessions(t *testing.T) {
	r := fixture(t)
	r.Say("about apples")
	r.Say("/rename Fruit")
	first := r.Session
	r.Session = r.Say("/fork").Output.Switch
	r.Say("about pears")
	r.Say("/export talk.md")
	r.Has(r.Read("talk.md"), "## User", "about apples", "## kcode", "done", "about pears")
	_, err := r.Try("/export talk.md")
	r.Has(fmt.Sprint(err), "exists")
	r.SetUI(&hosttest.Person{Answers: []core.Answer{{Index: 0}}})
	if r.Say("/resume fruit").Output.Switch != first || r.Say("/resume").Output.Switch != first {
		t.Error("/resume did not return to the first session")
	}
}

func TestTheCostSaysWhatItLeavesOut(t *testing.T) {
	r := fixture(t)
	r.Settings.Models = map[string]config.Model{"openai/free": {InputPrice: new(0.0), OutputPrice: new(0.0)}}
	r.Reopen()
	commands.Attach(r.Host)
	for _, c := range []struct {
		model string
		usage []model.Usage
		want  string
	}{
		{"openai/free", []model.Usage{{Input: 5}}, "| $0.0000 |"},
		{"openai/free", []model.Usage{{Input: 5, Unpriced: true}}, "| unknown;"},
		{"openai/free", []model.Usage{{Input: 5, Unpriced: true}, {Input: 5, Cost: 1}}, "| $1.0000, and an unknown amount"},
		// As stored without the mark, for a model that has no price, and for one that has got one since.
		{"openai/unheard-of", []model.Usage{{Input: 5}}, "| unknown;"},
		{"openai/gpt-4o", []model.Usage{{Input: 5}, {Input: 5, Cost: 1}}, "| $1.0000, and an unknown amount"},
	} {
		var err error
		r.Session, err = r.Session.NewLike("")
		r.Must(err)
		r.Must(r.Session.SetModel(c.model))
		for _, usage := range c.usage {
			r.Model.Add(scripted.Parts(scripted.Say("ok"), scripted.Step{Usage: usage}))
			r.Say("go")
		}
		r.Has(r.Say("/cost").Output.Text, c.want)
	}
}

func TestReports(t *testing.T) {
	job := scripted.Parts(scripted.Call("bash", `{"command":"sleep 600 | cat","background":true}`), scripted.Step{Usage: model.Usage{Input: 1_234_005, Cost: 1.5}})
	r := fixture(t, job)
	r.Settings.Compaction.AutoCompactTokens, r.Settings.Permissions.Deny = 1<<30, []string{"bash(rm *)"}
	r.Reopen()
	commands.Attach(r.Host)
	r.Say("serve")
	r.Has(r.Say("/cost").Output.Text, "$1.5000", "1,23")
	r.Has(r.Say("/jobs").Output.Text, "running", "`sleep 600 \\| cat`")
	r.Has(r.Say("/tools").Output.Text, "`fs_edit` | builtin")
	r.Has(r.Say("/permissions").Output.Text, "not trusted", "`bash(rm *)` | deny")
	r.Has(r.Say("/help").Output.Text, "`/compact [FOCUS]`", "/jobs")
}

func TestEveryChoiceIsAnArgumentThatWorks(t *testing.T) {
	r := fixture(t)
	r.Say("about apples")
	r.Session = r.Say("/new").Output.Switch
	r.Must(r.Providers().Login("anthropic", "a-key"))
	for _, name := range []string{"/model", "/effort", "/mode", "/output-style", "/resume"} {
		command, _ := r.Command(name)
		choices := command.Choices(r.Session)
		if len(choices) == 0 {
			t.Errorf("%s has no choices", name)
		}
		for _, choice := range choices {
			r.Say(name + " " + choice.Label)
		}
	}
}

func TestLoginNamesAnUnknownProviderBeforeItAsks(t *testing.T) {
	r := fixture(t)
	person := &hosttest.Person{}
	r.SetUI(person)
	if _, err := r.Try("/login nowhere"); err == nil || len(person.Dialogs) > 0 {
		t.Error(err, person.Dialogs)
	}
}

func TestLoginSaysWhenAnotherKeyWins(t *testing.T) {
	r := fixture(t)
	r.Settings.Providers = map[string]config.Provider{"anthropic": {APIKeyCommand: "echo key"}}
	r.Reopen()
	commands.Attach(r.Host)
	r.SetUI(&hosttest.Person{Answers: []core.Answer{{Text: "a-key"}}})
	r.Say("/login anthropic")
	r.Has(r.Warnings(), "not used while api_key_command is set")
}
