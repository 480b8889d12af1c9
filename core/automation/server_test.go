package automation

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/automation/internal/scheduler"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/feature/content"
	"kcode.invalid/kcode.git/core/model/scripted"
)

func TestStatusAndStop(t *testing.T) {
	w := newWorld(t, `name = "nightly"; on = "timer:cron"; schedule = "24h"; prompt = "p"`)
	daemon := w.daemon()
	front, _ := w.frontEnd("")
	hosts := Hosts(t.Context(), w.Project())
	if len(hosts) != 2 || !hosts[0].Daemon || !hosts[0].Ready || hosts[0].Hooks[0].Next.IsZero() || hosts[1].Hooks[0].State != "standby" {
		t.Fatalf("got %#v", hosts)
	}
	w.Has(front.say("/hooks").Output.Text, "nightly", "idle in pid", clock(hosts[0].Hooks[0].Next))
	_, err := Stop(t.Context(), w.Project())
	w.Must(err)
	if _, err = Stop(t.Context(), w.Project()); daemon.Context().Err() == nil || front.Context().Err() != nil || !errors.Is(err, ErrNoHost) {
		t.Errorf("the wrong hosts ended: %v", err)
	}
}

func TestAFileHookFiresOnceAndPassesToTheNextHost(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `on = "fs:file-changed"; filter = "*.go"; prompt = "Changed."`)
	daemon := w.daemon()
	front, _ := w.frontEnd("")
	w.Model.Add(scripted.Call("fs_write", `{"path":"own.go","content":"x"}`))
	w.Write("a.go", "x")
	daemon.finishes("done")
	if len(front.seen(event.TurnFinished, "session")) != 1 || len(daemon.seen(event.TurnStarted, "session")) != 0 {
		t.Error("the turn did not run where the user is")
	}
	w.until("the forwarded turn's edit", func() bool { return slices.Contains(daemon.seen(event.FileChanged, "path"), "own.go") })
	daemon.finishes("done")
	w.Must(daemon.Close())
	w.until("the front end to take over", func() bool { return !strings.Contains(front.overview(t.Context()), "standby") })
	w.Write("b.go", "x")
	front.finishes("done")
	w.Has(w.prompts()[len(w.prompts())-1], "b.go", "!own.go")
}

func TestHooksDoNotFeedEachOther(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `on = "fs:file-changed"; filter = "*.a"; prompt = "A."`, `on = "fs:file-changed"; filter = "*.b"; prompt = "B."`)
	w.Model.Add(write("own.a"), write("x.b"), scripted.Say("a"),
		write("back.a"), scripted.Say("b"))
	p := w.daemon()
	w.Write("user.a", "x")
	w.until("the second hook's edit", func() bool { return slices.Contains(p.seen(event.FileChanged, "path"), "back.a") })
	p.finishes("done", "done")
	w.Write("back.a", "the user's")
	p.finishes("done", "done", "done")
}

func TestASaveReplacesARunAndKeepsItsPaths(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `on = "fs:file-changed"; prompt = "Test."; concurrency = "replace"`)
	w.Model.Add(scripted.Stall())
	p := w.daemon()
	w.Write("first", "x")
	w.awaitPrompts(1)
	w.Write("second  file", "x")
	p.finishes("replaced", "done")
	w.Has(w.prompts()[1], "first\n\"second  file\"")
	w.Has(p.warnings(), "!hook")
}

func TestFilesAreWatchedOnlyForAListener(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	p := w.daemon()
	if p.server.Load().scheduler.Holds(scheduler.FileEventsLease) {
		t.Error("watched for nobody")
	}
	p.Mount(&core.Extension{Name: "plugin:p", WatchFiles: true})
	w.until("an event", func() bool {
		w.Write("a", "x")
		time.Sleep(500 * time.Millisecond)
		return len(p.seen(event.FileChanged, "path")) > 0
	})
	p.Unmount("plugin:p")
	w.until("the watch to end", func() bool { return !p.server.Load().scheduler.Holds(scheduler.FileEventsLease) })
}

func TestWorkReachesTheOwnerOfItsSession(t *testing.T) {
	w := newWorld(t, `on = "webhook:w"; prompt = "Go."; session = "title:ops"; concurrency = "replace"`)
	daemon := w.daemon()
	front, s := w.frontEnd("Ops")
	w.Model.Add(scripted.Stall())
	w.send("w", "while it has no file")
	w.awaitPrompts(1)
	w.send("w", "now that it has one")
	daemon.finishes("replaced", "done")
	w.Must(daemon.Inject(core.Input{Source: "plugin:p", Text: "A note."}))
	w.awaitPrompts(3)
	if got := front.seen(event.TurnStarted, "session"); !slices.Equal(got, []string{s.ID(), s.ID(), s.ID()}) || len(daemon.Live()) > 0 {
		t.Errorf("turns in %v; the daemon has %d sessions", got, len(daemon.Live()))
	}
}

func TestANoteStaysInTheRunThatMadeIt(t *testing.T) {
	w := newWorld(t)
	front, _ := w.frontEnd("")
	p := w.run()
	p.say("First.")
	w.Must(p.Inject(core.Input{Text: "A note."}))
	w.Must(p.Wait(t.Context()))
	w.Has(w.Sent(), "First.", "A note.")
	if len(front.seen(event.TurnStarted, "session")) > 0 {
		t.Error("it reached the front end")
	}
}

