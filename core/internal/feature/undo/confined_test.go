package undo_test

import (
	"os"
	"runtime"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core/internal/sandbox"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/permission"
)

func needSandbox(t testing.TB) {
	if status := sandbox.Probe(); !status.Available {
		if os.Getenv("CI") == "true" && runtime.GOOS == "linux" {
			t.Fatal(status.Reason)
		}
		t.Skip(status.Reason)
	}
}

func TestAConfinedCommandLosesNoneOfTheUsersIgnoredFiles(t *testing.T) {
	needSandbox(t)
	for name, steps := range map[string][]scripted.Step{
		"results are removed":                {bash("rm -r out")},
		"a build folder is renamed":          {bash("mv build site")},
		"a folder with a log is renamed":     {bash("mv docs manual")},
		"a file gets an ignored name":        {bash("mv docs/a.md a.log")},
		"a hard link is renamed and written": {bash("mv twin moved; echo more >>moved")},
		"a file leaves a build folder":       {bash("mv build/notes.txt .")},
		"a written file is changed":          {write("build/notes.txt", "x"), bash("echo more >>build/notes.txt")},
		"a written file's folder is gone":    {write("build/a/new.txt", "x"), bash("true"), bash("mv build site")},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.Write(".gitignore", "/build/\n/out/\n*.log\n")
			f.Write("docs/a.md", "tracked")
			f.Commit()
			f.Write("docs/run.log", "the only copy")
			f.Must(os.Link(f.path("docs/run.log"), f.path("twin")))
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

func TestUndoOfAConfinedCommandBreaksNoRepository(t *testing.T) {
	needSandbox(t)
	start := func(t *testing.T) *fixture {
		f := newFixture(t)
		f.Settings.Permissions.Allow = []string{"fs_edit(**)"}
		f.Reopen()
		f.attach()
		f.Write("a", "one")
		f.Commit()
		f.Must(f.Session.SetMode(permission.AcceptEdits))
		return f
	}
	t.Run("a moved one comes back whole", func(t *testing.T) {
		f := start(t)
		f.Git("clone", "-q", ".", "third/dep")
		before := readTree(f.Root)
		f.run("mv third vendored")
		f.Has(f.expect("/undo", before)+f.Git("-C", "third/dep", "remote"), "Moved `vendored` to `third`", "origin")
	})
	t.Run("a new one stays whole", func(t *testing.T) {
		f := start(t)
		f.run("git clone -q --no-hardlinks . dep")
		f.Has(f.text("/undo")+f.Git("-C", "dep", "remote"), "Removed `dep/a`. Left the new repository `dep/.git`", "origin")
		f.Must(f.Session.SetMode(permission.Bypass))
		f.run("git init -q unconfined")
		f.Has(f.text("/undo"), "Left the new repository `unconfined/.git`")
	})
	t.Run("a commit's reverse is not staged", func(t *testing.T) {
		f := start(t)
		f.Write("a", "two")
		f.run("git -c user.name=t -c user.email=t@t commit -qam second")
		f.Has(f.text("/undo")+f.Git("log", "--oneline")+f.Git("status", "--short"), "staged stays as it is", "second", "!M a")
	})
}

// withOutput returns a project in plan mode, whose ignored folders hold files that no build would make again.
func withOutput(t *testing.T) *fixture {
	needSandbox(t)
	f := newFixture(t)
	f.Write(".gitignore", "/build/\n/dist/\n/bin/\n/vendor/\nnode_modules/\n*.local\n")
	f.Commit()
	for _, name := range []string{"build/a/notes.txt", "dist/page.html", "bin/tool", "vendor/lib/patched.go", "node_modules/a/index.js"} {
		f.Write(name, "the only copy")
	}
	f.Must(os.Chtimes(f.path("node_modules/a/index.js"), time.Time{}, time.Now().Add(time.Minute)))
	f.Must(f.Session.SetMode(permission.Plan))
	return f
}

func TestBuildOutputChangesUnaskedAndComesBack(t *testing.T) {
	for name, steps := range map[string][]scripted.Step{
		"removed":                {bash("rm -r build dist bin vendor node_modules")},
		"overwritten":            {bash("echo x | tee bin/tool dist/page.html >>node_modules/a/index.js")},
		"replaced":               {bash("sed -i s/only/last/ vendor/lib/patched.go")},
		"removed and made again": {bash("rm -r build"), bash("mkdir -p build/a"), bash("echo x >build/a/notes.txt"), bash("echo y >build/a/notes.txt")},
		"built twice":            {bash("echo x | tee bin/tool dist/first.js"), bash("rm dist/first.js")},
		"moved over another":     {bash("mv bin/tool dist/page.html")},
		"moved out":              {bash(`mv bin/tool "$TMPDIR"`)},
		"written through a link": {bash("ln bin/tool build/a.o && echo x >build/a.o && rm build/a.o")},
	} {
		t.Run(name, func(t *testing.T) {
			f := withOutput(t)
			before := readTree(f.Root)
			f.turn(steps...)
			f.Has(f.Sent(), "!refused")
			if before.differences(f.Root) == "" {
				t.Fatalf("the turn changed nothing: %s", f.Sent())
			}
			f.Has(f.text("/diff"), "!only copy")
			f.expect("/undo", before)
		})
	}
}

func TestRestoredOutputIsAsOldAsItWas(t *testing.T) {
	f := withOutput(t)
	built := time.Now().Add(-time.Hour).Truncate(time.Second)
	f.Must(os.Chtimes(f.path("dist/page.html"), built, built))
	f.run("echo new >dist/page.html")
	f.text("/undo")
	if info, err := os.Stat(f.path("dist/page.html")); err != nil || !info.ModTime().Equal(built) {
		t.Errorf("make would take it for up to date: %v, %v", info, err)
	}
}

func TestALaterBuildBringsNoQuestion(t *testing.T) {
	f := withOutput(t)
	f.run("echo new >dist/page.html")
	f.Write("dist/page.html", "newer")
	f.Has(f.text("/undo"), "Left the build output `dist/page.html`")
	f.Has(f.Read("dist/page.html"), "newer")
	f.text("/redo")
	f.text("/undo force")
	f.Has(f.Read("dist/page.html"), "the only copy")
}

func TestAFileThatACommandMadeMayHoldTheUsersWork(t *testing.T) {
	f := withOutput(t)
	f.run("echo made | tee settings.local vendor/new.go")
	f.Write("settings.local", "filled in")
	f.Write("vendor/new.go", "patched")
	before := readTree(f.Root)
	f.run("rm settings.local vendor/new.go")
	f.Has(f.Read("settings.local"), "(missing)")
	f.expect("/undo", before)
}

// BenchmarkRebuild replaces 1,000 files in a folder whose files are copied first, and in one where they are not.
func BenchmarkRebuild(b *testing.B) {
	needSandbox(b)
	for _, folder := range []string{"dist", ".next"} {
		b.Run(folder, func(b *testing.B) {
			f := newFixture(b)
			f.Write(".gitignore", "/dist/\n/.next/\n")
			f.Commit()
			f.Must(f.Session.SetMode(permission.Default))
			build := "rm -rf " + folder + "; mkdir " + folder + "; for i in {1..1000}; do printf %8000s $RANDOM >" + folder + "/$i.js; done"
			f.run(build)
			for b.Loop() {
				f.run(build)
			}
		})
	}
}
