package hostapi_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/fake"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
)

func TestReadsStayInsideTheGrant(t *testing.T) {
	s := fake.NewSite(t)
	s.Configure("[permissions]\ndeny = [\"fs_read(private/**)\"]")
	for _, name := range []string{"a.md", "docs/b.md", "docs/c.env", "private/d.md", "../outside.md", "../project-2/e.md", ".git/f.md"} {
		s.Write(name, name)
	}
	s.Write("binary.md", "\xff\x00")
	for link, target := range map[string]string{"out.md": "../outside.md", "env.md": "docs/c.env", "up": "..", "hidden.md": "private/d.md", "fine.md": "docs/b.md", "loop.md": "loop.md"} {
		s.Must(os.Symlink(target, s.Path(link)))
	}
	s.With(`"fs.read" = ["**/*.md"]`, "")
	for name, want := range map[string]string{
		"a.md": `"a.md"`, "./docs/../a.md": `"a.md"`, s.Path("a.md"): `"a.md"`, "fine.md": `"docs/b.md"`, "binary.md": `{"$bytes":"/wA="}`,
	} {
		s.Is(s.Do("fs_read", name), want)
	}
	for _, name := range []string{
		"docs/c.env", "../outside.md", s.Path("../outside.md"), "../project-2/e.md", "out.md", "env.md", "up/outside.md", "up/../x/outside.md",
		"private/d.md", "PRIVATE/d.md", "hidden.md", "loop.md", "docs", "missing.md", "a.md\x00.md", "~/a.md", "",
	} {
		if got := s.Do("fs_read", name); got != "nil" {
			t.Errorf("%q gave %s", name, got)
		}
	}
	for prefix, want := range map[string]string{
		"": "a.md binary.md docs/b.md fine.md", "docs": "docs/b.md", "./docs/": "docs/b.md", "do": "docs/b.md", "..": "", "up": "", "private": "",
	} {
		var rows []string
		for _, name := range strings.Fields(want) {
			rows = append(rows, fmt.Sprintf(`{"path":%q,"is_dir":false}`, name))
		}
		s.Is(s.Do("fs_list", prefix), "["+strings.Join(rows, ",")+"]")
	}
	s.Must(os.Truncate(s.Path("a.md"), wire.MaxData+1))
	s.Has(s.Do("fs_read", "a.md"), "the limit is 16 MB")
}

func TestAProjectAtHomeDoesNotOpenKcodesOwnFolder(t *testing.T) {
	s := fake.NewSite(t)
	s.Project.Root, s.Project.Dir = s.Project.UserHome, s.Project.UserHome
	s.Write("notes", "mine")
	s.With(`"fs.read" = ["**"]`, "")
	s.Is(s.Do("fs_read", ".kcode/config.toml"), "nil")
	s.Is(s.Do("fs_list"), `[{"path":"notes","is_dir":false}]`)
}

func TestAProjectInsideKcodesOwnFolder(t *testing.T) {
	for root, want := range map[string][2]string{
		"~/":                 {"nil", "outside what the plugin may use"},
		"~/sessions":         {"nil", "outside what the plugin may use"},
		"~/plugins/p":        {`"old"`, "no plugin may change kcode's settings or plugins"},
		"~/worktrees/k/tree": {`"old"`, "nil"},
	} {
		s := fake.NewSite(t)
		s.Write(root+"/file", "old")
		s.Project.Root, s.Project.Dir = s.Path(root), s.Path(root)
		s.With("\"fs.read\" = [\"**\"]\n\"fs.write\" = [\"**\"]", "")
		s.Is(s.Do("fs_read", "file"), want[0])
		s.Has(s.Do("fs_write", "file", "new"), want[1])
	}
}

func TestWritesDoNotReachWhatKcodesFoldersLinkTo(t *testing.T) {
	s := fake.NewSite(t)
	s.Plugin("dev/q", "", "")
	s.Plugin("~/plugins/r", "", "")
	s.Write("dotfiles/policy.toml", "")
	s.Write("dotfiles/extra.lua", "")
	for link, target := range map[string]string{"~/plugins/q": "dev/q", "~/policy.toml": "dotfiles/policy.toml", "~/plugins/r/extra.lua": "dotfiles/extra.lua"} {
		s.Must(os.Symlink(s.Path(target), s.Path(link)))
	}
	s.With(`"fs.write" = ["**"]`, "")
	for _, name := range []string{"dev/q/plugin.toml", "dev/q/new/file.lua", "dotfiles/policy.toml", "dotfiles/extra.lua"} {
		s.Has(s.Do("fs_write", name, "x"), "no plugin may change kcode's settings or plugins")
	}
	s.Is(s.Do("fs_write", "dotfiles/other", "x"), "nil")
}

func TestWritesStayInsideTheGrant(t *testing.T) {
	s := fake.NewSite(t)
	s.Configure("[permissions]\ndeny = [\"fs_edit(locked.txt)\", \"fs_read(secret.txt)\"]")
	s.Write("../outside/keep", "")
	s.Write(".git/config", "")
	s.Write("run.txt", "old")
	s.Must(os.Chmod(s.Path("run.txt"), 0o755))
	for link, target := range map[string]string{"out": "../outside", "dangling.txt": "../outside/new.txt", "git.txt": ".git/hook.txt", "go.txt": "main.go"} {
		s.Must(os.Symlink(target, s.Path(link)))
	}
	s.With(`"fs.write" = ["**/*.txt", ".mcp.json"]`, "")
	for _, name := range []string{
		"main.go", "../x.txt", s.Path("../x.txt"), "out/x.txt", "dangling.txt", "git.txt", "go.txt", "locked.txt", "secret.txt",
		".git/x.txt", ".GIT/x.txt", "sub/.git/x.txt", ".kcode/x.txt", "a/../.kcode/x.txt", ".mcp.json",
	} {
		s.Has(s.Do("fs_write", name, "x"), "error: ")
	}
	s.Has(s.Call(t.Context(), "peek", fake.Obj{"code": fake.Line("fs_write", "x.txt", "x")}).Text, "read-only")
	written, _ := filepath.Glob(s.Path("../*/*.*"))
	s.Is(len(slices.DeleteFunc(written, func(name string) bool { _, err := os.Stat(name); return err != nil })), 3) // .kcode, .git and run.txt

	s.Is(s.Do("fs_write", "new/deep/x.txt", abi.Bytes("\xff")), "nil")
	s.Is(s.Do("fs_write", "run.txt", "new"), "nil")
	data, _ := os.ReadFile(s.Path("new/deep/x.txt"))
	info, _ := os.Stat(s.Path("run.txt"))
	s.Is(string(data), "\xff")
	s.Is(info.Mode(), "-rwxr-xr-x")
}
