package automation

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/feature/subagent"
	"kcode.invalid/kcode.git/core/model/scripted"
)

// delegating returns a host whose model first asks for a subagent in a worktree.
func delegating(t *testing.T, hook string, then ...scripted.Step) (*world, *process) {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("git is not installed")
	}
	w := newWorld(t, `on = "worktree:create"; prompt = "Install."; `+hook)
	for _, args := range [][]string{{"init"}, {"-c", "user.name=T", "-c", "user.email=t@example.com", "commit", "--allow-empty", "-m", "start"}} {
		git := exec.CommandContext(t.Context(), "git", args...)
		git.Dir, git.Env = w.Root, w.Environ()
		w.Must(git.Run())
	}
	w.Model.Add(scripted.Call("subagent", `{"prompt":"Work.","worktree":true}`))
	w.Model.Add(then...)
	p := w.run()
	subagent.Attach(p.Host)
	return w, p
}

func TestASubagentStartsInAWorktreeThatTheHookHasPrepared(t *testing.T) {
	w, p := delegating(t, "", scripted.Call("bash", `{"command":"sleep 0.2; echo prepared >deps"}`), scripted.Say("installed"),
		scripted.Call("fs_read", `{"path":"deps"}`), scripted.Say("worked"), scripted.Say("over"))
	w.Has(p.say("Delegate.").Text, "over")
	p.finishes("done")
	child := w.Model.Requests()[4].Messages
	w.Has(child[0].Text()+fmt.Sprint(p.seen(event.ToolFinished, "tool")), "Work.", "[bash fs_read subagent]", "!Install.")
	w.Has(w.Sent()+w.Read("deps"), "worked", "(missing)")
	deps, err := os.ReadFile(p.seen(event.WorktreeCreated, "path")[0] + "/deps")
	w.Must(err)
	w.Has(string(deps), "prepared")
	if live := p.Live(); len(live) != 1 || p.seen(event.HookFinished, "session")[0] != live[0].ID() {
		t.Errorf("%d sessions are open, or the hook reported to another", len(live))
	}
}

func TestStoppingASubagentStopsTheHookThatItWaitsFor(t *testing.T) {
	w, p := delegating(t, "", scripted.Call("bash", `{"command":"sleep 600"}`))
	s, err := p.Active()
	w.Must(err)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = s.Prompt(t.Context(), core.Input{Text: "Delegate."})
	}()
	w.until("the hook's command", func() bool { return len(p.seen(event.ToolStarted, "tool")) == 2 })
	s.Interrupt()
	<-ended
	p.finishes("failed")
	if _, err := os.Stat(p.seen(event.WorktreeCreated, "path")[0]); err == nil {
		t.Error("the worktree was left")
	}
}

func TestASubagentDoesNotWaitForAHookInTheSessionThatWaitsForIt(t *testing.T) {
	w, p := delegating(t, `session = "title:main"`)
	s, err := p.Titled("main")
	w.Must(err)
	p.SetActive(s)
	p.say("Delegate.")
	p.finishes("done")
}

func TestASubagentDoesNotWaitBehindAFiringThatWaitsForItsParent(t *testing.T) {
	w, p := delegating(t, `name = "setup"`)
	s, err := p.Active()
	w.Must(err)
	defer p.Events().Subscribe(func(e event.Event) {
		if e.Kind == event.SubagentStarted {
			if _, err := p.fireByHand("setup", s); err != nil {
				t.Error(err)
			}
		}
	})()
	p.say("Delegate.")
	w.Must(p.Wait(t.Context()))
	w.Has(fmt.Sprint(p.seen(event.HookFinished, "outcome")), "[done dropped]")
}
