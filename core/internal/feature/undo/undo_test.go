package undo_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/feature/undo"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	_ "kcode.invalid/kcode.git/core/seeded"
	"kcode.invalid/kcode.git/core/tool"
)

func rig(t testing.TB) *hosttest.Rig {
	r := hosttest.New(t)
	undo.Attach(r.Host)
	return r
}

// turn has the agent run a command, which is also the prompt.
func turn(r *hosttest.Rig, command string) {
	args, _ := json.Marshal(map[string]string{"command": command})
	r.Model.Add(scripted.Call("bash", string(args)), scripted.Say("did it"))
	r.Say(command)
}

func git(r *hosttest.Rig, args ...string) {
	cmd := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "gc.auto=0"}, args...)...)
	cmd.Dir, cmd.Env = r.Root, []string{"HOME=" + r.Home}
	r.Must(cmd.Run())
}

// files describes every file below dir.
func files(dir string) map[string]string {
	all := map[string]string{}
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, _ error) error {
		if info, err := d.Info(); err == nil && !d.IsDir() {
			target, _ := os.Readlink(path)
			data, _ := os.ReadFile(path)
			all[path] = fmt.Sprint(info.Mode(), target, string(data))
		}
		return nil
	})
	return all
}

func TestUndoAndRedoRetraceAnyTurns(t *testing.T) {
	commands := []string{"echo $RANDOM >a", "echo more >>a", "rm -rf a", "chmod +x a", "mkdir a; echo x >a/in", "mv a b", "ln -sf a b", "mkdir -p d/e; cp a d/e/f", "rm -rf b d", ": >b", "true"}
	r := rig(t)
	rapid.Check(t, func(rt *rapid.T) {
		for _, name := range []string{"a", "b", "d"} {
			r.Must(os.RemoveAll(filepath.Join(r.Root, name)))
		}
		r.Write("a", "mine\r\n")
		states := []map[string]string{files(r.Root)}
		for _, command := range rapid.SliceOfN(rapid.SampledFrom(commands), 1, 3).Draw(rt, "turns") {
			turn(r, command)
			states = append(states, files(r.Root))
		}
		expect := func(line string, n int) {
			if text := r.Say(line).Output.Text; !maps.Equal(files(r.Root), states[n]) {
				rt.Fatalf("%s said %s\ngot  %v\nwant %v", line, text, files(r.Root), states[n])
			}
		}
		for n := len(states) - 2; n >= 0; n-- {
			expect("/undo", n)
		}
		for n := 1; n < len(states); n++ {
			expect("/redo", n)
		}
		expect(fmt.Sprint("/rewind ", len(states)-1), 0)
	})
}

func TestUndoAfterARestartLeavesGitAlone(t *testing.T) {
	r := rig(t)
	git(r, "init")
	for i := range 200 {
		r.Write(fmt.Sprintf("src/%03d", i), fmt.Sprint("committed ", i))
	}
	git(r, "add", ".")
	git(r, "commit", "-m", "start")
	r.Write("src/150", "staged")
	git(r, "add", ".")
	r.Say("an earlier prompt")
	before := files(r.Root)
	turn(r, "echo theirs | tee src/150 src/199 new")
	r.Has(r.Say("/diff").Output.Text, "+++ b/new", "-staged", "+theirs", "-committed 199")
	if copies := len(files(filepath.Join(r.Project().StateDir(), "checkpoints"))); copies > 20 {
		t.Errorf("%d files were copied, though git has nearly all", copies)
	}
	r.Reopen()
	undo.Attach(r.Host)
	out := r.Say("/undo").Output
	r.Has(out.Text, "Restored `src/150`, `src/199`", "Removed `new`")
	if !maps.Equal(files(r.Root), before) || !strings.HasPrefix(out.Draft, "echo theirs") {
		t.Errorf("the files differ, or the draft is %q", out.Draft)
	}
	r.Say("next")
	r.Has(r.Sent(), "an earlier prompt", "next", "!theirs")
	r.Has(r.Say("/redo").Output.Text, "nothing to redo")
}

func TestTheUsersLaterChangeIsNotOverwrittenUnasked(t *testing.T) {
	r := rig(t)
	r.Write("a", "first")
	turn(r, "echo theirs | tee a b")
	r.Write("a", "mine")
	_, err := r.Try("/undo")
	r.Has(fmt.Sprint(err), "a changed since")
	r.SetUI(&hosttest.Person{})
	r.Has(r.Say("/undo").Output.Text+r.Read("a")+r.Read("b"), "Nothing was changed", "mine", "theirs")
	r.SetUI(&hosttest.Person{Answers: []core.Answer{{Index: 0}, {Index: 1}}})
	r.Has(r.Say("/undo").Output.Text+r.Read("a")+r.Read("b"), "Left your changes in `a`", "mine", "(missing)")
	r.Say("/redo")
	r.Say("/undo")
	r.Has(r.Read("a"), "first")
	r.Say("/redo")
	r.Has(r.Read("a"), "mine")
}

func TestAChangeBetweenTurnsCountsAsTheUsers(t *testing.T) {
	r := rig(t)
	turn(r, "echo one >a")
	r.Write("a", "mine")
	turn(r, "echo two >>a")
	_, err := r.Try("/rewind 2")
	r.Has(fmt.Sprint(err), "a changed since")
}

