package hostapi_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/fake"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/tool"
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

func TestSecretFilesAndAgentsSettingsAreClosed(t *testing.T) {
	s := fake.NewSite(t)
	for _, name := range []string{".env", "sub/.env.local", "id_ed25519", ".env.example", ".claude/settings.json", "asked.txt"} {
		s.Write(name, "{}")
	}
	s.Configure("permissions.ask = ['fs_read(asked.txt)', 'fs_edit(guarded.txt)']")
	s.With("\"fs.read\" = [\"**\", \"sub/.env.local\", \"asked.txt\"]\n\"fs.write\" = [\"**\"]", "")
	s.Must(s.Session().SetMode(permission.Default))
	do := func(function string, args ...any) string {
		return s.Direct(s.Session().Context(t.Context()), "wrap "+fake.Line(function, args...))
	}
	for name, want := range map[string]string{".env": "null", "id_ed25519": "null", "asked.txt": "null", ".env.example": `"{}"`, "sub/.env.local": `"{}"`} {
		s.Is(name+" "+do("fs_read", name), name+" "+want)
	}
	for _, name := range []string{".env", ".claude/settings.json", ".claude/settings.local.json", "sub/.claude/settings.json", "guarded.txt"} {
		s.Has(do("fs_write", name, "x"), "error: ")
		s.Is(s.Read(name) == "x", false)
	}
}

func TestAWriteIsAnnouncedBeforeAndListedAfter(t *testing.T) {
	s := fake.NewSite(t).With(`"fs.write" = ["**"]`, "")
	s.Write("old", "before")
	s.Must(os.Link(s.Path("old"), s.Path("link")))
	var announced []string
	s.Host.Mount(&core.Extension{Name: "undo", Hooks: core.Hooks{FileChange: func(_ context.Context, call tool.Call, change core.FileChange) error {
		name := filepath.Base(change.Path)
		if name == "refused" {
			return errors.New("no room for a copy")
		}
		announced = append(announced, call.Caller+" "+name+"="+s.Read(name))
		return nil
	}}})
	result := s.Eval(fake.Line("fs_write", "old", "after") + fake.Line("fs_write", "new", "1") + fake.Line("fs_write", "new", "2"))
	s.Is(announced, "[plugin:p old=before plugin:p new= plugin:p new=1]")
	s.Is(result.Changes, []tool.Change{{Path: s.Path("old")}, {Path: s.Path("new"), Created: true}})
	s.Is(s.Read("link"), "after")
	s.Has(s.Do("fs_write", "refused", "x"), "no room for a copy")
	s.Is(s.Read("refused"), "")
}
