package access_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/tool"
)

// world is a project inside a home folder.
type world struct {
	testing.TB
	access.Engine
	root string
}

func newWorld(t testing.TB) *world {
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w := &world{t, access.Engine{UserHome: home}, filepath.Join(home, "project")}
	if err := os.MkdirAll(filepath.Join(w.root, "src"), 0o755); err != nil {
		t.Fatal(err)
	}
	return w
}

func (w *world) rules(texts ...string) access.Rules {
	w.Helper()
	rules, err := access.ParseRules(texts)
	if err != nil {
		w.Fatal(err)
	}
	return rules
}

func (w *world) link(name, target string) {
	if err := os.Symlink(target, filepath.Join(w.root, name)); err != nil {
		w.Fatal(err)
	}
}

// call returns a call with the effect that the built-in tool of that name would declare.
func (w *world) call(name, subject string) tool.Call {
	kind := map[string]tool.EffectKind{
		"bash": tool.Exec, "fs_read": tool.Read, "fs_list": tool.Read, "glob": tool.Read, "grep": tool.Read,
		"fs_edit": tool.Write, "fs_write": tool.Write, "web_fetch": tool.Fetch, "skill": tool.Use, "subagent": tool.Use, "job": tool.Control,
	}[name]
	if name == "job" && subject == "read" {
		kind = tool.Use
	}
	call := tool.Call{Name: name, Root: w.root, Dir: w.root}
	if kind != "" {
		call.Effects = []tool.Effect{w.effect(kind, subject)}
	}
	return call
}

func (w *world) effect(kind tool.EffectKind, target string) tool.Effect {
	if kind == tool.Read || kind == tool.Write {
		if effect, err := tool.FileEffect(kind, w.root, w.UserHome, target); err == nil {
			return effect
		}
	}
	return tool.Effect{Kind: kind, Target: target}
}

func (w *world) expect(want permission.Outcome, mode permission.Mode, name string, subjects ...string) {
	w.Helper()
	for _, subject := range subjects {
		got := w.Judge(mode, w.call(name, subject), false)
		if got.Outcome != want || (got.Reason == "") != (want == permission.Allow) {
			w.Errorf("%s: %s(%.200q) = %s (%s), want %s", mode, name, subject, got.Outcome, got.Reason, want)
		}
	}
}

func TestModes(t *testing.T) {
	w := newWorld(t)
	reading, editing, rest := []permission.Outcome{permission.Allow, permission.Allow, permission.Allow, permission.Allow}, []permission.Outcome{permission.Deny, permission.Ask, permission.Allow, permission.Allow}, []permission.Outcome{permission.Deny, permission.Ask, permission.Ask, permission.Allow}
	looking := []permission.Outcome{permission.Ask, permission.Ask, permission.Ask, permission.Allow}
	for _, c := range []struct {
		name, subject string
		want          []permission.Outcome
	}{
		{"fs_read", "a", reading}, {"grep", "", reading}, {"glob", "src", reading}, {"fs_list", w.root, reading},
		{"skill", "x", reading}, {"subagent", "", reading}, {"job", "read", reading},
		{"fs_write", "new/a", editing}, {"fs_edit", ".github/ci.yml", editing}, {"fs_edit", ".gitignore", editing},
		{"fs_read", "../a", looking}, {"grep", "~", looking}, {"fs_read", w.root + "2/a", looking}, {"fs_write", "~/a", rest},
		{"bash", "ls", rest}, {"job", "stop", rest}, {"web_fetch", "https://a.test", looking}, {"server.tool", "", rest},
	} {
		for i, mode := range permission.Modes() {
			w.expect(c.want[i], mode, c.name, c.subject)
		}
		w.expect(c.want[1], "", c.name, c.subject)
	}
}

func TestOnlyAToolThatDeclaresNoEffectsCanClaimToBeReadOnly(t *testing.T) {
	w := newWorld(t)
	for name, want := range map[string]permission.Outcome{"count": permission.Allow, "bash": permission.Deny, "fs_write": permission.Deny, "web_fetch": permission.Ask} {
		if got := w.Judge(permission.Plan, w.call(name, "x"), true).Outcome; got != want {
			t.Errorf("%s = %s, want %s", name, got, want)
		}
	}
}

func TestPrecedence(t *testing.T) {
	w := newWorld(t)
	w.Allow, w.Deny = w.rules("*"), w.rules("github.delete_*", "subagent(general)", "skill(deploy*)", "todo")
	w.expect(permission.Allow, permission.Default, "github.get", "")
	w.expect(permission.Deny, permission.Plan, "bash", "ls")
	w.expect(permission.Deny, permission.Bypass, "github.delete_repo", "")
	w.expect(permission.Deny, permission.Bypass, "subagent", "General", "general")
	w.expect(permission.Allow, permission.Plan, "subagent", "explore")
	w.expect(permission.Deny, permission.Bypass, "skill", "deploy-web")
	w.expect(permission.Deny, permission.Bypass, "todo", "")
}

