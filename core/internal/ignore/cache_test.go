package ignore

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTheCacheFollowsNestedRules(t *testing.T) {
	root := t.TempDir()
	for name, text := range map[string]string{".gitignore": "*.o\nbuild/\n/top", "sub/.gitignore": "!keep.o\nlocal", "nested/.git/HEAD": ""} {
		path := filepath.Join(root, name)
		_ = os.MkdirAll(filepath.Dir(path), 0o700) // the write reports it
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cache := NewCache(root, nil)
	for name, want := range map[string]bool{
		".": false, "../a.o": false, "a.o": true, "top": true, "local": false, "build": false, "build/deep/a": true, ".git/HEAD": true,
		"sub/top": false, "sub/keep.o": false, "sub/deep/a.o": true, "sub/deep/local": true, "nested/a.o": false,
	} {
		if got := cache.Ignored(filepath.Join(root, name), false); got != want {
			t.Errorf("%s: ignored is %v", name, got)
		}
	}
}
