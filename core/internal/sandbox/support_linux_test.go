//go:build amd64 || arm64

package sandbox

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/internal/landlock"
	"kcode.invalid/kcode.git/core/internal/proc"
	"kcode.invalid/kcode.git/core/permission"
)

func TestMain(m *testing.M) {
	Main()
	if name := os.Getenv("SANDBOX_TEST_HELPER"); name != "" {
		os.Exit(runHelper(name, os.Args[1:]))
	}
	os.Exit(m.Run())
}

// world is a project and a home of their own, with a sandbox for them.
type world struct {
	testing.TB
	// base holds home and root.
	base, home, root string
	box              *Sandbox
	env              []string

	mu     sync.Mutex
	mode   permission.Mode
	engine access.Engine
	// answer is the user's. Nil is nobody.
	answer  func(Request) error
	asked   []string
	changes []string
	// keep, if set, takes undo's place.
	keep func(path string) error
}

// skipUnless skips the test, which in CI is a failure.
func skipUnless(t testing.TB, ok bool, why any) {
	t.Helper()
	if !ok && os.Getenv("CI") == "true" {
		t.Fatal(why)
	}
	if !ok {
		t.Skip(why)
	}
}

func (w *world) need(programs ...string) {
	w.Helper()
	for _, program := range programs {
		_, err := exec.LookPath(program)
		skipUnless(w, err == nil, err)
	}
}

func newWorld(t testing.TB) *world {
	status := Probe()
	skipUnless(t, status.Available, status.Reason)
	base, err := os.MkdirTemp("", "w") // t.TempDir would be too long for sockets
	if err == nil {
		base, err = filepath.EvalSymlinks(base)
	}
	w := &world{TB: t, base: base, home: base + "/home", root: base + "/my project", box: &Sandbox{}, mode: permission.AcceptEdits}
	w.check(err)
	t.Cleanup(func() {
		w.box.Close()
		removeUnused(base)
	})
	w.check(errors.Join(os.Mkdir(w.home, 0o755), os.Mkdir(w.root, 0o755)))
	self, err := os.Executable()
	w.check(err)
	w.env = []string{
		"HOME=" + w.home, "PATH=" + os.Getenv("PATH"), "LC_ALL=C", "BASE=" + base, "SELF=" + self, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com",
		"GORACE=atexit_sleep_ms=0",
	}
	w.engine = access.Engine{UserHome: w.home, Environ: w.env, KeyFiles: []string{w.home + "/.kcode/credentials.toml"}}
	return w
}

// onEachKernel runs a test with all that this kernel has, and with what the oldest supported one has.
func onEachKernel(t *testing.T, test func(w *world)) {
	t.Parallel()
	for name, version := range map[string]int{"newest": 0, "oldest": landlock.Refer} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.box.enforcer.version = version
			test(w)
		})
	}
}

// repository makes the project one, with a.txt committed and build/, .env and *.db ignored.
func (w *world) repository() *world {
	w.write(".gitignore", "build/\n.env\n*.db\n")
	w.write("a.txt", "one\n")
	w.outside("git init -q -b trunk && git add -A && git commit -qm first")
	return w
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(w.home, rest)
	}
	return filepath.Join(w.root, name)
}

