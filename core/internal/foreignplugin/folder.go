package foreignplugin

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/quickfile"
)

// maxFile bounds each of a plugin's JSON files.
const maxFile = 1 << 20

// folder gives a plugin's files by slash path, and follows no link that leads out of it. Its one listing tells that
// most of the paths which a plugin may have are absent, and that most of the others have no link on the way.
type folder struct {
	dir     string
	entries []fs.DirEntry
	// small holds the files that [folder.readSmall] has read.
	small map[string][]byte
	// root is opened for the first path that may have a link in it.
	root *os.Root
}

// openFolder lists dir. The caller closes the folder.
func openFolder(dir string) (*folder, error) {
	entries, err := os.ReadDir(dir)
	return &folder{dir: dir, entries: entries, small: map[string][]byte{}}, err
}

func (f *folder) close() {
	if f.root != nil {
		f.root.Close()
	}
}

// mayHave allows for a file system that ignores letter case.
func (f *folder) mayHave(name string) bool {
	first, _, _ := strings.Cut(name, "/")
	return first == "." || slices.ContainsFunc(f.entries, func(entry fs.DirEntry) bool { return strings.EqualFold(entry.Name(), first) })
}

// isDirect reports whether the listing has a file or a folder of just that name, which is no link.
func (f *folder) isDirect(name string) bool {
	return slices.ContainsFunc(f.entries, func(entry fs.DirEntry) bool {
		return entry.Name() == name && (entry.IsDir() || entry.Type().IsRegular())
	})
}

// readSmall reads a small file that has no link on the way to it, once. It reports false for all else.
func (f *folder) readSmall(name string) bool {
	if _, known := f.small[name]; known {
		return true
	}
	first, rest, _ := strings.Cut(name, "/")
	return f.isDirect(first) && !strings.Contains(rest, "/") &&
		quickfile.Read(filepath.Join(f.dir, name), func(data []byte) { f.small[name] = slices.Clone(data) }) == nil
}

// exists is [folder.has] for a file that is to be read. It is also true for a link that cannot be followed, which is then reported.
func (f *folder) exists(name string) bool {
	if !f.mayHave(name) {
		return false
	}
	if f.readSmall(name) {
		return true
	}
	_, err := os.Lstat(filepath.Join(f.dir, name))
	return err == nil
}

func (f *folder) has(name string) bool {
	if f.isDirect(name) {
		return true
	}
	if !f.mayHave(name) {
		return false
	}
	_, err := f.stat(name)
	return err == nil
}

func (f *folder) stat(name string) (_ fs.FileInfo, err error) {
	if f.root == nil {
		if f.root, err = os.OpenRoot(f.dir); err != nil {
			return nil, err
		}
	}
	return f.root.Stat(name)
}

// read returns a file's bytes. Its error starts with the file's name.
func (f *folder) read(name string) ([]byte, error) {
	if f.readSmall(name) {
		return f.small[name], nil
	}
	info, err := f.stat(name)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, errors.Unwrap(err))
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", name)
	case info.Size() > maxFile:
		return nil, fmt.Errorf("%s is past the limit of %d MB", name, maxFile>>20)
	}
	data, err := f.root.ReadFile(name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, errors.Unwrap(err))
	}
	return data, nil
}
