package core

import (
	"context"
	"io/fs"
	"path/filepath"

	"kcode.invalid/kcode.git/core/internal/ignore"
)

// Files returns the first 200,000 files and folders below the working directory that are neither
// ignored nor hidden. Paths are relative, with slashes, and a folder's ends in one.
// It is for kcode's own modules, and may change in any release.
func (h *Host) Files(ctx context.Context) ([]string, error) {
	const most = 200_000
	p, hidden := h.Project(), h.Hider(ctx)
	var files []string
	err := ignore.Walk(ctx, p.Root, p.Dir, h.Environ(), func(e ignore.Entry) error {
		path, err := filepath.Rel(p.Dir, e.Path)
		if err != nil || hidden(e.Path) {
			return err
		}
		path = filepath.ToSlash(path)
		if e.Dir {
			path += "/"
		}
		if files = append(files, path); len(files) == most {
			return fs.SkipAll
		}
		return nil
	})
	return files, err
}
