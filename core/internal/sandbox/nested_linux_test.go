//go:build amd64 || arm64

package sandbox

import (
	"os"
	"testing"

	"kcode.invalid/kcode.git/core/permission"
)

func TestBuildsCanMakeRepositories(t *testing.T) {
	t.Parallel()
	w := newWorld(t).repository()
	w.mode = permission.Default
	w.works(`git clone -q . build/dep; git -C build/dep checkout -qb other; git clone -q --mirror . build/bare
		git init -q build/new; git -C build/new config user.name Me; git -C build/new commit -q --allow-empty -m first
		mv build/new build/moved; rm -rf build`)
}

func TestOneYesLetsABuildCloneSubmodules(t *testing.T) {
	t.Parallel()
	w := newWorld(t).repository()
	const git = "git -c protocol.file.allow=always "
	w.outside(git + "submodule -q add ./ third/lib; git commit -qm second")
	w.mode = permission.Default
	w.works(git + `clone -q --recurse-submodules . "$TMPDIR/dep"`)
	w.refuses(git+"clone -q --recurse-submodules . build/dep", "the rule fs_edit(build/dep) would")
	w.outside("rm -rf build")
	w.answer = yes
	w.works(git + "clone -q --recurse-submodules . build/dep; test -e build/dep/third/lib/.gitignore")
	w.took(&w.asked, "create build/dep/third/lib/.git")
	w.outside("rm -rf build")
	w.engine.Allow = w.rules("fs_edit(build/dep)")
	w.works(git + "clone -q --recurse-submodules . build/dep")
	w.took(&w.asked)
}

func TestNoRepositoryThatACommandMadeRunsAProgram(t *testing.T) {
	const settings = `'[core]\n\tfsmonitor = touch "$BASE/ran"\n'`
	for name, script := range map[string]string{
		"by git":            `git -C build/dep config core.fsmonitor 'touch "$BASE/ran"'`,
		"in place":          `printf ` + settings + ` >>build/dep/.git/config`,
		"still open":        `exec 3>build/next; mv build/next build/dep/.git/config && printf ` + settings + ` >&3`,
		"by a second name":  `touch build/a; ln build/a build/b; mv build/a build/dep/.git/config && printf ` + settings + ` >build/b`,
		"in a moved folder": `mkdir build/g; printf ` + settings + ` >build/g/config; rm -rf build/dep/.git; mv build/g build/dep/.git`,
		"by a pointer":      `rm -rf build/dep/.git; echo 'gitdir: ../g' >build/dep/.git`,
		"by a link":         `rm -rf build/dep/.git; ln -s ../g build/dep/.git`,
		"as a hook":         `mv build/dep/.git/config build/dep/.git/hooks/post-index-change`,
		"bare, head first":  `echo 'ref: refs/heads/a' >build/HEAD; printf ` + settings + ` >build/config`,
		"bare, head last":   `mkdir src; printf ` + settings + ` >src/config; echo 'ref: refs/heads/a' >src/HEAD`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).repository()
			w.works("git clone -q . build/dep; mkdir -p build/dep/.git/hooks; git add -f build/dep")
			w.fails(script)
			w.outside("git status || true")
			if _, err := os.Stat(w.base + "/ran"); err == nil {
				t.Error("git status ran the command's program")
			}
		})
	}
}

func TestAScriptInAnIgnoredBinIsTheUsers(t *testing.T) {
	t.Parallel()
	w := newWorld(t).repository()
	w.mode = permission.Default
	w.write("build/bin/deploy", "#!/bin/sh\n")
	w.write("build/notes.txt", "mine")
	w.refuses("rm build/bin/deploy", "remove build/bin/deploy")
	w.refuses("touch build/CACHEDIR.TAG", "create build/CACHEDIR.TAG")
}
