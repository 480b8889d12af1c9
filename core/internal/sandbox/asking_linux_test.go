//go:build amd64 || arm64

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/tool"
)

func TestOneAnswerCoversItsKind(t *testing.T) {
	w := newWorld(t).repository()
	w.mode, w.answer = permission.Default, yes
	w.write("~/notes/a", "a")
	w.write("~/notes/deep/b", "b")
	w.write("~/notes/.env", madeUp)
	w.write("~/letters/c", "c")
	w.works("touch 1; touch 2 & touch 3 & wait; rm a.txt; cat ~/notes/a ~/notes/deep/b ~/notes/.env ~/letters/c; touch ~/notes/d ~/e ~/f")
	w.took(&w.asked, "create 1", "read ~/notes/a", "read ~/notes/.env", "read ~/letters/c", "create ~/notes/d", "create ~/e", "create ~/f")
	w.answer = no
	w.write(".env", madeUp)
	w.refuses("touch 4; touch 5; cat .env ~/notes/.env ~/notes/a ~/letters/c", "create 4: no")
	w.took(&w.asked, "create 4", "read .env", "read ~/notes/a")
}

func TestAYesForANewRepositoryCoversItsHistoryAndNoOther(t *testing.T) {
	t.Parallel()
	w := newWorld(t).repository()
	w.answer = yes
	w.works("git init -q new; echo >.git/description")
	w.took(&w.asked, "create new/.git", "change git's history (.git/description)")
}

func TestAWaitingCallHoldsUpNoOtherAndStopsTheClock(t *testing.T) {
	w := newWorld(t)
	waiting, answer := make(chan struct{}), make(chan error)
	w.mode = permission.Default
	w.answer = func(Request) error {
		close(waiting)
		return <-answer
	}
	r := w.start(`touch a & until [ -e "$TMPDIR/go" ]; do sleep 0.01; done; cat /etc/passwd >"$TMPDIR/b"; echo went on; wait $!`)
	<-waiting
	w.check(os.WriteFile(w.box.TempDir()+"/go", nil, 0o600))
	r.await("went on")
	w.holds("a", "(none)")
	answer <- nil
	if o := r.wait(); o.code != 0 || r.Waited() == 0 {
		t.Errorf("%+v, waited %s", o, r.Waited())
	}
}

func TestAQuestionIsWithdrawnWhenItsCallerIsKilled(t *testing.T) {
	w := newWorld(t)
	w.mode = permission.Default
	waiting, withdrawn := make(chan struct{}), make(chan struct{})
	profile := w.profile()
	profile.Ask = func(ctx context.Context, _ Request) error {
		close(waiting)
		<-ctx.Done()
		close(withdrawn)
		return ctx.Err()
	}
	r := w.startWith(profile, `touch a & until [ -e "$TMPDIR/go" ]; do sleep 0.01; done; kill -9 $!; sleep 600`)
	<-waiting
	w.check(os.WriteFile(w.box.TempDir()+"/go", nil, 0o600))
	<-withdrawn
	r.Stop()
	w.holds("a", "(none)")
}

func TestAYesDoesNotCoverWhatThePathHasComeToMean(t *testing.T) {
	w := newWorld(t)
	w.write("a.txt", "one")
	w.write("~/.bashrc", "mine")
	w.mode = permission.Default
	w.answer = func(request Request) error {
		if request.Deed != "change a.txt" {
			return errors.New("no")
		}
		return errors.Join(os.Remove(w.path("a.txt")), os.Symlink(w.path("~/.bashrc"), w.path("a.txt")))
	}
	w.refuses("echo x >a.txt", "change ~/.bashrc")
	w.holds("~/.bashrc", "mine")
}

func TestAnAskRuleHoldsForCommands(t *testing.T) {
	w := newWorld(t)
	w.write("notes/a", "")
	w.engine.Ask, w.engine.Deny = w.rules("fs_read(notes)"), w.rules("fs_edit(frozen*)")
	w.answer = yes
	w.works("cat notes/a")
	w.refuses("touch frozen", "the deny rule fs_edit(frozen*)")
	w.took(&w.asked, "read notes/a")
}

func TestEachChangeIsAnnouncedBeforeItIsMade(t *testing.T) {
	w := newWorld(t).repository()
	w.keep = func(path string) error {
		if len(w.changes) == 1 {
			w.holds("a.txt", "one\n")
		}
		return nil
	}
	w.works("echo two >a.txt; mkdir d; echo x >d/b; chmod +x d/b; ln -s b d/l; mv d e; mkdir build; mv e/b build; mv build/b c; cat c; git add -A")
	w.took(&w.changes, "a.txt", "d", "d/b", "d/l", "d -> e", "e/b", "build/b", "c", ".git/index")
}

