package automation

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/project"
)

// world is a project with a scripted model, in which several hosts can run.
type world struct {
	*hosttest.Fixture
	t testing.TB
}

// newWorld writes the user's settings. Hooks are given as their keys, with "; " between lines.
func newWorld(t testing.TB, hooks ...string) *world {
	w := &world{hosttest.New(t), t}
	w.Must(w.Close())
	w.Write(filepath.Join(w.Home, ".kcode", "config.toml"), "[permissions]\nmode = \"bypass\"\n"+hooksText(hooks...))
	return w
}

func hooksText(hooks ...string) (text string) {
	for _, h := range hooks {
		text += "[[hooks]]\n" + strings.ReplaceAll(h, "; ", "\n") + "\n"
	}
	return text
}

// process is one host of a world.
type process struct {
	*Service
	*core.Host
	w      *world
	mu     sync.Mutex
	events []event.Event
}

// run opens a host that has no socket, as `kcode -p` does.
func (w *world) run() *process {
	p, err := project.Find(w.Root, w.Home)
	w.Must(err)
	load := func() (*config.Config, error) {
		cfg, _, err := config.Load(p, nil)
		return cfg, err
	}
	host, err := core.Open(context.Background(), &core.Options{Project: p, Reconfigure: load, Provider: w.Model, Environ: w.Environ()})
	w.Must(err)
	w.t.Cleanup(func() { host.Close() })
	started := &process{Host: host, w: w}
	host.Listen(func(e event.Event) {
		started.mu.Lock()
		defer started.mu.Unlock()
		started.events = append(started.events, e)
	})
	started.Service = Attach(host)
	return started
}

func (w *world) daemon() *process { return w.run().serve() }

func (p *process) serve() *process {
	ready, ended := make(chan Status, 1), make(chan error, 1)
	go func() {
		err := p.Serve(context.Background(), func(s Status) { ready <- s })
		p.Close()
		ended <- err
	}()
	select {
	case <-ready:
	case err := <-ended:
		p.w.t.Fatalf("the daemon ended: %v", err)
	}
	return p
}

// frontEnd opens a host with a person at it, who refuses every call.
func (w *world) frontEnd(title string) (*process, *core.Session) {
	p := w.run()
	s, err := p.NewSession(&core.SessionOptions{Title: title})
	w.Must(err)
	p.SetActive(s)
	p.SetUI(&hosttest.Person{})
	p.Service.Listen()
	<-p.server.Load().ready
	return p, s
}

func (w *world) send(name, text string) {
	w.t.Helper()
	_, err := Send(w.t.Context(), w.Project(), Trigger{Name: name, Text: text})
	w.Must(err)
}

func (w *world) until(what string, met func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(time.Minute); !met(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("waited in vain for %s", what)
		}
	}
}

// prompts returns the newest message of each request.
func (w *world) prompts() (texts []string) {
	for _, r := range w.Model.Requests() {
		if text := r.Messages[len(r.Messages)-1].Text(); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

func (w *world) awaitPrompts(n int) string {
	w.t.Helper()
	w.until("the model to be asked", func() bool { return len(w.prompts()) >= n })
	return strings.Join(w.prompts(), "\n")
}

// gate is a step that answers once open is called.
func (w *world) gate() (open func()) {
	opened := make(chan struct{})
	w.Model.Add(scripted.Func(func(*model.Request) scripted.Step {
		select {
		case <-opened:
		case <-w.t.Context().Done():
		}
		return scripted.Say("late")
	}))
	return func() { close(opened) }
}

// seen returns one field of each event of a kind.
func (p *process) seen(kind, field string) (values []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, e := range p.events {
		if e.Kind == kind {
			values = append(values, e.Fields().String(field))
		}
	}
	return values
}

func (p *process) warnings() string { return strings.Join(p.seen(event.Warning, "message"), "\n") }

// finishes waits for as many firings as are named, and checks their outcomes in any order.
func (p *process) finishes(want ...string) {
	p.w.t.Helper()
	p.w.until("the hooks to finish", func() bool { return len(p.seen(event.HookFinished, "outcome")) >= len(want) })
	p.w.Must(p.Wait(p.w.t.Context()))
	got := p.seen(event.HookFinished, "outcome")
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		p.w.t.Fatalf("outcomes %q, want %q\n%s", got, want, p.warnings())
	}
}

func (p *process) say(line string) *core.Result {
	p.w.t.Helper()
	s, err := p.Active()
	p.w.Must(err)
	result, err := s.Submit(p.w.t.Context(), core.Input{Text: line})
	p.w.Must(err)
	return result
}
