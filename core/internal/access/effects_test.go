package access_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/tool"
)

func (w *world) write(names ...string) {
	w.Helper()
	for _, name := range names {
		file := filepath.Join(w.root, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			w.Fatal(err)
		}
		if err := os.WriteFile(file, []byte("text"), 0o644); err != nil {
			w.Fatal(err)
		}
	}
}

func (w *world) git(args ...string) {
	w.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.test"}, args...)...)
	w.Environ = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.UserHome, "GIT_CONFIG_NOSYSTEM=1"}
	cmd.Dir, cmd.Env = w.root, w.Environ
	if out, err := cmd.CombinedOutput(); err != nil {
		w.Fatalf("git %q: %v\n%s", args, err, out)
	}
}

func (w *world) judge(mode permission.Mode, name string, effects ...tool.Effect) permission.Decision {
	return w.Judge(mode, tool.Call{Name: name, Root: w.root, Effects: effects}, false)
}

func TestTheStrictestEffectDecides(t *testing.T) {
	w := newWorld(t)
	w.Allow, w.Deny = w.rules("fs_edit(src/**)"), w.rules("fs_edit(go.sum)")
	write := func(path string) tool.Effect { return w.effect(tool.Write, path) }
	for _, name := range []string{"", "refactor"} {
		if got := w.judge(permission.Default, name, write("src/a"), w.effect(tool.Read, "b")); got.Outcome != permission.Allow {
			t.Errorf("all allowed: %+v", got)
		}
		if got := w.judge(permission.Bypass, name, write("src/a"), write("go.sum")); got.Outcome != permission.Deny || got.Subject != "go.sum" {
			t.Errorf("one denied: %+v", got)
		}
		got := w.judge(permission.Default, name, write("src/a"), write("b"), w.effect(tool.Exec, "make"))
		if got.Outcome != permission.Ask || !slices.Equal(got.Rules, []string{"fs_edit(b)", "bash(make)"}) {
			t.Errorf("two to approve: %+v", got)
		}
	}
}

func TestAnAskRuleHoldsInEveryModeAndAgainstAllowRules(t *testing.T) {
	w := newWorld(t)
	w.Allow, w.Ask = w.rules("*"), w.rules("bash(git push*)", "fs_read(payroll/**)", "github.merge")
	w.expect(permission.Ask, permission.Bypass, "bash", "sudo git push", "$A push", "cat < payroll/a")
	w.expect(permission.Ask, permission.Bypass, "github.merge", "")
	w.expect(permission.Ask, permission.AcceptEdits, "fs_edit", "payroll/a")
	w.expect(permission.Ask, permission.Plan, "fs_read", "payroll/a")
	w.expect(permission.Allow, permission.Default, "bash", "git pull")
	for command, want := range map[string]bool{"git push": true, "git pull": false} {
		if got := w.Judge(permission.Plan, w.call("bash", command), false); got.Outcome != permission.Deny || got.ByRule != want {
			t.Errorf("%s in plan mode: %+v", command, got)
		}
	}
	if !w.For(w.call("grep", "")).Withheld(permission.Bypass, filepath.Join(w.root, "payroll", "a")) {
		t.Error("a search is not told to leave the file out")
	}
}

func TestSecretsNeedApproval(t *testing.T) {
	w := newWorld(t)
	w.write("test/.env", "fixture.key")
	w.link(".env.linked", "settings")
	w.git("init", "-q")
	w.git("add", ".")
	w.git("commit", "-qm", "fixtures")
	w.write(".env", "src/.env.local", ".env.example", ".env.staged", "settings")
	w.git("add", ".env.staged")
	w.link("notes", ".env")
	secrets := []string{".env", "src/.env.local", ".env.staged", "notes", ".env.linked"}
	for _, allow := range []string{"todo", "*", "fs_read", "fs_*(**)", "fs_read(src)"} {
		w.Allow = w.rules(allow)
		w.expect(permission.Ask, permission.Plan, "fs_read", secrets...)
		w.expect(permission.Ask, permission.AcceptEdits, "fs_edit", secrets...)
	}
	w.expect(permission.Allow, permission.Bypass, "fs_read", secrets...)
	w.expect(permission.Allow, permission.Plan, "fs_read", "test/.env", "fixture.key", ".env.example", ".env.absent")
	w.expect(permission.Allow, permission.AcceptEdits, "fs_write", ".env.new")

	asked := w.Judge(permission.Default, w.call("fs_read", ".env"), false)
	if !asked.Sensitive {
		t.Errorf("the user would not be told why: %+v", asked)
	}
	w.Allow = w.rules(asked.Rules[0], "fs_read(src/.env*)")
	w.expect(permission.Allow, permission.Plan, "grep", ".env", "src/.env.local")
	judge := w.For(w.call("grep", ""))
	for name, want := range map[string]bool{".env": false, ".env.staged": true, "test/.env": false} {
		file := filepath.Join(w.root, name)
		if judge.Withheld(permission.Default, file) != want || judge.Withheld(permission.Bypass, file) {
			t.Errorf("%s withheld: want %v, and never in bypass", name, want)
		}
	}
}

