package wasm_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	wasm "kcode.invalid/kcode.git/runtime-wasm"
)

// useCache loads a guest that is large enough to be cached, and calls it.
func useCache(t *testing.T, dir string) {
	t.Helper()
	code := codeOf(text{fields: `(data (i32.const 9000) "` + strings.Repeat("x", 5000) + `")`, invoke: echo}.source())
	code.CacheDir = dir
	if err := (wasm.Runtime{}).Compile(t.Context(), code); err != nil {
		t.Error(err)
		return
	}
	p := load(t, code, nil)
	equal(t, p.tool(t.Context(), "t", "[1]"), "[1]")
	_ = p.Close()
}

// codeFile returns the one file of machine code in a cache.
func codeFile(t *testing.T, dir string) (string, os.FileInfo) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(dir, "v1", "*", strings.Repeat("?", 64)))
	if len(paths) != 1 {
		t.Fatalf("the cache holds %q", paths)
	}
	info, err := os.Stat(paths[0])
	if err != nil {
		t.Fatal(err)
	}
	return paths[0], info
}

func write(t testing.TB, path string, content []byte) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestASoundCacheEntryIsUsed(t *testing.T) {
	dir := t.TempDir()
	useCache(t, dir)
	_, first := codeFile(t, dir)
	useCache(t, dir)
	if _, second := codeFile(t, dir); !os.SameFile(first, second) || !first.ModTime().Equal(second.ModTime()) {
		t.Error("the second load compiled again")
	}
}

func TestADamagedCacheEntryIsReplaced(t *testing.T) {
	dir := t.TempDir()
	useCache(t, dir)
	path, _ := codeFile(t, dir)
	sound, _ := os.ReadFile(path)
	damaged := [][]byte{nil, sound[:len(sound)/2], append(sound[:len(sound):len(sound)], 0)}
	// The first bytes hold the offsets of functions, which wazero's own checksum leaves out.
	for _, at := range []int{0, 20, 28, 36, 44, 52, 60, len(sound) / 2, len(sound) - 1} {
		flipped := append([]byte{}, sound...)
		flipped[at] ^= 0x10
		damaged = append(damaged, flipped)
	}
	for i, content := range damaged {
		write(t, path, content)
		useCache(t, dir)
		if now, _ := os.ReadFile(path); string(now) != string(sound) {
			t.Errorf("damage %d was not mended", i)
		}
	}
}

func TestAnUnusableCacheCostsOnlyTime(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	write(t, file, nil)
	useCache(t, file)
	dir := t.TempDir()
	write(t, filepath.Join(dir, "v1"), nil)
	useCache(t, dir)
}

func TestLoadsAtOnceShareACache(t *testing.T) {
	dir := t.TempDir()
	var loads sync.WaitGroup
	for range 8 {
		loads.Go(func() { useCache(t, dir) })
	}
	loads.Wait()
	useCache(t, dir)
	codeFile(t, dir)
}

// testdata/cache is an entry as an older engine left it, beside one in a format of the future.
func TestWhatOtherVersionsLeftInTheCache(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/cache")); err != nil {
		t.Fatal(err)
	}
	useCache(t, dir)
	path, _ := codeFile(t, dir)
	write(t, path+".1.tmp", nil)
	write(t, path+".2.tmp", nil)
	if err := os.Chtimes(path+".1.tmp", time.Time{}, time.Now().Add(-2*time.Hour)); err != nil {
		t.Fatal(err)
	}
	useCache(t, dir)
	for name, stays := range map[string]bool{
		filepath.Join(dir, "v1", "wazero-v1.0.0-amd64-linux"): false, filepath.Join(dir, "v2", "code"): true,
		path + ".1.tmp": false, path + ".2.tmp": true,
	} {
		if _, err := os.Stat(name); (err == nil) != stays {
			t.Errorf("%s: %v", name, err)
		}
	}
}
