package ignore

import (
	"os"
	"path/filepath"

	"kcode.invalid/kcode.git/core/internal/paths"
)

// Cache says which paths a walk would leave out. It reads each folder's rules once, and so goes stale when they
// change. It is not safe for concurrent use.
type Cache struct {
	root    string
	environ []string
	folders map[string]cached
}

type cached struct {
	folder
	ignored bool
}

// NewCache returns an empty cache for the paths below root. The environment says where the user's own rules are.
func NewCache(root string, environ []string) *Cache {
	return &Cache{root, environ, map[string]cached{}}
}

// Ignored reports whether a walk of the root would leave out the file or folder at path, which need not exist.
// A path outside the root is not ignored.
func (c *Cache) Ignored(path string, isDir bool) bool {
	_, ignored := c.judge(path, isDir)
	return ignored
}

// Tracked reports whether git tracks the file at a path below the root, or a file in the folder there.
func (c *Cache) Tracked(path string, isDir bool) bool {
	return c.folder(filepath.Dir(path)).repository.tracks(path, isDir)
}

// judge is [folder.judge] for any path.
func (c *Cache) judge(path string, isDir bool) (below folder, ignored bool) {
	if rel, inside := paths.Inside(c.root, path); !inside || rel == "." {
		return folder{}, false
	}
	above := c.folder(filepath.Dir(path))
	if above.ignored {
		return above.folder, true
	}
	return above.judge(path, filepath.Base(path), isDir)
}

func (c *Cache) folder(dir string) cached {
	f, known := c.folders[dir]
	if known {
		return f
	}
	f.folder, f.ignored = c.judge(dir, true)
	if !f.ignored {
		f.folder = f.enter(dir, c.environ, func(name string) bool {
			_, err := os.Lstat(filepath.Join(dir, name))
			return err == nil
		})
	}
	c.folders[dir] = f
	return f
}
