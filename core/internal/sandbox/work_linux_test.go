//go:build amd64 || arm64

package sandbox

import (
	"os"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/permission"
)

func TestCallsBehaveAsOutside(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	want := strings.Split(w.outside(`helper calls "$BASE/outside"`), "\n")
	for _, dir := range []string{`"$PWD/tree"`, `"$TMPDIR/tree"`} {
		got := strings.Split(w.works("helper calls "+dir), "\n")
		if len(got) != len(want) {
			w.Fatalf("got %d lines, want %d", len(got), len(want))
		}
		for i := range want {
			if got[i] != want[i] {
				w.Fatalf("in %s:\n got %s\nwant %s", dir, got[i], want[i])
			}
		}
	}
}

func TestStreamsAndPipes(t *testing.T) {
	onEachKernel(t, func(w *world) {
		text := w.works(`echo a >/dev/stdout; echo b | cat /dev/stdin; echo c >/dev/null; head -c 1 /dev/zero /dev/urandom >/dev/null
			mkfifo pipe; echo d >pipe & cat pipe; (echo e >/dev/fd/3) 3>&1; cat <<-END
			f
			END`)
		if text != "a\nb\nd\ne\nf\n" {
			w.Errorf("got %q", text)
		}
		// A wait for a FIFO's other end holds up neither other calls nor the command's end.
		w.works("cat pipe & sleep 0.05; cat /etc/passwd >/dev/null")
	})
}

func TestAProgramRunsAsSoonAsItIsWritten(t *testing.T) {
	w := newWorld(t)
	w.works(`for i in $(seq 50); do printf '#!/bin/sh\n' >p$i; chmod +x p$i; ./p$i; done`)
}

func TestBuildOutputAndTemporaryFilesAreFree(t *testing.T) {
	onEachKernel(t, func(w *world) {
		w.repository()
		w.write("build/old.o", "stale")
		w.write("tagged.db/CACHEDIR.TAG", "")
		w.write("tagged.db/old", "")
		w.mode = permission.Plan
		w.works(`rm -r build tagged.db; mkdir -p build/x src.db __pycache__; cp a.txt build/x/a.o; mv build/x build/y; git init -q build/dep
			echo x >new.db; echo x >__pycache__/a.pyc; echo x >"$(mktemp)"; git status --short; git diff; git log --oneline`)
		shared := strings.TrimSpace(w.works(`d=$(mktemp -d /tmp/XXXXXXXX); echo x >$d/a; echo $d`))
		w.Cleanup(func() { os.RemoveAll(shared) })
		w.works("rm new.db; cat " + shared + "/a; rm -r " + shared)
		w.took(&w.changes)
	})
}

func TestTheUsersIgnoredFileDoesNotBecomeTheSandboxs(t *testing.T) {
	w := newWorld(t).repository()
	w.write("a.db", "one")
	w.write("b.db", "one")
	w.write("data.db/only", "copy")
	w.works(`sed -i s/one/two/ a.db; d=$(mktemp -d /tmp/XXXXXXXX); mv b.db $d; cat $d/b.db; mv $d/b.db .; rmdir $d`)
	w.refuses("touch data.db/CACHEDIR.TAG", "CACHEDIR.TAG")
	w.mode = permission.Default
	w.refuses("rm a.db", "remove a.db")
	w.refuses("rm b.db", "remove b.db")
}

func TestGitInAWorktreeAndASubmodule(t *testing.T) {
	onEachKernel(t, func(w *world) {
		w.repository().outside(`git worktree add -q ../tree; git clone -q . ../library
			git -c protocol.file.allow=always submodule add -q "$BASE/library" library`)
		w.works("echo two >library/a.txt; git -C library add -A; git status --short")
		w.refuses("git -C library commit -m x", "history")
		w.root = w.base + "/tree"
		w.works("echo two >a.txt; echo new >b.txt; git add -A; git status --short; git diff --cached")
		w.refuses("git commit -m second", "history")
		w.refuses(`cat "$BASE/my project/a.txt"`, "read")
		w.refuses(`echo x >"$BASE/my project/.git/index"`, "history")
		w.answer = yes
		w.works("git commit -qm second")
		if len(w.asked) != 1 {
			w.Errorf("asked %q", w.asked)
		}
	})
}

func TestATreeTooDeepToNameCanBeRemoved(t *testing.T) {
	w := newWorld(t)
	w.works(`cd "$TMPDIR"; n=$(printf %0200d 0); mkdir deep; (cd deep; for i in $(seq 30); do mkdir $n; cd -P $n 2>/dev/null; done; echo >f); rm -r deep`)
}

