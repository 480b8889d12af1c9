//go:build unix

package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// fixture is a repository with one changed file, and a program that leaves a mark when it is run.
type fixture struct {
	t         *testing.T
	home, dir string
	environ   []string
}

func newFixture(t *testing.T, setup string) *fixture {
	home := t.TempDir()
	f := &fixture{t: t, home: home, dir: filepath.Join(home, "project")}
	f.environ = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1", "MARK=" + filepath.Join(home, "mark")}
	script := `
		printf '#!/bin/sh\ntouch ~/ran\n' > "$MARK" && chmod +x "$MARK"
		git config --global user.name a && git config --global user.email a@example.com
		repository() { git init -q "$1" && cd "$1" && echo one > a && echo '* filter=x diff=x' > .gitattributes && git add . && git commit -qm a; }
		repository project
		` + setup + `
		cd ~/project && echo two > a && rm -f ~/ran`
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = home, f.environ
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return f
}

func (f *fixture) marked() bool {
	_, err := os.Stat(filepath.Join(f.home, "ran"))
	return err == nil
}

func TestNothingThatARepositoryNamesIsRun(t *testing.T) {
	const submodule = `(repository sub); git add sub; git commit -qm sub; `
	const signed = `c=$(git cat-file commit HEAD | sed '/^committer/a\
gpgsig -----BEGIN PGP SIGNATURE-----\
 -----END PGP SIGNATURE-----' | git hash-object -wt commit --stdin); git update-ref HEAD $c; `
	for _, test := range []struct{ name, setup, args, want string }{
		{"monitor", `git config core.fsmonitor $MARK`, "status --short", "M a"},
		{"hook", `mkdir -p .git/hooks; cp $MARK .git/hooks/post-checkout`, "worktree add ../w", ""},
		{"hooks folder", `mkdir h; cp $MARK h/reference-transaction; git config core.hooksPath h`, "branch b", ""},
		{"clean filter", `git config filter.x.clean $MARK; git config filter.x.required true`, "diff", "+two"},
		{"smudge filter", `git config filter.x.smudge $MARK`, "worktree add ../w", ""},
		{"filter process", `git config filter.x.process $MARK`, "diff", "+two"},
		{"odd filter name", `echo '* filter=A.b=c' > .gitattributes; git config filter.A.b=c.clean $MARK`, "diff a", "+two"},
		{"text converter", `git config diff.x.textconv $MARK`, "log -p", "+one"},
		{"diff driver", `git config diff.x.command $MARK`, "diff", "+two"},
		{"external diff", `git config diff.external $MARK`, "diff", "+two"},
		{"signature", signed + `git config log.showSignature true; git config gpg.program $MARK`, "log", "Author"},
		{"include", `git config -f more filter.x.clean $MARK; git config include.path ../more`, "diff", "+two"},
		{"later include", `git config -f more includeIf.onbranch:w.path most; git config -f most filter.x.smudge $MARK
			git config includeIf.onbranch:w.path ../more`, "worktree add ../w", ""},
		{"worktree settings", `git config extensions.worktreeConfig true; git config --worktree filter.x.clean $MARK`, "diff", "+two"},
		{"submodule's filter", submodule + `git -C sub config filter.x.clean $MARK; echo two > sub/a`, "status --short", "sub"},
		{"submodule's monitor", submodule + `git -C sub config core.fsmonitor $MARK`, "status --short", "M a"},
		{"nested submodule", `(repository sub; ` + submodule + `cd sub; git config filter.x.clean $MARK; echo two > a)
			git add sub; git commit -qm sub`, "status --short", "sub"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			args := strings.Fields(test.args)
			f := newFixture(t, test.setup)
			out, err := Output(t.Context(), f.dir, f.environ, args...)
			if err != nil || !strings.Contains(string(out), test.want) {
				t.Errorf("got %q, %v; want %q", out, err, test.want)
			}
			if out, err := Status(t.Context(), f.dir, f.environ); err != nil || !strings.Contains(string(out), " M a\x00") {
				t.Errorf("the status is %q, %v; want the changed file in it", out, err)
			}
			if f.marked() {
				t.Error("the repository's program was run")
			}

			control := newFixture(t, test.setup)
			plain := exec.Command("git", args...)
			plain.Dir, plain.Env = control.dir, control.environ
			_ = plain.Run() // the program is no real filter, so git may well fail
			if !control.marked() {
				t.Error("plain git does not run the program either, so this case shows nothing")
			}
		})
	}
}

func TestTheUsersOwnSettingsHold(t *testing.T) {
	f := newFixture(t, `git config --global diff.x.textconv 'tr a-z A-Z <'; git config diff.x.textconv $MARK`)
	environ := append(f.environ, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=diff.noprefix", "GIT_CONFIG_VALUE_0=true", "GIT_DIR=/nowhere")
	out, err := Output(t.Context(), f.dir, environ, "diff")
	if err != nil || !strings.Contains(string(out), "+TWO") || !strings.Contains(string(out), "+++ a\n") || f.marked() {
		t.Errorf("got %q, %v; want the user's converter and no prefix", out, err)
	}
}

func TestAFailureIsInGitsWords(t *testing.T) {
	f := newFixture(t, "")
	_, err := Output(t.Context(), f.home, append(f.environ, "GIT_CEILING_DIRECTORIES="+filepath.Dir(f.home)), "status")
	if err == nil || !strings.Contains(err.Error(), "not a git repository") {
		t.Errorf("got %v", err)
	}
}

func FuzzParseSettings(f *testing.F) {
	f.Add("local\x00file:.git/config\x00filter.a.b.clean\nx\x00global\x00file:g\x00core.bare\x00")
	f.Fuzz(func(t *testing.T, text string) {
		for _, s := range overrides(parseSettings(text)) {
			if strings.Contains(s.key+s.value, "\x00") {
				t.Errorf("%+v cannot go into the environment", s)
			}
		}
	})
}
