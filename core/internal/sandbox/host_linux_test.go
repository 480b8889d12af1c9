//go:build amd64 || arm64

package sandbox_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/internal/sandbox"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/stock"
	"kcode.invalid/kcode.git/core/tool"
)

// These tests go through a host and its bash tool.

type args = map[string]any

func newHost(t *testing.T, mode string, allow []string, steps ...scripted.Step) *hosttest.Fixture {
	if status := sandbox.Probe(); !status.Available && os.Getenv("CI") != "true" {
		t.Skip(status.Reason)
	}
	t.Parallel()
	r := hosttest.New(t, steps...)
	r.Write(".gitignore", "build/\n*.db\n")
	r.Write("a.txt", "one\n")
	r.Commit()
	r.Settings.Permissions.Mode, r.Settings.Permissions.Allow = mode, allow
	r.Reopen()
	return r
}

func call(r *hosttest.Fixture, name string, a args) tool.Result {
	data, _ := json.Marshal(a)
	return r.Call(r.Session.Context(r.Context()), tool.Call{Name: name, Args: data})
}

func TestWhichRefusalsAreErrors(t *testing.T) {
	r := newHost(t, "default", nil)
	r.Write(filepath.Join(r.Home, "notes.txt"), "private")
	for _, c := range []struct {
		command, text string
		isError       bool
	}{
		{"echo kept; echo x >a.txt; true", "kept\n", true},
		{"echo x >a.txt; true", "refused to change a.txt: nobody is here to approve it; the rule fs_edit(a.txt) would allow it", true},
		{"cat ~/notes.txt", "refused to read ~/notes.txt", true},
		{"cat ~/notes.txt; true", "refused to read ~/notes.txt", false},
		{"touch ~/b 2>/dev/null; true", "[no output]", false},
		{"exit 3", "[exit code 3]", false},
		{"touch build.db; git commit -am x", "was not started", true},
	} {
		result := call(r, "bash", args{"command": c.command})
		r.Has(result.Text, c.text)
		if result.IsError != c.isError {
			t.Errorf("%s: %+v", c.command, result)
		}
	}
}

func TestARefusalIsAmongTheTurnsDenials(t *testing.T) {
	r := newHost(t, "default", nil, runs("mkdir no"), scripted.Say("done"))
	denials := r.Say("go").Denials
	if len(denials) != 1 || denials[0].Tool != "bash" || !slices.Equal(denials[0].Rules, []string{"fs_edit(no)"}) {
		t.Fatalf("%+v", denials)
	}
	r.Has(string(denials[0].Args), "mkdir no")
	r.Has(r.Warnings(), "--allow 'fs_edit(no)'")
}

func TestAlwaysSavesARuleThatKeepsTheSandbox(t *testing.T) {
	r := newHost(t, "default", nil)
	person := &hosttest.Person{Verdict: core.Always}
	r.SetUI(person)
	call(r, "bash", args{"command": "echo two >a.txt"})
	if len(person.Approvals) != 1 || person.Approvals[0].Waiting != "change a.txt" || person.Approvals[0].Subject != "echo two >a.txt" {
		t.Fatalf("%+v", person.Approvals)
	}
	r.SetUI(nil)
	r.Has(call(r, "bash", args{"command": "echo three >a.txt; touch b.txt"}).Text, "create b.txt", "!change a.txt")
}

// slowPerson takes longer than the command may.
type slowPerson struct{ hosttest.Person }

func (*slowPerson) Approve(ctx context.Context, _ core.Approval) (core.Verdict, error) {
	select {
	case <-time.After(4 * time.Second):
	case <-ctx.Done():
	}
	return core.Once, ctx.Err()
}

func TestTheClockStopsWhileTheUserThinks(t *testing.T) {
	r := newHost(t, "default", nil)
	r.SetUI(&slowPerson{})
	if result := call(r, "bash", args{"command": "echo two >a.txt", "timeout_seconds": 3}); result.IsError {
		t.Error(result.Text)
	}
}

