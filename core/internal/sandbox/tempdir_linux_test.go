package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestOnlyAbandonedTemporaryFoldersAreRemoved(t *testing.T) {
	parent := t.TempDir()
	stays := map[string]bool{"kcode-tmp-1": false, "kcode-tmp-2": true, "kcode-tmp-notes": true}
	for name := range stays {
		path := filepath.Join(parent, name)
		if err := errors.Join(os.MkdirAll(path+"/a", 0o700), os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour))); err != nil {
			t.Fatal(err)
		}
	}
	defer useTempDir(filepath.Join(parent, "kcode-tmp-2")).remove()
	removeAbandoned(parent)
	for name, want := range stays {
		if _, err := os.Stat(filepath.Join(parent, name)); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}
