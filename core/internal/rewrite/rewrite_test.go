package rewrite

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"
	"sync"
	"testing"
	"time"
)

func folderWith(t *testing.T, content string) *os.Root {
	t.Helper()
	root, err := os.OpenRoot(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { root.Close() })
	if err := Create(root, "a", []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return root
}

func change(t *testing.T, root *os.Root, to func(old string) string) {
	t.Helper()
	file, err := Open(t.Context(), root, "a", 1<<20)
	if err != nil {
		t.Error(err)
		return
	}
	defer file.Close()
	if err := file.Save([]byte(to(string(file.Content())))); err != nil {
		t.Error(err)
	}
}

func wantContent(t *testing.T, root *os.Root, name, want string) {
	t.Helper()
	got, err := root.ReadFile(name)
	if err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

func TestEveryNameOfAFileGetsTheChange(t *testing.T) {
	root := folderWith(t, "one")
	if err := root.Link("a", "b"); err != nil {
		t.Fatal(err)
	}
	for _, content := range []string{"a longer text", "short", "", "again"} {
		change(t, root, func(string) string { return content })
		wantContent(t, root, "a", content)
		wantContent(t, root, "b", content)
	}
}

func TestNoChangeIsLostToAnother(t *testing.T) {
	for _, linked := range []bool{false, true} {
		root := folderWith(t, "")
		if linked {
			if err := root.Link("a", "b"); err != nil {
				t.Fatal(err)
			}
		}
		var group sync.WaitGroup
		for range 12 {
			group.Go(func() { change(t, root, func(old string) string { return old + "x" }) })
		}
		group.Wait()
		wantContent(t, root, "a", strings.Repeat("x", 12))
		if left, _ := fs.Glob(root.FS(), ".kcode-*"); len(left) > 0 {
			t.Errorf("left behind: %q", left)
		}
	}
}

func TestAFileStaysLockedUntilItIsClosed(t *testing.T) {
	root := folderWith(t, "one")
	file, err := Open(t.Context(), root, "a", 10)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := file.Save([]byte("two")); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := Open(ctx, root, "a", 10); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a second Open gives %v, want it to wait", err)
	}
}

func TestWhatIsRefused(t *testing.T) {
	root := folderWith(t, "one")
	if err := Create(root, "a", nil, 0o666); !errors.Is(err, fs.ErrExist) {
		t.Errorf("Create over a file gives %v", err)
	}
	for name, want := range map[string]string{"a": "larger than the limit", ".": "not a regular file"} {
		if _, err := Open(t.Context(), root, name, 2); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %s", name, err, want)
		}
	}
	wantContent(t, root, "a", "one")
}
