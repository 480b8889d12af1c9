package archive

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/registry/internal/disk"
)

// Tree is files that can be packed: a folder, or a commit. Its names are slash paths with no link in them.
// Only one file may be open at a time.
type Tree interface {
	// ReadDir returns a folder's entries in the order of their names.
	ReadDir(dir string) ([]Node, error)
	Open(name string) (content io.ReadCloser, size int64, err error)
	ReadLink(name string) (string, error)
}

// Node is an entry of a [Tree].
type Node struct {
	Name string
	// Mode has the type, and 0o100 for a program.
	Mode fs.FileMode
}

// Folder is the [Tree] of a folder on disk.
type Folder string

// ReadDir implements [Tree].
func (f Folder) ReadDir(dir string) ([]Node, error) {
	entries, err := os.ReadDir(filepath.Join(string(f), dir))
	nodes := make([]Node, len(entries))
	for i, entry := range entries {
		nodes[i] = Node{entry.Name(), entry.Type()}
		if info, err := entry.Info(); err == nil {
			nodes[i].Mode |= info.Mode() & 0o100
		}
	}
	return nodes, err
}

// Open implements [Tree].
func (f Folder) Open(name string) (io.ReadCloser, int64, error) {
	file, err := disk.Open(filepath.Join(string(f), name))
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, info.Size(), nil
}

// ReadLink implements [Tree].
func (f Folder) ReadLink(name string) (string, error) {
	target, err := os.Readlink(filepath.Join(string(f), name))
	return filepath.ToSlash(target), err
}

var errLeaves = errors.New("leads out of its folder or repository")

// Resolve follows the links in a path, none of which may leave the tree. It returns a path with no link in it.
func Resolve(tree Tree, name string) (resolved string, mode fs.FileMode, err error) {
	const maxLinks = 32
	resolved, mode = ".", fs.ModeDir
	links := 0
	for left := strings.Split(name, "/"); len(left) > 0; {
		part := left[0]
		left = left[1:]
		switch {
		case part == "" || part == ".":
			continue
		case !mode.IsDir():
			return "", 0, fs.ErrNotExist
		case part == ".." && resolved == ".":
			return "", 0, errLeaves
		case part == "..":
			resolved = path.Dir(resolved)
			continue
		}
		nodes, err := tree.ReadDir(resolved)
		if err != nil {
			return "", 0, err
		}
		i := slices.IndexFunc(nodes, func(n Node) bool { return n.Name == part })
		if i < 0 {
			return "", 0, fs.ErrNotExist
		}
		if nodes[i].Mode&fs.ModeSymlink == 0 {
			resolved, mode = path.Join(resolved, part), nodes[i].Mode
			continue
		}
		target, err := tree.ReadLink(path.Join(resolved, part))
		switch links++; {
		case err != nil:
			return "", 0, err
		case links > maxLinks:
			return "", 0, errors.New("leads round in a circle")
		case path.IsAbs(target) || filepath.IsAbs(target):
			return "", 0, errLeaves
		}
		left = append(strings.Split(target, "/"), left...)
	}
	return resolved, mode, nil
}

// Has reports whether there is something at a path.
func Has(tree Tree, name string) bool {
	_, _, err := Resolve(tree, name)
	return !errors.Is(err, fs.ErrNotExist)
}

// ReadFile returns a file of at most limit bytes.
func ReadFile(tree Tree, name string, limit int64) ([]byte, error) {
	resolved, mode, err := Resolve(tree, name)
	if err == nil && !mode.IsRegular() {
		err = errors.New("is not a regular file")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	content, size, err := tree.Open(resolved)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	if size > limit {
		return nil, fmt.Errorf("%s is past the limit of %d MB", name, limit>>20)
	}
	return io.ReadAll(io.LimitReader(content, size))
}
