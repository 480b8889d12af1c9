package core_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/tool"
)

var (
	say, call, parts = scripted.Say, scripted.Call, scripted.Parts
	fail, stall      = scripted.Fail, scripted.Stall
)

// mount adds a tool whose text is what run returns.
func mount(r *hosttest.Fixture, name string, readOnly bool, run func(context.Context, tool.Call) string) {
	r.Mount(&core.Extension{Name: "plugin:" + name, Tools: []tool.Tool{{Name: name, ReadOnly: readOnly, Run: func(ctx context.Context, c tool.Call) (tool.Result, error) {
		return tool.Result{Text: run(ctx, c)}, nil
	}}}})
}

func hook(r *hosttest.Fixture, name string, hooks core.Hooks) {
	r.Mount(&core.Extension{Name: "plugin:" + name, Hooks: hooks})
}

func TestReadsRunTogetherAndWritesInOrder(t *testing.T) {
	r := hosttest.New(t, parts(call("look", `{"n":1}`), call("look", `{"n":2}`), call("change", `{"n":3}`), call("change", `{"n":4}`)))
	var both sync.WaitGroup
	both.Add(2)
	mount(r, "look", true, func(_ context.Context, c tool.Call) string {
		both.Done()
		both.Wait() // never returns if the two run in turn
		return string(c.Args)
	})
	var order string // the race detector objects if these two run at once
	mount(r, "change", false, func(_ context.Context, c tool.Call) string { order += string(c.Args); return order })
	if result := r.Say("go"); result.Text != "done" || result.Rounds != 2 {
		t.Fatalf("%+v", result)
	}
	r.Has(r.Sent(), `{"n":1}`, `{"n":2}`, `{"n":3}`, `{"n":3}{"n":4}`)
}

func TestTwoEditsOfOneFileBothLand(t *testing.T) {
	edit := `{"path":"a","old_string":%q,"new_string":%q}`
	r := hosttest.New(t, parts(call("fs_edit", fmt.Sprintf(edit, "one", "1")), call("fs_edit", fmt.Sprintf(edit, "two", "2"))))
	r.Write("a", "one\ntwo\n")
	r.Say("go")
	r.Has(r.Read("a"), "1\n2\n")
}

func TestACutOffCallDoesNotRun(t *testing.T) {
	r := hosttest.New(t, parts(call("fs_write", `{"path":"a","content":"hal`), scripted.Step{Stop: model.StopLength}))
	r.Say("go")
	r.Has(r.Read("a"), "(missing)")
	r.Has(r.Sent(), "output limit")
}

func TestAMessageTypedMidTurnSteersIt(t *testing.T) {
	r := hosttest.New(t)
	steer := func(text string, then scripted.Step) scripted.Step {
		return scripted.Func(func(*model.Request) scripted.Step {
			if !r.Session.Steer(core.Input{Text: text}) {
				t.Error("the running turn did not take the message")
			}
			return then
		})
	}
	r.Model.Add(steer("use tabs", call("bash", `{"command":"echo ran"}`)), steer("and tests", say("nearly")), say("all of it"))
	r.Has(r.Say("go").Text, "all of it")
	r.Has(r.Sent(), "go", "ran", "use tabs", "nearly", "and tests")
	if r.Session.Steer(core.Input{Text: "late"}) {
		t.Error("an idle session took a steering message")
	}
}

func TestAQueuedMessageOutlivesTheProcessUnlessTakenBack(t *testing.T) {
	for _, takeBack := range []bool{false, true} {
		r := hosttest.New(t)
		r.Model.Add(scripted.Func(func(*model.Request) scripted.Step {
			r.Session.Steer(core.Input{Text: "also this"})
			if _, err := r.Session.Shell(t.Context(), "echo ran-$((1+1))"); err != nil {
				t.Error(err)
			}
			r.Session.Interrupt()
			return stall()
		}))
		if _, err := r.Try("go"); !errors.Is(err, core.ErrInterrupted) {
			t.Fatal(err)
		}
		want := "also this"
		if takeBack {
			r.Has(strings.Join(r.Session.Unqueue(), "|"), want, "!echo")
			want = "!" + want
		}
		r.Reopen()
		r.Say("next")
		r.Has(r.Sent(), "go", want, "ran-2", "next")
	}
}

