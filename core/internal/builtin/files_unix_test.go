//go:build unix

package builtin

import (
	"os"
	"syscall"
	"testing"
)

func TestSavingKeepsLinksAndModes(t *testing.T) {
	b := newBench(t)
	b.put("script.sh", "a")
	b.must(os.Chmod(b.path("script.sh"), 0o775))
	b.must(os.Symlink("script.sh", b.path("link.sh")))
	b.ok("fs_edit", edit("link.sh", "a", "b"))
	b.holds("script.sh", "b")
	b.ok("fs_write", args{"path": "link.sh", "content": "c"})
	b.holds("script.sh", "c")
	script, _ := os.Lstat(b.path("script.sh"))
	entries, _ := os.ReadDir(b.call.Root)
	if _, err := os.Readlink(b.path("link.sh")); err != nil || script.Mode() != 0o775 || len(entries) != 2 {
		t.Errorf("link: %v; mode %v; entries %v", err, script.Mode(), entries)
	}

	b.must(os.Symlink("new/target", b.path("dangling")))
	b.ok("fs_write", args{"path": "dangling", "content": "d"})
	b.holds("new/target", "d")
	b.must(os.WriteFile(b.path("usual"), nil, 0o666))
	made, _ := os.Stat(b.path("new/target"))
	if usual, _ := os.Stat(b.path("usual")); made.Mode() != usual.Mode() {
		t.Errorf("a new file has mode %v, want %v", made.Mode(), usual.Mode())
	}
}

func TestAPipeBlocksNoTool(t *testing.T) {
	b := newBench(t)
	b.must(syscall.Mkfifo(b.path(".gitignore"), 0o600))
	b.fails("fs_read", args{"path": ".gitignore"}, "pipe")
	b.fails("fs_write", args{"path": ".gitignore", "content": ""}, "pipe")
	b.fails("grep", args{"path": ".gitignore", "pattern": "a"}, "pipe")
	b.ok("grep", args{"pattern": "a"}, "no matches")
}
