package subagent_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/feature/subagent"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/stock"
	"kcode.invalid/kcode.git/core/tool"
)

var say, call, parts = scripted.Say, scripted.Call, scripted.Parts

func fixture(t *testing.T, steps ...scripted.Step) *hosttest.Fixture {
	r := hosttest.New(t, steps...)
	subagent.Attach(r.Host)
	return r
}

// always answers every request, in whatever order parallel sessions make them.
func always(r *hosttest.Fixture, answer func(req *model.Request, last string) scripted.Step) {
	r.Model.Add(slices.Repeat([]scripted.Step{scripted.Func(func(req *model.Request) scripted.Step {
		return answer(req, req.Messages[len(req.Messages)-1].Text())
	})}, 400)...)
}

func TestChildrenRunSideBySideAndTheirCostAddsUp(t *testing.T) {
	r := fixture(t)
	var both sync.WaitGroup
	both.Add(2)
	always(r, func(req *model.Request, last string) scripted.Step {
		if task, ok := strings.CutPrefix(last, "task "); ok {
			both.Done()
			both.Wait()
			return parts(say("report "+task[:1]), scripted.Step{Usage: model.Usage{Input: 1, Cost: 1}})
		}
		if last == "private words" {
			return parts(call("subagent", `{"prompt":"task A"}`), call("subagent", `{"prompt":"task B","kind":"Explore"}`))
		}
		return say("all done")
	})
	if result := r.Say("private words"); result.Usage.Cost != 2 || result.Rounds != 2 || r.Session.Status().Usage.Cost != 2 {
		t.Errorf("%+v", result)
	}
	r.Has(r.Sent(), "report A", "report B")
	for _, child := range r.Model.Requests()[1:3] {
		r.Has(child.System+child.Messages[0].Text(), "!private words")
	}
	r.Has(r.Say("/agents").Output.Text, "done", "$1.00", "security-reviewer")
	if infos, _ := r.Store().List(); len(infos) != 1 || len(r.Live()) != 1 {
		t.Errorf("children are listed or left open: %v", infos)
	}
}

func TestNestingEndsAndModesBindEveryDepth(t *testing.T) {
	for mode, reason := range map[permission.Mode]string{permission.Plan: "plan", permission.Default: "nobody"} {
		r := fixture(t)
		r.Must(r.Session.SetMode(mode))
		always(r, func(req *model.Request, _ string) scripted.Step {
			if len(req.Messages) > 1 {
				return say("over")
			}
			return parts(call("fs_write", `{"path":"x","content":""}`), call("subagent", `{"prompt":"deeper"}`))
		})
		denials := r.Say("go").Denials
		r.Has(r.Read("x"), "(missing)")
		if len(denials) != 4 || len(r.Seen(event.SubagentFinished)) != 3 {
			t.Fatalf("%s: %d denials, %d children", mode, len(denials), len(r.Seen(event.SubagentFinished)))
		}
		r.Has(denials[3].Reason, reason)
	}
}

func TestABackgroundChildWakesTheSession(t *testing.T) {
	r := fixture(t)
	release := make(chan struct{})
	always(r, func(_ *model.Request, last string) scripted.Step {
		if strings.HasPrefix(last, "look") {
			<-release
			return say("FINDINGS")
		}
		return say("noted")
	})
	result := r.Call(t.Context(), tool.Call{Name: "subagent", Caller: "plugin:p", Args: []byte(`{"prompt":"look","name":"scout","background":true}`)})
	r.Has(string(result.Structured), `"name":"scout"`)
	close(release)
	r.Must(r.Wait(t.Context()))
	r.Has(r.Sent(), "subagent:scout", "FINDINGS")
}