func (w *world) write(name, text string) {
	w.Helper()
	w.check(os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	w.check(os.WriteFile(w.path(name), []byte(text), 0o644))
}

// holds checks a file's text. "(none)" stands for a file that does not exist.
func (w *world) holds(name, want string) {
	w.Helper()
	text, err := os.ReadFile(w.path(name))
	if os.IsNotExist(err) {
		text = []byte("(none)")
	}
	if string(text) != want {
		w.Errorf("%s holds %q, want %q", name, text, want)
	}
}

func (w *world) rules(texts ...string) access.Rules {
	rules, err := access.ParseRules(texts)
	w.check(err)
	return rules
}

// helperPrelude lets a script call this program's helpers.
const helperPrelude = `helper() { h=$1; shift; SANDBOX_TEST_HELPER=$h "$SELF" "$@"; }` + "\n"

func (w *world) command(script string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", "-c", helperPrelude+script)
	cmd.Dir, cmd.Env = w.root, w.env
	return cmd
}

// outside runs a script with no sandbox.
func (w *world) outside(script string) string {
	w.Helper()
	out, err := w.command(script).CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (w *world) profile() Profile {
	note := func(change string) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.changes = append(w.changes, strings.ReplaceAll(change, w.root+"/", ""))
	}
	keep, answer := w.keep, w.answer
	profile := Profile{
		Root: w.root, Build: true,
		Permissions: func() (access.Engine, permission.Mode) {
			w.mu.Lock()
			defer w.mu.Unlock()
			return w.engine, w.mode
		},
		BeforeChange: func(path string) error {
			note(path)
			defer w.synchronise()
			if keep != nil {
				return keep(path)
			}
			return nil
		},
		BeforeMove: func(from, to string) error {
			note(from + " -> " + to)
			return nil
		},
	}
	if answer != nil {
		profile.Ask = func(_ context.Context, request Request) error {
			w.mu.Lock()
			w.asked = append(w.asked, request.Deed)
			w.mu.Unlock()
			defer w.synchronise()
			return answer(request)
		}
	}
	return profile
}

// synchronise shows the race detector an order that it cannot see, as it passes through another process:
// what the gate did for a script's calls came before the script's exit. Both sides call it.
func (w *world) synchronise() {
	w.mu.Lock()
	defer w.mu.Unlock()
}

func yes(Request) error { return nil }
func no(Request) error  { return errors.New("no") }

// running is a confined script.
type running struct {
	*Run
	*proc.Group
	w  *world
	mu sync.Mutex
	// output is both of its streams.
	output bytes.Buffer
}

func (r *running) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.output.Write(p)
}

func (r *running) text() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.output.String()
}

func (w *world) start(script string) *running {
	w.Helper()
	return w.startWith(w.profile(), script)
}

func (w *world) startWith(profile Profile, script string) *running {
	w.Helper()
	run, err := w.box.Prepare(profile, w.env)
	w.check(err)
	return w.launch(run, script)
}

func (w *world) launch(run *Run, script string) *running {
	w.Helper()
	r := &running{Run: run, w: w}
	cmd := w.command(script)
	cmd.Stdout, cmd.Stderr = r, r
	group, err := run.Start(cmd)
	w.check(err)
	r.Group = group
	w.Cleanup(r.Stop)
	return r
}

// await waits for the script to print some text.
func (r *running) await(text string) {
	r.w.Helper()
	for deadline := time.Now().Add(time.Minute); !strings.Contains(r.text(), text); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.w.Fatalf("no %q in %q", text, r.text())
		}
	}
}

// outcome is how a script ended.
type outcome struct {
	code     int
	text     string
	refusals []Refusal
}

func (r *running) wait() outcome {
	code := r.Status().Code
	r.Stop()
	ended := outcome{code, r.text(), r.TakeRefusals()}
	r.w.synchronise()
	return ended
}

func (w *world) run(script string) outcome {
	w.Helper()
	return w.start(script).wait()
}

// works runs a script that must succeed and be refused nothing that matters.
func (w *world) works(script string) string {
	w.Helper()
	o := w.run("set -e\n" + script)
	if o.code != 0 || slices.ContainsFunc(o.refusals, func(r Refusal) bool { return r.Weight > Aside }) {
		w.Errorf("%s\nended with %d, refused %v:\n%s", script, o.code, o.refusals, o.text)
	}
	return o.text
}

// refuses runs a script that must fail, with a refusal that holds some text.
func (w *world) refuses(script, text string) outcome {
	w.Helper()
	o := w.run(script)
	if o.code == 0 || !slices.ContainsFunc(o.refusals, func(r Refusal) bool { return strings.Contains(r.String(), text) }) {
		w.Errorf("%s\nended with %d, refused %v, want %q:\n%s", script, o.code, o.refusals, text, o.text)
	}
	return o
}

// fails runs a script that must fail, whatever the refusal.
func (w *world) fails(script string) string {
	w.Helper()
	o := w.run(script)
	if o.code == 0 {
		w.Errorf("%s\nsucceeded:\n%s", script, o.text)
	}
	return o.text
}

// took checks a list, and empties it.
func (w *world) took(list *[]string, want ...string) {
	w.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if got := slices.Compact(*list); !slices.Equal(got, want) {
		w.Errorf("got %q, want %q", got, want)
	}
	*list = nil
}
