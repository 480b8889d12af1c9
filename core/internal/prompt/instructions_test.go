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