func TestProtectedFiles(t *testing.T) {
	w := newWorld(t)
	w.write(".claude/keep", "../.claude/keep")
	w.link(".claude/settings.json", "../shared.json")
	w.link("../.claude/settings.json", "../project/dotfiles/claude.json")
	w.expect(permission.Ask, permission.AcceptEdits, "fs_write", ".claude/settings.local.json", "src/.Claude/settings.json", "shared.json", "dotfiles/claude.json")

	w.root = filepath.Join(w.UserHome, ".kcode", "worktrees", "a")
	w.expect(permission.Allow, permission.AcceptEdits, "fs_write", "a.go")
}

func TestNetRules(t *testing.T) {
	w := newWorld(t)
	w.Allow = w.rules("net(*.npm.test)", "net(127.0.0.1:5432)", "net(unix:/run/db/*)", "web_fetch(docs.test)")
	w.Deny = w.rules("web_fetch(bad.test)", "net(worse.test)")
	for address, want := range map[string]permission.Outcome{
		"a.npm.test:443": permission.Allow, "127.0.0.1:5432": permission.Allow, "unix:/run/db/s": permission.Allow,
		"127.0.0.1:22": permission.Ask, "[::1]:22": permission.Ask, "docs.test:443": permission.Ask, "unix:/run/docker.sock": permission.Ask, "unix:/a.npm.test": permission.Ask,
		"bad.test:80": permission.Deny, "worse.test:1": permission.Deny,
	} {
		got := w.judge(permission.Default, "", w.effect(tool.Connect, address))
		if got.Outcome != want || want == permission.Ask && !slices.Equal(got.Rules, []string{"net(" + address + ")"}) {
			t.Errorf("%s: %+v, want %s", address, got, want)
		}
	}
	w.expect(permission.Deny, permission.Bypass, "web_fetch", "https://worse.test/a")
}

func TestABareRuleDoesNotKeepACommandFromStarting(t *testing.T) {
	w := newWorld(t)
	w.Deny = w.rules("fs_read", "fs_edit", "bash(*)")
	judge := w.ForCommands().For(w.call("bash", "make"))
	inside, outside := filepath.Join(w.root, "a"), filepath.Join(w.UserHome, "a")
	if judge.Restricted(tool.Read, inside) || judge.Restricted(tool.Write, outside) || !judge.Restricted(tool.Write, inside) {
		t.Error("want only writing in the project to be covered")
	}
}

func TestADenialNamesThePartThatWasRefused(t *testing.T) {
	w := newWorld(t)
	w.Allow, w.Deny = w.rules("bash(echo *)"), w.rules("bash(rm *)")
	for command, want := range map[string]string{
		"echo a | frobnicate -x": "running `frobnicate -x` needs approval",
		"a; b; c; d; e":          "running `a`, `b`, `c` and 2 more needs approval",
		"echo a && sudo rm b":    "it runs `rm b`, and the deny rule",
	} {
		if got := w.Judge(permission.Default, w.call("bash", command), false).Reason; !strings.Contains(got, want) {
			t.Errorf("%s: %q, want %q", command, got, want)
		}
	}
}

func TestAnEnclosingProjectsPathsStartFromItsRoot(t *testing.T) {
	w := newWorld(t)
	w.Deny = w.rules("fs_read(project/data/**)", "fs_read(*/keys)").From(w.UserHome)
	w.Checkouts = []string{w.root, filepath.Join(w.UserHome, "trees", "a")}
	for _, w.root = range w.Checkouts {
		w.expect(permission.Deny, permission.Bypass, "fs_read", "data/a", "keys/a")
		w.expect(permission.Allow, permission.Bypass, "fs_read", "project/data/a", "src/keys")
	}
}
