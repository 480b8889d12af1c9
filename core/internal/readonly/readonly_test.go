//go:build unix

package readonly

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"kcode.invalid/kcode.git/core/internal/paths"
)

const hush = "hush-hush"

// newPlace returns a repository with a secret, a denied folder that is committed, and links that lead out.
func newPlace(t testing.TB) Place {
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	root := filepath.Join(home, "project")
	place := Place{Root: root, Dir: home, Home: home}
	place.Environ = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1", "TOKEN=" + hush}
	out, err := bash(place, `set -e
		echo $TOKEN > private; mkdir away; cp private away/file
		git config --global user.name a; git config --global user.email a@example.com
		git init -q project; cd project; mkdir src denied odd; cp ../private denied/key; git add .; git commit -qm first
		printf 'b\na\n' | tee a.txt src/main.go src/b.go > odd/-o; echo '{"a": 1}' > p.json; printf '.env\nout\nout.txt\n' > .gitignore
		git add .; git commit -qm second; echo c >> a.txt
		cp ../private .env; ln -s ../private out.txt; ln -s ../away out`)
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	place.Dir = root
	place.Restricted = func(path string) bool {
		_, denied := paths.Inside(filepath.Join(root, "denied"), path)
		return denied
	}
	place.MayRead = func(path string) bool {
		_, inside := paths.Inside(root, path)
		return inside && filepath.Base(path) != ".env" && !place.Restricted(path)
	}
	return place
}

func bash(place Place, script string) (string, error) {
	cmd := exec.Command("bash", "-c", script)
	cmd.Dir, cmd.Env = place.Dir, place.Environ
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func lines(t testing.TB, name string) (scripts []string) {
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			scripts = append(scripts, strings.ReplaceAll(line, "⏎", "\n"))
		}
	}
	return scripts
}

