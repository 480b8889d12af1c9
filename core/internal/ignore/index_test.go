package ignore

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestTrackedFilesAreNeverIgnored(t *testing.T) {
	for name, c := range map[string]struct{ init, update string }{
		"plain":      {"init", "update-index --index-version 2"},
		"compressed": {"init", "update-index --index-version 4"},
		"split":      {"init", "update-index --split-index"},
		"sha256":     {"init --object-format=sha256", "update-index --index-version 4"},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			atHome(t, root)
			run := func(command string) string { return git(t, root, strings.Fields(command)...) }
			tree := map[string]string{"lib/a.py": "", "lib/deep/b.py": "", "lib.txt": "", "c.log": "", "lib/" + strings.Repeat("long", 50): ""}
			for i := range 200 {
				tree[fmt.Sprintf("many/%03d.log", i)] = ""
			}
			write(t, root, tree)
			run(c.init)
			run("config splitIndex.maxPercentChange 100")
			run("add .")
			run(c.update)
			write(t, root, map[string]string{
				".gitignore": "lib/\n*.log", "lib/.gitignore": "!new.py", "lib/new.py": "", "lib/other/d.py": "", "e.log": "", "f.log": "",
			})
			for _, command := range []string{"add -Nf f.log", "rm -qrf --cached many/0*.log many/1[0-3]*.log many/150.log lib/deep"} {
				run(command)
				want := strings.Fields(run("ls-files -co --exclude-standard"))
				slices.Sort(want)
				if got := files(t, root, "."); !slices.Equal(got, want) {
					t.Errorf("after git %s:\ngot  %q\nwant %q", command, got, want)
				}
			}
			for name, want := range map[string]bool{"lib": false, "lib/a.py": false, "lib/new.py": true, "lib/other": true, "e.log": true} {
				if got := NewCache(root, nil).Ignored(filepath.Join(root, name), !strings.Contains(name, ".")); got != want {
					t.Errorf("%s: ignored is %v", name, got)
				}
			}
			if got := files(t, root, "lib"); !slices.Contains(got, "lib/new.py") {
				t.Errorf("a walk that names the folder gives only %q", got)
			}
		})
	}
}

func FuzzIndex(f *testing.F) {
	root := f.TempDir()
	write(f, root, map[string]string{"a/b": "", "a/c": ""})
	git(f, root, "init")
	git(f, root, "add", ".")
	for _, option := range []string{"--index-version=2", "--index-version=4", "--split-index"} {
		git(f, root, "update-index", option)
		data, _ := os.ReadFile(filepath.Join(root, ".git", "index"))
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		names, link := parseIndex(data, 20)
		clearDeleted(names, link[min(20, len(link)):])
		if size := len(strings.Join(names, "")); size > 17*len(data) {
			t.Fatalf("%d bytes give %d bytes of names", len(data), size)
		}
	})
}
