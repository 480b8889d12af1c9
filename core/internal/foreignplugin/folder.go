package foreignplugin

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxFile bounds each of a plugin's JSON files.
const maxFile = 1 << 20

// folder gives a plugin's files by slash path, and follows no link that leads out of it. Its one listing tells that
// most of the paths which a plugin may have are absent.
type folder struct {
	root    *os.Root
	entries []fs.DirEntry
}

// openFolder lists dir. The caller closes the folder's root.
func openFolder(dir string) (*folder, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	return &folder{root, entries}, err
}

// mayHave allows for a file system that ignores letter case.
func (f *folder) mayHave(name string) bool {
	first, _, _ := strings.Cut(name, "/")
	return first == "." || slices.ContainsFunc(f.entries, func(entry fs.DirEntry) bool { return strings.EqualFold(entry.Name(), first) })
}

// exists is [folder.has] for a file that is to be read. It is also true for a link that cannot be followed, which is then reported.
func (f *folder) exists(name string) bool {
	if !f.mayHave(name) {
		return false
	}
	_, err := os.Lstat(filepath.Join(f.root.Name(), name))
	return err == nil
}

func (f *folder) has(name string) bool {
	if !f.mayHave(name) {
		return false
	}
	_, err := f.root.Stat(name)
	return err == nil
}

// read returns a file's bytes. Its error starts with the file's name.
func (f *folder) read(name string) ([]byte, error) {
	info, err := f.root.Stat(name)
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
