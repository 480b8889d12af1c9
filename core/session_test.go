package core_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/tool"
)

// damage closes the session, rewrites its log and opens it again.
func damage(r *hosttest.Fixture, change func([]byte) []byte) {
	path := r.Session.Status().Path
	r.Must(r.Close())
	data, err := os.ReadFile(path)
	r.Must(err)
	r.Must(os.WriteFile(path, change(data), 0o600))
	r.Reopen()
}

func TestATornLastLineIsReportedOnce(t *testing.T) {
	r := hosttest.New(t)
	r.Say("before")
	damage(r, func(data []byte) []byte { return append(data, `{"type":"mess`...) })
	r.Has(r.Warnings(), "line 4 is damaged")
	r.Say("after")
	r.Reopen()
	r.Say("later")
	r.Has(r.Sent(), "before", "after", "later")
	r.Has(r.Warnings(), "!damaged")
}

func TestDamageInTheMiddleCostsThatLineOnly(t *testing.T) {
	for line := range 7 {
		r := hosttest.New(t, call("bash", `{"command":"echo $((40+2))"}`), say("reply one"), say("reply two"))
		r.Say("prompt one")
		r.Say("prompt two")
		damage(r, func(data []byte) []byte {
			lines := bytes.Split(data, []byte("\n"))
			clear(lines[line])
			return bytes.Join(lines, []byte("\n"))
		})
		r.Has(r.Warnings(), fmt.Sprintf("line %d is damaged", line+1))
		r.Say("prompt three")
		want := []string{"", "prompt one", "", "42", "reply one", "prompt two", "reply two"}
		want[line] = ""
		if line == 2 {
			want[3] = "" // a result cannot be sent without its call
		}
		r.Has(r.Sent(), want...)
	}
}

func TestEveryCutOfALogResumes(t *testing.T) {
	r := hosttest.New(t, parts(say("looking"), call("fs_list", `{}`), call("todo", `{"items":[]}`)), say("reply"))
	r.Say("prompt")
	whole, err := os.ReadFile(r.Session.Status().Path)
	r.Must(err)
	for size := 0; size < len(whole); size += 23 {
		damage(r, func([]byte) []byte { return whole[:size] })
		r.Say("next") // the scripted model refuses what a real one would
	}
}

func TestOneWriter(t *testing.T) {
	r := hosttest.New(t)
	r.Say("mine")
	other := r.Another()
	if _, err := other.OpenSession(r.Session.ID()); !errors.Is(err, sessionlog.ErrInUse) {
		t.Fatal(err)
	}
	if err := other.Store().Delete(r.Session.ID()); !errors.Is(err, sessionlog.ErrInUse) {
		t.Fatal(err)
	}
	fork, err := other.ForkSession(r.Session.ID())
	r.Must(err)
	_, err = fork.Prompt(t.Context(), core.Input{Text: "theirs"})
	r.Must(err)
	r.Has(r.Sent(), "mine", "theirs")
	r.Say("mine again")
	r.Has(r.Sent(), "!theirs")
	r.Must(r.Session.Close())
	_, err = other.OpenSession(r.Session.ID())
	r.Must(err)
}

func TestBranches(t *testing.T) {
	r := hosttest.New(t)
	r.Say("trunk")
	fork := r.Session.Entries()[2].ID
	r.Say("left")
	left := r.Session.Entries()[4].ID
	r.Must(r.Session.Rename("kept on every branch"))
	r.Must(r.Session.Branch(fork))
	r.Reopen()
	r.Say("right")
	r.Has(r.Sent(), "trunk", "right", "!left")
	r.Must(r.Session.Branch(left))
	r.Say("end")
	r.Has(r.Sent(), "trunk", "left", "end", "!right")
	r.Has(r.Session.Status().Title, "kept on every branch")
	if !slices.IsSortedFunc(r.Session.Entries(), func(a, b sessionlog.Entry) int { return strings.Compare(a.ID, b.ID) }) {
		t.Error("IDs do not sort by time")
	}
}