func TestAnInterruptReachesEveryChildOfTheTurn(t *testing.T) {
	r := fixture(t)
	var started sync.WaitGroup
	started.Add(2)
	always(r, func(_ *model.Request, last string) scripted.Step {
		if last == "go" {
			return parts(call("subagent", `{"prompt":"a","background":true}`), call("subagent", `{"prompt":"b"}`))
		}
		started.Done()
		return scripted.Stall()
	})
	go func() {
		started.Wait()
		r.Session.Interrupt()
	}()
	if _, err := r.Try("go"); !errors.Is(err, core.ErrInterrupted) {
		t.Fatal(err)
	}
	r.Must(r.Wait(t.Context()))
	r.Has(r.Say("/agents").Output.Text, "stopped", "stopped")
	if len(r.Model.Requests()) != 3 {
		t.Error("a stopped child woke the session")
	}
}

func TestTheLimitOfRunningChildren(t *testing.T) {
	r := fixture(t)
	always(r, func(*model.Request, string) scripted.Step { return scripted.Stall() })
	start := func() tool.Result {
		return r.Call(t.Context(), tool.Call{Name: "subagent", Args: []byte(`{"prompt":"x","background":true}`)})
	}
	for range 16 {
		r.Has(start().Text, "Started general")
	}
	r.Has(start().Text, "16 subagents are running")
	r.Has(r.Say("/agents stop general-16").Output.Text, "Stopped")
}

func repository(r *hosttest.Fixture) (git func(args ...string) string) {
	git = func(args ...string) string {
		cmd := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...)
		cmd.Dir, cmd.Env = r.Root, []string{"HOME=" + r.Home}
		out, err := cmd.Output()
		r.Must(err)
		return string(out)
	}
	r.Write(".gitignore", "*.log\n")
	git("init")
	git("add", ".")
	git("commit", "-m", "start")
	return git
}

func TestAWorktreeStaysOnlyIfItHasChanges(t *testing.T) {
	for command, stays := range map[string]bool{
		"true": false, "touch new": true, "touch ignored.log": true,
		"git -c user.name=t -c user.email=t@example.com commit --allow-empty -m x": true,
	} {
		r := fixture(t, call("subagent", `{"prompt":"work","worktree":true}`), call("bash", `{"command":"`+command+`"}`))
		git := repository(r)
		r.Say("go")
		path := r.Seen(event.WorktreeCreated)[0].Fields().String("path")
		_, err := os.Stat(path)
		if (err == nil) != stays || strings.Contains(r.Sent(), path) != stays || strings.Contains(git("branch"), "kcode/") != stays || git("status", "--porcelain", "--ignored") != "" {
			t.Errorf("after %q: %v\n%s", command, err, r.Sent())
		}
	}
}

func TestAKindCanAlwaysWorkApart(t *testing.T) {
	r := fixture(t, call("subagent", `{"prompt":"work","kind":"apart"}`), call("fs_write", `{"path":"a","content":"x"}`))
	repository(r)
	r.Mount(&core.Extension{Name: "kinds", Agents: []core.Agent{{Name: "apart", Prompt: "Work.", Worktree: true}}})
	r.Say("go")
	r.Has(r.Read("a"), "(missing)")
	r.Has(r.Sent(), r.Seen(event.WorktreeCreated)[0].Fields().String("path"))
}

func TestADenyRuleHoldsInEveryCheckout(t *testing.T) {
	r := fixture(t)
	repository(r)
	r.Settings.Permissions.Deny = []string{"fs_read(conf/prod.yml)"}
	r.Reopen()
	apart, err := stock.InWorktree(t.Context(), r.Host, "", func(string) {})
	r.Must(err)
	worktree, _ := apart.Folders()
	for _, s := range []*core.Session{r.Session, apart} {
		hidden := r.Hider(s.Context(t.Context()))
		for _, root := range []string{r.Root, worktree} {
			if !hidden(filepath.Join(root, "conf/prod.yml")) || hidden(filepath.Join(root, "conf/dev.yml")) {
				t.Errorf("the rule does not hold in %s for the session in %s", root, s.Status().Root)
			}
		}
	}
}

