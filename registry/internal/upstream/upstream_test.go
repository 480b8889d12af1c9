package upstream

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestParseGit(t *testing.T) {
	commit := strings.Repeat("ab", 20)
	for text, want := range map[string]string{
		"team/kit":                                  "https://github.com/team/kit",
		"HTTPS://github.com/team/kit.git/":          "https://github.com/team/kit",
		"https://github.com/team/kit/tree/main/a/b": "https://github.com/team/kit#main:a/b",
		"git@example.com:team/kit.git#v1:./a/":      "git@example.com:team/kit.git#v1:a",
		"team/kit#" + strings.ToUpper(commit):       "https://github.com/team/kit#" + commit,
		"http://127.0.0.1:1/kit#:a":                 "http://127.0.0.1:1/kit#:a",
		"http://example.com/kit":                    "must use https or ssh",
		"ext::sh -c x://y":                          "URL",
		"ssh://-oProxyCommand=x/kit":                "option",
		"-u@example.com:kit":                        "option",
		"git@example.com:-kit":                      "option",
		"team/kit#--upload-pack=x":                  "not the name of a branch",
		"team/kit#main:../x":                        "leaves",
		"https://example.com/good/../bad":           "plain URL",
		"https://hunter2@example.com/kit":           "holds a login",
	} {
		s, err := ParseGit(text)
		if err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2")) || err == nil && s.String() != want {
			t.Errorf("%s gives %s, %v; want %s", text, s, err, want)
		}
	}
}

func TestAHugeRepositoryIsRefusedAndRemoved(t *testing.T) {
	dir, cache := t.TempDir(), t.TempDir()
	noise := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	if err := os.WriteFile(filepath.Join(dir, "noise"), noise, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{"init", "add -A", "-c user.name=Test -c user.email=test@example.com commit -m work"} {
		if out, err := exec.Command("git", append([]string{"-C", dir}, strings.Fields(line)...)...).CombinedOutput(); err != nil {
			t.Fatal(string(out))
		}
	}
	_, err := openGit(t.Context(), cache, Source{URL: "file:///" + strings.TrimPrefix(filepath.ToSlash(dir), "/")}, 1<<20)
	left, _ := filepath.Glob(filepath.Join(cache, "*", "objects"))
	if err == nil || !strings.Contains(err.Error(), "limit of 1 MB") || len(left) > 0 {
		t.Errorf("got %v, and %v is left", err, left)
	}
}

func FuzzParseGit(f *testing.F) {
	for _, seed := range []string{"team/kit#main:a", "git@example.com:kit", "ssh://git@example.com/kit", "file:///kit"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := ParseGit(text)
		if err != nil {
			return
		}
		if _, err := s.Checked(); err != nil || s.URL[0] == '-' || strings.HasPrefix(s.Ref, "-") || strings.HasPrefix(s.Path, "../") {
			t.Errorf("%q gives %+v, %v", text, s, err)
		}
	})
}

func FuzzParseTree(f *testing.F) {
	f.Add([]byte("100644 a\x00" + strings.Repeat("x", 20) + "40000 ..\x00" + strings.Repeat("x", 20)))
	f.Fuzz(func(t *testing.T, object []byte) {
		nodes, _, _ := parseTree(object)
		for _, n := range nodes {
			if n.Name == ".." || n.Name == "" || strings.Contains(n.Name, "/") {
				t.Errorf("the name %q passed", n.Name)
			}
		}
	})
}
