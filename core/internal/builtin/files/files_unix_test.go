//go:build unix

package files

import (
	"os"
	"syscall"
	"testing"
)

func TestSavingKeepsLinksAndModes(t *testing.T) {
	b := newBench(t)
	b.Put("script.sh", "a")
	b.Must(os.Chmod(b.Path("script.sh"), 0o775))
	b.Must(os.Symlink("script.sh", b.Path("link.sh")))
	b.OK("fs_edit", edit("link.sh", "a", "b"))
	b.Holds("script.sh", "b")
	b.OK("fs_write", args{"path": "link.sh", "content": "c"})
	b.Holds("script.sh", "c")
	script, _ := os.Lstat(b.Path("script.sh"))
	entries, _ := os.ReadDir(b.Call.Root)
	if _, err := os.Readlink(b.Path("link.sh")); err != nil || script.Mode() != 0o775 || len(entries) != 2 {
		t.Errorf("link: %v; mode %v; entries %v", err, script.Mode(), entries)
	}

	b.Must(os.Symlink("new/target", b.Path("dangling")))
	b.OK("fs_write", args{"path": "dangling", "content": "d"})
	b.Holds("new/target", "d")
	b.Must(os.WriteFile(b.Path("usual"), nil, 0o666))
	made, _ := os.Stat(b.Path("new/target"))
	if usual, _ := os.Stat(b.Path("usual")); made.Mode() != usual.Mode() {
		t.Errorf("a new file has mode %v, want %v", made.Mode(), usual.Mode())
	}
}

func TestAPipeBlocksNoTool(t *testing.T) {
	b := newBench(t)
	b.Must(syscall.Mkfifo(b.Path(".gitignore"), 0o600))
	b.Fails("fs_read", args{"path": ".gitignore"}, "pipe")
	b.Fails("fs_write", args{"path": ".gitignore", "content": ""}, "pipe")
	b.Fails("grep", args{"path": ".gitignore", "pattern": "a"}, "pipe")
	b.OK("grep", args{"pattern": "a"}, "no matches")
}