func TestAnInterruptAnswersEveryCall(t *testing.T) {
	r := hosttest.New(t, parts(call("hang", `{}`), call("fs_write", `{"path":"a","content":""}`)))
	mount(r, "hang", false, func(ctx context.Context, _ tool.Call) string {
		r.Session.Interrupt()
		<-ctx.Done()
		return "cut"
	})
	if _, err := r.Try("go"); !errors.Is(err, core.ErrInterrupted) || r.Seen(event.TurnError)[0].Fields()["interrupted"] != true {
		t.Fatal(err)
	}
	r.Reopen()
	r.Has(r.Say("").Text, "done")
	r.Has(r.Sent(), "cut", "Not run")
	r.Has(r.Read("a"), "(missing)")
	r.Has(r.Say("").Text, "done")
	if len(r.Model.Requests()) != 2 {
		t.Error("a finished turn was run again")
	}
}

func TestAPartialReplyIsKeptButNotReplayed(t *testing.T) {
	r := hosttest.New(t, parts(say("half an answer"), fail(errors.New("the line dropped"))))
	_, err := r.Try("go")
	r.Has(fmt.Sprint(err), "the line dropped")
	r.Say("again")
	r.Has(r.Sent(), "go", "again", "!half")
	r.Has(sessionlog.Markdown(r.Session.Entries()), "# go", "half an answer", "cut short", "again", "done")
}

func TestThePrefixStaysTheSame(t *testing.T) {
	r := hosttest.New(t, parts(scripted.Think("hm"), call("bash", `{"command":"echo '<a&b>'"}`)))
	r.Write("AGENTS.md", "first")
	r.Say("one")
	r.Write("AGENTS.md", "edited")
	r.Must(r.Session.SetMode(permission.Plan))
	r.Say("two")
	r.Write("AGENTS.md", "first")
	r.Reopen()
	r.Say("three")
	requests := r.Model.Requests()
	for i, next := range requests[1:] {
		was := requests[i]
		if next.System != was.System || !reflect.DeepEqual(next.Tools, was.Tools) || !reflect.DeepEqual(next.Messages[:len(was.Messages)], was.Messages) {
			t.Fatalf("request %d does not extend the one before it", i+1)
		}
	}
	r.Has(r.Sent(), "two", "Plan mode is on", "three", "Plan mode is off")
}

func TestWhatTheServiceRefusesIsDroppedForGood(t *testing.T) {
	count := func(req model.Request, has func(model.Block) bool) (n int) {
		for _, m := range req.Messages {
			for _, b := range m.Blocks {
				if has(b) {
					n++
				}
			}
		}
		return n
	}
	for cause, has := range map[error]func(model.Block) bool{
		model.ErrStaleThinking: func(b model.Block) bool { return b.Type == model.ThinkingBlock },
		model.ErrImage:         func(b model.Block) bool { return len(b.Images) > 0 },
	} {
		r := hosttest.New(t, parts(scripted.Think("hm"), say("one")), fail(cause), say("two"), fail(cause), fail(cause))
		_, err := r.Session.Prompt(t.Context(), core.Input{Text: "see", Images: []model.Image{{MediaType: "image/png", Data: []byte("x")}}})
		r.Must(err)
		r.Has(r.Say("more").Text, "two")
		r.Reopen()
		if _, err := r.Try("and more"); !errors.Is(err, cause) {
			t.Fatalf("a second refusal gave %v", err)
		}
		var got []int
		for _, req := range r.Model.Requests()[1:] {
			got = append(got, count(req, has))
		}
		if !reflect.DeepEqual(got, []int{1, 0, 0, 0}) {
			t.Errorf("%v: the requests held %v", cause, got)
		}
	}
}

