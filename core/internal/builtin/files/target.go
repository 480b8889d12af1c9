package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/support/suggest"
	"kcode.invalid/kcode.git/core/tool"
)

// maxFile is the largest file that is held in memory, to be edited or replaced.
const maxFile = 64 << 20

// target is the file that a call names.
type target struct {
	// path is absolute and resolved. name is how results refer to it.
	path, name string
}

func (s *Set) target(call tool.Call, path string) (target, error) {
	resolved, err := paths.Resolve(call.Dir, s.options.UserHome, path)
	if err != nil {
		return target{}, err
	}
	if call.Hides(resolved) {
		return target{}, fmt.Errorf("a deny rule hides %s", path)
	}
	// A link may have been swapped while the call waited for approval.
	if len(call.Effects) == 1 && call.Effects[0].Kind != tool.Use && call.Effects[0].Target != resolved {
		return target{}, fmt.Errorf("%s has come to lead elsewhere since the call was approved; make the call again", path)
	}
	return target{resolved, display(call, resolved)}, nil
}

// display returns a path that leads from the call's folder to the file.
func display(call tool.Call, path string) string { return paths.Short(call.Dir, path) }

// fail words an error from the file system, without the absolute path that it repeats.
func (t target) fail(doing string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot %s %s: %w", doing, t.name, err)
}

// missing explains that the file does not exist, and names a neighbour that may have been meant.
func (t target) missing(call tool.Call) error {
	dir := filepath.Dir(t.path)
	entries, _ := os.ReadDir(dir) // the neighbour is only a hint
	var names []string
	for _, entry := range entries {
		if !call.Hides(filepath.Join(dir, entry.Name())) {
			names = append(names, entry.Name())
		}
	}
	if name := suggest.Nearest(filepath.Base(t.path), names); name != "" {
		return fmt.Errorf("%s does not exist; find it with glob (did you mean %s?)", t.name, display(call, filepath.Join(dir, name)))
	}
	return fmt.Errorf("%s does not exist; find it with glob", t.name)
}

// stat refuses all but a regular file: a pipe or a device could block for ever.
func (t target) stat() (fs.FileInfo, error) {
	info, err := os.Stat(t.path)
	switch {
	case err != nil:
		return nil, t.fail("open", err)
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder; list it with fs_list, or name a file in it", t.name)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is a device, pipe or socket, not a file; use bash", t.name)
	}
	return info, nil
}
