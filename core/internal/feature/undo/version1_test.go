package undo_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// openSample resumes a session that the release with the first format stored. That had begun in a repository
// which this makes again, and whose tree it returns.
func openSample(t *testing.T, name string) (*fixture, tree) {
	f := newFixture(t)
	for i := range 12 {
		f.Write(fmt.Sprintf("src/%02d", i), fmt.Sprintln("committed", i))
	}
	f.Write(".gitignore", "/api/data/\n")
	f.Write("api/main.py", "print()\n")
	f.Commit()
	f.Write("notes", "uncommitted\n")
	long := time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
	f.Must(os.Chtimes(f.Write("api/data/app.db", "the only copy\n"), long, long))
	f.withSampleModes()

	f.Must(os.CopyFS(filepath.Join(f.Project().StateDir(), "checkpoints"), os.DirFS("testdata/"+name+"/checkpoints")))
	logs, err := filepath.Glob("testdata/" + name + "/*.jsonl")
	f.Must(err)
	log, err := os.ReadFile(logs[0])
	f.Must(err)
	f.Write(filepath.Join(filepath.Dir(f.Session.Status().Path), filepath.Base(logs[0])), string(log))
	f.Session, err = f.OpenSession(strings.TrimSuffix(filepath.Base(logs[0]), ".jsonl"))
	f.Must(err)
	return f, readTree(f.Root)
}

// withSampleModes gives the files the mode that the samples recorded, whatever the umask.
func (f *fixture) withSampleModes() {
	for path, content := range readTree(f.Root) {
		if content[0] == '-' {
			f.Must(os.Chmod(f.path(path), 0o644))
		}
	}
}

func TestCheckpointsOfTheFirstFormat(t *testing.T) {
	f, before := openSample(t, "version1-undone")
	f.Write("src/11", "new\n")
	f.Write("d/e/f", "made\n")
	f.Must(os.Remove(f.path("notes")))
	f.Must(os.Rename(f.path("api"), f.path("server")))
	f.withSampleModes()

	f.Has(f.text("/redo")+f.Read("src/11"), "Restored `src/11`", "later")
	f.Has(f.text("/diff"), "+made", "-uncommitted", "rename from api/main.py", "-committed 11", "+later")
	f.Has(f.text("/rewind 2"), "Restored `api/main.py`, `notes`, `src/11`. Removed `d/e/f`, `server/main.py`. Left `server/data/app.db`")
	// That release did not note that the database had moved, and deleted it.
	f.Must(os.Rename(f.path("server/data"), f.path("api/data")))
	f.Must(os.Remove(f.path("server")))
	f.Has(before.differences(f.Root), "!want")
}

func TestAKilledTurnOfTheFirstFormat(t *testing.T) {
	f, before := openSample(t, "version1-killed")
	f.Write("src/11", "new\n")
	f.Write("d/f", "made\n")
	f.Must(os.Remove(f.path("notes")))
	f.Has(f.failure("/undo"), "d/f, notes, src/11 changed in a turn that was killed")
	f.expect("/undo force", before)
}
