package paths

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "kcode.invalid/kcode.git/core/support/seeded"
)

func TestResolveAgreesWithTheSystem(t *testing.T) {
	root, _ := filepath.EvalSymlinks(t.TempDir())
	if err := os.MkdirAll(filepath.Join(root, "a", "b"), 0o755); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{"deep": "a/b", "a/up": "..", "a/b/abs": root, "chain": "deep/..", "dangling": "a/new"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "deep", "up", "abs", "chain", "..", "."}), 1, 4).Draw(t, "names")
		path := strings.Join(names, "/")
		want, missing := filepath.EvalSymlinks(root + "/" + path)
		if got, err := Resolve(root, "", path); err != nil || missing == nil && got != want {
			t.Fatalf("%s = %s, %v; want %s", path, got, err, want)
		}
	})
	if got, _ := Resolve("/", root, "~/dangling"); got != filepath.Join(root, "a", "new") {
		t.Errorf("dangling link = %s", got)
	}
}

func TestShort(t *testing.T) {
	for _, c := range [][3]string{{"/a", "/a", "."}, {"/a", "/a/b/c", "b/c"}, {"/a", "/ab", "/ab"}, {"/", "/a", "a"}, {"/a", "/a/~/b", "./~/b"}} {
		if got := Short(filepath.FromSlash(c[0]), filepath.FromSlash(c[1])); got != c[2] {
			t.Errorf("%q: got %q", c, got)
		}
	}
}
