//go:build linux && (amd64 || arm64)

package gate

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// FuzzFind holds the gate's reading of a path to the kernel's. The caller is the test's own thread, so both
// must come to the same file, or to the same error.
func FuzzFind(f *testing.F) {
	names := []string{"a", "b", "dir", "file", "up", "loop", "dangling", ".", "..", "", "top"}
	spell := func(picks []byte) string {
		var parts []string
		for _, pick := range picks[:min(len(picks), 12)] {
			parts = append(parts, names[int(pick)%len(names)])
		}
		return "./" + strings.Join(parts, "/")
	}
	f.Add([]byte{0, 8, 3}, []byte{2}, []byte{3, 9}, true)
	f.Add([]byte{1, 9}, []byte{5}, []byte{0}, false)
	f.Add([]byte{10, 2, 4, 1}, []byte{6}, []byte{2, 4, 3}, true)
	f.Add([]byte{0, 9, 9}, []byte{3}, []byte{1}, false)
	f.Fuzz(func(t *testing.T, path, a, b []byte, follow bool) {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		top := t.TempDir()
		err := errors.Join(os.Mkdir(top+"/dir", 0o755), os.WriteFile(top+"/file", nil, 0o644))
		for name, target := range map[string]string{"a": spell(a), "b": spell(b), "dir/up": "..", "loop": "loop", "dangling": "none", "top": top} {
			err = errors.Join(err, os.Symlink(target, filepath.Join(top, name)))
		}
		dir, openErr := os.Open(top)
		if err := errors.Join(err, openErr); err != nil {
			t.Fatal(err)
		}
		defer dir.Close()

		c := &call{notification: notification{thread: uint32(unix.Gettid())}}
		defer c.unpin()
		flags := pinFlags | unix.O_NOFOLLOW
		if follow {
			flags = pinFlags
		}
		fd, wantErr := c.hold(unix.Openat(int(dir.Fd()), spell(path), flags, 0))
		got, err := c.find(int(dir.Fd()), spell(path), follow)
		if !errors.Is(err, wantErr) {
			t.Fatalf("%s, with a -> %s and b -> %s: %v, want %v", spell(path), spell(a), spell(b), err, wantErr)
		}
		if err != nil {
			return
		}
		var byKernel, byName unix.Statx_t
		if err := errors.Join(statx(fd, "", &byKernel), statx(unix.AT_FDCWD, got.path, &byName)); err != nil {
			t.Fatal(err)
		}
		if idOf(&got.stat) != idOf(&byKernel) || idOf(&byName) != idOf(&byKernel) {
			t.Errorf("%s, with a -> %s and b -> %s, was taken for %s", spell(path), spell(a), spell(b), got.path)
		}
	})
}
