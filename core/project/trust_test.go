package project_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/project"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func scratch(t *testing.T) (*project.Project, func(path, text string) error) {
	p, err := project.Find(t.TempDir(), t.TempDir())
	must(t, err)
	return p, func(path, text string) error {
		path = filepath.Join(p.Root, path)
		must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		return os.WriteFile(path, []byte(text), 0o666)
	}
}

func TestTheRootIsTheWorkTree(t *testing.T) {
	outer, write := scratch(t)
	must(t, write("repo/.git", "gitdir: elsewhere"))
	must(t, write("repo/a/b/file", ""))
	p, err := project.Find(filepath.Join(outer.Root, "repo/a/b"), outer.UserHome)
	if err != nil || p.Root != filepath.Join(outer.Root, "repo") || p.Dir != filepath.Join(p.Root, "a/b") || p.Key() == outer.Key() {
		t.Errorf("%+v %v", p, err)
	}
}

func TestTrustLapsesWithEachPinnedFile(t *testing.T) {
	p, write := scratch(t)
	must(t, write(".claude/commands/x.md", "x"))
	if p.Trusted() || !strings.Contains(p.Notice(), ".claude/commands/") {
		t.Fatal(p.Notice())
	}
	for _, path := range []string{".kcode/config.toml", ".mcp.json", ".kcode/plugins.lock", ".kcode/plugins/a/deep/x.lua"} {
		for text, state := range []string{"new", "changed"} {
			must(t, p.Trust())
			must(t, write(path, fmt.Sprint(text)))
			if p.Recheck() || fmt.Sprint(p.Pending()) != fmt.Sprintf("[{%s %s}]", path, state) {
				t.Errorf("%s %s: pending %v", state, path, p.Pending())
			}
		}
	}
	must(t, p.Trust())
	must(t, write("README.md", "free"))
	must(t, p.Edit(func() error { return write(".mcp.json", "by a command") }))
	if !p.Recheck() {
		t.Errorf("lapsed for %v", p.Pending())
	}
	must(t, os.Remove(filepath.Join(p.Root, ".mcp.json")))
	must(t, p.Edit(func() error { return write(".kcode/plugins.lock", "by a command") }))
	if p.Recheck() {
		t.Error("a command renewed trust that had lapsed")
	}
}

func TestLinkedPluginsArePinnedToo(t *testing.T) {
	p, write := scratch(t)
	must(t, write("src/main.lua", "one"))
	must(t, write(".kcode/plugins/.keep", ""))
	if os.Symlink("../../src", filepath.Join(p.Root, ".kcode/plugins/a")) != nil {
		t.Skip("this system has no links")
	}
	must(t, os.Symlink(".", filepath.Join(p.Root, "src/loop")))
	must(t, p.Trust())
	must(t, write("src/main.lua", "two"))
	if p.Recheck() {
		t.Error("a change behind a link went unnoticed")
	}
}

func TestDevFreesOnePluginsCode(t *testing.T) {
	for path, free := range map[string]bool{"a/main.lua": true, "a.lua": true, "a/plugin.toml": false, "a/Plugin.TOML": false, "ab/main.lua": false} {
		p, write := scratch(t)
		must(t, p.TrustDev("a"))
		must(t, write(".kcode/plugins/"+path, "x"))
		if p.Recheck() != free || p.Dev("a") != free || p.Dev("ab") {
			t.Errorf("after a change to %s, trusted is %v", path, p.Trusted())
		}
	}
}

func TestStoredTrustOpens(t *testing.T) {
	sample, err := os.ReadFile("testdata/trust-v1.json")
	must(t, err)
	for version, want := range map[string]bool{`"version": 1`: true, `"version": 2`: false} {
		p, write := scratch(t)
		must(t, write(".mcp.json", "{}"))
		must(t, os.MkdirAll(p.StateDir(), 0o777))
		must(t, os.WriteFile(filepath.Join(p.StateDir(), "trust.json"), []byte(strings.Replace(string(sample), `"version": 1`, version, 1)), 0o600))
		if p.Dev("notes") != want || (p.Trust() == nil) != want {
			t.Errorf("%s: trusted is %v", version, p.Trusted())
		}
	}
}

func ExampleFind() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	p, _ := project.Find(dir, filepath.Join(dir, "home"))
	fmt.Println(p.Trusted(), p.Trust(), p.Trusted())
	// Output: false <nil> true
}

func TestAHomeThatIsARepositoryIsNoProjectOfTheFoldersInIt(t *testing.T) {
	home, write := scratch(t)
	must(t, write(".git/HEAD", ""))
	must(t, write("work/app/main.py", ""))
	for _, dir := range []string{home.Root, filepath.Join(home.Root, "work", "app")} {
		if p, err := project.Find(dir, home.Root); err != nil || p.Root != dir {
			t.Errorf("in %s: %+v, %v", dir, p, err)
		}
	}
}

func TestOnlyASubmoduleHasEnclosingProjects(t *testing.T) {
	top, write := scratch(t)
	for name, text := range map[string]string{
		".git/HEAD": "", ".gitmodules": "[submodule \"a\"]\r\n\tpath = libs/a\r\n",
		"libs/a/.git/HEAD": "", "libs/a/b/.git": "gitdir: ../.git/modules/b\n", "clone/.git/HEAD": "",
	} {
		must(t, write(name, text))
	}
	for dir, want := range map[string]int{".": 0, "clone": 0, "libs/a": 1, "libs/a/b": 2} {
		p, err := project.Find(filepath.Join(top.Root, dir), top.UserHome)
		must(t, err)
		if got := p.Enclosing(); len(got) != want || want > 0 && got[want-1].Root != top.Root {
			t.Errorf("%s has %d enclosing projects, want %d", dir, len(got), want)
		}
	}
}