func TestTitlesSettingsAndTheList(t *testing.T) {
	r := hosttest.New(t)
	r.Say("  fix the\nparser ")
	s, err := r.Titled("Release")
	r.Must(err)
	r.Must(errors.Join(s.SetModel("anthropic/claude-opus-5"), s.SetEffort("HIGH")))
	if infos, _ := r.Store().List(); len(infos) != 1 || infos[0].Title != "fix the parser" || infos[0].Prompts != 1 {
		t.Fatalf("before the second has a message: %+v", infos)
	}
	_, err = s.Prompt(t.Context(), core.Input{Text: "ship"})
	r.Must(err)
	if info, err := os.Stat(s.Status().Path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Error(info, err)
	}
	r.Reopen()
	r.Session, err = r.Titled("release")
	r.Must(err)
	r.Say("more")
	if r.Session.ID() != s.ID() || r.Last().Model != "anthropic/claude-opus-5" || r.Last().Effort != "high" {
		t.Errorf("resumed as %s with %s and %s", r.Session.ID(), r.Last().Model, r.Last().Effort)
	}
	if _, err := r.OpenSession("../../x"); !errors.Is(err, sessionlog.ErrNotFound) {
		t.Error(err)
	}
}

func TestAGivenTitleStandsForAnID(t *testing.T) {
	r := hosttest.New(t)
	r.Say("hello")
	r.Must(errors.Join(r.Session.Rename("Release notes"), r.Close()))
	entries, err := r.Store().Read("release notes")
	r.Must(errors.Join(err, r.Store().Delete("Release notes")))
	if _, err := r.Store().Latest(); len(entries) == 0 || !errors.Is(err, sessionlog.ErrNotFound) {
		t.Errorf("read %d entries, and after deleting: %v", len(entries), err)
	}
}

func TestNothingIsLostWhileTheDiskRefuses(t *testing.T) {
	r := hosttest.New(t)
	obstacle := r.Write(filepath.Join(r.Home, ".kcode/sessions"), "")
	_, err := r.Try("precious")
	r.Has(fmt.Sprint(err), "cannot save the session")
	if len(r.Model.Requests()) > 0 {
		t.Error("the turn went on unrecorded")
	}
	r.Must(os.Remove(obstacle))
	r.Reopen()
	r.Say("")
	r.Has(r.Sent(), "precious")
}

func TestStoredSessionsOpen(t *testing.T) {
	sample, err := os.ReadFile("testdata/session-v1.jsonl")
	r := hosttest.New(t)
	r.Must(err)
	path := r.Write(filepath.Join(filepath.Dir(r.Session.Status().Path), "01JA0000000000000000000000.jsonl"), string(sample))
	r.Reopen()
	r.Say("next")
	r.Has(r.Sent(), "They listed the folder.", "count them", "There are two.", "quickly", "next", "!undone", "!list the folder")
	if status := r.Session.Status(); status.Title != "sample" || status.Usage.Cost != 0.75 || r.Warnings() != "" {
		t.Errorf("%+v %s", status, r.Warnings())
	}
	r.Must(r.Close())
	r.Write(path, strings.Replace(string(sample), `"version":1`, `"version":2`, 1))
	_, err = r.Another().OpenSession("01ja")
	r.Has(fmt.Sprint(err), "upgrade kcode")
}

func FuzzSessionLog(f *testing.F) {
	sample, _ := os.ReadFile("testdata/session-v1.jsonl")
	f.Add(sample)
	f.Add([]byte(`{"type":"message","id":"a","parent":"a","message":{"role":"tool_result"}}` + "\n" + `{"type":"compaction","id":"b","refs":["b","a"]}`))
	f.Fuzz(func(t *testing.T, log []byte) {
		r := hosttest.New(t)
		r.Write(filepath.Join(filepath.Dir(r.Session.Status().Path), "X.jsonl"), string(log))
		s, err := r.OpenSession("X")
		if err != nil {
			r.Has(err.Error(), "upgrade kcode")
			return
		}
		_, _ = s.Prompt(t.Context(), core.Input{Text: "still here"})
		r.Must(s.Close())
		entries, _ := r.Store().Read("X")
		r.Has(sessionlog.Markdown(entries), "still here")
	})
}

