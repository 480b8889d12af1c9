//go:build linux && (amd64 || arm64)

package gate

import (
	"errors"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestARenameOfAnotherFileThanWasJudgedIsTakenBack(t *testing.T) {
	for name, change := range map[string]func(path string) error{
		"nothing": nil,
		"a tree":  func(path string) error { return errors.Join(os.Remove(path), os.MkdirAll(path+"/inner", 0o755)) },
		"a link":  func(path string) error { return errors.Join(os.Remove(path), os.Symlink("/", path)) },
		"a twin":  func(path string) error { return os.Link(path, path+"2") },
	} {
		t.Run(name, func(t *testing.T) {
			check := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			source, target := t.TempDir()+"/a", t.TempDir()+"/b"
			check(os.WriteFile(source, nil, 0o644))
			c := &call{}
			defer c.unpin()
			from, err := c.entryFrom(unix.AT_FDCWD, source)
			check(err)
			to, err := c.entryFrom(unix.AT_FDCWD, target)
			check(err)
			if change != nil {
				check(change(source))
			}
			check(os.Rename(source, target))
			err = confirmArrival(from, to)
			_, missing := os.Lstat(target)
			if kept := change == nil; (err == nil) != kept || (missing == nil) != kept {
				t.Errorf("got %v, and of the target %v", err, missing)
			}
		})
	}
}
