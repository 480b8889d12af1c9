package settings_test

import (
	"context"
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

// interrupted is a person during whose first edit something else happens.
type interrupted struct {
	hosttest.Person
	meanwhile func()
}

func (p *interrupted) Ask(ctx context.Context, d core.Dialog) (core.Answer, error) {
	if len(p.Dialogs) == 1 {
		p.meanwhile()
	}
	return p.Person.Ask(ctx, d)
}

func TestAChangeBesideTheEditorIsKept(t *testing.T) {
	r := hosttest.New(t)
	settings.Attach(r.Host)
	file := config.UserFile(r.Project())
	for _, c := range []struct{ before, edited, meanwhile, saved, shownAgain string }{
		{"# a\n# b", "# A\n# b", "# a\n# b\n# c\n", "# A\n# b\n# c\n", ""},
		{"# a\r\n# b\r\n", "# A\r\n# b", "# a\r\n# B\r\n", "# A\r\n# B\r\n", ""},
		{"", "# a", "# b\n", "# a\n# b\n", ""},
		{"#\n# a\n#\n", "#\n# b\n#", "#\n# c\n#\n", "# settled\n", "#\n<<<<<<< your edit\n# b\n=======\n# c\n>>>>>>> the file now\n#\n"},
		{"", "theme = 'a'", "theme = 'b'\n", "# settled\n", "theme = 'a'\ntheme = 'b'\n"},
	} {
		r.Write(file, c.before)
		person := &interrupted{meanwhile: func() { r.Write(file, c.meanwhile) }}
		person.Answers = []core.Answer{{}, {Text: c.edited}, {}, {Text: "# settled"}}
		r.SetUI(person)
		r.Say("/config")
		if saved, err := os.ReadFile(file); string(saved) != c.saved {
			t.Errorf("%q: saved %q, %v", c, saved, err)
		}
		if last := person.Dialogs[len(person.Dialogs)-1].Text; c.shownAgain != "" && last != c.shownAgain {
			t.Errorf("%q: the editor was given %q", c, last)
		}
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
