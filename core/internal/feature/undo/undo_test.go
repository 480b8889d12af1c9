package undo_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/feature/subagent"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/tool"
)

// commitMany makes a repository whose files are in a pack, so that snapshots borrow them.
func (f *fixture) commitMany(count int) {
	for i := range count {
		f.Write(fmt.Sprintf("src/%04d", i), strings.Repeat(fmt.Sprintln("committed", i), 50))
	}
	f.Commit()
	f.Git("gc", "-q")
}

// age waits until the files so far are older, by the system's coarse clock, than any that follow.
func age() { time.Sleep(25 * time.Millisecond) }

func TestUndoAfterARestart(t *testing.T) {
	f := newFixture(t)
	f.commitMany(200)
	f.Write("src/0150", "staged")
	f.Git("add", ".")
	f.Say("an earlier prompt")
	before, status := readTree(f.Root), f.Git("status", "--short")
	f.Model.Add(bash("echo theirs | tee src/0150 src/0199 new"), done())
	f.Say("a regrettable prompt")
	f.restart()
	if size := f.stored(); size > 4000 {
		t.Errorf("%d bytes are kept for two small files", size)
	}
	out := f.Say("/undo").Output
	f.Has(out.Text+out.Draft, "Restored `src/0150`, `src/0199`. Removed `new`.", "/redo brings it back.a regrettable prompt")
	f.Has(before.differences(f.Root)+f.Git("status", "--short"), "!want", status)
	f.Say("next")
	f.Has(f.Sent(), "an earlier prompt", "next", "!regrettable")
	f.Has(f.text("/redo"), "nothing to redo", "/recover")
}

func TestUndoDoesNotDependOnGit(t *testing.T) {
	for name, command := range map[string]string{
		"pruned":  "echo new >src/0025; git -c user.name=t -c user.email=t@t commit -qa --amend -m x; git reflog expire --expire=now --all; git gc -q --prune=now",
		"deleted": "rm -rf .git src",
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.Write(filepath.Join(f.Home, ".gitconfig"), "[safe]\nbareRepository = explicit\n")
			f.commitMany(100)
			before := readTree(f.Root)
			f.run(command)
			f.expect("/undo", before)
		})
	}
}

func TestTheUsersLaterChangeIsNotOverwrittenUnasked(t *testing.T) {
	f := newFixture(t)
	f.Write("a", "first")
	f.run("echo theirs | tee a b")
	f.Write("a", "mine")
	f.Has(f.failure("/undo"), "a changed since")
	f.SetUI(&hosttest.Person{})
	f.Has(f.text("/undo")+f.Read("a")+f.Read("b"), "Nothing was changed", "mine", "theirs")
	f.SetUI(&hosttest.Person{Answers: []core.Answer{{Index: 0}, {Index: 1}}})
	f.Has(f.text("/undo")+f.Read("a")+f.Read("b"), "Left your changes in `a`", "mine", "(missing)")
	f.Say("/redo")
	f.Say("/undo")
	f.Has(f.Read("a"), "first")
	f.Say("/redo")
	f.Has(f.Read("a"), "mine")
}

func TestAChangeBetweenTwoOfTheAgentsCountsAsTheUsers(t *testing.T) {
	f := newFixture(t)
	f.turn(bash("echo one >a"), meanwhile(func() { f.Write("a", "mine") }, bash("echo two >>a")))
	f.Has(f.failure("/undo"), "a changed since")
	f.Has(f.text("/undo keep")+f.Read("a"), "Restored `a`", "mine", "!two")
}

