package undo_test

import (
	"os"
	"runtime"
	"testing"

	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/sandbox"
)

func TestAConfinedCommandLosesNoneOfTheUsersIgnoredFiles(t *testing.T) {
	if status := sandbox.Probe(); !status.Available {
		if os.Getenv("CI") == "true" && runtime.GOOS == "linux" {
			t.Fatal(status.Reason)
		}
		t.Skip(status.Reason)
	}
	for name, steps := range map[string][]scripted.Step{
		"results are removed":             {bash("rm -r out")},
		"a build folder is renamed":       {bash("mv build site")},
		"a file leaves a build folder":    {bash("mv build/notes.txt .")},
		"a written file is changed":       {write("build/notes.txt", "x"), bash("echo more >>build/notes.txt")},
		"a written file's folder is gone": {write("build/a/new.txt", "x"), bash("true"), bash("mv build site")},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.Write(".gitignore", "/build/\n/out/\n")
			f.Commit()
			f.Write("build/notes.txt", "the only copy")
			f.Write("out/run.csv", "the only copy")
			f.Must(f.Session.SetMode(permission.AcceptEdits))
			before := readTree(f.Root)
			f.turn(steps...)
			if before.differences(f.Root) == "" {
				t.Fatalf("the turn changed nothing: %s", f.Sent())
			}
			f.expect("/undo", before)
		})
	}
}
