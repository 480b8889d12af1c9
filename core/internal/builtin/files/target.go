package files

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/suggest"
	"kcode.invalid/kcode.git/core/tool"
)

const (
	// maxFile is the largest file that is held in memory, to be edited or replaced.
	maxFile = 64 << 20
)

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

// load returns the content of a file that is about to change.
func (t target) load() (string, fs.FileInfo, error) {
	info, err := t.stat()
	if err != nil {
		return "", nil, err
	}
	if info.Size() > maxFile {
		return "", nil, fmt.Errorf("%s is larger than %d MB; change it with bash", t.name, maxFile>>20)
	}
	data, err := os.ReadFile(t.path)
	if err != nil {
		return "", nil, t.fail("read", err)
	}
	return string(data), info, nil
}

// save replaces the file in one step. old is nil for a new file, whose mode the umask decides.
func (t target) save(content string, old fs.FileInfo) error {
	dir, mode := filepath.Dir(t.path), fs.FileMode(0o666)
	if old != nil {
		// A rename would get past the file's own permissions.
		probe, err := os.OpenFile(t.path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		probe.Close()
		mode = old.Mode().Perm()
	} else if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(dir, ".kcode-"+rand.Text()+".tmp"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	if old != nil {
		keepOwner(file, old)
		_ = file.Chmod(old.Mode()) // undoes the umask; a file system without modes refuses
	}
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), t.path)
	}
	if err != nil {
		os.Remove(file.Name())
	}
	return err
}