func TestWhatUndoReplacedCanBeRecoveredAfterLaterPrompts(t *testing.T) {
	f := newFixture(t)
	f.Has(f.text("/recover"), "No undo")
	f.Has(f.failure("/recover notes"), "nothing to put back")
	f.Write("dir/my notes", "old")
	f.turn(f.call("unannounced", func(tool.Call) {
		f.Write("dir/my notes", "saved during a command")
		f.Write("theirs", "x")
	}))
	f.Say("/undo")
	f.run("echo later >later")
	f.restart()
	f.Has(f.text("/recover"), "1", "/undo", "`dir/my notes`, `theirs`")
	f.Has(f.failure("/recover other")+f.failure("/recover 7"), "no copy of other", "no number 7")
	f.Has(f.text("/recover dir/my notes")+f.Read("dir/my notes")+f.Read("theirs"), "Restored `dir/my notes`", "saved during", "(missing)")
	f.Has(f.text("/recover 2")+f.Read("dir/my notes"), "old")
	f.Has(f.text("/undo"), "Removed `later`")
}

func TestIgnoredFiles(t *testing.T) {
	start := func(t *testing.T) (*fixture, tree) {
		f := newFixture(t)
		f.Write("lib/tracked.gen", "tracked")
		f.Write("api/main.py", "print()")
		f.Commit()
		f.Write(".gitignore", "/api/data/\n*.conf\n*.gen\n")
		f.Write("api/data/app.db", "the only copy")
		f.Write("local.conf", "mine")
		age()
		return f, readTree(f.Root)
	}
	for name, steps := range map[string][]scripted.Step{
		"moved with their folder":    {bash("git mv api server")},
		"moved twice":                {bash("mv api b; mkdir api"), bash("mkdir c; mv b c/d")},
		"no longer ignored":          {bash("echo api/main.py >.gitignore")},
		"written by a file tool":     {write("local.conf", "a template"), write("api/data/deep/new", "x")},
		"and then by a command":      {write("local.conf", "a template"), bash("echo more >>local.conf")},
		"tracked, though it matches": {bash("echo new >lib/tracked.gen")},
	} {
		t.Run(name, func(t *testing.T) {
			f, before := start(t)
			status := f.Git("status", "--short")
			f.turn(steps...)
			f.expect("/undo", before)
			f.Has(f.Git("status", "--short"), status, "!server")
		})
	}
	t.Run("moved out", func(t *testing.T) {
		f, _ := start(t)
		f.turn(bash("mv api/data/app.db here.db"), bash("mv here.db there.db"))
		f.Has(f.text("/undo")+f.Read("there.db"), "Left `there.db`", "the only copy")
	})
	t.Run("copied, and then deleted", func(t *testing.T) {
		f, _ := start(t)
		f.turn(bash("cp -r api server; cp local.conf backup"), bash("rm -r api local.conf"), write("written", "x"))
		f.Has(f.text("/undo"), "Restored `api/main.py`. Removed `server/main.py`, `written`. Left `backup`, `server/data/app.db`")
	})
	t.Run("deleted beside other work", func(t *testing.T) {
		f, _ := start(t)
		f.Write(".git/info/exclude", "build\n")
		f.Write("build/app", "x")
		f.run("rm -r build local.conf; echo some text >new")
		f.Has(f.text("/undo"), "Removed `new`", "!build")
	})
	t.Run("deleted by a command", func(t *testing.T) {
		f, _ := start(t)
		f.run("rm local.conf")
		f.Has(f.text("/undo"), "removed `local.conf`, of which no copy is kept")
	})
}

func TestGitsIndex(t *testing.T) {
	start := func(t *testing.T) *fixture {
		f := newFixture(t)
		f.Write("a", "one")
		f.Write("b", "one")
		f.Commit()
		f.Write("a", "staged")
		f.Git("add", "a")
		f.Write("a", "unstaged")
		f.run("echo two >b; git add -A")
		return f
	}
	t.Run("is restored, though git has refreshed it", func(t *testing.T) {
		f := start(t)
		f.Must(os.Chtimes(f.path("a"), time.Time{}, time.Now().Add(-time.Hour)))
		f.Git("status")
		f.Has(f.text("/undo")+f.Git("show", ":a")+f.Git("status", "--short"), "Restored `b`. Restored what git had staged", "staged", "MM a", "! b\n")
	})
	t.Run("stays after a commit", func(t *testing.T) {
		f := start(t)
		f.Git("commit", "-qm", "theirs")
		f.Has(f.text("/undo")+f.Git("status", "--short"), "staged stays as it is", " M b")
	})
}