func TestASessionWithNoSocketIsWaitedFor(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `on = "webhook:w"; prompt = "Go."`)
	short := w.run()
	short.say("First.")
	p := w.daemon()
	w.send("w", "")
	time.Sleep(500 * time.Millisecond)
	w.Has(w.Sent(), "!Go.")
	w.Must(short.Close())
	p.finishes("done")
	w.Has(w.Sent(), "First.", "Go.")
	w.until("the daemon to free the session", func() bool { return len(p.Live()) == 0 })
}

func TestAFrontEndKeepsTheNewestSessions(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `on = "webhook:w"; prompt = "Go."; session = "new"`)
	p, own := w.frontEnd("")
	for range 7 {
		w.send("w", "")
	}
	w.Must(p.Wait(t.Context()))
	w.until("the older ones to close", func() bool { return len(p.Live()) == 1+4 })
	if p.Live()[0] != own {
		t.Error("the user's session was closed")
	}
}

func TestTriggersOutlastTheirHost(t *testing.T) {
	w := newWorld(t, `name = "h"; on = "webhook:w"; prompt = "Go."; session = "new"`)
	w.Model.Add(scripted.Stall())
	first := w.daemon()
	for _, text := range []string{"begun", "second", "third"} {
		w.send("w", text)
	}
	w.awaitPrompts(1)
	w.Must(first.Close())
	next := w.daemon()
	next.finishes("dropped", "done", "done")
	w.Has(next.warnings(), `the trigger "begun" was dropped: kcode ended while it ran`)
	w.Has(w.awaitPrompts(3), "begun", "second", "third")
	w.Must(next.Close())
	if left, _ := os.ReadDir(filepath.Join(w.Project().StateDir(), "triggers")); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestStoredFormatsOpen(t *testing.T) {
	w := newWorld(t, `name = "ship"; on = "webhook:shipped"; prompt = "Go."`)
	state := w.Project().StateDir()
	w.Must(os.CopyFS(state, os.DirFS("testdata/v1")))
	w.Write(filepath.Join(state, "triggers", "01JGZ0000000000000000000AA", "newer.json"), `{"version": 2}`)
	p := w.run()
	w.Has(p.overview(t.Context()), "ship", "answered 502")
	p.serve().finishes("dropped")
	w.Has(p.warnings(), `"v1.4 is on staging" was dropped: no kcode ran in the day`, "upgrade kcode")
	w.Write(filepath.Join(state, "hooks.json"), `{"version": 2}`)
	_, err := Send(t.Context(), w.Project(), Trigger{Name: "shipped"})
	w.Has(fmt.Sprint(err), "upgrade kcode")
}

func TestADaemonFollowsTrustAndContent(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Write(".kcode/config.toml", hooksText(`on = "webhook:old"; prompt = "Old."`))
	w.Must(w.Project().Trust())
	front, _ := w.frontEnd("")
	p := w.run()
	content.Attach(p.Host)
	p.serve()

	w.Write(".kcode/config.toml", hooksText(`on = "webhook:new"; run = "/greet"`))
	w.until("the lapse", func() bool { return strings.Contains(p.warnings(), "trust lapsed") })
	_, err := Send(t.Context(), w.Project(), Trigger{Name: "old"})
	w.Has(fmt.Sprint(err), "no longer trusted") // from the front end, which has not reloaded
	w.Must(front.Close())

	w.Must(w.Project().Trust())
	w.until("the new hook", func() bool { return slices.Contains(p.runner.Hooks().Triggers(), "new") })
	w.Write(".kcode/commands/greet.md", "Say hello.")
	w.until("the new command", func() bool { _, known := p.Command("/greet"); return known })
	w.send("new", "from outside")
	w.Has(w.awaitPrompts(1), "Say hello.", "from outside", "!Old.")
}

func TestReconnectFindsTheHostOfASession(t *testing.T) {
	w := newWorld(t)
	stored := w.run()
	stored.say("hello")
	w.Must(stored.Live()[0].Rename("idle"))
	w.Must(stored.Close())
	front, _ := w.frontEnd("release")
	asked := make(chan string, 2)
	for name, p := range map[string]*process{"front": front, "daemon": w.daemon()} {
		p.Mount(&core.Extension{Name: "mcp", Commands: []core.Command{{Name: "mcp", Run: func(_ context.Context, _ *core.Session, args string) (core.Output, error) {
			asked <- name + " " + args
			return core.Output{}, nil
		}}}})
	}
	for title, want := range map[string]string{
		"Release": "[front reconnect docs] <nil>", "idle": "[daemon reconnect docs] <nil>",
		"": "[front reconnect docs daemon reconnect docs] <nil>", "nope": `[] no such session: none is titled "nope"`,
	} {
		_, err := Reconnect(t.Context(), w.Project(), "docs", title)
		var got []string
		for len(asked) > 0 {
			got = append(got, <-asked)
		}
		w.Has(fmt.Sprint(got, err), want)
	}
}
