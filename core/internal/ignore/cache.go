package ignore

import (
	"os"
	"path/filepath"

	"kcode.invalid/kcode.git/core/internal/paths"
)

// Cache is [Ignored] for many paths: it reads each folder's rules once, and so goes stale when they
// change. It is not safe for concurrent use.
type Cache struct {
	root    string
	folders map[string]folder
}

type folder struct {
	inside  *rules
	ignored bool
}

// NewCache returns an empty cache for the paths below root.
func NewCache(root string) *Cache { return &Cache{root, map[string]folder{}} }

// Ignored is the function [Ignored], for the cache's root.
func (c *Cache) Ignored(path string, isDir bool) bool {
	if rel, inside := paths.Inside(c.root, path); !inside || rel == "." {
		return false
	}
	above := c.folder(filepath.Dir(path))
	return above.ignored || above.inside.ignores(path, filepath.Base(path), isDir)
}

func (c *Cache) folder(dir string) folder {
	f, known := c.folders[dir]
	if known {
		return f
	}
	if f.ignored = c.Ignored(dir, true); !f.ignored {
		if len(dir) > len(c.root) {
			f.inside = c.folder(filepath.Dir(dir)).inside
		}
		f.inside = f.inside.enter(dir, func(name string) bool {
			_, err := os.Lstat(filepath.Join(dir, name))
			return err == nil
		})
	}
	c.folders[dir] = f
	return f
}