func TestAFileToolOutsideTheProjectAndInTheHomeFolder(t *testing.T) {
	f := newFixture(t)
	outside := f.Write(filepath.Join(t.TempDir(), "notes"), "mine")
	f.turn(write(outside, "theirs"))
	f.Has(f.text("/undo")+readTree(filepath.Dir(outside))["notes"], "Restored", "mine")

	f.Root = f.Home
	f.Reopen()
	f.attach()
	f.turn(write("a", "x"), bash("echo >b"))
	f.Has(f.text("/undo")+f.Read("b"), "Removed `a`", "home directory", "\n")
}

func TestAnEditTakesNoSnapshot(t *testing.T) {
	f := newFixture(t)
	f.Write("big", strings.Repeat("x", 100_000))
	f.turn(write("a", "x"), meanwhile(func() {
		if size := f.stored(); size > 1000 {
			t.Errorf("%d bytes were stored for a new file", size)
		}
	}, bash("true")))
	f.Must(f.Session.Close())
	if size := f.stored(); size > 1000 {
		t.Errorf("%d bytes of a snapshot outlived the session", size)
	}
}

func TestLinksSurvive(t *testing.T) {
	f := newFixture(t)
	f.Must(os.Link(f.Write("a", "one"), f.path("twin")))
	f.Write("b", "own")
	theirs := f.Write(filepath.Join(f.Home, "theirs"), "not the project's")
	f.run("echo two >a; ln -f " + theirs + " b")
	f.Say("/undo")
	f.Write("a", "later")
	f.Has(f.Read("twin")+f.Read("b")+readTree(f.Home)["theirs"], "later", "own", "not the project's")
}

func TestUndoDoesNotWriteThroughALink(t *testing.T) {
	f := newFixture(t)
	f.Write("d/f", "inside")
	f.run("rm -r d")
	f.Must(os.Symlink(f.Home, f.path("d")))
	f.Has(f.failure("/undo keep")+f.Read("d/f"), "could not restore d/f (something else is in its place)", "(missing)")
}

func TestLargeFiles(t *testing.T) {
	f := newFixture(t)
	f.Must(os.Truncate(f.Write("dir/large", "start"), 65<<20))
	var refusal error
	f.turn(bash("mv dir other"), f.call("announced", func(call tool.Call) {
		f.Must(call.BeforeMove(f.path("other/large"), f.path("renamed")))
		f.Must(os.Rename(f.path("other/large"), f.path("renamed")))
		refusal = call.BeforeChange(f.path("renamed"))
	}))
	if !errors.Is(refusal, tool.ErrTooLargeToKeep) {
		t.Errorf("announcing a large file gave %v", refusal)
	}
	f.Has(f.text("/undo"), "Moved `renamed` to `dir/large`")
	f.run("rm dir/large; echo >small")
	f.Has(f.failure("/undo"), "Removed `small`", "could not restore dir/large (no copy is kept")
}

func TestAChangeWithNoCopyIsRefused(t *testing.T) {
	f := newFixture(t)
	f.Write("a", "mine")
	f.Write(filepath.Dir(f.Store().UndoDir("id")), "a file, where the copies should go")
	f.turn(write("a", "theirs"))
	f.Has(f.Last().Messages[2].Blocks[0].Text+f.Read("a"), "no copy of it can be kept", "mine")
}

