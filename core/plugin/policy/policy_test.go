package policy_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/core/plugin/policy"
	"kcode.invalid/kcode.git/core/project"
)

// write makes a project with the user's policy and the project's, where they are not empty.
func write(t testing.TB, user, team string) *project.Project {
	dir := t.TempDir()
	p := &project.Project{Root: filepath.Join(dir, "project"), Home: filepath.Join(dir, ".kcode"), UserHome: dir}
	for folder, text := range map[string]string{p.Home: user, filepath.Join(p.Root, ".kcode"): team} {
		err := os.MkdirAll(folder, 0o700)
		if text != "" {
			err = errors.Join(err, os.WriteFile(filepath.Join(folder, "policy.toml"), []byte(text), 0o600))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return p
}

func load(t *testing.T, user, team string) *policy.Policy {
	t.Helper()
	rules, err := policy.Load(write(t, user, team))
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

func sample(t testing.TB) string {
	text, err := os.ReadFile("testdata/v1.toml")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// check fails unless err says want, or is nil for "".
func check(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func from(change func(*policy.Origin)) func() (*policy.Origin, error) {
	return func() (*policy.Origin, error) {
		o := &policy.Origin{Repository: "registry.example.com/team/p", Unchanged: func() error { return nil }, Verify: func(keys []string) error {
			if len(keys) != 1 || !strings.HasSuffix(keys[0], filepath.Join("project", ".kcode", "keys", "team.pub")) {
				return fmt.Errorf("the keys are %q", keys)
			}
			return nil
		}}
		change(o)
		return o, nil
	}
}

func TestEachRule(t *testing.T) {
	rules := load(t, "", "\ufeff"+strings.ReplaceAll(sample(t), "\n", "\r\n"))
	good := from(func(*policy.Origin) {})
	for _, c := range []struct {
		policy.Plugin
		want string
	}{
		{policy.Plugin{Name: "p", Origin: good}, ""},
		{policy.Plugin{Name: "OLD-p", Origin: good}, `policy.toml: the blocklist has "old-*"`},
		{policy.Plugin{Name: "p", Origin: good, Grants: manifest.Grants{{Capability: "fs.write"}}}, `deny_capabilities has "fs.write"`},
		{policy.Plugin{Name: "guard", Origin: good}, "required from registry.example.com/team/guard"},
		{policy.Plugin{Name: "p"}, "cannot verify"},
		{policy.Plugin{Name: "p", Origin: func() (*policy.Origin, error) { return nil, nil }}, "needs a lock entry"},
		{policy.Plugin{Name: "p", Origin: func() (*policy.Origin, error) { return nil, errors.New("torn lock") }}, "torn lock"},
		{policy.Plugin{Name: "p", Origin: from(func(o *policy.Origin) { o.Digest = "sha256:" + strings.Repeat("0", 64) })}, "blocklist"},
		{policy.Plugin{Name: "p", Origin: from(func(o *policy.Origin) { o.Repository = "registry.example.com/team/x/p" })}, "[registry] allow"},
		{policy.Plugin{Name: "p", Origin: from(func(o *policy.Origin) { o.Verify = nil })}, "signature"},
		{policy.Plugin{Name: "p", Origin: from(func(o *policy.Origin) { o.Unchanged = nil })}, "as they were installed"},
		{policy.Plugin{Name: "p", Dev: true, Origin: func() (*policy.Origin, error) { return nil, nil }}, ""},
		{policy.Plugin{Name: "guard", Dev: true, Origin: good}, "required from"},
		{policy.Plugin{Name: "old-p", Dev: true}, "blocklist"},
	} {
		check(t, rules.Allow(c.Plugin), c.want)
	}
	check(t, rules.AllowMCP("docs-eu"), "")
	check(t, rules.AllowMCP("shell"), `MCP server "shell" is refused`)
	check(t, rules.AllowRepository("registry.example.com.example.net/team/p"), "[registry] allow")
	check(t, rules.Missing(func(string) error { return nil }), "")
	check(t, rules.Missing(func(string) error { return errors.New("it is absent") }), "kcode plugins install registry.example.com/team/guard")
	if _, tests := rules.Requires("test"); tests {
		t.Error("the sample does not require tests")
	} else if path, _ := rules.Requires("validate"); filepath.Base(path) != "policy.toml" {
		t.Errorf("got %q", path)
	}
}

func TestNeitherFileLoosensTheOther(t *testing.T) {
	rules := load(t, "[mcp]\nallow = [\"a\", \"b\"]\n[registry]\nallow = []", "[mcp]\nallow = [\"b\", \"c\"]\n[plugins]\nallow_dev = true")
	for name, want := range map[string]string{"a": "project", "b": "", "c": "allow"} {
		check(t, rules.AllowMCP(name), want)
	}
	check(t, rules.Allow(policy.Plugin{Name: "p", Dev: true}), "[registry] allow")
	check(t, load(t, "", "").Allow(policy.Plugin{Name: "p"}), "")
}

func TestAMistakeNeverFailsOpen(t *testing.T) {
	for text, want := range map[string]string{
		"[plugins]\nblocklst = []":                      `policy.toml:2: unknown key "plugins.blocklst" (did you mean "blocklist"?)`,
		"blocklist = []":                                "unknown key",
		"[plugins]\nblocklist = \"a\"":                  "a list",
		"[plugins]\nblocklist = [\"a[\"]":               "not a name or a glob",
		"[plugins]\nblocklist = [\"sha256:abc\"]":       "not a whole digest",
		"[plugins]\nblocklist = [\"example.com/a\"]":    "can match no plugin",
		"[plugins]\nrequired = [\"a@1.0.0\"]":           "NAME@HOST/REPO",
		"[plugins]\ndeny_capabilities = [\"net.htp\"]":  `did you mean "net.http"`,
		"[registry]\nrequired_checks = [\"signed\"]":    "one of validate, test, signature",
		"[registry]\nrequired_checks = [\"signature\"]": "trusted_keys",
		"version = 2\n[future]":                         "update kcode",
		"[plugins":                                      "policy.toml:1",
	} {
		_, err := policy.Load(write(t, text, ""))
		check(t, err, want)
	}
	p := write(t, "", "")
	check(t, os.Symlink("moved.toml", filepath.Join(p.Home, "policy.toml")), "")
	_, err := policy.Load(p)
	check(t, err, "policy.toml")
}

func FuzzLoad(f *testing.F) {
	f.Add(sample(f))
	f.Fuzz(func(t *testing.T, text string) {
		if rules, err := policy.Load(write(t, text, "")); err == nil {
			if err := rules.Allow(policy.Plugin{Name: "p"}); err != nil {
				check(t, err, "policy.toml")
			}
		}
	})
}

func ExampleLoad() {
	home, _ := os.MkdirTemp("", "home")
	defer os.RemoveAll(home)
	_ = os.WriteFile(filepath.Join(home, "policy.toml"), []byte("[plugins]\nblocklist = [\"old-*\"]"), 0o600)

	rules, err := policy.Load(&project.Project{Root: home, Home: home})
	if err != nil {
		fmt.Println(err)
		return
	}
	if refusal, ok := errors.AsType[*policy.Refusal](rules.Allow(policy.Plugin{Name: "old-notes"})); ok {
		fmt.Println(refusal.Subject, "-", refusal.Reason)
	}
	// Output: plugin "old-notes" - the blocklist has "old-*"
}
