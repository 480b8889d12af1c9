package jsonl

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	_ "kcode.invalid/kcode.git/core/support/seeded"
)

type disk struct {
	bytes.Buffer
	free int
}

func (d *disk) Close() error { return nil }

func (d *disk) Write(p []byte) (int, error) {
	n, _ := d.Buffer.Write(p[:min(len(p), d.free)])
	d.free -= n
	if n < len(p) {
		return n, syscall.ENOSPC
	}
	return n, nil
}

func TestADiskThatFillsAndClearsLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, want := &disk{}, ""
		w := &Writer{file: d}
		for _, line := range rapid.SliceOf(rapid.StringMatching(`[a-z]{1,20}`)).Draw(t, "lines") {
			d.free, want = rapid.IntRange(0, 30).Draw(t, "free"), want+line+"\n"
			w.Append([]byte(line))
			if err := w.Flush(); (err == nil) != (d.String() == want) {
				t.Fatalf("%v with %q of %q written", err, d.String(), want)
			}
		}
		d.free = len(want)
		if w.Flush() != nil || d.String() != want {
			t.Fatalf("got %q, want %q", d.String(), want)
		}
	})
}

func TestWritersThatComeAndGoNeverOverlapAndLeaveNoLock(t *testing.T) {
	dir := t.TempDir()
	var writers atomic.Int32
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for range 500 {
				w := NewWriter(filepath.Join(dir, "log"))
				if err := w.Lock(); errors.Is(err, ErrLocked) {
					continue
				} else if err != nil || writers.Add(1) > 1 {
					t.Error("a second writer, or", err)
				}
				runtime.Gosched()
				writers.Add(-1)
				w.Close()
			}
		})
	}
	group.Wait()
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}