func TestAKilledTurnIsUndoneOnceTheUserAgrees(t *testing.T) {
	for _, how := range []string{"announced", "unannounced"} {
		t.Run(how, func(t *testing.T) {
			f := newFixture(t)
			f.run("echo one >a")
			var resume func()
			f.turn(write("sure", "x"), f.call(how, func(call tool.Call) {
				if how == "announced" {
					f.Must(errors.Join(call.BeforeChange(f.path("a")), call.BeforeChange(f.path("b"))))
				}
				f.Write("a", "two")
				f.Write("b", "two")
				resume = f.killedNow()
			}))
			resume()
			f.Has(f.text("/diff"), "+++ b/b")
			f.run("echo three >c")
			f.Has(f.failure("/rewind 2")+f.Read("a"), "\na, b changed in a turn that was killed", "two")
			f.Has(f.text("/rewind 2 force")+f.Read("a"), "Restored `a`. Removed `b`, `c`, `sure`.\n", "one")
			f.Has(f.text("/redo")+f.Read("a")+f.Read("c"), "two", "three")
		})
	}
}

func TestAnotherSessionsWork(t *testing.T) {
	f := newFixture(t)
	other, err := f.NewSession(nil)
	f.Must(err)
	whileTheOtherDoes := func(step scripted.Step) {
		f.turn(f.call("unannounced", func(tool.Call) {
			f.Write("ours", "1")
			_, err := other.Prompt(t.Context(), core.Input{Text: "two"})
			f.Must(err)
		}), step, done())
	}
	whileTheOtherDoes(write("edited", "2"))
	f.Has(f.text("/undo")+f.Read("edited"), "Removed `ours`.\n", "2")
	whileTheOtherDoes(bash("echo 3 >commanded"))
	f.Has(f.failure("/undo"), "commanded, ours changed while another session was working")
}

func TestCallsWithinACall(t *testing.T) {
	f := newFixture(t)
	f.Write("a", "0")
	before := readTree(f.Root)
	f.turn(f.call("unannounced", func(call tool.Call) {
		f.Write("a", "1")
		f.Must(call.BeforeChange(f.path("a")))
		f.Write("a", "2")
		result := f.Call(f.Session.Context(t.Context()), tool.Call{Name: "fs_write", Caller: tool.ByCodeMode, Args: []byte(`{"path":"d/b","content":"1"}`)})
		f.Has(result.Text, "Created")
		f.Write("d/b", "2")
	}))
	f.expect("/undo", before)
}

func TestJobs(t *testing.T) {
	leaveRunning := func(f *fixture, job chan struct{}) scripted.Step {
		return f.callFor("unannounced", func(tool.Call) tool.Result { return tool.Result{Text: "started", Background: job} })
	}
	t.Run("one that ends is the turn's", func(t *testing.T) {
		f, job := newFixture(t), make(chan struct{})
		f.turn(leaveRunning(f, job), meanwhile(func() { f.Write("built", "x"); close(job) }, write("a", "x")))
		f.expect("/undo", tree{})
	})
	t.Run("beside one that goes on, the user may have saved", func(t *testing.T) {
		f := newFixture(t)
		f.turn(leaveRunning(f, make(chan struct{})), meanwhile(func() { f.Write("mine", "x") }, bash("echo >theirs")))
		f.Write("later", "x")
		f.Has(f.failure("/undo"), "\nmine changed while only a background job was running")
		f.Has(f.text("/undo keep")+f.Read("later"), "Removed `theirs`. Left your changes in `mine`", "x")
	})
	t.Run("a confined one announces after its turn", func(t *testing.T) {
		f := newFixture(t)
		var job tool.Call
		f.turn(f.call("announced", func(call tool.Call) { job = call }))
		f.Must(job.BeforeChange(f.path("late")))
		f.Write("late", "x")
		f.expect("/undo", tree{})
	})
}