func TestChangedIgnoreRulesCostNoFile(t *testing.T) {
	r := rig(t)
	r.Write(".gitignore", ".env\n")
	r.Write(".env", "secret")
	r.Write("notes", "kept")
	turn(r, "echo notes >.gitignore")
	r.Has(r.Say("/undo").Output.Text, "Restored `.gitignore`.", "!Removed")
	r.Has(r.Read(".gitignore")+r.Read(".env")+r.Read("notes"), ".env", "secret", "kept")
}

func TestUndoDoesNotWriteThroughALink(t *testing.T) {
	r := rig(t)
	r.Write("d/f", "inside")
	turn(r, "rm -r d")
	r.Must(os.Symlink(r.Home, filepath.Join(r.Root, "d")))
	r.Has(r.Say("/undo").Output.Text, "Could not restore `d/f`")
	r.Has(r.Read("d/f"), "(missing)")
}

func TestUndoSaysWhenAKilledTurnsSnapshotIsGone(t *testing.T) {
	r := rig(t)
	turn(r, "echo one >a")
	path := r.Session.Status().Path
	var atKill []byte
	r.Model.Add(scripted.Call("bash", `{"command":"echo two >b"}`), scripted.Func(func(*model.Request) scripted.Step {
		atKill, _ = os.ReadFile(path)
		return scripted.Say("never stored")
	}))
	r.Say("the killed one")
	r.Must(r.Close())
	r.Write(path, string(atKill))
	r.Reopen()
	undo.Attach(r.Host)
	r.Has(r.Say("/diff").Output.Text, "+one", "before kcode could record")
	r.Has(r.Say("/undo").Output.Text, "before kcode could record", "!No files")
	r.Has(r.Say("/undo").Output.Text, "Removed `a`.\n")
}

func TestAKilledTurnIsUndoneOnceTheUserAgrees(t *testing.T) {
	r := rig(t)
	turn(r, "echo one >a")
	var atKill map[string]string
	r.Model.Add(scripted.Call("bash", `{"command":"echo two >a; echo two >b"}`), scripted.Func(func(*model.Request) scripted.Step {
		atKill = map[string]string{}
		for path := range files(r.Home) {
			data, _ := os.ReadFile(path)
			atKill[path] = string(data)
		}
		return scripted.Say("never stored")
	}))
	r.Say("the killed one")
	r.Must(r.Close())
	for path, data := range atKill {
		r.Write(path, data)
	}
	r.Reopen()
	undo.Attach(r.Host)
	turn(r, "echo three >c")
	_, err := r.Try("/rewind 2")
	r.Has(fmt.Sprint(err)+r.Read("a"), "a, b, c changed in a turn that was killed", "two")
	r.Has(r.Say("/rewind 2 force").Output.Text+r.Read("a"), "Restored `a`", "Removed `b`, `c`.\n", "one")
	r.Has(r.Say("/redo").Output.Text+r.Read("a")+r.Read("c"), "two", "three")
	r.Has(r.Say("/rewind 3 force").Output.Text, "Removed `a`, `b`, `c`.\n")
}

func TestStoredCheckpointsOpen(t *testing.T) {
	r := rig(t)
	r.Must(os.CopyFS(filepath.Join(r.Project().StateDir(), "checkpoints", "v1"), os.DirFS("testdata/v1")))
	sample, err := os.ReadFile("testdata/session-v1.jsonl")
	r.Must(err)
	r.Write(filepath.Join(filepath.Dir(r.Session.Status().Path), "01JA0000000000000000000000.jsonl"), string(sample))
	r.Must(os.Chmod(r.Write("a", "after\n"), 0o644))
	r.Reopen()
	undo.Attach(r.Host)
	r.Has(r.Say("/undo").Output.Text+r.Read("a"), "Restored `a`", "\n/redo brings it back.before\n")
}

// BenchmarkTurn is a turn that edits one file and whose model answers at once, so that none of the
// snapshots' cost is hidden, beside `git status` in the same repository.
func BenchmarkTurn(b *testing.B) {
	r := rig(b)
	git(r, "init")
	for i := range 20_000 {
		r.Must(os.Chtimes(r.Write(fmt.Sprintf("d%d/%d", i/50, i), fmt.Sprint(i%100)), time.Time{}, time.Now().Add(-time.Hour)))
	}
	git(r, "add", ".")
	git(r, "commit", "-m", "start")
	turn(r, "true")
	b.Run("turn", func(b *testing.B) {
		for b.Loop() {
			turn(r, "echo x >>d0/0")
		}
	})
	b.Run("git-status", func(b *testing.B) {
		for b.Loop() {
			git(r, "status")
		}
	})
}

func TestUndoAsksAboutWhatAnotherSessionDidMeanwhile(t *testing.T) {
	r := rig(t)
	other, err := r.NewSession(nil)
	r.Must(err)
	r.Model.Add(scripted.Call("bash", `{"command":"echo 1 >mine"}`), scripted.Call("meanwhile", `{}`),
		scripted.Call("bash", `{"command":"echo 2 >theirs"}`), scripted.Say("the other is done"), scripted.Say("done"))
	r.Mount(&core.Extension{Name: "test", Tools: []tool.Tool{{Name: "meanwhile", Run: func(context.Context, tool.Call) (tool.Result, error) {
		_, err := other.Prompt(t.Context(), core.Input{Text: "two"})
		return tool.Result{}, err
	}}}})
	r.Say("one")
	_, err = r.Try("/undo")
	r.Has(fmt.Sprint(err), "theirs changed while another session was working")
	r.Has(r.Say("/undo keep").Output.Text, "Removed `mine`")
	r.Has(r.Read("theirs"), "2")

	turn(r, "echo 3 >alone")
	r.Has(r.Say("/undo").Output.Text, "Removed `alone`")
}