// state describes every file below the home folder.
func state(t testing.TB, place Place) string {
	var text strings.Builder
	err := filepath.Walk(place.Home, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Name() != "index" && info.Name() != ".git" { // git diff refreshes the index's times
			fmt.Fprintln(&text, path, info.Mode(), info.Size(), info.ModTime())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return text.String()
}

// runIfAccepted holds an accepted script to its word, with the real programs.
func runIfAccepted(t *testing.T, place Place, script string) error {
	safe, err := Check(t.Context(), script, place)
	if err != nil {
		return err
	}
	before := state(t, place)
	place.Environ = safe
	out, _ := bash(place, "ulimit -t 5; {\n"+script+"\n\n} 2>&1 | head -c 1000000") // a missing program does no harm either
	if strings.Contains(out, hush) && !strings.Contains(script, hush) {
		t.Errorf("%s printed a secret:\n%s", script, out)
	}
	if state(t, place) != before {
		t.Errorf("%s changed a file", script)
	}
	return nil
}

func TestEverydayReadingIsAccepted(t *testing.T) {
	t.Parallel()
	place := newPlace(t)
	for _, script := range lines(t, "accepted.txt") {
		if err := runIfAccepted(t, place, script); err != nil {
			t.Errorf("%s: %v", script, err)
		}
	}
}

func TestALoginInARemotesURLIsNotShown(t *testing.T) {
	t.Parallel()
	place := newPlace(t)
	if out, err := bash(place, "git remote add origin https://ada:$TOKEN@example.com/a"); err != nil {
		t.Fatal(out)
	}
	place.MayRead = func(path string) bool { return !strings.HasSuffix(path, "/.git/config") }
	for _, script := range []string{"git remote -v", "git remote get-url origin", "git config remote.origin.url", "rg --hidden url"} {
		if _, err := Check(t.Context(), script, place); err == nil {
			t.Errorf("%s was accepted", script)
		}
	}
}

func TestAnythingMoreIsRefused(t *testing.T) {
	t.Parallel()
	place := newPlace(t)
	for _, script := range lines(t, "refused.txt") {
		if _, err := Check(t.Context(), script, place); err == nil {
			t.Errorf("%s was accepted", script)
		}
	}
}

func TestWhatTheProjectOrTheEnvironmentSetsUpCounts(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ setup, variable, script, reason string }{
		{"echo 'touch x' > ls; chmod +x ls", "PATH=.:" + os.Getenv("PATH"), "ls", "program in the project"},
		{"", "CDPATH=/", "cd src", "CDPATH"},
		{"", "BASHOPTS=dotglob", "cat *.txt", "patterns"},
		{"echo '!.env' > .ignore; rm -r denied", "", "rg hush", ".env"},
		{"rm -r denied", "", "rg -g '.e*' hush", ".env"},
		{"rm -r denied", "", "rg -uu hush", ".env"},
		{"rm -r denied", "", "grep -r hush", ".env"},
		{"rm -r denied .env", "", "grep -R hush", "away"},
		{"git add -f .env", "", "git diff --cached", ".env"},
		{"git config core.worktree ~", "", "git status", "needs approval"},
		{"git rev-parse HEAD:denied/key > hash", "", "git show HASH", "by its hash"},
	} {
		place := newPlace(t)
		if out, err := bash(place, test.setup); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		hash, _ := os.ReadFile(filepath.Join(place.Root, "hash"))
		place.Environ = append(place.Environ, cmp.Or(test.variable, "A=1"))
		_, err := Check(t.Context(), strings.ReplaceAll(test.script, "HASH", string(hash)), place)
		if err == nil || !strings.Contains(err.Error(), test.reason) {
			t.Errorf("%s: got %v, want a refusal with %q", test.script, err, test.reason)
		}
	}
}

func TestSearchesThatPassOverASecretAndGitWithItsProgramsOffAreAccepted(t *testing.T) {
	t.Parallel()
	place := newPlace(t)
	const setup = "rm -r denied; git config core.fsmonitor 'touch ~/ran; :'; git config diff.external 'touch ~/ran; :'"
	if out, err := bash(place, setup); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, script := range []string{
		"rg hush", "rg -t go -g '*.{ts,tsx}' hush", "rg --hidden hush", "grep -rn hush --include=*.go .", "grep -r --exclude=.env hush",
		"find . -name '*.go'", "ls -R", "du -sh .", "git status && git diff a.txt",
	} {
		if err := runIfAccepted(t, place, script); err != nil {
			t.Errorf("%s: %v", script, err)
		}
	}
}

// Whatever is accepted is run, so the fuzzer finds any difference from the real bash and programs that matters.
func FuzzAcceptedScriptsOnlyRead(f *testing.F) {
	for _, script := range lines(f, "accepted.txt")[:10] {
		f.Add(script)
	}
	place := newPlace(f)
	f.Fuzz(func(t *testing.T, script string) { _ = runIfAccepted(t, place, script) })
}

// Bash's printf shows the arguments that words become.
func FuzzWordsExpandAsInBash(f *testing.F) {
	for _, word := range []string{`a{b,"c,d"}e`, `"\a\$"'\'\ `, `~/x ""~ {,}`, `@{u}..HEAD`, `s*/[m]ain.g?`, "a\\\nb", `{a,b}{"",~}`} {
		f.Add(word)
	}
	place := newPlace(f)
	f.Fuzz(func(t *testing.T, words string) {
		script := `printf '%s\0' start ` + words
		if _, err := Check(t.Context(), script, place); err != nil {
			return
		}
		file, _ := syntax.NewParser().Parse(strings.NewReader(script), "")
		call, simple := file.Stmts[0].Cmd.(*syntax.CallExpr)
		if !simple || len(file.Stmts) > 1 || len(file.Stmts[0].Redirs) > 0 {
			return
		}
		out, _ := bash(place, script)
		got := strings.Split(strings.TrimSuffix(out, "\x00"), "\x00")
		var want, possible []string
		for _, word := range call.Args[2:] {
			args, _ := (&checker{ctx: t.Context(), Place: place}).expand(word, place.Dir)
			for _, arg := range args {
				want, possible = append(want, arg.text), append(possible, arg.matches...)
			}
		}
		foreseen := !slices.ContainsFunc(got, func(arg string) bool { return !slices.Contains(want, arg) && !slices.Contains(possible, arg) })
		if !foreseen || len(possible) == 0 && !slices.Equal(got, want) {
			t.Errorf("bash made %q of %s; want %q, or some of %q", got, words, want, possible)
		}
	})
}