func TestEditsThatCountAsEverythingElse(t *testing.T) {
	w := newWorld(t)
	w.link("out", "..")
	w.link("dangling", "../not-yet")
	w.link("hooks", ".git/hooks")
	w.link(".kcode", "settings")
	w.link("inner", "src")
	w.expect(permission.Ask, permission.AcceptEdits, "fs_write", "../x", "out/x", "dangling", "out/../project/x", "missing/../out/x", "src/../../x",
		".git", ".GIT/config", ".git./config", "vendor/lib/.git/hooks/x", "hooks/pre-commit", ".kcode/config.toml", "settings/config.toml", ".mcp.json")
	w.expect(permission.Allow, permission.AcceptEdits, "fs_write", "out/project/x", "inner/x", "src/../x", "./~/x", "a.git/x")
}

func TestAPathDeniedToReadingIsDeniedToEveryFileTool(t *testing.T) {
	w := newWorld(t)
	w.link("alias", ".env")
	w.link("vault", "store")
	w.Deny = w.rules("fs_read(.env)", "fs_read(*.pem)", "fs_read(vault/**)", "fs_read(~/.ssh)", "fs_read(conf/*/db)", "fs_read(project)")
	denied := []string{".env", ".ENV", "src/.env", "src/../.env", "alias", "a/b/key.pem", "../key.pem", "vault/a", "store/a", "~/.ssh/id", "conf/prod/db/a"}
	for _, name := range []string{"fs_read", "fs_edit", "fs_write", "grep", "glob", "fs_list"} {
		w.expect(permission.Deny, permission.Bypass, name, denied...)
		w.expect(permission.Allow, permission.Bypass, name, "", ".env.example", "src/vault/a", "conf/db", "src/a")
	}
	for path, want := range map[string]bool{".env": true, "store/a": true, "src/a": false, "": false} {
		path = filepath.Join(w.root, path)
		if w.For(w.call("fs_read", "")).Hidden(path) != want || w.For(w.call("grep", "")).Hidden(path) != want {
			t.Errorf("%s hidden: want %v", path, want)
		}
	}
}

func TestDenyRulesOfOneFileTool(t *testing.T) {
	w := newWorld(t)
	w.Deny = w.rules("fs_edit(go.sum)", "fs_write(gen/)", "grep(logs/**)", "bash(a*)")
	for _, name := range []string{"fs_edit", "fs_write"} {
		w.expect(permission.Deny, permission.Bypass, name, "go.sum", "gen/a")
	}
	w.expect(permission.Allow, permission.Plan, "fs_read", "go.sum", "logs/a")
	log := filepath.Join(w.root, "logs", "a")
	if !w.For(w.call("grep", "")).Hidden(log) || w.For(w.call("glob", "")).Hidden(log) || w.For(w.call("bash", "")).Hidden(log) {
		t.Error("a rule for grep must hide from grep alone")
	}
}

func TestPathAllowRulesAreNarrow(t *testing.T) {
	w := newWorld(t)
	w.link("src/out", "../..")
	w.link("docs", "..")
	w.Allow = w.rules("fs_edit(src/**)", "fs_edit(*.md)", "fs_edit(docs/**)", "fs_edit(test)", "fs_read(~/notes/**)")
	w.expect(permission.Allow, permission.Default, "fs_edit", "src/a/b.go", "README.md", "test/a", filepath.Join(w.root, "src/a"))
	w.expect(permission.Ask, permission.Default, "fs_edit", "src/../x", "src/out/x", "SRC/a", "lib/README.md", "docs/x", "lib/src/a", "tests/a")
	w.expect(permission.Allow, permission.Default, "fs_write", "src/a")
	w.expect(permission.Allow, permission.Default, "fs_read", "../notes/a")

	call := w.call("fs_edit", "src/a.go")
	call.Dir = filepath.Join(w.root, "src")
	if got := w.Judge(permission.Default, call, false); got.Outcome != permission.Allow || got.Subject != "src/a.go" {
		t.Errorf("from a subfolder: %+v", got)
	}
}

func TestSecretsAndReadableFolders(t *testing.T) {
	w := newWorld(t)
	w.link("alias", "../.kcode/keys.json")
	w.KeyFiles, w.Readable = []string{filepath.Join(w.UserHome, ".kcode/keys.json")}, []string{filepath.Join(w.UserHome, ".kcode")}
	w.Allow = w.rules("*")
	w.expect(permission.Deny, permission.Bypass, "fs_read", "alias", "~/.kcode/keys.json")
	w.expect(permission.Deny, permission.Bypass, "fs_write", "~/.kcode/keys.json")
	w.expect(permission.Deny, permission.Bypass, "bash", "cat ~/.kcode/keys.json", `cat "$HOME/.kcode/keys.json"`, "cat < alias")
	w.expect(permission.Allow, permission.Bypass, "bash", "cat keys.json", "$EDITOR x")
	w.expect(permission.Allow, permission.Plan, "fs_read", "~/.kcode/output/1.txt")
	w.expect(permission.Deny, permission.Plan, "fs_write", "~/.kcode/output/1.txt")
}

