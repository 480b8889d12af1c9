package spill

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	_ "kcode.invalid/kcode.git/core/support/seeded"
	"kcode.invalid/kcode.git/core/tool"
)

func TestABufferKeepsBothEndsAndCountsTheRest(t *testing.T) {
	note := regexp.MustCompile(`\n\[(\d+) of (\d+) bytes left out\]\n`)
	rapid.Check(t, func(t *rapid.T) {
		b, whole := Buffer{Limit: 2000}, ""
		for i, n := range rapid.SliceOfN(rapid.IntRange(0, 900), 0, 8).Draw(t, "writes") {
			piece := strings.Repeat(fmt.Sprint("é", i), n)
			whole += piece
			_, _ = b.Write([]byte(piece))
		}
		got := b.Finish()
		if len(whole) <= b.Limit {
			if got != whole {
				t.Fatalf("short output changed")
			}
			return
		}
		ends, counts := note.Split(got, 2), note.FindStringSubmatch(got)
		if len(got) > b.Limit || !utf8.ValidString(got) || len(ends) != 2 || !strings.HasPrefix(whole, ends[0]) || !strings.HasSuffix(whole, ends[1]) ||
			counts[1] != fmt.Sprint(len(whole)-len(ends[0])-len(ends[1])) || counts[2] != fmt.Sprint(len(whole)) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestBoundSavesTheWholeAndPrunesOldFiles(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	if Bound(dir, "short") != "short" {
		t.Error("short text changed")
	}
	if _, err := os.Stat(dir); err == nil {
		t.Error("the folder was made without need")
	}
	text := strings.Repeat("a line\n", 20_000)
	for range 2 {
		got := Bound(dir, text)
		files, _ := filepath.Glob(filepath.Join(dir, "*"))
		if len(files) != 1 || len(got) > tool.MaxText || !strings.Contains(got, files[0]) {
			t.Fatalf("%d bytes, files %q", len(got), files)
		}
		if saved, _ := os.ReadFile(files[0]); string(saved) != text {
			t.Error("the file differs")
		}
		if err := os.Chtimes(files[0], time.Time{}, time.Now().Add(-2*keepFor)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAFileThatCannotBeWrittenIsReported(t *testing.T) {
	if got := Bound(filepath.Join(os.DevNull, "x"), strings.Repeat("a", 60_000)+"end"); !strings.Contains(got, "could not be saved") || !strings.HasSuffix(got, "end") {
		t.Errorf("got %.100q", got)
	}
}

func TestTheOldestOutputsMakeRoom(t *testing.T) {
	dir := t.TempDir()
	for i := range 10 {
		path := filepath.Join(dir, fmt.Sprintf("output-%d.txt", i))
		if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, MaxFile), os.Chtimes(path, time.Time{}, time.Now().Add(time.Duration(i-10)*time.Hour))); err != nil {
			t.Fatal(err)
		}
	}
	Prune(dir)
	if left, _ := os.ReadDir(dir); len(left) != 8 || left[0].Name() != "output-2.txt" {
		t.Errorf("%v is left", left)
	}
}