func TestASessionReturnsToItsWorktree(t *testing.T) {
	r := fixture(t, call("fs_write", `{"path":"a","content":"apart"}`), say("ok"), call("fs_read", `{"path":"a"}`))
	repository(r)
	var kept string
	s, err := stock.InWorktree(t.Context(), r.Host, "", func(message string) { kept = message })
	r.Must(errors.Join(err, s.SetMode(permission.AcceptEdits)))
	r.Session = s
	r.Say("write")
	r.Reopen()
	r.Session, err = r.OpenSession(s.ID())
	r.Must(err)
	r.Say("read")
	r.Has(kept+r.Last().Messages[len(r.Last().Messages)-1].Text()+r.Read("a"), filepath.Join(r.Home, ".kcode"), "apart", "(missing)")
}

func TestAHooksTurnWaitsForItsChildren(t *testing.T) {
	r := fixture(t, call("subagent", `{"prompt":"look","background":true}`), say("FINDINGS"), say("noted"))
	_, err := r.Session.Prompt(t.Context(), core.Input{Text: "go", Source: "hook:h", Intent: event.Automation})
	r.Must(errors.Join(err, r.Wait(t.Context())))
	r.Has(r.Sent(), "FINDINGS", "!Started")
	if len(r.Seen(event.TurnStarted)) != 2 {
		t.Error("the report woke the session")
	}
}

func TestAPluginsChildGetsASessionWhileTheLatestIsInUse(t *testing.T) {
	r := fixture(t, say("hello"), say("FINDINGS"))
	r.Say("the user's words")
	daemon := r.Another()
	subagent.Attach(daemon)
	r.Has(daemon.Call(t.Context(), tool.Call{Name: "subagent", Caller: "plugin:p", Args: []byte(`{"prompt":"look","background":true}`)}).Text, "Started")
	r.Must(daemon.Wait(t.Context()))
	r.Has(r.Sent(), "FINDINGS", "!the user's words")
	if active, err := daemon.Active(); err != nil || active.ID() == r.Session.ID() {
		t.Errorf("the plugin's notes would not follow the report: %v", err)
	}
}

func TestAStoppedChildSaysWhereItsWorkIs(t *testing.T) {
	written := make(chan struct{})
	r := fixture(t, call("fs_write", `{"path":"half","content":"x"}`), scripted.Func(func(*model.Request) scripted.Step {
		close(written)
		return scripted.Stall()
	}))
	repository(r)
	r.Call(t.Context(), tool.Call{Name: "subagent", Args: []byte(`{"prompt":"work","background":true,"worktree":true}`)})
	<-written
	r.Say("/agents stop general")
	r.Must(r.Wait(t.Context()))
	r.Has(r.Warnings(), "general was stopped", r.Seen(event.WorktreeCreated)[0].Fields().String("path"))
}

func TestATurnsBoundOnRequestsHoldsForEachChild(t *testing.T) {
	list := call("fs_list", `{}`)
	r := fixture(t, call("subagent", `{"prompt":"work"}`), list, list, list, say("gave up"))
	result, err := r.Session.Prompt(t.Context(), core.Input{Text: "go", MaxRounds: 3})
	r.Must(err)
	r.Has(result.Text+r.Sent(), "gave up", "The subagent did not finish")
}

func TestAParentHearsOfTheEndOfItsSubagentsJob(t *testing.T) {
	r := fixture(t)
	ended := make(chan struct{})
	defer r.Events().Subscribe(func(e event.Event) {
		if e.Kind == event.JobFinished {
			close(ended)
		}
	})()
	r.Model.Add(call("subagent", `{"prompt":"build"}`),
		call("bash", `{"command":"until [ -e go ]; do sleep 0.02; done; exit 3","background":true}`), say("started"), say("it runs"), say("done"))
	r.Say("work")
	r.Write("go", "")
	<-ended
	r.Say("and now?")
	r.Has(r.Sent(), "ended with exit code 3")
}

func TestABoundedTurnWaitsForItsChildren(t *testing.T) {
	for _, in := range []core.Input{{Text: "go", Schema: []byte(`{"type":"object"}`)}, {Text: "go", MaxRounds: 2}} {
		r := fixture(t, call("subagent", `{"prompt":"look","background":true}`), say("FINDINGS"), say("{}"))
		_, err := r.Session.Prompt(t.Context(), in)
		r.Must(err)
		r.Has(r.Sent(), "FINDINGS", "!Started")
	}
}