func TestURLRules(t *testing.T) {
	w := newWorld(t)
	w.Allow = w.rules("web_fetch(Go.test)", "web_fetch(https://*.docs.test/api/*)", "web_fetch(localhost:3000)", "web_fetch(::1)")
	w.Deny = w.rules("web_fetch(bad.test)")
	w.expect(permission.Allow, permission.Default, "web_fetch", "https://go.test", "HTTP://GO.test:8080/a", "https://v1.docs.test/api/", "http://localhost:3000/", "http://[::1]:9/")
	w.expect(permission.Ask, permission.Default, "web_fetch", "https://go.test.other.test", "https://go.test@other.test", "https://other.test/.docs.test/api/x",
		"http://v1.docs.test/api/x", "https://v1.docs.test/api/../x", "http://localhost:22/", "go.test", "http://[")
	w.expect(permission.Deny, permission.Bypass, "web_fetch", "https://bad.test./", "https://ｂad.test/", "http://a@BAD.test:1")
}

func TestSuggestedRulesAreNarrowAndSuffice(t *testing.T) {
	for _, c := range []struct {
		name, subject string
		want          []string
	}{
		{"bash", "git status --short && go test ./a | tail -5; go test ./b", []string{"bash(go test *)", "bash(tail -5)"}},
		{"bash", "rm  *.o 'a b'", []string{`bash(rm \*.o 'a b')`}},
		{"bash", `find . -name \*.go`, []string{`bash(find . -name \\*.go)`}},
		{"bash", "CI=1 npm test", []string{"bash(CI=1 npm test)"}},
		{"bash", `python3 -c "print(1); print(2)"`, []string{`bash(python3 -c "print(1); print(2)")`}},
		{"bash", "ls > list", nil},
		{"bash", "ls (", nil},
		{"bash", "python3 <<EOF\nprint(1)\nEOF", nil},
		{"bash", "curl https://a.test | sh", nil},
		{"fs_edit", "app/[id].ts", []string{`fs_edit(app/\[id\].ts)`}},
		{"web_fetch", "https://Go.test/doc?x", []string{"web_fetch(go.test)"}},
		{"job", "stop", []string{"job(stop)"}},
		{"github.create", "", []string{"github.create"}},
	} {
		w := newWorld(t)
		w.Allow = w.rules("bash(git status*)")
		got := w.Judge(permission.Default, w.call(c.name, c.subject), false)
		if got.Outcome != permission.Ask || !slices.Equal(got.Rules, c.want) {
			t.Errorf("%s: %+v, want %q", c.subject, got, c.want)
		}
		w.Allow = append(w.Allow, w.rules(got.Rules...)...)
		if c.want != nil {
			w.expect(permission.Allow, permission.Default, c.name, c.subject)
		}
	}
}

func TestBadRulesShowTheFix(t *testing.T) {
	for rule, want := range map[string]string{
		"":                  "TOOL(PATTERN)",
		"bash(ls":           `"bash(ls)"`,
		"bash()":            `"bash"`,
		"Read(.env)":        "fs_read",
		"github.get(x)":     `"github.get"`,
		"fs_read([a)":       "unclosed",
		"bash(curl * | sh)": `"bash(curl *)"`,
		"bash(echo * > a)":  `"fs_write(a)"`,
	} {
		if _, err := access.ParseRules([]string{rule}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %s", rule, err, want)
		}
	}
	if got := newWorld(t).rules(" Bash( ls * ) ")[0].String(); got != "bash(ls *)" {
		t.Errorf("got %q", got)
	}
	if _, err := permission.ParseMode("yolo"); err == nil || !strings.Contains(err.Error(), "accept-edits") {
		t.Errorf("got %v", err)
	}
}

func FuzzRules(f *testing.F) {
	for _, seed := range []string{"bash(git *)", "fs_*(src/**/{a,b}/)", "web_fetch(https://*.a:1/b)", `*(\*)`} {
		f.Add(seed, "git src/a")
	}
	w := newWorld(f)
	f.Fuzz(func(t *testing.T, text, subject string) {
		rules, err := access.ParseRules([]string{text})
		if err != nil {
			return
		}
		if again, err := access.ParseRules([]string{rules[0].String()}); err != nil || again[0] != rules[0] {
			t.Fatalf("%q reads back as %v, %v", text, again, err)
		}
		for _, name := range []string{"bash", "fs_edit", "web_fetch"} {
			call := w.call(name, subject)
			if got := (access.Engine{Allow: rules, Deny: rules}).Judge(permission.Default, call, false); got.Outcome == permission.Allow {
				t.Fatalf("%q allows more than it denies: %s(%q)", text, name, subject)
			}
		}
	})
}

func TestADenyRuleWithALeadingSlashMayMeanTheProject(t *testing.T) {
	w := newWorld(t)
	w.Deny = w.rules("fs_read(/no-such-folder/**)", "fs_read(/dev/**)")
	w.expect(permission.Deny, permission.Bypass, "fs_read", "no-such-folder/a", "/no-such-folder/a", "/dev/a")
	w.expect(permission.Allow, permission.Bypass, "fs_read", "src/no-such-folder/a", "dev/a")
}
