// Package hosttest opens a host in a scratch home and project, against a scripted model.
package hosttest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/project"
)

// Fixture is a host, one session, and what they have said. It also plays the user.
type Fixture struct {
	*core.Host
	Session *core.Session
	Model   *scripted.Provider
	// Root is the project, and Home the user's home directory.
	Root, Home string
	// Settings is used by the next [Fixture.Reopen].
	Settings *config.Config

	t      testing.TB
	mu     sync.Mutex
	events []event.Event
}

// New returns a fixture in bypass mode, whose model plays steps.
func New(t testing.TB, steps ...scripted.Step) *Fixture {
	r := &Fixture{t: t, Root: tempDir(t), Home: tempDir(t), Model: scripted.New(steps...), Settings: config.Defaults()}
	r.Settings.Permissions.Mode = "bypass"
	r.Reopen()
	return r
}

func tempDir(t testing.TB) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// Must fails the test on an error.
func (r *Fixture) Must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// Another opens a further host on the same folders, as a second process would.
func (r *Fixture) Another() *core.Host {
	p, err := project.Find(r.Root, r.Home)
	r.Must(err)
	// Nothing can listen on port 0, so a search for local models meets no server of this machine's.
	environ := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.Home, "OLLAMA_HOST=127.0.0.1:0"}
	host, err := core.Open(r.t.Context(), &core.Options{Project: p, Config: r.Settings, Provider: r.Model, Environ: environ})
	r.Must(err)
	r.t.Cleanup(func() { host.Close() })
	return host
}

// Reopen closes the host and opens a new one, in the latest session or a new one. It forgets the events.
func (r *Fixture) Reopen() {
	r.t.Helper()
	if r.Host != nil {
		r.Must(r.Close())
	}
	r.Host, r.events = r.Another(), nil
	r.Listen(func(e event.Event) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.events = append(r.events, e)
	})
	var err error
	r.Session, err = r.Active()
	r.Must(err)
}

// Try submits a line.
func (r *Fixture) Try(line string) (*core.Result, error) {
	return r.Session.Submit(r.t.Context(), core.Input{Text: line})
}

// Say submits a line that must succeed.
func (r *Fixture) Say(line string) *core.Result {
	r.t.Helper()
	result, err := r.Try(line)
	r.Must(err)
	return result
}

// Write makes a file, in the project unless the path is absolute.
func (r *Fixture) Write(path, content string) string {
	r.t.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.Root, path)
	}
	r.Must(os.MkdirAll(filepath.Dir(path), 0o777))
	r.Must(os.WriteFile(path, []byte(content), 0o666))
	return path
}

// Git runs git in the project, or in the folder that -C names, and returns what it printed.
func (r *Fixture) Git(args ...string) string {
	r.t.Helper()
	settings := []string{"-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "gc.auto=0", "-c", "protocol.file.allow=always"}
	cmd := exec.Command("git", append(settings, args...)...)
	cmd.Dir, cmd.Env = r.Root, []string{"HOME=" + r.Home, "PATH=" + os.Getenv("PATH")}
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// Commit commits all of the project, which it first makes a repository if need be.
func (r *Fixture) Commit() {
	r.t.Helper()
	r.Git("init", "-q")
	r.Git("add", "-A")
	r.Git("commit", "-q", "--allow-empty", "-m", "work")
}

// Read returns a project file, or "(missing)".
func (r *Fixture) Read(path string) string {
	data, err := os.ReadFile(filepath.Join(r.Root, path))
	if err != nil {
		return "(missing)"
	}
	return string(data)
}

// Seen returns the events of one kind so far.
func (r *Fixture) Seen(kind string) []event.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.events), func(e event.Event) bool { return e.Kind != kind })
}

// Warnings returns the warnings so far, one a line.
func (r *Fixture) Warnings() string {
	var lines []string
	for _, e := range r.Seen(event.Warning) {
		lines = append(lines, e.Fields().String("message"))
	}
	return strings.Join(lines, "\n")
}

// Last returns the latest request.
func (r *Fixture) Last() model.Request {
	requests := r.Model.Requests()
	return requests[len(requests)-1]
}

// Sent returns the text of the latest request's messages, one a line.
func (r *Fixture) Sent() string {
	var lines []string
	for _, m := range r.Last().Messages {
		lines = append(lines, m.Text())
	}
	return strings.Join(lines, "\n")
}

// Has fails the test unless text holds each part, in order. A part that starts with "!" must be absent.
func (r *Fixture) Has(text string, parts ...string) {
	r.t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if absent, ok := strings.CutPrefix(part, "!"); ok {
			if strings.Contains(text, absent) {
				r.t.Fatalf("%q should not be in:\n%s", absent, text)
			}
		} else if _, rest, found = strings.Cut(rest, part); !found {
			r.t.Fatalf("%q is missing, or out of order, in:\n%s", part, text)
		}
	}
}

// Person is a [core.UI] that gives the same answers every time, and notes the questions.
type Person struct {
	Verdict core.Verdict
	// Answers are used up in order; after them, dialogs are cancelled.
	Answers   []core.Answer
	Approvals []core.Approval
	Dialogs   []core.Dialog
	mu        sync.Mutex
}

// Approve implements [core.UI].
func (p *Person) Approve(_ context.Context, a core.Approval) (core.Verdict, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.Approvals = append(p.Approvals, a)
	return p.Verdict, nil
}

// Ask implements [core.UI].
func (p *Person) Ask(_ context.Context, d core.Dialog) (core.Answer, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.Dialogs = append(p.Dialogs, d); len(p.Dialogs) > len(p.Answers) {
		return core.Answer{}, core.ErrCancelled
	}
	return p.Answers[len(p.Dialogs)-1], nil
}
