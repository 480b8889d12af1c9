package app

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/tui/internal/golden"
)

// screen runs a model against a real host, in place of Bubble Tea's loop. Messages are handled only while a
// test waits, so no timer can fire between two keys of one script.
type screen struct {
	*Model
	t      testing.TB
	script *scripted.Provider
	msgs   chan tea.Msg
	// sent holds the messages meant for Bubble Tea itself.
	sent []tea.Msg
}

func openHost(t testing.TB, script *scripted.Provider, configure func(*config.Config)) *core.Host {
	home := t.TempDir()
	dir := filepath.Join(home, "app")
	must(t, os.Mkdir(dir, 0o700))
	p, err := project.Find(dir, home)
	must(t, err)
	cfg := config.Defaults()
	opts := &core.Options{Project: p, Config: cfg, Source: "tui", Environ: []string{"PATH=" + os.Getenv("PATH"), "OLLAMA_HOST=127.0.0.1:0"}}
	if script != nil {
		cfg.DefaultModel, opts.Provider = "scripted", script
	}
	if configure != nil {
		configure(cfg)
	}
	host, err := core.Open(context.Background(), opts)
	must(t, err)
	t.Cleanup(func() { must(t, host.Close()) })
	return host
}

func start(t testing.TB, steps ...scripted.Step) *screen {
	script := scripted.New(steps...)
	return attach(t, openHost(t, script, nil), script)
}

func attach(t testing.TB, host *core.Host, script *scripted.Provider) *screen {
	session, err := host.Active()
	must(t, err)
	s := &screen{Model: New(t.Context(), session, Terminal{colorprofile.TrueColor, 80, 24}), t: t, script: script, msgs: make(chan tea.Msg)}
	s.Start("")
	s.launch(s.Init())
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *screen) launch(cmd tea.Cmd) {
	if cmd != nil {
		go func() {
			select {
			case s.msgs <- cmd():
			case <-s.loop.Context().Done():
			}
		}()
	}
}

func (s *screen) deliver(msg tea.Msg) {
	switch msg := msg.(type) {
	case nil:
	case tea.BatchMsg:
		for _, cmd := range msg {
			s.launch(cmd)
		}
	case tea.QuitMsg, tea.RawMsg:
		s.sent = append(s.sent, msg)
	default:
		_, cmd := s.Update(msg)
		s.launch(cmd)
		s.View()
	}
}

func (s *screen) press(script string) {
	for _, key := range golden.Keys(script) {
		s.deliver(key)
	}
}

func (s *screen) text() string {
	lines, _ := s.frame()
	return golden.Text(lines)
}

func (s *screen) until(what string, done func() bool) {
	s.t.Helper()
	for deadline := time.After(30 * time.Second); !done(); {
		select {
		case msg := <-s.msgs:
			s.deliver(msg)
		case <-time.After(20 * time.Millisecond):
		case <-deadline:
			s.t.Fatalf("waited in vain for %s:\n%s", what, s.text())
		}
	}
}

func (s *screen) see(text string) {
	s.t.Helper()
	s.until(text, func() bool { return strings.Contains(s.text(), text) })
}

func (s *screen) idle() {
	s.t.Helper()
	s.until("an idle session", func() bool { p := s.tabs.Active; return !p.Working() && p.Current() })
}

func (s *screen) armed() {
	s.t.Helper()
	s.until("a dialog that takes keys", s.modals.Ready)
}

// answer presses a letter at an approval, and Enter to cut the pause after it short.
func (s *screen) answer(letter string) {
	s.t.Helper()
	s.armed()
	s.press(letter + "<enter>")
}

// run handles messages for a while, for a test that something does not happen.
func (s *screen) run(length time.Duration) {
	end := time.Now().Add(length)
	s.until("the time to pass", func() bool { return time.Now().After(end) })
}

func (s *screen) read(path string) string {
	data, _ := os.ReadFile(filepath.Join(s.host.Project().Root, path)) // a missing file is empty
	return string(data)
}

func (s *screen) wantDraft(want string) {
	s.t.Helper()
	if got := s.tabs.Active.Draft.Text(); got != want {
		s.t.Errorf("the draft is %q, want %q", got, want)
	}
}

// said returns the user's messages in the model's nth request.
func (s *screen) said(n int) (texts []string) {
	s.t.Helper()
	s.until("a request", func() bool { return len(s.script.Requests()) > n })
	for _, message := range s.script.Requests()[n].Messages {
		if message.Role == "user" {
			texts = append(texts, message.Blocks[0].Text)
		}
	}
	return texts
}

func (s *screen) write(path, text string) string {
	path = filepath.Join(s.host.Project().Root, path)
	must(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(s.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
