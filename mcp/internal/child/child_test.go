//go:build unix

package child

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAProgramIsFoundOnItsOwnPath(t *testing.T) {
	right, wrong := t.TempDir(), t.TempDir()
	for _, dir := range []string{right, wrong} {
		if err := os.WriteFile(filepath.Join(dir, "server"), nil, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", wrong)
	t.Chdir(wrong)
	for _, env := range [][]string{
		{"PATH=/missing:" + right + ":" + wrong},
		{"PATH=" + wrong, "PATH=" + right},
		{"PATH=" + right, "path=" + wrong},
		{"PATH=.::" + right},
	} {
		if got, err := find(Program{Command: "server", Env: env}); got != filepath.Join(right, "server") {
			t.Errorf("with %q it found %q, %v", env, got, err)
		}
	}
	if got, err := find(Program{Command: "server"}); err == nil {
		t.Errorf("with no PATH it found %q", got)
	}
}