// BenchmarkResume opens a session and works out what the model would see. ns/entry should not grow with the size.
func BenchmarkResume(b *testing.B) {
	for _, size := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			r := hosttest.New(b)
			var log strings.Builder
			for i := range size {
				role := []model.Role{model.User, model.Assistant}[i%2]
				fmt.Fprintf(&log, `{"type":"message","id":"%06d","parent":"%06d","message":{"role":%q,"blocks":[{"type":"text","text":%q}]}}`+"\n", i+1, i, role, strings.Repeat("word ", 60))
			}
			r.Write(filepath.Join(filepath.Dir(r.Session.Status().Path), "X.jsonl"), log.String())
			for b.Loop() {
				s, err := r.OpenSession("X")
				r.Must(err)
				if s.Status().Context == 0 {
					b.Fatal("the session is empty")
				}
				r.Must(s.Close())
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*size), "ns/entry")
		})
	}
}

func TestWhatTheModelHasReadFollowsTheConversation(t *testing.T) {
	read, write := call("fs_read", `{"path":"a"}`), call("fs_write", `{"path":"a","content":"the model's"}`)
	r := hosttest.New(t, read, say("read"), write, say("refused"), write, say("refused in a fork"), read, say("read again"), write, say("refused again"), read, write)
	r.Write("a", "first")
	r.Say("read it")
	r.Write("a", "mine")
	r.Reopen()
	r.Say("write it after a resume")
	var err error
	r.Session, err = r.Session.Fork()
	r.Must(err)
	r.Say("write it in a fork")
	entries := r.Session.Entries()
	r.Say("read it again")
	r.Must(r.Session.Branch(entries[len(entries)-1].ID))
	r.Say("write it, with that read undone")
	r.Has(r.Sent()+r.Read("a"), "has changed since", "has changed since", "has changed since", "mine")
	r.Say("read and write it")
	r.Has(r.Read("a"), "the model's")
}

func TestADeletedSessionLeavesNothing(t *testing.T) {
	r := hosttest.New(t)
	r.Say("mine")
	for s, depth := r.Session, 0; depth < 2; depth++ {
		var err error
		s, err = r.NewSession(&core.SessionOptions{Parent: s})
		r.Must(err)
		_, err = s.Prompt(t.Context(), core.Input{Text: "a subagent's"})
		r.Must(err)
	}
	r.Must(r.Close())
	r.Must(r.Store().Delete(r.Session.ID()))
	r.Must(filepath.WalkDir(r.Home, func(path string, d os.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			t.Errorf("%s is left", path)
		}
		return err
	}))
}

func TestAnExportPutsEachResultUnderItsCall(t *testing.T) {
	r := hosttest.New(t, parts(call("s__slow", `{}`), call("s__quick", `{}`)))
	stored := make(chan struct{})
	r.Listen(func(e event.Event) {
		if e.Kind == event.ToolFinished && e.Fields()["tool"] == "s.quick" {
			close(stored)
		}
	})
	mount(r, "s.slow", true, func(context.Context, tool.Call) string { <-stored; return "late" })
	mount(r, "s.quick", true, func(context.Context, tool.Call) string { return "early" })
	r.Say("go")
	r.Has(sessionlog.Markdown(r.Session.Entries()), "**s.slow**", "late", "**s.quick**", "early")
	r.Has(r.Seen(event.MessageCall)[0].Fields().String("tool"), "s.slow")
}

func TestAnExportSaysWhoSaidWhat(t *testing.T) {
	r := hosttest.New(t, say(""), say("now"))
	r.Say("go")
	_, err := r.Session.Shell(t.Context(), "echo $((6 * 7))")
	r.Must(err)
	r.Has(sessionlog.Markdown(r.Session.Entries()), "## User", "go", "## Note to the model", "reply was empty", "## User", "```text\n42")
}
