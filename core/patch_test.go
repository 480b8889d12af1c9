package core_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/tool"
)

func patchArguments(body string) json.RawMessage {
	args, _ := json.Marshal(map[string]string{"input": "*** Begin Patch\n" + body + "\n*** End Patch"})
	return args
}

func applyPatch(t *testing.T, r *hosttest.Fixture, body string) tool.Result {
	return r.Call(r.Session.Context(t.Context()), tool.Call{Name: "apply_patch", Args: patchArguments(body), Caller: tool.ByModel})
}

// tree returns the project's files, as NAME=CONTENT.
func tree(r *hosttest.Fixture) string {
	var files []string
	r.Must(filepath.WalkDir(r.Root, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			name, _ := filepath.Rel(r.Root, path)
			files = append(files, filepath.ToSlash(name)+"="+r.Read(name))
		}
		return err
	}))
	return strings.Join(files, " ")
}

const (
	widePatch = "*** Delete File: c\n*** Update File: a\n@@\n-one\n+1\n@@\n-four\n+4\n+5\n*** Add File: new/b\n+made\n" +
		"*** Update File: run\n*** Move to: new/run"
	beforePatch = "a=\ufeffone\r\ncaf\xe9\nthree\r\nfour c=old run=\xe9"
)

func patchProject(t *testing.T) *hosttest.Fixture {
	r := hosttest.New(t)
	r.Write("a", "\ufeffone\r\ncaf\xe9\nthree\r\nfour")
	r.Write("c", "old")
	r.Must(os.Chmod(r.Write("run", "\xe9"), 0o777))
	return r
}

func TestAPatchIsOneEditOrWriteForEachFile(t *testing.T) {
	r := patchProject(t)
	var seen []string
	r.Mount(&core.Extension{Name: "guard", Hooks: core.Hooks{
		Gate: func(_ context.Context, call *tool.Call) error {
			var args struct{ Path string }
			r.Must(json.Unmarshal(call.Args, &args))
			seen = append(seen, call.Caller+":"+call.Name+":"+args.Path)
			return nil
		},
	}})
	result := applyPatch(t, r, widePatch)
	r.Has(result.Text, "Edited a.", "Created new/b", "Created new/run", "Deleted c.", "Deleted run.")
	if got, want := tree(r), "a=\ufeff1\r\ncaf\xe9\nthree\r\n4\r\n5 new/b=made\n new/run=\xe9"; got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	if got, want := fmt.Sprint(seen), "[model:fs_edit:a model:fs_write:new/b model:fs_write:new/run model:fs_write:c model:fs_write:run]"; got != want {
		t.Errorf("the gate saw %s", got)
	}
	if info, err := os.Stat(filepath.Join(r.Root, "new", "run")); err != nil || info.Mode()&0o002 == 0 {
		t.Errorf("the moved file lost its mode: %v, %v", info, err)
	}
}

func TestAPatchIsWholeOrNothing(t *testing.T) {
	for name, c := range map[string]struct {
		prepare    func(r *hosttest.Fixture)
		more, want string
	}{
		"a hunk misses": {func(*hosttest.Fixture) {}, "\n*** Update File: new/b\n-maid\n+x", `the file has "made"`},
		"a rule denies": {func(r *hosttest.Fixture) {
			r.Settings.Permissions.Deny = []string{"fs_edit(c)"}
			r.Reopen()
		}, "", "fs_edit(c) forbids"},
		"the last change fails": {func(r *hosttest.Fixture) {
			r.Mount(&core.Extension{Name: "full", Hooks: core.Hooks{FileChange: func(_ context.Context, _ tool.Call, change core.FileChange) error {
				if change.Path == filepath.Join(r.Root, "run") {
					return errors.New("no room for a copy")
				}
				return nil
			}}})
		}, "", "no room"},
	} {
		t.Run(name, func(t *testing.T) {
			r := patchProject(t)
			c.prepare(r)
			result := applyPatch(t, r, widePatch+c.more)
			r.Has(result.Text, "nothing was changed", c.want)
			if got := tree(r); got != beforePatch || !result.IsError {
				t.Errorf("the files are %q", got)
			}
		})
	}
}

func TestAPatchTellsNothingOfAFileThatNeedsApproval(t *testing.T) {
	r := hosttest.New(t)
	r.Settings.Permissions.Mode = "accept-edits"
	r.Write(".env", "TOKEN=private\n")
	r.Reopen()
	right := applyPatch(t, r, "*** Update File: .env\n@@ TOKEN=p\n+x")
	wrong := applyPatch(t, r, "*** Update File: .env\n@@ TOKEN=q\n+x")
	if !right.Denied || right.Text != wrong.Text {
		t.Errorf("a right guess gives %q, and a wrong one %q", right.Text, wrong.Text)
	}
	r.Has(fmt.Sprintf("%s", r.Seen("tool.finished")), "!private")
	r.Has(applyPatch(t, r, "*** Update File: .env\n*** Move to: open").Text, "needs approval to be read")
}

