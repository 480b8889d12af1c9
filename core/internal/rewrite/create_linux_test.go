package rewrite

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestANewFileIsWholeWhenItAppears(t *testing.T) {
	dir := t.TempDir()
	probe, err := unix.Open(dir, unix.O_TMPFILE|unix.O_WRONLY, 0o600)
	if err != nil {
		t.Skip("the file system has no files without a name:", err)
	}
	unix.Close(probe)
	root, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	const size = 4 << 20
	created := make(chan error, 1)
	go func() { created <- Create(root, "sub/a", make([]byte, size), 0o700) }()
	for over := false; !over; {
		over = len(created) > 0
		if info, err := root.Stat("sub/a"); err == nil && (info.Size() != size || info.Mode() != 0o700) || err != nil && over {
			t.Errorf("the file is %+v, %v", info, err)
			break
		}
	}
	if err := <-created; err != nil {
		t.Error(err)
	}
}
