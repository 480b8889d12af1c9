package ask_test

import (
	"slices"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/feature/ask"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
)

func TestTheModelHearsEachKindOfAnswer(t *testing.T) {
	const options = `"options":[{"label":"Postgres","description":"A server"},{"label":"SQLite"}]`
	r := hosttest.New(t, scripted.Call("ask_user", `{"questions":[{"question":"One?",`+options+`},
		{"question":"Several?","multiSelect":true,`+options+`},{"question":"Own?",`+options+`},{"question":"Name?"},
		{"question":"Dismissed?",`+options+`},{"question":"Never asked?"}]}`))
	ask.Attach(r.Host)
	person := &hosttest.Person{Answers: []core.Answer{{Index: 1}, {Indexes: []int{0, 1}, Text: "Redis"}, {Index: -1, Text: "none"}, {Text: "shop"}}}
	r.SetUI(person)
	r.Say("go")
	r.Has(r.Sent(), "One? → SQLite", "Several? → Postgres, SQLite", "Redis", "Own? →", "none", "Name? →", "shop", "dismissed the question")
	if d := person.Dialogs; len(d) != 5 || !d[1].Multiple || !d[0].Other || d[0].Items[0].Detail != "A server" || d[3].Kind != core.Line {
		t.Errorf("the dialogs were %+v", d)
	}
}

func TestItIsOfferedOnlyWhereSomebodyCanAnswer(t *testing.T) {
	r := hosttest.New(t)
	ask.Attach(r.Host)
	offered := func(s *core.Session, in core.Input) bool {
		in.Text = "go"
		_, err := s.Prompt(t.Context(), in)
		r.Must(err)
		return slices.ContainsFunc(r.Last().Tools, func(spec model.ToolSpec) bool { return spec.Name == "ask_user" })
	}
	child, err := r.NewSession(&core.SessionOptions{Parent: r.Session})
	r.Must(err)
	got := []bool{offered(r.Session, core.Input{})}
	r.SetUI(&hosttest.Person{})
	got = append(got, offered(r.Session, core.Input{}), offered(r.Session, core.Input{Unattended: true}), offered(child, core.Input{}))
	if want := []bool{false, true, false, false}; !slices.Equal(got, want) {
		t.Errorf("with nobody, a person, a hook's turn and a subagent it is offered %v, want %v", got, want)
	}
}

func TestBadQuestionsAreExplained(t *testing.T) {
	r := hosttest.New(t, scripted.Call("ask_user", `{"questions":[{"question":"Q","options":[{"label":" "}]}]}`))
	ask.Attach(r.Host)
	r.SetUI(&hosttest.Person{})
	r.Say("go")
	r.Has(r.Sent(), "an option of question 1 has no label")
}
