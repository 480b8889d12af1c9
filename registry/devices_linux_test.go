package registry

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAProjectOnAnotherFileSystem(t *testing.T) {
	root, err := os.MkdirTemp("/dev/shm", "kcode-")
	if err != nil {
		t.Skip(err)
	}
	defer os.RemoveAll(root)
	w := newFixture(t).as(root)
	if os.Rename(write(filepath.Join(t.TempDir(), "probe"), ""), filepath.Join(root, "probe")) == nil {
		t.Skip("/dev/shm also holds the temporary files")
	}
	dir := w.source("notes", "0.1.0", "")
	write(filepath.Join(dir, "run.sh"), "#!/bin/sh\n")
	must(w.Publish(w.ctx, dir, w.ref, nil))
	must(w.Install(w.ctx, w.ref, Project))
	w.equal(must(os.Stat(w.file(Project, "run.sh"))).Mode()&0o100 != 0, true)

	write(w.file(Project, "deep/mine.lua"), "my edit")
	ok(os.Symlink("deep/mine.lua", w.file(Project, "link")))
	w.release("0.2.0", "")
	kept := must(w.Update(w.ctx, "", ""))[0].Kept
	w.equal(read(filepath.Join(kept, "link"))+", "+read(w.file(Project, "main.lua")), "my edit, -- 0.2.0\n")
	w.equal(must(filepath.Glob(filepath.Join(filepath.Dir(kept), "*"))), []string{kept})
	w.equal(len(must(os.ReadDir(w.home(Project)))), 2) // the plugins and the lock
}
