package settings_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/internal/feature/settings"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/permission"
)

func TestConfig(t *testing.T) {
	r := hosttest.New(t)
	settings.Attach(r.Host)
	file := r.Write(config.UserFile(r.Project()), "# mine\n")
	read := func() string {
		text, err := os.ReadFile(file)
		r.Must(err)
		return string(text)
	}
	r.Has(r.Say("/config").Output.Text, "`theme`", "wingman")
	r.Has(r.Say("/config theme terminal").Output.Text, "Saved")
	r.SetUI(&hosttest.Person{Answers: []core.Answer{
		{Index: 1},                                      // false
		{Index: 0}, {Text: "theme = "}, {}, {Text: "#"}, // the editor, twice
	}})
	r.Say("/config session_presenter.mouse")
	r.Has(read(), `theme = "terminal"`, "# mine", "mouse = false")
	r.Say("/config")
	if got := read(); got != "#\n" {
		t.Errorf("after the editor the file holds %q", got)
	}
}

func TestAnAddedFolderIsEditedLikeTheProject(t *testing.T) {
	library, err := filepath.EvalSymlinks(t.TempDir())
	write := func(name string) scripted.Step {
		return scripted.Call("fs_write", `{"path":`+strconv.Quote(filepath.Join(library, name))+`,"content":"x"}`)
	}
	r := hosttest.New(t, write("before"), scripted.Say("ok"), write("after"), write(".git/hooks/pre-commit"), write(".mcp.json"), write("../beside"))
	r.Must(err)
	settings.Attach(r.Host)
	r.Must(r.Session.SetMode(permission.AcceptEdits))
	r.Say("go")
	r.Say("/add-dir " + library)
	denials := r.Say("again").Denials
	r.Say("once more")
	if files, _ := os.ReadDir(library); len(files) != 1 || files[0].Name() != "after" || len(denials) != 3 {
		t.Errorf("the folder holds %v, and %d calls were denied; want only \"after\", and 3", files, len(denials))
	}
	if n := strings.Count(r.Sent(), "You may also read and edit"); n != 1 {
		t.Errorf("the model was told %d times", n)
	}
	r.Must(r.Session.Compact(t.Context(), ""))
	r.Say("after a summary")
	r.Has(r.Sent(), "after a summary", "You may also read and edit")
	if _, err := r.Try("/add-dir missing"); err == nil || !strings.Contains(err.Error(), "no such folder") {
		t.Errorf("a missing folder gave %v", err)
	}
}

func TestInitPromptsAndGivesWayToAUsersSkill(t *testing.T) {
	r := hosttest.New(t)
	settings.Attach(r.Host)
	r.Say("/init mention the linter")
	r.Has(r.Sent(), "Write AGENTS.md", "mention the linter")
	r.Mount(&core.Extension{Name: "~/.kcode", Commands: []core.Command{{Name: "init", Replaceable: true}}})
	if command, _ := r.Command("/init"); command.Source != "~/.kcode" {
		t.Errorf("/init is that of %q, want the user's", command.Source)
	}
}