func TestBounds(t *testing.T) {
	dear := parts(call("todo", `{"items":[]}`), scripted.Step{Usage: model.Usage{Input: 1, Cost: 0.4}})
	for want, in := range map[string]core.Input{"3 rounds": {MaxRounds: 3}, "cost limit of $1": {MaxCost: 1}} {
		r := hosttest.New(t, dear, dear, dear, dear)
		in.Text = "go"
		result, err := r.Session.Prompt(t.Context(), in)
		r.Has(fmt.Sprint(err), want)
		if result.Rounds != 3 {
			t.Errorf("%s: %d rounds", want, result.Rounds)
		}
	}
}

func TestStructuredReplies(t *testing.T) {
	in := core.Input{Text: "go", Schema: []byte(`{"type":"object","required":["n"],"properties":{"n":{"type":"integer"}}}`)}
	r := hosttest.New(t, say(`{"n":"x"}`), say("Here:\n```JSON\n{\"n\": 9007199254740993}\n```"))
	result, err := r.Session.Prompt(t.Context(), in)
	r.Must(err)
	r.Has(string(result.Structured), `{"n":9007199254740993}`)
	r.Has(r.Sent(), "n: type")
	if result, err = r.Session.Prompt(t.Context(), in); err == nil || result.Rounds != 3 {
		t.Errorf("replies that never fit gave %v after %d rounds", err, result.Rounds)
	}
}

func TestHooksRunInNameOrderAndFailOpen(t *testing.T) {
	r := hosttest.New(t)
	add := func(suffix string, err error) core.Hooks {
		return core.Hooks{Input: func(_ context.Context, _ *core.Session, in *core.Input) error {
			if strings.HasPrefix(in.Text, "bad") && err == nil {
				return &core.Veto{Reason: "not that"}
			}
			in.Text += suffix
			return err
		}}
	}
	hook(r, "c", add(" c", nil))
	hook(r, "a", add("", errors.New("broken")))
	hook(r, "b", add(" b", nil))
	r.Say("go")
	r.Has(r.Sent(), "go b c")
	r.Has(r.Warnings(), "a: ", "broken")
	_, err := r.Try("bad")
	r.Has(fmt.Sprint(err), "b: not that")
	r.Has(sessionlog.Markdown(r.Session.Entries()), "!bad")
}

func TestHooksEndAndExtendATurn(t *testing.T) {
	stop := func(context.Context, *core.Session, core.Round) error { return &core.Veto{Reason: "enough"} }
	for want, hooks := range map[string]core.Hooks{"x": {Continue: stop}, "(missing)": {Reply: stop}} {
		r := hosttest.New(t, call("fs_write", `{"path":"a","content":"x"}`))
		hook(r, "p", hooks)
		if r.Say("go").Rounds != 1 || r.Read("a") != want {
			t.Errorf("the file holds %q, want %q", r.Read("a"), want)
		}
	}
	r := hosttest.New(t)
	hook(r, "judge", core.Hooks{Review: func(_ context.Context, _ *core.Session, review core.Review) (string, error) {
		if review.Number > 1 {
			return "", nil
		}
		return "look again", nil
	}})
	if rounds := r.Say("go").Rounds; rounds != 2 {
		t.Errorf("a review that always objects gave %d rounds", rounds)
	}
}

func TestNotesWakeASessionOnlySoOften(t *testing.T) {
	r := hosttest.New(t)
	for range 25 {
		r.Session.Inject(core.Input{Text: "ping", Source: "plugin:p"})
		r.Must(r.Wait(t.Context()))
	}
	if turns := r.Seen(event.TurnStarted); len(turns) != 20 || turns[0].Intent != event.Automation || turns[0].Source != "plugin:p" {
		t.Fatalf("%d turns, the first %+v", len(turns), turns[0])
	}
	r.Say("hello")
	if n := strings.Count(r.Sent(), "ping"); n != 25 {
		t.Errorf("%d of the notes reached the model", n)
	}
}

