package undo_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/feature/undo"
	"kcode.invalid/kcode.git/core/internal/rewrite"
	"kcode.invalid/kcode.git/core/internal/sandbox"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/tool"
)

// childVariable has the test program submit one line to a project's latest session. It holds the project, the
// home folder and the line.
const childVariable = "UNDO_TEST_CHILD"

func TestMain(m *testing.M) {
	sandbox.Main()
	job := strings.Split(os.Getenv(childVariable), "\n")
	if len(job) != 3 {
		os.Exit(m.Run())
	}
	if err := runChild(job[0], job[1], job[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// runChild says when it begins and ends, and then waits to be killed.
func runChild(root, home, line string) error {
	p, err := project.Find(root, home)
	if err != nil {
		return err
	}
	host, err := core.Open(context.Background(), &core.Options{Project: p, Config: config.Defaults(), Environ: []string{}})
	if err != nil {
		return err
	}
	undo.Attach(host)
	s, err := host.Active()
	if err != nil {
		return err
	}
	fmt.Println("begun")
	if _, err := s.Submit(context.Background(), core.Input{Text: line}); err != nil {
		return err
	}
	fmt.Println("ended")
	_, _ = os.Stdin.Read(make([]byte, 1))
	return nil
}

// killDuring has another process submit a line, and kills it after a delay or, if that is negative, once it has
// ended. It resumes the session, and returns how long the line took if it ended.
func (f *fixture) killDuring(line string, delay time.Duration) time.Duration {
	f.Must(f.Session.Close())
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.Stderr = []string{childVariable + "=" + f.Root + "\n" + f.Home + "\n" + line}, os.Stderr
	_, err := cmd.StdinPipe()
	f.Must(err)
	out, err := cmd.StdoutPipe()
	f.Must(err)
	f.Must(cmd.Start())
	lines := bufio.NewScanner(out)
	lines.Scan()
	began := time.Now()
	if delay < 0 {
		lines.Scan()
	}
	time.Sleep(delay)
	took := time.Since(began)
	_ = cmd.Process.Kill() // Wait tells whether it failed first
	err = cmd.Wait()
	if cmd.ProcessState.ExitCode() == 1 {
		f.Must(fmt.Errorf("%s failed: %w", line, err))
	}
	f.Session, err = f.OpenSession(f.Session.ID())
	f.Must(err)
	return took
}

func (f *fixture) prompts() (count int) {
	for _, e := range f.Session.Entries() {
		if e.IsPrompt() {
			count++
		}
	}
	return count
}

// Wherever a kill falls, asking again finishes that undo or redo, and leaves the turn before it alone.
func TestTwoHundredKills(t *testing.T) {
	f := newFixture(t)
	f.Write(".gitignore", "*.db\n")
	for i := range 8 {
		for _, dir := range []string{"edited", "deleted", "moved", "swapped"} {
			f.Write(fmt.Sprintf("%s/%d/file", dir, i), strings.Repeat(fmt.Sprintln(dir, i), 100*i))
		}
		f.Write(fmt.Sprintf("moved/%d/data.db", i), "ignored")
	}
	f.run("echo wanted >earlier")
	before := readTree(f.Root)
	f.run(`for f in edited/*/file; do echo short >$f; chmod +x $f; done; cp -r deleted made; rm -r deleted; mv moved elsewhere
		for d in swapped/*; do rm -r $d; ln -s nowhere $d; done`)
	after := readTree(f.Root)

	random := rand.New(rand.NewPCG(1, 2))
	longest := min(f.killDuring("/undo", -1), f.killDuring("/redo", -1))
	halfWay := 0
	for kill := range 200 {
		line, want, prompts := "/undo", before, 1
		if kill%2 == 1 {
			line, want, prompts = "/redo", after, 2
		}
		warnings := len(f.Seen(event.Warning))
		f.killDuring(line, time.Duration(random.Float64()*float64(longest)))
		isHalfWay := before.differences(f.Root) != "" && after.differences(f.Root) != ""
		isCutOff := len(f.Seen(event.Warning)) > warnings
		if isHalfWay && !isCutOff {
			t.Fatalf("kill %d left %s half way, and nothing said so", kill, line)
		}
		if isHalfWay {
			halfWay++
		}
		if isCutOff || f.prompts() != prompts {
			f.Say(line)
		}
		if differences := want.differences(f.Root); differences != "" || f.prompts() != prompts {
			t.Fatalf("after kill %d of %s there are %d prompts, and\n%s", kill, line, f.prompts(), differences)
		}
	}
	t.Logf("%d of the kills left the files half way", halfWay)
	if halfWay == 0 {
		t.Error("no kill fell among the changes to files")
	}
}

func TestAnInterruptedUndoSaysSoAndIsFinishedByTheNext(t *testing.T) {
	f := newFixture(t)
	f.run("echo wanted >earlier")
	before := readTree(f.Root)
	f.run("echo >a; echo >b")
	stop := f.Events().Subscribe(func(e event.Event) {
		if e.Kind == event.EntryAdded {
			f.Session.Interrupt()
		}
	})
	f.Has(f.failure("/undo"), "/undo is unfinished", "interrupted", "run it again", "!Went back")
	stop()
	f.Has(f.text("/diff"), "An earlier /undo was cut off")
	f.Write("b", "mine since")
	f.Has(f.failure("/rewind 2"), "Finished the /undo that was cut off", "Removed `a`", "could not restore b (it was changed")
	f.Has(f.Read("b"), "mine since")
	f.Must(os.Remove(f.path("b")))
	f.Has(before.differences(f.Root), "!want")
}

// BenchmarkUndo restores 2,000 files that a command has changed or deleted, beside `git checkout .`.
func BenchmarkUndo(b *testing.B) {
	for _, how := range []struct{ name, command string }{
		{"changed", "for f in src/*; do echo more >>$f; done"},
		{"deleted", "rm -r src"},
	} {
		f := newFixture(b)
		f.commitMany(2000)
		measure := func(name string, restore func()) {
			b.Run(how.name+"/"+name, func(b *testing.B) {
				for b.Loop() {
					b.StopTimer()
					f.run(how.command)
					b.StartTimer()
					restore()
				}
			})
		}
		measure("undo", func() { f.Say("/undo") })
		measure("git-checkout", func() { f.Git("checkout", ".") })
	}
}

// BenchmarkTurn is a turn that changes one of 20,000 files, beside `git status` in the same repository.
func BenchmarkTurn(b *testing.B) {
	f := newFixture(b)
	for i := range 20_000 {
		f.Write(fmt.Sprintf("d%d/%d", i/50, i), fmt.Sprint(i%100))
	}
	f.Commit()
	f.Git("gc", "-q")
	f.run("true")
	count := 0
	for _, kind := range []struct {
		name string
		run  func()
	}{
		{"edit", func() { f.turn(write("new", fmt.Sprint(count))) }},
		{"unconfined-command", func() { f.run("echo x >>d0/0") }},
		{"reading-command", func() { f.run("cat d0/0") }},
		{"git-status", func() { f.Git("status") }},
	} {
		b.Run(kind.name, func(b *testing.B) {
			for b.Loop() {
				count++
				kind.run()
			}
		})
	}
}

func TestAPatchThatIsKilledAtAnyFileIsTakenBack(t *testing.T) {
	const patch = `{"input":"*** Begin Patch\n*** Update File: a\n-one\n+1\n*** Add File: new/deep/b\n+made\n` +
		`*** Update File: c\n*** Move to: d\n*** End Patch"}`
	for cut := range 4 {
		f := newFixture(t)
		f.Write("a", "one\n")
		f.Write("c", "moved\n")
		before := readTree(f.Root)
		var resume func()
		written := 0
		f.Mount(&core.Extension{Name: "kill", Hooks: core.Hooks{
			// The file has changed, and undo has not yet heard of the outcome.
			ToolResult: func(context.Context, tool.Call, *tool.Result) error {
				written++
				if written == cut+1 {
					resume = f.killedNow()
				}
				return nil
			},
			FileChange: func(context.Context, tool.Call, core.FileChange) error {
				if resume != nil {
					return errors.New("a process that is killed changes no more")
				}
				return nil
			},
		}})
		f.turn(scripted.Call("apply_patch", patch))
		resume()
		if cut == 0 {
			f.Write(rewrite.DraftOf("a"), "half of a later write")
		}
		f.expect("/undo force", before)
	}
}
