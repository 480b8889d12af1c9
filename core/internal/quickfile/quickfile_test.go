//go:build unix

package quickfile

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestOnlySmallRegularFilesAreRead(t *testing.T) {
	t.Chdir(t.TempDir())
	texts := map[string]string{"empty": "", "small": "text", "largest": strings.Repeat("x", room-1)}
	err := errors.Join(os.WriteFile("large", make([]byte, room), 0o600), os.Symlink("small", "link"), os.Symlink("gone", "dangling"),
		syscall.Mkfifo("pipe", 0o600), os.Mkdir("folder", 0o700))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range texts {
		got := "not called"
		err := errors.Join(os.WriteFile(name, []byte(want), 0o600), Read(name, func(data []byte) { got = string(data) }))
		if err != nil || got != want {
			t.Errorf("%s: got %.20q, %v", name, got, err)
		}
	}
	for _, name := range []string{"large", "link", "dangling", "pipe", "folder", "absent"} {
		if Read(name, func([]byte) { t.Errorf("%s was read", name) }) == nil {
			t.Errorf("%s gave no error", name)
		}
	}
}
