package undo

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestSweep(t *testing.T) {
	home := filepath.Join(t.TempDir(), "a [home]")
	files := []struct {
		path  string
		age   time.Duration
		stays bool
	}{
		{"sessions/p/live.jsonl", 0, true},
		{"sessions/q/live.jsonl", 0, true},
		{"sessions/p/undo/live/1.changes", 2 * maxAge, true},
		{"sessions/p/undo/live/1.pack", 2 * maxAge, false},
		{"projects/p/checkpoints/v1/hash", 2 * maxAge, false},
		{"sessions/p/undo/live/snapshot/copies.pack", 4 * time.Hour, false},
		{"sessions/q/undo/live/2.pack", 3 * time.Hour, false},
		{"sessions/p/undo/live/3.pack", 2 * time.Hour, true},
		{"sessions/q/undo/live/4.pack", time.Hour, true},
		{"sessions/q/undo/deleted/5.changes", time.Hour, false},
	}
	for _, f := range files {
		path := filepath.Join(home, f.path)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, make([]byte, 100), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, aged := range []string{path, filepath.Dir(filepath.Dir(path))} {
			if err := os.Chtimes(aged, time.Time{}, time.Now().Add(-f.age)); err != nil {
				t.Fatal(err)
			}
		}
	}
	sweep(home, 250)
	for _, f := range files {
		if _, err := os.Stat(filepath.Join(home, f.path)); (err == nil) != f.stays {
			t.Errorf("%s: got %v, want it to stay: %v", f.path, err, f.stays)
		}
	}
}
