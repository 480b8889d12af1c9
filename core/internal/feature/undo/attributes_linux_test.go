package undo_test

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/filestate"
	"kcode.invalid/kcode.git/core/tool"
)

// Without its access list, a file would give its whole group what the list gave one user.
func TestWhatWasRemovedComesBackWithItsAttributes(t *testing.T) {
	const none = "\xff\xff\xff\xff"
	const accessList = "\x02\x00\x00\x00" + "\x01\x00\x07\x00" + none + "\x02\x00\x06\x00\x92\x10\x00\x00" +
		"\x04\x00\x00\x00" + none + "\x10\x00\x06\x00" + none + "\x20\x00\x00\x00" + none
	f := newFixture(t)
	f.Write("dir/a", "one")
	want := map[string]string{}
	for _, path := range []string{f.path("dir"), f.path("dir/a")} {
		for name, value := range map[string]string{"user.origin": "a=b&\xff", "system.posix_acl_access": accessList} {
			if err := unix.Setxattr(path, name, []byte(value), 0); err != nil {
				t.Skipf("this file system has no %s: %v", name, err)
			}
		}
		want[path] = filestate.ReadAttributes(path)
		f.Has(want[path], "posix_acl_access", "user.origin")
	}
	before := readTree(f.Root)
	f.turn(f.call("announced", func(call tool.Call) {
		for _, name := range []string{"dir/a", "dir"} {
			f.Must(call.BeforeChange(f.path(name)))
			f.Must(os.Remove(f.path(name)))
		}
	}))
	f.expect("/undo", before)
	for path := range want {
		if got := filestate.ReadAttributes(path); got != want[path] {
			t.Errorf("%s has %q, want %q", path, got, want[path])
		}
	}
}