func TestHarmlessSlipsCostNoRound(t *testing.T) {
	for _, c := range [][3]string{
		{"fs_read", `{"path":"a","offset":"2","limit":" 1"}`, "2\ttwo\n[lines"},
		{"functions.Read", `{"file_path":"a"}`, "1\tone"},
		{"Edit", `{"filePath":"a","oldString":"one","newString":"1","replaceAll":"True"}`, "Edited a"},
		{"apply_patch", string(patchArguments("*** Delete File: a")), "Deleted a"},
		{"Bash", `{"command":"echo $((6*7))","description":"Multiply","timeout":5000,"workdir":"."}`, "42"},
		{"shell", `{"command":["bash","-lc","echo $((6*7))"]}`, "42"},
		{"shell", `{"command":["echo","$((6*7))"]}`, "$((6*7))\n"},
		{"Grep", `{"pattern":"TWO","-i":true,"-n":true,"output_mode":"content"}`, "a:2:two"},
		{"TodoWrite", `{"todos":"[{\"content\":\"x\",\"status\":\"completed\",\"activeForm\":\"y\"}]"}`, "[x] x"},
		{"todo", `{"items":[{"text":"x","status":"In-Progress"}]}`, "[>] x"},
		// These could mean something else than what would run.
		{"bash", `{"command":"ls","workdir":"elsewhere"}`, "invalid arguments"},
		{"fs_read", `{"path":"a","file_path":"b"}`, "invalid arguments"},
		{"fs_read", `{"path":"a","offset":"two"}`, "invalid arguments"},
	} {
		r := hosttest.New(t, scripted.Call(c[0], c[1]))
		r.Write("a", "one\ntwo\nthree\n")
		r.Say("go")
		r.Has(r.Sent(), c[2])
	}
}

func TestEachModelGetsTheEditToolThatItKnows(t *testing.T) {
	for name, want := range map[string]string{"openai/gpt-5": "apply_patch", "anthropic/claude-sonnet-5": "fs_edit"} {
		r := hosttest.New(t)
		r.Settings.DefaultModel = name
		r.Reopen()
		r.Say("hello")
		var offered []string
		for _, spec := range r.Last().Tools {
			if spec.Name == "apply_patch" && spec.FreeForm || spec.Name == "fs_edit" {
				offered = append(offered, spec.Name)
			}
		}
		if fmt.Sprint(offered) != "["+want+"]" {
			t.Errorf("%s is offered %v", name, offered)
		}
	}
}

func TestAPatchKeepsToAnAgentsTools(t *testing.T) {
	r := patchProject(t)
	child, err := r.NewSession(&core.SessionOptions{Parent: r.Session, Agent: &core.Agent{Name: "editor", Tools: []string{"fs_edit"}}})
	r.Must(err)
	r.Session = child
	r.Has(applyPatch(t, r, widePatch).Text, "nothing was changed", "fs_write, which this agent does not have")
	r.Has(applyPatch(t, r, "*** Update File: c\n-old\n+new").Text, "Edited c.")
}

func TestAPatchAddsNoFileOverOneThatTheModelHasNotSeen(t *testing.T) {
	r := patchProject(t)
	for _, body := range []string{"*** Add File: c\n+new", "*** Add File: d\n+1\n*** Add File: d\n+2", "*** Update File: a\n*** Move to: c"} {
		r.Has(applyPatch(t, r, body).Text, "nothing was changed", "exists")
	}
	if got := tree(r); got != beforePatch {
		t.Errorf("the files are %q", got)
	}
	applyPatch(t, r, "*** Delete File: c\n*** Add File: c\n+replaced")
	r.Has(r.Read("c"), "replaced")
	applyPatch(t, r, "*** Add File: c\n+seen")
	r.Has(r.Read("c"), "seen")
	r.Write("c", "the user's")
	r.Has(applyPatch(t, r, "*** Add File: c\n+stale").Text, "has changed since you last read it")
}

func TestAPatchAsksOnce(t *testing.T) {
	for _, verdict := range []core.Verdict{core.Refuse, core.Once} {
		r := patchProject(t)
		person := &hosttest.Person{Verdict: verdict}
		r.SetUI(person)
		r.Must(r.Session.SetMode(permission.Default))
		result := applyPatch(t, r, widePatch+"\n*** Add File: .kcode/x\n+y")
		if len(person.Approvals) != 1 || result.Denied == verdict.Allows() || (tree(r) == beforePatch) == verdict.Allows() {
			t.Fatalf("asked %d times, and got %q with the files %q", len(person.Approvals), result.Text, tree(r))
		}
		a := person.Approvals[0]
		r.Has(a.Call.Name+a.Diff+a.Reason, "apply_patch", "+++ b/a", "+made", "--- a/c", ".kcode/x: ")
		r.Has(fmt.Sprint(a.Rules), "fs_edit(a)", "fs_write(new/b)")
	}
}

func TestAPatchThatARuleDeniesAsksNothing(t *testing.T) {
	r := patchProject(t)
	r.Settings.Permissions.Mode, r.Settings.Permissions.Deny = "default", []string{"fs_edit(c)"}
	r.Reopen()
	person := &hosttest.Person{Verdict: core.Once}
	r.SetUI(person)
	r.Has(applyPatch(t, r, widePatch).Text, "fs_edit(c) forbids")
	r.Has(fmt.Sprintf("%s", r.Seen("tool.finished")), "!user refused")
	if len(person.Approvals) > 0 {
		t.Errorf("asked %v", person.Approvals)
	}
}