func TestABackgroundSubagentsEditIsTheSessions(t *testing.T) {
	f := newFixture(t)
	subagent.Attach(f.Host)
	f.Write("a", "one")
	before, proceed := readTree(f.Root), make(chan struct{})
	answer := scripted.Func(func(req *model.Request) scripted.Step {
		isChild := strings.Contains(req.Messages[0].Text(), "Edit it")
		switch {
		case len(req.Messages) > 1:
			return done()
		case isChild:
			<-proceed
			return write("a", "two")
		}
		return scripted.Call("subagent", `{"prompt":"Edit it","background":true}`)
	})
	f.Model.Add(answer, answer, answer, answer, answer)
	f.Say("hand it over")
	for len(f.Model.Requests()) < 3 {
		time.Sleep(time.Millisecond)
	}
	refusal := f.failure("/undo")
	close(proceed)
	f.Must(f.Wait(context.Background()))
	f.Has(refusal+f.Read("a"), "a subagent is still working", "two")
	f.expect("/rewind 2", before)
}

func TestWhatTheUserRunsIsNotTheAgents(t *testing.T) {
	f := newFixture(t)
	f.turn(write("a", "x"))
	f.Call(f.Session.Context(t.Context()), tool.Call{Name: "fs_write", Args: []byte(`{"path":"mine","content":"typed"}`)})
	f.Has(f.text("/undo")+f.Read("mine"), "Removed `a`.\n", "typed")
}

func TestAForkUndoesAfterTheOriginalIsDeleted(t *testing.T) {
	f := newFixture(t)
	f.Write("a", "one")
	before, original := readTree(f.Root), f.Session
	f.run("echo two >a")
	fork, err := original.Fork()
	f.Must(errors.Join(err, original.Close(), f.Store().Delete(original.ID())))
	f.Session = fork
	f.expect("/undo", before)
}

func TestBadArguments(t *testing.T) {
	f := newFixture(t)
	f.Has(f.text("/undo")+f.text("/redo"), "nothing to undo", "kcode -c -p /undo", "nothing to redo", "kcode -c -p /redo")
	f.run("echo >a")
	f.Has(f.failure("/undo now")+f.failure("/rewind 1 now")+f.failure("/rewind 2")+f.Read("a"), "neither", "neither", "from 1 to 1", "\n")
	_, err := f.Session.AppendCustom("core.checkpoint", []byte(`{"version":3}`))
	f.Must(err)
	f.Has(f.failure("/undo"), "upgrade kcode")
}

func TestIgnoredFilesThatAnUnconfinedCommandChangedAreNamed(t *testing.T) {
	f := newFixture(t)
	f.Write(".gitignore", "*.db\n/data/\n/node_modules/\n")
	f.Commit()
	for _, name := range []string{"a.db", "b.db", "same.db", "data/deep/c", "data/d", "node_modules/e"} {
		f.Write(name, "the only copy")
	}
	f.run("echo x | tee a.db data/deep/c node_modules/e new; mv new b.db; rm data/d")
	f.Has(f.text("/undo"), "`a.db`, `b.db`, `data/d`, `data/deep/c` changed while a command ran", "!same.db", "!node_modules")
}

func TestWhatIsSavedDuringACommandThatOnlyReadsIsLeftAlone(t *testing.T) {
	for command, want := range map[string]string{"cat notes | wc -l": "the user's\n", "cat notes > copy": "first\n"} {
		f := newFixture(t)
		f.Write("notes", "first\n")
		f.Write("saved", "first\n")
		// Hooks run in the order of their extensions' names, so this saves after undo has seen the call start.
		f.Mount(&core.Extension{Name: "zz-user", Hooks: core.Hooks{ToolStart: func(_ context.Context, call tool.Call) error {
			if call.Name == "bash" {
				f.Write("saved", "the user's\n")
			}
			return nil
		}}})
		f.turn(bash(command), write("made", "x"))
		f.Say("/undo")
		if got, _ := os.ReadFile(f.path("saved")); string(got) != want {
			t.Errorf("after %s: got %q, want %q", command, got, want)
		}
	}
}
