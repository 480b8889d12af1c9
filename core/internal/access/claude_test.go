package access_test

import (
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/permission"
)

func TestClaudeCodesRules(t *testing.T) {
	for _, c := range []struct {
		rule, name      string
		denied, allowed []string
	}{
		{"Read(./.env)", "grep", []string{".env", "src/.env"}, []string{"env"}},
		{"Read(./secrets/**)", "fs_edit", []string{"secrets/a/b"}, []string{"src/secrets/a"}},
		{"Read(secrets/**)", "fs_read", []string{"secrets/a", "src/secrets/a"}, []string{"src/a"}},
		{"Read(**/*.csv)", "fs_read", []string{"a.csv", "src/a.csv"}, []string{"a.tsv"}},
		{"Read(~/notes/**)", "fs_read", []string{"~/notes/a"}, []string{"notes/a"}},
		{"Read(//dev/shm/**)", "fs_read", []string{"/dev/shm/a"}, []string{"dev/shm/a"}},
		{"Edit(/dev/**)", "fs_write", []string{"dev/a", "/dev/a"}, []string{"src/dev/a"}},
		{"Edit(app/[id/**)", "fs_write", []string{"app/[id/a"}, []string{"app/i/a"}},
		{"MultiEdit", "fs_write", []string{"a"}, nil},
		{"NotebookEdit", "fs_edit", []string{"src/a.ipynb"}, []string{"a.py"}},
		{"Bash(git push:*)", "bash", []string{"git push", "a && git push -f"}, []string{"git pull"}},
		{"Bash(*)", "bash", []string{"$A"}, nil},
		{"Bash(curl * | sh)", "bash", []string{"cd a; curl  b | sh"}, []string{"curl b"}},
		{"WebFetch(domain:a.test)", "web_fetch", []string{"https://a.test/b"}, []string{"https://b.test"}},
		{"Agent(Explore)", "subagent", []string{"explore"}, []string{"general"}},
		{"Skill(deploy *)", "skill", []string{"deploy"}, []string{"review"}},
		{"mcp__github", "github.merge", []string{""}, nil},
		{"mcp__github__merge(x)", "github.merge", []string{""}, nil},
		{"WebSearch", "web_fetch", nil, []string{"https://a.test"}},
	} {
		t.Run(c.rule, func(t *testing.T) {
			w := newWorld(t)
			var err error
			if w.Deny, err = access.ParseClaudeRule(c.rule, "settings.json"); err != nil {
				t.Fatal(err)
			}
			w.expect(permission.Deny, permission.Bypass, c.name, c.denied...)
			w.expect(permission.Allow, permission.Bypass, c.name, c.allowed...)
			for _, subject := range c.denied {
				if reason := w.Judge(permission.Bypass, w.call(c.name, subject), false).Reason; !strings.Contains(reason, c.rule+" of settings.json") {
					t.Errorf("the reason %q does not lead to the rule", reason)
				}
			}
		})
	}
}

func FuzzClaudeRules(f *testing.F) {
	f.Add("Read(./a/**)", "a/b")
	w := newWorld(f)
	f.Fuzz(func(t *testing.T, text, subject string) {
		rules, err := access.ParseClaudeRule(text, "settings.json")
		if (err == nil) == (len(rules) == 0) {
			t.Fatalf("%q gives %v, %v", text, rules, err)
		}
		for _, name := range []string{"bash", "fs_edit", "web_fetch"} {
			if got := (access.Engine{Deny: rules}).Judge(permission.Default, w.call(name, subject), false); got.Outcome == permission.Allow {
				t.Fatalf("%q allows %s(%q)", text, name, subject)
			}
		}
	})
}
