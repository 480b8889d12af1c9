package restore_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/filestate"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/journal"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/restore"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newJob returns a job that gives the file at path, which holds one content, another.
func newJob(t *testing.T, from, to string) (job restore.Job, path string) {
	root, store := t.TempDir(), t.TempDir()
	path = filepath.Join(root, "file")
	pack := journal.NewPack(filepath.Join(store, "1"+journal.PackExt))
	var states []filestate.State
	for _, content := range []string{to, from} {
		must(t, os.WriteFile(path, []byte(content), 0o644))
		f, data, err := filestate.Inspect(path)
		must(t, errors.Join(err, pack.Put(f.Content, data)))
		states = append(states, f.State)
	}
	must(t, pack.Close())
	job = restore.Job{Root: root, Contents: journal.OpenPacks(store), Steps: []journal.Change{{Path: "file", Before: states[1], After: states[0]}}}
	t.Cleanup(job.Contents.Close)
	return job, path
}

func TestAWriteThatWasCutOffAtAnyByteIsFinished(t *testing.T) {
	for _, pair := range [][2]string{{"the agent's long text", "the user's"}, {"short", "something longer"}} {
		from, to := pair[0], pair[1]
		job, path := newJob(t, from, to)
		job.Resumed = true
		for n := range len(to) + 1 {
			for _, torn := range []string{to[:n], to[:n] + from[min(n, len(from)):]} {
				must(t, os.WriteFile(path, []byte(torn), 0o644))
				problems, err := restore.Apply(t.Context(), job)
				if got, _ := os.ReadFile(path); string(got) != to || err != nil || problems != nil {
					t.Errorf("from %q: got %q, %v, %v, want %q", torn, got, problems, err, to)
				}
			}
		}
		must(t, os.WriteFile(path, []byte("saved since"), 0o644))
		problems, err := restore.Apply(t.Context(), job)
		if got, _ := os.ReadFile(path); string(got) != "saved since" || err != nil || len(problems) != 1 {
			t.Errorf("the user's save became %q, with %v, %v", got, problems, err)
		}
	}
}

func TestARefusalLeavesTheJobUnfinishedUnlessTheUserGivesUp(t *testing.T) {
	job, path := newJob(t, "agent's", "user's")
	refused := job.Steps[0]
	refused.Path, refused.Before = journal.Path(strings.Repeat("a", 1000)), filestate.State{}
	job.Steps = append(job.Steps, refused)
	_, err := restore.Apply(t.Context(), job)
	if _, isFileError := errors.AsType[*restore.FileError](err); !isFileError || !errors.Is(err, syscall.ENAMETOOLONG) {
		t.Errorf("got %v, want the system's refusal", err)
	}
	if got, _ := os.ReadFile(path); string(got) != "user's" {
		t.Errorf("the other file holds %q", got)
	}
	job.Resumed, job.GiveUp = true, true
	if problems, err := restore.Apply(t.Context(), job); err != nil || len(problems) != 1 {
		t.Errorf("giving up gave %v, %v", problems, err)
	}
}