func TestLeavingTheSandbox(t *testing.T) {
	r := newHost(t, "accept-edits", []string{"bash(mkdir *)"})
	leave := args{"command": "touch ~/b", "unconfined": "it needs the home folder"}
	if !call(r, "bash", leave).Denied || call(r, "bash", args{"command": "mkdir ~/by-rule"}).Failed() {
		t.Error("want only the allowed command to run outside")
	}
	person := &hosttest.Person{Verdict: core.Once}
	r.SetUI(person)
	if result := call(r, "bash", leave); result.Failed() || len(person.Approvals) != 1 {
		t.Fatalf("%+v, %+v", result, person.Approvals)
	}
	r.Has(person.Approvals[0].Reason, "outside the sandbox: it needs the home folder")
	r.Must(r.Session.SetMode("plan"))
	if !call(r, "bash", leave).Denied || !call(r, "bash", args{"command": "mkdir ~/in-plan"}).IsError || len(person.Approvals) != 1 {
		t.Error("plan mode let a command out")
	}
}

func TestAConfinedJob(t *testing.T) {
	r := newHost(t, "plan", nil)
	call(r, "bash", args{"command": "touch a.txt", "background": true})
	r.Has(call(r, "job", args{"id": "job1", "action": "read", "wait_seconds": 60}).Text, "refused to change a.txt")
	call(r, "bash", args{"command": "sleep 600", "background": true})
	r.Has(call(r, "job", args{"id": "job2", "action": "stop"}).Text, "job2 ended")
}

func TestTheFileToolsReadWhatACommandLeftInItsTemporaryFolder(t *testing.T) {
	r := newHost(t, "default", nil)
	path := call(r, "bash", args{"command": `echo words >"$TMPDIR/log"; printf %s "$TMPDIR/log"`}).Text
	r.Has(call(r, "fs_read", args{"path": path}).Text, "words")
	r.Must(r.Close())
	if _, err := os.Stat(filepath.Dir(path)); err == nil {
		t.Error("the temporary folder outlives the host")
	}
}

func TestCommandsAndFileToolsShareTheirOwnFilesInTmp(t *testing.T) {
	others, err := os.MkdirTemp("/tmp", "")
	if err != nil {
		t.Fatal(err)
	}
	byCommand, byTool := others+"-command", others+"-tool"
	t.Cleanup(func() { _ = errors.Join(os.RemoveAll(others), os.RemoveAll(byCommand), os.RemoveAll(byTool)) })
	r := newHost(t, "default", []string{"fs_edit(" + byTool + ")", "fs_edit(" + others + ")"})
	r.Write(others+"/notes", "private")
	call(r, "bash", args{"command": "mkdir " + byCommand + "; cd " + byCommand + "; echo words >log; ln -s " + others + "/notes link"})
	r.Has(call(r, "fs_read", args{"path": byCommand + "/log"}).Text, "words")
	r.Has(call(r, "fs_read", args{"path": byCommand + "/link"}).Text, "denied", "!private")
	call(r, "fs_write", args{"path": byTool + "/a.sh", "content": "echo one"})
	call(r, "fs_edit", args{"path": byTool + "/a.sh", "old_string": "one", "new_string": "two"})
	r.Has(call(r, "bash", args{"command": "sh " + byTool + "/a.sh; rm -r " + byTool}).Text, "two", "!refused")
	call(r, "fs_write", args{"path": others + "/new", "content": "x"})
	r.Has(call(r, "bash", args{"command": "cat " + others + "/notes"}).Text, "refused", "!private")
}

func TestUndoTakesBackExactlyWhatACommandDid(t *testing.T) {
	const script = `git clean -qxfd; sed -i s/one/two/ a.txt; mkdir -p build; mv src lib; mv lib/b.txt build; rm -r build; chmod +x lib/c.txt
		mkdir -p new/deep; ln -s x new/link; git add -A`
	r := newHost(t, "accept-edits", nil, runs(script), scripted.Say("done"))
	r.Write("src/b.txt", "b")
	r.Write("src/c.txt", "c")
	r.Commit()
	r.Write("src/b.txt", "not committed")
	r.Write("orders.db", "the only copy")
	stock.Attach(r.Host)
	if denials := r.Say("go").Denials; len(denials) > 0 || r.Read("a.txt") != "two\n" {
		t.Fatalf("%+v", denials)
	}
	r.Write("mine.txt", "saved")
	r.Say("/undo")
	_, err := os.Stat(filepath.Join(r.Root, "new"))
	status := r.Git("status", "--short", "--ignored")
	if status != " M src/b.txt\n?? mine.txt\n!! orders.db\n" || r.Read("src/b.txt") != "not committed" || r.Read("orders.db") != "the only copy" || err == nil {
		t.Errorf("status:\n%s", status)
	}
}

func runs(command string) scripted.Step {
	data, _ := json.Marshal(args{"command": command})
	return scripted.Call("bash", string(data))
}
