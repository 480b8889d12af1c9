package ignore

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"kcode.invalid/kcode.git/core/internal/gitconfig"
	"kcode.invalid/kcode.git/core/internal/paths"
	_ "kcode.invalid/kcode.git/core/support/seeded"
)

type failer interface{ Fatal(...any) }

func write(t failer, root string, files map[string]string) {
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
}

func files(t failer, root, dir string) (names []string) {
	err := Walk(context.Background(), root, filepath.Join(root, dir), os.Environ(), func(e Entry) error {
		if !e.Dir {
			names = append(names, paths.Short(root, e.Path))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(names)
	return names
}

func git(t failer, dir string, args ...string) string {
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(args, err)
	}
	return string(out)
}

// atHome makes dir the home of the code under test, as it is that of [git].
func atHome(t *testing.T, dir string) {
	t.Setenv("HOME", dir)
	t.Setenv("XDG_CONFIG_HOME", "")
}

func TestGlobalExcludesAgreeWithGit(t *testing.T) {
	root := t.TempDir()
	atHome(t, root)
	git(t, root, "init")
	write(t, root, map[string]string{"a.swp": "", "b.bak": "", "kept.bak": "", ".gitignore": "!kept.bak", ".config/git/ignore": "*.swp", "my #rules": "*.bak"})
	write(t, root, map[string]string{"more": "[core]\nexcludesFile = \"~/my #rules\""})
	if NewCache(root, nil).Ignored(filepath.Join(root, "a.swp"), false) {
		t.Error("an empty environment still has the process's home")
	}
	for config, ignored := range map[string]string{
		"": "a.swp",
		"[core \"x\"]\nexcludesFile = ~/nothing\n# [core]\n":                          "a.swp",
		"[user]\r\nname = x\r\n[Core]\r\n\texcludesfile = \"~/my #rules\" ; mine\r\n": "b.bak",
		"[include]\npath = more":                                          "b.bak",
		"[includeIf \"gitdir:**\"]\npath = more":                          "b.bak",
		"[includeIf \"gitdir:/nowhere/\"]\npath = more":                   "a.swp",
		"[core] excludesFile=nothing\n[core]\nexcludesFile=my\" #\"rules": "b.bak",
	} {
		write(t, root, map[string]string{".gitconfig": config})
		want := strings.FieldsFunc(git(t, root, "ls-files", "-oz", "--exclude-standard"), func(r rune) bool { return r == 0 })
		if got := files(t, root, "."); !slices.Equal(got, want) || slices.Contains(got, ignored) {
			t.Errorf("%q:\ngot  %q\nwant %q", config, got, want)
		}
	}
}

func FuzzAQuotedSettingReadsBack(f *testing.F) {
	f.Add(`C:\a "b" #c`)
	f.Fuzz(func(t *testing.T, name string) {
		got, _ := gitconfig.Last("[core]\nexcludesFile = \""+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(name)+`" # a comment`, "core.excludesfile")
		if got != strings.TrimSpace(name) && !strings.Contains(name, "\n") {
			t.Errorf("got %q", got)
		}
	})
}

func TestAgreesWithGit(t *testing.T) {
	root := t.TempDir()
	atHome(t, root)
	git(t, root, "init")
	all := []string{"a.go", "b.txt", "#c", "!d", "{e}", "f ", "src/a.go", "src/b.txt", "src/out/a.go", "src/out/deep/b.txt", "out/a.go", "lib/out", "lib/src/a.go"}
	for _, name := range all {
		write(t, root, map[string]string{name: ""})
	}
	line := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"", "", "!"}).Draw(t, "sign") + rapid.SampledFrom([]string{
			"*.go", "a.go", "/a.go", "out", "out/", "/out", "src/", "src/*", "src/**", "**/out", "**/out/**", "src/**/b.txt", "*/a.go", "*", "*/", "**",
			"[ab].*", "[!a].*", "?.txt", "#c", `\#c`, `\!d`, "{e}", `f\ `, "b.txt  ", "", "[", "src/**/", "o**t", "out/deep", "/",
		}).Draw(t, "pattern")
	})
	rapid.Check(t, func(t *rapid.T) {
		for _, name := range []string{".gitignore", "src/.gitignore", ".git/info/exclude"} {
			text := strings.Join(rapid.SliceOfN(line, 0, 4).Draw(t, name), rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end"))
			write(t, root, map[string]string{name: rapid.SampledFrom([]string{"", "\uFEFF"}).Draw(t, "bom") + text})
		}
		want := strings.FieldsFunc(git(t, root, "ls-files", "-oz", "--exclude-standard"), func(r rune) bool { return r == 0 })
		if got := files(t, root, "."); !slices.Equal(got, want) {
			t.Fatalf("got  %q\nwant %q", got, want)
		}
		for _, name := range all {
			if NewCache(root, nil).Ignored(filepath.Join(root, name), false) == slices.Contains(want, name) {
				t.Fatalf("Ignored is wrong about %q", name)
			}
		}
	})
}

func TestWhereAWalkStarts(t *testing.T) {
	root := t.TempDir()
	write(t, root, map[string]string{
		".gitignore": "*.log\ndeps/**\n", "src/a": "", "src/a.log": "", "deps/x/a": "",
		"linked/.git": "gitdir: ../.git/worktrees/w\n", ".git/worktrees/w/commondir": "../..\n", ".git/info/exclude": "private",
		"linked/a.log": "", "linked/private": "",
	})
	for dir, want := range map[string]string{"src": "src/a", "deps/x": "deps/x/a", "linked": "linked/a.log"} {
		if got := strings.Join(files(t, root, dir), " "); got != want {
			t.Errorf("%s: got %q, want %q", dir, got, want)
		}
	}
	visits := 0
	if err := Walk(t.Context(), root, root, nil, func(Entry) error { visits++; return fs.SkipAll }); err != nil || visits != 1 {
		t.Errorf("SkipAll: %d visits, %v", visits, err)
	}
}

func FuzzAnEscapedNameMatchesItself(f *testing.F) {
	f.Add("![a]*{b}\\ ")
	f.Fuzz(func(t *testing.T, name string) {
		if p, ok := parsePattern(name); ok {
			p.matches(name, name, true) // must not panic
		}
		if name == "" || !utf8.ValidString(name) || strings.ContainsAny(name, "/\r\n") {
			return
		}
		line := strings.Join(append([]string{""}, strings.Split(name, "")...), `\`)
		if p, ok := parsePattern(line); !ok || !p.matches(name, name, false) {
			t.Fatalf("%q does not match %q", line, name)
		}
	})
}
