package prompt

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestInstructionsAsPeopleSaveThem(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		user, err := filepath.EvalSymlinks(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		home, root := filepath.Join(user, ".kcode"), filepath.Join(user, "project")
		for name, text := range map[string]string{
			".kcode/AGENTS.md": "\ufeff\nmine\n@~/shared.md\n", "shared.md": "café", "private.md": "not for a clone",
			"project/Agents.MD": "theirs\n@~/private.md",
		} {
			path := filepath.Join(user, name)
			if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(strings.ReplaceAll(text, "\n", end)), 0o600) != nil {
				t.Fatal("cannot write", path)
			}
		}
		got, _, problems := Instructions(Place{UserHome: user, Home: home, Root: root, Dir: root, Hidden: func(string) bool { return false }})
		want := "# Instructions from /.kcode/AGENTS.md\nmine\n@~/shared.md\n\n# Instructions from /shared.md\ncafé\n\n# Instructions from Agents.MD\ntheirs\n@~/private.md"
		if got = strings.ReplaceAll(got, filepath.ToSlash(user), ""); got != want || len(problems) != 1 {
			t.Errorf("%q: got %q, %v", end, got, problems)
		}
	}
}

func TestAnImportThatIsTooDeepIsNamed(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	names := strings.Fields("AGENTS.md 1.md 2.md 3.md 4.md 5.md 6.md none.md")
	for i, name := range names[:len(names)-1] {
		if err := os.WriteFile(filepath.Join(root, name), []byte("See @"+names[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	_, read, problems := Instructions(Place{UserHome: t.TempDir(), Home: t.TempDir(), Root: root, Dir: root, Hidden: func(string) bool { return false }})
	if len(read) != 6 || len(problems) != 1 || !strings.Contains(problems[0].Error(), "6.md") {
		t.Errorf("read %q, with %v", read, problems)
	}
}
