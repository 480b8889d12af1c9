package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/tools/internal/cli/command"
)

// Many commands in the manual need a key, a server or a terminal, so no test can run them. This one sees that they exist.
func TestTheManualNamesRealCommandsAndFlags(t *testing.T) {
	pages, _ := filepath.Glob("../../../docs/*.md")
	if len(pages) == 0 {
		t.Skip("the manual is not here")
	}
	root := newRoot(&command.Env{}, nil)
	root.InitDefaultCompletionCmd()
	code := regexp.MustCompile("(?ms)^```(?:sh|console)\n.*?^```|^```.*?^```|`kcode [^`]*`")
	line := regexp.MustCompile(`(?m)(?:^|[\x60 ])kcode ((?:[^\x60#|&\n]|\\\||\\\n)*)`)
	quoted := regexp.MustCompile(`'[^']*'|"[^"]*"| -- .*`)
	flag, word := regexp.MustCompile(`(?:^|[ \[])--([a-z][a-z-]*)`), regexp.MustCompile(`^[a-z]+$`)
	seen := 0
	for _, page := range append(pages, "../../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, part := range code.FindAllString(string(text), -1) {
			if !regexp.MustCompile("^(```sh|```console|`kcode)").MatchString(part) {
				continue
			}
			for _, m := range line.FindAllStringSubmatch(quoted.ReplaceAllString(part, "X"), -1) {
				seen++
				cmd, rest, _ := root.Find(strings.Fields(m[1]))
				if cmd.HasSubCommands() && len(rest) > 0 && word.MatchString(rest[0]) {
					t.Errorf("%s: kcode %s: there is no command %q", filepath.Base(page), m[1], rest[0])
				}
				for _, name := range flag.FindAllStringSubmatch(m[1], -1) {
					if cmd.Flag(name[1]) == nil && name[1] != "help" && name[1] != "version" {
						t.Errorf("%s: kcode %s: there is no flag --%s", filepath.Base(page), m[1], name[1])
					}
				}
			}
		}
	}
	if seen < 50 {
		t.Errorf("only %d commands were found", seen)
	}
}
