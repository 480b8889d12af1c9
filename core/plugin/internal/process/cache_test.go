package process

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestTheCacheOfCompiledCodeIsBounded(t *testing.T) {
	cache := t.TempDir()
	held := func(pattern string) int {
		names, _ := filepath.Glob(filepath.Join(cache, pattern))
		return len(names)
	}
	if err := os.Chtimes(cacheDir(cache, "unused", nil), time.Time{}, time.Now().AddDate(0, 0, -31)); err != nil {
		t.Fatal(err)
	}
	cacheDir(cache, "p-other", nil)
	for build := range 40 {
		cacheDir(cache, "p", []byte{byte(build)})
	}
	if got, want := []int{held("p.*"), held("p-other.*"), held("unused.*")}, []int{3, 1, 0}; !slices.Equal(got, want) {
		t.Errorf("it holds %v builds of p, p-other and unused; want %v", got, want)
	}
	for n := range 40 {
		cacheDir(cache, fmt.Sprint("q", n), nil)
	}
	if got := held("*"); got != 32 {
		t.Errorf("it holds %d builds, want 32", got)
	}
}
