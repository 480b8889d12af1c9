package watch

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"

	"kcode.invalid/kcode.git/core/internal/rewrite"
)

type fixture struct {
	testing.TB
	root    string
	tree    *Tree
	batches chan []Change
}

func newRig(t testing.TB, files ...string) *fixture {
	r := &fixture{TB: t, root: t.TempDir(), batches: make(chan []Change, 100)}
	r.write(files...)
	return r
}

func (r *fixture) start() *fixture {
	var err error
	r.tree, err = NewTree(r.Context(), r.root, TreeOptions{
		Except: r.path("home"), Changed: func(batch []Change) { r.batches <- batch }, Failed: func(err error) { r.Error(err) },
	})
	r.must(err)
	r.Cleanup(r.tree.Close)
	return r
}

func (r *fixture) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *fixture) path(name string) string { return filepath.Join(r.root, name) }

// write takes NAME or NAME=CONTENT.
func (r *fixture) write(files ...string) {
	for _, file := range files {
		name, content, _ := strings.Cut(file, "=")
		r.must(os.MkdirAll(filepath.Dir(r.path(name)), 0o777))
		r.must(os.WriteFile(r.path(name), []byte(content), 0o666))
	}
}

func (r *fixture) next() (paths []string) {
	r.Helper()
	select {
	case batch := <-r.batches:
		for _, c := range batch {
			paths = append(paths, c.Path)
		}
	case <-time.After(30 * time.Second):
		r.Fatal("no change was reported")
	}
	return paths
}

// expect makes changes while git seems busy, so that they are one batch on the slowest machine.
func (r *fixture) expect(change func(), want ...string) {
	r.Helper()
	r.write(".git/index.lock")
	change()
	r.write("~last")
	r.must(os.Remove(r.path(".git/index.lock")))
	var got []string
	for !slices.Contains(got, "~last") {
		got = append(got, r.next()...)
	}
	slices.Sort(got)
	if got = slices.Compact(got); !slices.Equal(got[:len(got)-1], want) {
		r.Errorf("got %q, want %q", got[:len(got)-1], want)
	}
}

func TestWhatIsReported(t *testing.T) {
	t.Parallel()
	r := newRig(t, ".gitignore=*.tmp\r\nbuild/\r\n", "a.go", "gone.go", "build/x", "home/log").start()
	r.expect(func() {
		r.write("a.go", "new/deep/b.go", "new/c.tmp", "build/x", "sub/build/y", "home/log", ".git/HEAD", ".a.go.swp", "a.go~")
		r.must(os.Remove(r.path("gone.go")))
	}, "a.go", "gone.go", "new/deep/b.go")
	r.expect(func() {
		r.write("a.go.123")
		r.must(os.Rename(r.path("a.go.123"), r.path("a.go")))
		r.must(os.Chmod(r.path("new/deep/b.go"), 0o600))
		r.must(os.RemoveAll(r.path("build")))
	}, "a.go")
}

func TestFoldersThatMoveOrReturn(t *testing.T) {
	t.Parallel()
	r := newRig(t, "old/deep/a").start()
	r.expect(func() { r.must(os.Rename(r.path("old"), r.path("new"))) }, "new/deep/a", "old")
	r.expect(func() { r.write("new/deep/b", "new/c") }, "new/c", "new/deep/b")
	r.expect(func() { r.must(os.RemoveAll(r.path("new"))) }, "new/c", "new/deep/a", "new/deep/b")
	r.expect(func() { r.write("new/deep/d") }, "new/deep/d")
}

func TestNewRulesApply(t *testing.T) {
	t.Parallel()
	r := newRig(t, ".gitignore=one/", "one/a", "two/a").start()
	r.expect(func() { r.write(".gitignore=two/", "two/a") }, ".gitignore")
	r.expect(func() { r.write("one/a", "two/a") }, "one/a")
}

func TestACheckoutIsOneBatch(t *testing.T) {
	t.Parallel()
	r := newRig(t, ".git/index.lock").start()
	for i := range 3000 {
		r.write(fmt.Sprintf("d%d/f%d", i%50, i))
		if i == 1500 {
			time.Sleep(2 * restTime)
		}
	}
	r.must(os.Remove(r.path(".git/index.lock")))
	if got := len(r.next()); got != 3000 {
		t.Errorf("the batch has %d files", got)
	}
}

func TestLostEventsAreMadeUpFor(t *testing.T) {
	t.Parallel()
	r := newRig(t, "old", "missed")
	r.must(os.Chtimes(r.path("old"), time.Time{}, time.Now().Add(-time.Hour)))
	r.start()
	r.must(os.Chtimes(r.path("missed"), time.Now(), time.Now().Add(time.Minute))) // which is not reported by itself
	r.tree.notify.Errors <- fsnotify.ErrEventOverflow
	if got := r.next(); !slices.Equal(got, []string{"missed"}) {
		t.Errorf("got %q", got)
	}
}

func TestOwnOutputIsNoChange(t *testing.T) {
	r := newRig(t)
	log, err := os.Create(r.path("events.log"))
	r.must(err)
	defer log.Close()
	stderr := os.Stderr
	os.Stderr = log
	r.start()
	os.Stderr = stderr
	r.expect(func() { r.write("events.log=line", "a") }, "a")
}

func TestRunningOutOfWatchesNamesTheFix(t *testing.T) {
	r := newRig(t, "a/x", "b/x", "c/x")
	var told []string
	tree, err := NewTree(t.Context(), r.root, TreeOptions{Failed: func(err error) { told = append(told, err.Error()) }, add: func(dir string) error {
		if dir >= r.path("b") {
			return syscall.ENOSPC
		}
		return nil
	}})
	r.must(err)
	tree.Close()
	if len(told) != 1 || !strings.Contains(told[0], "missed in b ") || !strings.Contains(told[0], "max_user_watches") {
		t.Errorf("told %q", told)
	}
}

func TestASetSeesAFileWhoseFolderIsNotThereYet(t *testing.T) {
	t.Parallel()
	r, changed := newRig(t), make(chan bool, 10)
	ctx, cancel := context.WithCancel(t.Context())
	set, err := NewSet(ctx, func(string) bool { return false }, func() { changed <- true })
	r.must(err)
	defer set.Close()
	defer cancel()
	for _, file := range []string{"conf/other", "conf/wanted"} {
		folders := Folders{}
		folders.AddFile(r.path("conf/wanted"))
		r.must(set.Cover(folders))
		r.write(file)
		select {
		case <-changed:
		case <-time.After(30 * time.Second):
			t.Fatalf("%s was missed", file)
		}
	}
}

// BenchmarkTree starts to watch a project. Ten times the files should cost at most ten times as much.
func BenchmarkTree(b *testing.B) {
	for _, files := range []int{5_000, 50_000} {
		r := newRig(b, ".gitignore=*.o\ntarget/\n")
		for i := range files {
			r.write(fmt.Sprintf("p%d/d%d/f%d.go", i/500, i/10, i))
		}
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				tree, err := NewTree(b.Context(), r.root, TreeOptions{Failed: func(err error) { b.Fatal(err) }})
				r.must(err)
				tree.Close()
			}
		})
	}
}

func TestAFileThatHasNoNameYetIsNoChange(t *testing.T) {
	t.Parallel()
	r := newRig(t).start()
	root, err := os.OpenRoot(r.root)
	r.must(err)
	defer root.Close()
	r.must(rewrite.Create(root, "new.txt", []byte("x"), 0o666))
	if got := r.next(); !slices.Equal(got, []string{"new.txt"}) {
		t.Errorf("got %q", got)
	}
}