func TestGitReadsWhatTheUsersSettingsName(t *testing.T) {
	w := newWorld(t).repository()
	w.write("~/dotfiles/config", "[include]\npath = .gitconfig-work\n[core]\nexcludesFile = ~/dotfiles/ignore\n")
	w.check(os.Symlink("dotfiles/config", w.path("~/.gitconfig")))
	w.write("~/.gitconfig-work", "[includeIf \"gitdir:/\"]\n\tpath = ~/work/git\n[gpg \"ssh\"]\n\tprogram = /opt/1Password/sign\n")
	w.write("~/work/git", "[user]\n\tname = Worker\n")
	w.write("~/dotfiles/ignore", "secrets\n")
	w.write("~/dotfiles/other", madeUp)
	w.write("secrets", "")
	if text := w.works("git config user.name; git status --short"); text != "Worker\n" {
		t.Errorf("got %q", text)
	}
	w.refuses("cat ~/dotfiles/other", "read ~/dotfiles/other")
	w.write("~/work/git", "[github]\n\ttoken = "+madeUp+"\n")
	w.works("git status; cat ~/work/git; test -z \"$(git config github.token)\"")
}

func TestGitSeesNoLoginWhereverItsSettingsLie(t *testing.T) {
	w := newWorld(t).repository()
	w.write("~/.gitconfig", "[url \"https://ada:hunter2@example.com/\"]\n\tinsteadOf = https://example.com/\n")
	w.write("~/runner/login.config", "[http \"https://example.com/\"]\n\textraheader = AUTHORIZATION: hunter2\n")
	w.write("~/more", "[user]\n\tname = Worker\n[github]\n\ttoken = hunter2\n")
	w.write("~/other.ini", "[user]\nlicence_key = hunter2\n")
	w.outside(`git config includeIf.gitdir:/.path ~/runner/login.config; git config include.path ~/more
		git config includeIf.gitdir:/nowhere/.path ~/other.ini`)
	if text := w.works("git config -l; cat ~/.gitconfig"); strings.Contains(text, "hunter2") || !strings.Contains(text, "Worker") {
		t.Errorf("got %q", text)
	}
	w.refuses("cat ~/other.ini", "read ~/other.ini")
}

func TestALoginInTheWorkTreeIsNeitherReadNorStoredWithout(t *testing.T) {
	w := newWorld(t).repository()
	w.write(".git/login.config", "[url \"https://ada:hunter2@example.com/\"]\n\tinsteadOf = https://example.com/\n")
	w.outside("git config include.path login.config")
	w.works("git config -l | grep insteadof | grep -v hunter2")

	settings := "[github]\n\ttoken = hunter2\n" + strings.Repeat("# Git maps a large file, where it would notice that a small one is cut short.\n", 1000)
	w.write(".gitconfig.local", settings)
	w.refuses("cat .gitconfig.local", "read .gitconfig.local")
	w.refuses("git add -A", "read .gitconfig.local")
	w.answer = yes
	w.works("git add -A")
	if staged := w.outside("git show :.gitconfig.local"); staged != settings {
		t.Errorf("git has stored %.80q", staged)
	}
}

func TestAnotherRepositorysSettingsAreAsClosedAsTheirFolder(t *testing.T) {
	w := newWorld(t)
	w.write("~/other/.git/config", "[remote \"origin\"]\n\turl = https://ada:hunter2@example.com/private\n")
	w.refuses("cat ~/other/.git/config", "list ~/other/.git")
	w.engine.Allow = w.rules("fs_read(~/other/**)")
	w.works("grep https://example.com/private ~/other/.git/config")
}

func TestGitSettingsThatACommandCanWriteOpenNothing(t *testing.T) {
	w := newWorld(t)
	w.write("~/.gitconfig", "[include]\npath = \""+w.root+"/settings\"\n")
	w.write("settings", "[core]\nexcludesFile = ~/letter\n")
	w.write("~/letter", madeUp)
	w.refuses("cat ~/letter", "read ~/letter")
}

func TestProgramsAreToldNotToCallHome(t *testing.T) {
	w := newWorld(t)
	w.env = append(w.env, "NPM_CONFIG_AUDIT=true")
	if text := w.works(`echo "$PIP_DISABLE_PIP_VERSION_CHECK $npm_config_update_notifier ${npm_config_audit-unset}"`); text != "1 false unset\n" {
		t.Errorf("got %q", text)
	}
}
