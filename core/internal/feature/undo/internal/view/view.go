// Package view looks at a project's files without following a link on the way to them. A link may have taken a
// folder's place, and what lies behind it is not the file that was changed.
package view

import (
	"errors"
	"os"

	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/filestate"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/journal"
)

// ErrInTheWay says that a path cannot be used for what it should hold.
var ErrInTheWay = errors.New("something else is in its place")

// View remembers what it has seen. It is not safe for concurrent use.
type View struct {
	root string
	// folders says of each parent seen so far whether it is a real folder.
	folders map[journal.Path]bool
	// files holds what has been read, so that a file is read again only if it was touched.
	files map[journal.Path]filestate.File
}

// New returns a view of the project at root.
func New(root string) *View {
	return &View{root: root, folders: map[journal.Path]bool{}, files: map[journal.Path]filestate.File{}}
}

// ForgetFolders must be called when folders may have been made, moved or removed.
func (v *View) ForgetFolders() { clear(v.folders) }

// reachable reports whether every parent of path is a real folder.
func (v *View) reachable(path journal.Path) (bool, error) {
	parent, below := path.Parent()
	if !below {
		return true, nil
	}
	if isFolder, known := v.folders[parent]; known {
		return isFolder, nil
	}
	f, err := v.Stat(parent)
	if err == nil {
		v.folders[parent] = f.IsFolder()
	}
	return f.IsFolder(), err
}

// Stat is [filestate.Stat], for which nothing is behind a link.
func (v *View) Stat(path journal.Path) (filestate.File, error) {
	if reachable, err := v.reachable(path); !reachable {
		return filestate.File{}, err
	}
	return filestate.Stat(path.Abs(v.root))
}

// Inspect returns what is at a path, with its content if that had to be read.
func (v *View) Inspect(path journal.Path) (filestate.File, []byte, error) {
	f, err := v.Stat(path)
	if known := v.files[path]; known.Untouched(f) {
		return known, nil, err
	}
	f, content := f.Read(path.Abs(v.root))
	v.files[path] = f
	return f, content, err
}

// MakeParents makes the folders above path that are missing.
func (v *View) MakeParents(path journal.Path) error {
	if reachable, err := v.reachable(path); reachable || err != nil {
		return err
	}
	parent, _ := path.Parent()
	if err := v.MakeParents(parent); err != nil {
		return err
	}
	f, err := filestate.Stat(parent.Abs(v.root))
	switch {
	case err != nil:
		return err
	case !f.Exists():
		err = os.Mkdir(parent.Abs(v.root), 0o777)
	case !f.IsFolder():
		err = ErrInTheWay
	}
	v.folders[parent] = err == nil
	return err
}