func TestTheSystemPrompt(t *testing.T) {
	r := hosttest.New(t)
	r.Write(filepath.Join(r.Home, ".kcode/prompt/Style.md"), "\ufeffBe a poet.\r\nAlways.\r\n")
	r.Write(filepath.Join(r.Home, ".kcode/prompt/tool.md"), "misnamed")
	r.Write(filepath.Join(r.Home, "secret"), "hunter2")
	r.Write("CLAUDE.md", "Top. @docs/more.md @CLAUDE.md `@docs/not.md` @../"+filepath.Base(r.Home)+"/secret")
	r.Write("docs/more.md", "Imported.")
	r.Write("docs/not.md", "In a code span.")
	r.Say("go")
	r.Has(r.Last().System, "You are kcode", "# Tools", "\n\nBe a poet.\nAlways.\n\n", "# Control", "Top.", "Imported.", "!# Style", "!# Memory", "!code span", "!hunter2")
	r.Has(r.Warnings(), `did you mean "tools"`, "outside the project")
}

func TestMentionsAndShellLinesReachTheModel(t *testing.T) {
	r := hosttest.New(t)
	r.Settings.Permissions.Mode, r.Settings.Permissions.Deny = "plan", []string{"fs_read(.env)", "bash(rm *)"}
	r.Reopen()
	r.Write("my notes.md", "buy milk")
	r.Write(".env", "hunter2")
	for command, denied := range map[string]bool{"echo typed-$((1+1))": false, "rm .env": true} {
		if result, err := r.Session.Shell(t.Context(), command); err != nil || result.Denied != denied {
			t.Fatal(command, result, err)
		}
	}
	in := core.Input{Text: `see @"my notes.md", @.env and @nobody`}
	r.Session.Attach(t.Context(), &in)
	_, err := r.Session.Prompt(t.Context(), in)
	r.Must(err)
	r.Has(r.Sent(), "typed-2", "buy milk", "!hunter2")
	r.Has(r.Warnings(), "@.env is not attached", "@nobody is not attached")
}

func TestAModelThatIsStuckIsStopped(t *testing.T) {
	r := hosttest.New(t)
	for range 12 {
		r.Model.Add(call("fs_list", `{}`))
	}
	for i := range 30 {
		r.Model.Add(call("fs_read", fmt.Sprintf(`{"path":"missing%d"}`, min(i, 20))))
	}
	result, err := r.Try("go")
	r.Has(fmt.Sprint(err), "same failing call", "fs_read")
	if result.Rounds != 42 {
		t.Errorf("it stopped after %d rounds", result.Rounds)
	}
}

func TestTheModelHearsOfAChangeOfModeWithinATurn(t *testing.T) {
	r := hosttest.New(t, call("approve", `{}`), say("built"))
	mount(r, "approve", true, func(context.Context, tool.Call) string { return fmt.Sprint(r.Session.SetMode(permission.AcceptEdits)) })
	r.Must(r.Session.SetMode(permission.Plan))
	r.Say("plan it")
	r.Has(r.Sent(), "Plan mode is on", "<nil>", "Plan mode is off")
	r.Reopen()
	r.Say("next")
	if strings.Count(r.Sent(), "Plan mode") != 2 {
		t.Errorf("it was told again:\n%s", r.Sent())
	}
}

func TestATurnLeavesItsInputAlone(t *testing.T) {
	r := hosttest.New(t)
	shared := []string{"mine", "another session's"}
	_, err := r.Session.Prompt(t.Context(), core.Input{Text: "go", Context: shared[:1], Unattended: true})
	r.Must(err)
	r.Has(shared[1], "another session's")
}
