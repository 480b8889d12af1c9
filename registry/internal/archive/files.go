package archive

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/registry/internal/disk"
)

// Files lists a bundle's files by slash path.
type Files map[string]File

// File identifies a file's content.
type File struct {
	Size   int64  `json:"size"`
	Digest string `json:"digest"`
}

// Scan lists an installed plugin's files, and says whether it has hidden ones that it leaves out.
// A link, or whatever else no bundle can hold, gets no digest.
func Scan(dir string) (files Files, hidden bool, err error) {
	files, marked := Files{}, disk.Exists(filepath.Join(dir, MarkerDir))
	buffer, room := make([]byte, 64<<10), int64(MaxBytes)
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case isDropped(name, marked) && entry.IsDir():
			hidden = true
			return fs.SkipDir
		case isDropped(name, marked):
			hidden = hidden || entry.Name() != ".DS_Store"
		case len(files) > MaxFiles:
			return fs.SkipAll // one too many is a difference from any bundle
		case entry.Type().IsRegular():
			file, err := os.Open(filepath.Join(dir, name))
			if err != nil {
				return err
			}
			defer file.Close()
			files[name], err = measure(io.LimitReader(file, room+1), buffer)
			room = max(room-files[name].Size, 0)
			return err
		case !entry.IsDir():
			files[name] = File{}
		}
		return nil
	})
	if err != nil {
		return nil, false, fmt.Errorf("%s: %w", dir, err)
	}
	return files, hidden, nil
}

// Change is a file that is "added", "changed" or "removed".
type Change struct{ Path, State string }

// Changes lists, by path, how fs differs from old.
func (fs Files) Changes(old Files) (changes []Change) {
	all := Files{}
	maps.Copy(all, old)
	maps.Copy(all, fs)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		was, had := old[path]
		switch is, has := fs[path]; {
		case !had:
			changes = append(changes, Change{path, "added"})
		case !has:
			changes = append(changes, Change{path, "removed"})
		case is != was:
			changes = append(changes, Change{path, "changed"})
		}
	}
	return changes
}

// Differ returns an error that names the first changes from old, or nil if there are none.
func (fs Files) Differ(old Files) error {
	changes := fs.Changes(old)
	if len(changes) == 0 {
		return nil
	}
	var each []string
	for _, c := range changes[:min(len(changes), 3)] {
		each = append(each, fmt.Sprintf("%q was %s", c.Path, c.State))
	}
	if more := len(changes) - len(each); more > 0 {
		each = append(each, fmt.Sprintf("and %d more", more))
	}
	return fmt.Errorf("%s", strings.Join(each, ", "))
}
