package undo_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/tool"
)

func TestDiffIsAPatchThatGitApplies(t *testing.T) {
	f := newFixture(t)
	lines := "one\ntwo\nthree\nfour\n"
	for name, content := range map[string]string{"edited": "a\n", "gone": "b\n", "old": "same\n", "old2": lines, "script": "c\n", "mine": "d\n"} {
		f.Write(name, content)
	}
	f.Commit()
	before := readTree(f.Root)
	f.run(`echo more >>edited; rm gone; mv old new; mv old2 new2; echo five >>new2; chmod +x script; : >empty; echo x >$'tab\there'`)
	text := f.text("/diff")
	f.Has(text, "+more", "new file mode", "deleted file mode", "rename from old\nrename to new\n", "rename from old2", "+five", "new mode 100755")
	patch := strings.TrimSuffix(strings.TrimPrefix(text, "```diff\n"), "```")
	f.Git("apply", "-R", f.Write(f.Home+"/patch", patch))
	f.Has(before.differences(f.Root), "!want")

	f.run(`printf '\0\1' >beta.bin`)
	f.Write("mine", "saved\n")
	f.Write("untracked", "private")
	f.Has(f.text("/diff"), "Binary files /dev/null and b/beta.bin differ", "Other files with uncommitted", "+saved", "`untracked`", "!private")
}

func TestChangedFilesFollowRenames(t *testing.T) {
	f := newFixture(t)
	f.Write("api/main.py", "one")
	f.Write("api/other.py", "untouched")
	f.Write("old", "content")
	f.run("mv old new")
	f.turn(write("api/main.py", "two"), f.call("announced", func(call tool.Call) {
		f.Must(call.BeforeMove(f.path("api"), f.path("server")))
		f.Must(os.Rename(f.path("api"), f.path("server")))
	}), write("server/added.py", "three"))
	files, err := f.undo.ChangedFiles(f.Session, f.Session.Entries())
	f.Must(err)
	var got []string
	for _, file := range files {
		got = append(got, strings.TrimSpace(fmt.Sprint(file.Path, " ", file.Status, " ", file.OldPath)))
	}
	want := "new renamed old; server renamed api; server/added.py added; server/main.py renamed api/main.py"
	if strings.Join(got, "; ") != want {
		t.Errorf("got %q, want %q", got, want)
	}

	person := &hosttest.Person{}
	f.SetUI(person)
	f.Has(f.text("/rewind"), "Nothing was changed")
	picker := person.Dialogs[0]
	f.Has(picker.Items[0].Detail+"\n"+picker.Items[1].Detail, "server, added.py and 1 more\n", "· new")
	f.Has(picker.Preview(0), "`server` renamed from `api`", "!`new`")
	f.Has(picker.Preview(1), "`new` renamed from `old`", "`server`")
}

func TestATurnsDiffLeavesOutWhatIsHidden(t *testing.T) {
	f := newFixture(t)
	f.Settings.Permissions.Deny = []string{"fs_read(payroll.csv)"}
	f.Reopen()
	f.attach()
	f.run("echo earlier >a")
	f.turn(f.call("unannounced", func(tool.Call) {
		f.Write("payroll.csv", "salaries")
		f.Write("b", "shown")
	}))
	diff, err := f.undo.TurnDiff(f.Session.Context(t.Context()), f.Session)
	f.Must(err)
	f.Has(diff, "+shown", "!salaries", "!earlier")
}

func TestASummaryIsFollowedByTheFilesThatCommandsChanged(t *testing.T) {
	f := newFixture(t)
	f.run("mkdir gen; echo x >gen/made.txt; echo x >passing.txt")
	f.run("rm passing.txt")
	f.Model.Add(done())
	f.Must(f.Session.Compact(t.Context(), ""))
	f.Say("next")
	f.Has(f.Sent(), "first: gen/made.txt<", "!passing.txt")
}
