package process

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// What the cache of compiled code keeps.
const (
	cacheAge             = 30 * 24 * time.Hour
	cacheBuilds          = 32
	cacheBuildsPerPlugin = 3
)

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// cacheDir returns a folder for the compiled form of these bytes, or "" if there can be none. A cache
// holds native code, so no two programs share one.
func cacheDir(cache, name string, entry []byte) string {
	if cache == "" {
		return ""
	}
	dir, now := filepath.Join(cache, name+"."+digest(entry)), time.Now()
	if os.Chtimes(dir, now, now) == nil {
		return dir
	}
	pruneCache(cache, name)
	if os.MkdirAll(dir, 0o700) != nil {
		return ""
	}
	return dir
}

// pruneCache makes room for one more build of the named plugin. The least recently used go, and the
// plugin's own go sooner, since each rebuild leaves one.
func pruneCache(cache, name string) {
	entries, _ := os.ReadDir(cache) // there may be no cache yet
	var builds []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			builds = append(builds, info)
		}
	}
	slices.SortFunc(builds, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	kept, keptOwn := 1, 1
	for _, build := range builds {
		own := strings.HasPrefix(build.Name(), name+".")
		if kept == cacheBuilds || own && keptOwn == cacheBuildsPerPlugin || time.Since(build.ModTime()) > cacheAge {
			_ = os.RemoveAll(filepath.Join(cache, build.Name())) // what stays is tried again next time
			continue
		}
		kept++
		if own {
			keptOwn++
		}
	}
}

// CacheIn returns the folder for compiled code in the user's kcode folder.
func CacheIn(home string) string { return filepath.Join(home, "cache", "wasm") }
