package core_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/tool"
)

const writeA = `{"path":"a","content":"new"}`

func TestHooksRunInTheOrderThatTheyAreListed(t *testing.T) {
	r := hosttest.New(t, call("fs_write", writeA))
	r.Must(r.Session.SetMode(permission.Default))
	var ran []string
	note := func(format string, args ...any) error {
		ran = append(ran, fmt.Sprintf(format, args...))
		return nil
	}
	hook(r, "p", core.Hooks{
		SessionStart: func(_ context.Context, _ *core.Session, resumed bool) (string, error) {
			return "from the start", note("start resumed=%v", resumed)
		},
		Input:      func(context.Context, *core.Session, *core.Input) error { return note("input") },
		Offer:      func(context.Context, *core.Session, *core.Offer) error { return note("offer") },
		TurnStart:  func(context.Context, *core.Session) error { return note("turn") },
		Gate:       func(_ context.Context, c *tool.Call) error { return note("gate %s", c.Effects[0].Kind) },
		Permission: func(context.Context, tool.Call) (bool, error) { return true, note("permission") },
		ToolStart:  func(context.Context, tool.Call) error { return note("tool") },
		FileChange: func(_ context.Context, _ tool.Call, change core.FileChange) error {
			return note("change %s %s", filepath.Base(change.Path), r.Read("a"))
		},
		ToolResult: func(_ context.Context, _ tool.Call, result *tool.Result) error {
			return note("result %s", result.Changes[0].After)
		},
		Review: func(_ context.Context, _ *core.Session, review core.Review) (string, error) {
			return "", note("review %d", review.Number)
		},
		TurnEnd:    func(context.Context, *core.Session) error { return note("turn end") },
		SessionEnd: func(context.Context, *core.Session) error { return note("end") },
	})
	r.Say("go")
	r.Has(r.Sent(), "go", "from the start")
	r.Must(r.Session.Close())
	r.Must(r.Session.Close())
	want := []string{
		"start resumed=false", "input", "offer", "turn", "gate write", "permission", "tool",
		"change a (missing)", "result new", "review 1", "turn end", "end",
	}
	if !slices.Equal(ran, want) {
		t.Errorf("ran  %q\nwant %q", ran, want)
	}
}

func TestASessionStartsOnceInEachProcess(t *testing.T) {
	r := hosttest.New(t)
	var starts []bool
	hooks := core.Hooks{SessionStart: func(_ context.Context, _ *core.Session, resumed bool) (string, error) {
		starts = append(starts, resumed)
		return "", nil
	}}
	for range 2 {
		hook(r, "p", hooks)
		r.Say("one")
		r.Say("two")
		r.Reopen()
	}
	if want := []bool{false, true}; !slices.Equal(starts, want) {
		t.Errorf("resumed was %v, want %v", starts, want)
	}
}

func TestAGatesQuestionIsAskedInBypassAndNoHookAnswersIt(t *testing.T) {
	r := hosttest.New(t, call("fs_write", writeA), scripted.Say("no"), call("fs_write", writeA))
	hook(r, "careful", core.Hooks{
		Gate:       func(context.Context, *tool.Call) error { return &core.Question{Reason: "billing"} },
		Permission: func(context.Context, tool.Call) (bool, error) { return true, nil },
	})
	r.Say("with nobody there")
	r.Has(r.Sent(), "careful: billing")
	r.Has(r.Read("a"), "(missing)")

	person := &hosttest.Person{Verdict: core.Once}
	r.SetUI(person)
	r.Say("with somebody")
	r.Has(r.Read("a"), "new")
	if a := person.Approvals; len(a) != 1 || a[0].Reason != "careful: billing" || a[0].Rules != nil {
		t.Errorf("asked %+v, want one question with the gate's reason and no rule to save", a)
	}
}

func TestAPermissionHookCannotLiftADenyRuleOrAnothersVeto(t *testing.T) {
	r := hosttest.New(t)
	r.Settings.Permissions.Mode = "default"
	r.Settings.Permissions.Deny = []string{"fs_write(a)"}
	r.Reopen()
	hook(r, "a", core.Hooks{Permission: func(context.Context, tool.Call) (bool, error) { return true, nil }})
	hook(r, "b", core.Hooks{Permission: func(_ context.Context, c tool.Call) (bool, error) {
		if filepath.Base(c.Effects[0].Target) == "b" {
			return false, &core.Veto{Reason: "not b"}
		}
		return false, nil
	}})
	for name, denied := range map[string]bool{"a": true, "b": true, "c": false} {
		result := r.Call(t.Context(), tool.Call{Name: "fs_write", Args: fmt.Appendf(nil, `{"path":%q,"content":""}`, name)})
		if result.Denied != denied {
			t.Errorf("writing %s gave %q, want denied to be %v", name, result.Text, denied)
		}
	}
}

func TestAFileChangeHookFailsClosed(t *testing.T) {
	for name, fail := range map[string]func() error{
		"error": func() error { return errors.New("no room") },
		"panic": func() error { panic("no room") },
	} {
		t.Run(name, func(t *testing.T) {
			r := hosttest.New(t)
			hook(r, "p", core.Hooks{FileChange: func(context.Context, tool.Call, core.FileChange) error { return fail() }})
			r.Has(r.Call(t.Context(), tool.Call{Name: "fs_write", Args: []byte(writeA)}).Text, "no room")
			r.Has(r.Read("a"), "(missing)")
		})
	}
}

func TestAPanicInAnOfferHookFailsOpen(t *testing.T) {
	r := hosttest.New(t)
	hook(r, "p", core.Hooks{Offer: func(_ context.Context, _ *core.Session, offer *core.Offer) error { panic(offer.Model.Name) }})
	_, err := r.Session.Prompt(t.Context(), core.Input{Text: "go", Model: "this/turns"})
	r.Must(err)
	r.Has(r.Warnings(), "p: its offer hook failed", "this/turns")
}

func TestReviewsAreBounded(t *testing.T) {
	r := hosttest.New(t)
	hook(r, "p", core.Hooks{Review: func(context.Context, *core.Session, core.Review) (string, error) { return "again", nil }})
	if rounds := r.Say("go").Rounds; rounds != 101 || strings.Count(r.Warnings(), "100 times") != 1 {
		t.Errorf("the turn took %d rounds, want 101, and warned %q", rounds, r.Warnings())
	}
}
