//go:build unix

package undo_test

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// withFileLimit stands in for a full disk: while do runs, no file can grow past a size.
func (f *fixture) withFileLimit(size uint64, do func()) {
	var usual syscall.Rlimit
	f.Must(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	f.Must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: usual.Max}))
	defer func() { f.Must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)) }()
	do()
}

func TestAFullDisk(t *testing.T) {
	// The limit binds the whole process, and so would hit the log that `go test` has this one write.
	if os.Getenv("TEST_FULL_DISK") == "" {
		alone := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestAFullDisk$")
		alone.Env = append(os.Environ(), "TEST_FULL_DISK=1")
		if out, err := alone.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	const room = 4 << 20
	f := newFixture(t)
	f.Write("large", strings.Repeat("the user's\n", room/5))
	f.run("echo wanted >earlier")
	before := readTree(f.Root)
	f.run("echo short >large; echo >new")

	f.withFileLimit(room, func() { f.Has(f.failure("/undo"), "/undo is unfinished", "large: file too large", "run it again") })
	f.restart()
	f.Has(f.expect("/undo", before), "Finished the /undo")

	// With no room for a copy of what it would replace, it does not begin.
	f.withFileLimit(room, func() { f.Has(f.failure("/redo"), "nothing was changed") })
	f.Has(before.differences(f.Root), "!want")
	f.Has(f.text("/redo")+f.Read("large"), "short")
}

func TestReadOnlyFilesAndFolders(t *testing.T) {
	f := newFixture(t)
	f.Must(os.Chmod(f.Write("locked/file", "one"), 0o444))
	f.Must(os.Chmod(f.Write("plain/file", "one"), 0o444))
	f.Must(os.Chmod(f.path("locked"), 0o555))
	t.Cleanup(func() { _ = os.Chmod(f.path("locked"), 0o755) })
	before := readTree(f.Root)
	f.run(`chmod -R u+w .; rm -r locked; echo two >plain/file; mkdir -p cache/deep; echo x >cache/deep/file; chmod -R a-w cache plain`)
	f.expect("/undo", before)
}

func TestAFileInAFolderThatStaysReadOnly(t *testing.T) {
	f := newFixture(t)
	f.Write("locked/file", "one")
	f.Must(os.Chmod(f.path("locked"), 0o555))
	t.Cleanup(func() { _ = os.Chmod(f.path("locked"), 0o755) })
	before := readTree(f.Root)
	f.run(`chmod u+w locked; mv locked/file locked/other; chmod u-w locked`)
	f.expect("/undo", before)
}