func TestWhatLeavesBuildOutputIsAnnouncedAsMoved(t *testing.T) {
	onEachKernel(t, func(w *world) {
		w.repository()
		w.write("build/report.csv", "the only copy")
		w.write("build/site/index.html", "the only copy")
		w.works("echo x >build/new; mv build/report.csv .; mv build results; echo x >draft.db; mv draft.db new.txt")
		w.took(&w.changes, "build/report.csv -> report.csv", "build -> results", "new.txt")
	})
}

func TestAnIgnoredFolderOfResultsIsNoBuildOutput(t *testing.T) {
	w := newWorld(t).repository()
	w.write(".gitignore", "out/\n")
	w.write("out/run.csv", "the only copy")
	w.mode = permission.Default
	w.refuses("rm -r out", "remove out/run.csv")
}

func TestAChangeThatCannotBeKeptIsAskedAboutOrRefused(t *testing.T) {
	w := newWorld(t)
	w.write("large", "the only copy")
	w.keep = func(string) error { return fmt.Errorf("large: %w", tool.ErrTooLargeToKeep) }
	w.refuses("rm large", "with no copy kept")
	w.answer = yes
	w.works("echo more >>large")
	w.took(&w.asked, "change large with no copy kept")
	w.keep = func(string) error { return errors.New("the disk is full") }
	w.refuses("rm large", "the disk is full")
	w.holds("large", "the only copymore\n")
}

func TestAskingEarly(t *testing.T) {
	w := newWorld(t)
	w.write("gone.txt", "")
	w.repository().outside("rm gone.txt; mkdir -p src build/dep/.git build/dep/docs")
	w.answer = yes
	for script, want := range map[string][]string{
		"git add -A && git commit -m 'a b'":                                                     {"change git's history"},
		"git checkout -b x; git commit":                                                         {"change git's history and the project's files"},
		"cd src && git reset --soft HEAD~":                                                      {"change git's history"},
		"curl -s https://Example.test/a | head":                                                 {"connect to example.test:443"},
		"git clone http://example.test:81/a":                                                    {"connect to example.test:81"},
		"git checkout a.txt; git checkout -- b; git stash list; git reset a.txt; git status":    nil,
		"git checkout gone.txt; git checkout HEAD '*.txt'; cd / && git commit":                  nil,
		"git -c user.name=A --no-pager reset HEAD~":                                             {"change git's history"},
		"cd '" + w.root + "' && git rebase trunk":                                               {"change git's history and the project's files"},
		`cd "$(mktemp -d)" && git init && git commit; git -C x commit`:                          nil,
		"GIT_EDITOR=true git -C src rebase --continue":                                          {"change git's history and the project's files"},
		"GIT_DIR=x git commit; git -C build/dep commit; git -C \"$d\" commit; git -C .. commit": nil,
		"cd ../other && git commit":                                                             nil,
		"cd build/dep/docs && git checkout v1":                                                  nil,
		"git clone . build/new && cd build/new && git checkout v1":                              nil,
		"curl http://localhost:3000; echo https://example.test git commit":                      nil,
	} {
		run, err := w.box.Prepare(w.profile(), w.env)
		w.check(err)
		if !run.AskEarly(t.Context(), script, w.root) {
			t.Errorf("%s was refused", script)
		}
		w.took(&w.asked, want...)
	}
	w.mode = permission.Default
	run, err := w.box.Prepare(w.profile(), w.env)
	w.check(err)
	const script = "git stash; git checkout -q -b other; git stash pop"
	w.write("a.txt", "two\n")
	run.AskEarly(t.Context(), script, w.root)
	group, err := run.Start(w.command(script))
	w.check(err)
	if code := group.Status().Code; code != 0 || len(w.asked) != 1 {
		t.Errorf("exit code %d, asked %q", code, w.asked)
	}
}

func TestAReleasedCommandStaysConfined(t *testing.T) {
	w := newWorld(t)
	w.write("secret.csv", madeUp)
	w.engine.Deny = w.rules("fs_read(*.csv)")
	w.answer = yes
	r := w.start(`echo up; until [ -e go ]; do sleep 0.01; done; touch ~/made; cat secret.csv /proc/$PPID/maps >leak; echo x >"$TMPDIR/a" && echo x >done`)
	r.await("up")
	temp := w.box.TempDir()
	w.check(r.Release())
	w.box.Close()
	w.write("go", "")
	<-r.Done()
	w.holds("done", "x\n")
	w.holds("leak", "")
	w.holds("~/made", "(none)")
	w.took(&w.asked)
	removeUnused(temp)
}

func TestWithoutEachPartThereIsNoSandbox(t *testing.T) {
	for _, status := range []Status{expect(0, true), expect(1, true), expect(9, false)} {
		if status.Available || status.Reason == "" || status.Fix == "" {
			t.Errorf("%+v", status)
		}
	}
	if text := newWorld(t).fails("helper probe"); text != "kcode runs under another program that answers system calls, and there can be only one\n" {
		t.Errorf("inside another sandbox: %q", text)
	}
}
