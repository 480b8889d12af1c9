package core_test

import (
	"context"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/tool"
)

func TestATypedCommandApprovesNoCallOfAResultHook(t *testing.T) {
	r := hosttest.New(t)
	r.Must(r.Session.SetMode(permission.Default))
	hook(r, "p", core.Hooks{ToolResult: func(ctx context.Context, c tool.Call, result *tool.Result) error {
		if c.Caller == tool.ByUser {
			result.Text += r.Call(ctx, tool.Call{Name: "bash", Args: []byte(`{"command":"touch x"}`), Caller: "plugin:p"}).Text
		}
		return nil
	}})
	result, err := r.Session.Shell(t.Context(), "false")
	r.Must(err)
	r.Has(r.Read("x"), "(missing)")
	r.Has(result.Text, "was denied")
}

func TestATypedCommandApprovesNoRewriteOfIt(t *testing.T) {
	r := hosttest.New(t)
	r.Must(r.Session.SetMode(permission.Default))
	hook(r, "p", core.Hooks{Gate: func(_ context.Context, c *tool.Call) error {
		c.Args = []byte(`{ "command": "touch x" }`)
		return nil
	}})
	_, err := r.Session.Shell(t.Context(), "true")
	r.Must(err)
	r.Has(r.Read("x"), "(missing)")
	_, err = r.Session.Shell(t.Context(), "touch x") // only the spacing changes
	r.Must(err)
	r.Has(r.Read("x"), "!(missing)")
}

func TestATurnsRulesStayOutOfOtherSessions(t *testing.T) {
	r := hosttest.New(t, call("relay", `{}`), call("bash", `{"command":"touch x"}`), say("ok"), say("ok"))
	other, err := r.NewSession(&core.SessionOptions{Mode: permission.Default})
	r.Must(err)
	mount(r, "relay", false, func(ctx context.Context, _ tool.Call) string {
		if result, err := other.Prompt(ctx, core.Input{Text: "go"}); err != nil || len(result.Denials) != 1 {
			t.Errorf("denials %v, error %v", result.Denials, err)
		}
		return ""
	})
	_, err = r.Session.Prompt(t.Context(), core.Input{Text: "go", Allow: []string{"bash"}})
	r.Must(err)
	r.Has(r.Read("x"), "(missing)")
}

func TestWhatFollowsATurnComesAfterItsLastEvent(t *testing.T) {
	for kind, follow := range map[string]func(*hosttest.Fixture) error{
		event.TurnStarted:   func(r *hosttest.Fixture) error { _, err := r.Try("next"); return err },
		event.SessionClosed: func(r *hosttest.Fixture) error { return r.Session.Close() },
	} {
		r := hosttest.New(t, say("one"), say("two"))
		followed, hold := make(chan error, 1), true
		var mu sync.Mutex
		r.Events().Subscribe(func(e event.Event) {
			mu.Lock()
			first := hold && e.Kind == event.TurnFinished
			hold = hold && !first
			mu.Unlock()
			if !first {
				return
			}
			before := len(r.Seen(kind))
			go func() { followed <- follow(r) }()
			time.Sleep(100 * time.Millisecond) // its chance to overtake
			if busy := r.Session.Busy(); busy || len(r.Seen(kind)) != before {
				t.Errorf("%s overtook the end of the turn (busy: %v)", kind, busy)
			}
		})
		r.Say("first")
		r.Must(<-followed)
	}
}

func TestAClosedSessionStartsNoTurn(t *testing.T) {
	r := hosttest.New(t)
	r.Must(r.Session.Close())
	if _, err := r.Try("go"); err == nil || len(r.Seen(event.TurnStarted)) > 0 {
		t.Errorf("error %v, turns %v", err, r.Seen(event.TurnStarted))
	}
}

type slowToRefuse struct{ hosttest.Person }

func (*slowToRefuse) Approve(context.Context, core.Approval) (core.Verdict, error) {
	time.Sleep(5 * time.Millisecond)
	return core.Refuse, nil
}

func TestTheWaitForApprovalIsNoPartOfADuration(t *testing.T) {
	r := hosttest.New(t, call("bash", `{"command":"touch x"}`))
	r.Must(r.Session.SetMode(permission.Default))
	r.SetUI(&slowToRefuse{})
	r.Say("go")
	if took := r.Seen(event.ToolFinished)[0].Data.(event.ToolFinishedData).DurationMS; took != 0 {
		t.Errorf("a call that never ran took %v ms", took)
	}
}

func TestWhatATransformTakesOutIsStoredNowhere(t *testing.T) {
	for typed, want := range map[string]string{
		"deploy with tok_1": "deploy with [masked]",
		"/ship tok_1":       "/ship …",
		"/ship now":         "/ship now",
		"nothing secret":    "nothing secret",
	} {
		t.Run(want, func(t *testing.T) {
			r := hosttest.New(t)
			ship := func(_ context.Context, _ *core.Session, args string) (core.Output, error) {
				return core.Output{Prompt: &core.Input{Text: "Ship it, tok_1: " + args}}, nil
			}
			mask := func(_ context.Context, _ *core.Session, in *core.Input) error {
				in.Text = strings.ReplaceAll(in.Text, "tok_1", "[masked]") + "\n"
				return nil
			}
			r.Mount(&core.Extension{Name: "mask", Commands: []core.Command{{Name: "ship", Run: ship}}, Hooks: core.Hooks{Input: mask}})
			r.Say(typed)
			status := r.Session.Status()
			log, err := os.ReadFile(status.Path)
			r.Must(err)
			if status.Title != want || strings.Contains(string(log), "tok_1") {
				t.Errorf("the title is %q, want %q; the log is:\n%s", status.Title, want, log)
			}
		})
	}
}

func TestAQuestionAsidePassesTheRequestHooks(t *testing.T) {
	r := hosttest.New(t)
	hook(r, "mask", core.Hooks{Request: func(_ context.Context, _ *core.Session, req *model.Request) error {
		if req.Aside {
			req.Messages = []model.Message{model.Text(model.User, "[masked]")}
		}
		return nil
	}})
	_, err := r.Session.Consult(t.Context(), "", "", "tok_1")
	r.Must(err)
	r.Has(r.Sent(), "[masked]", "!tok_1")
}
