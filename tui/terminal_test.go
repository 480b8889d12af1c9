//go:build unix

package tui_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"github.com/charmbracelet/x/term"
	"github.com/creack/pty"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/tui"
)

// terminal is the far side of a pseudo-terminal in which the interface runs. It answers no query.
type terminal struct {
	t         *testing.T
	keys, tty *os.File
	before    *term.State
	done      chan error

	mu     sync.Mutex
	output []byte
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openTerminal(t *testing.T) *terminal {
	keys, tty, err := pty.Open()
	check(t, err)
	t.Cleanup(func() { tty.Close(); keys.Close() })
	check(t, pty.Setsize(keys, &pty.Winsize{Rows: 24, Cols: 80}))
	x := &terminal{t: t, keys: keys, tty: tty, done: make(chan error, 1)}
	x.before, err = term.GetState(tty.Fd())
	check(t, err)
	go func() {
		for buffer := make([]byte, 4096); ; {
			n, err := keys.Read(buffer)
			if err != nil {
				return
			}
			x.mu.Lock()
			x.output = append(x.output, buffer[:n]...)
			x.mu.Unlock()
		}
	}()
	return x
}

func openHost(t *testing.T, environ []string) *core.Host {
	p, err := project.Find(t.TempDir(), t.TempDir())
	check(t, err)
	host, err := core.Open(t.Context(), &core.Options{Project: p, Config: config.Defaults(), Environ: environ, Source: "tui", Provider: scripted.New()})
	check(t, err)
	t.Cleanup(func() { host.Close() })
	return host
}

func run(t *testing.T, environ ...string) *terminal {
	environ = append(environ, "TERM=xterm-256color", "PATH="+os.Getenv("PATH"))
	x, host := openTerminal(t), openHost(t, environ)
	host.Mount(&core.Extension{Name: "bug", Display: core.Display{Keys: []core.Keybinding{
		{Chord: "ctrl+t", Run: func(context.Context, *core.Session) (core.Output, error) { panic("on purpose") }},
	}}})
	go func() {
		_, err := tui.Run(t.Context(), func(context.Context) (*core.Session, error) { return host.NewSession(nil) }, &tui.Options{Input: x.tty, Output: x.tty, Environ: environ})
		x.done <- err
	}()
	x.see("\x1b[2J") // the renderer's own first frame
	return x
}

func (x *terminal) written() string {
	x.mu.Lock()
	defer x.mu.Unlock()
	return string(x.output)
}

func (x *terminal) see(text string) {
	x.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !strings.Contains(x.written(), text); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			x.t.Fatalf("no %q in %q", text, x.written())
		}
	}
}

func (x *terminal) press(keys string) {
	_, err := x.keys.WriteString(keys)
	check(x.t, err)
}

func TestEveryWayOutRestoresTheTerminal(t *testing.T) {
	signal := func(s syscall.Signal) func(*terminal) {
		return func(x *terminal) { check(x.t, syscall.Kill(os.Getpid(), s)) }
	}
	for name, leave := range map[string]func(*terminal){
		"command": func(x *terminal) { x.press("/quit\r") },
		"ctrl+c":  func(x *terminal) { x.press("\x03\x03") },
		"panic":   func(x *terminal) { x.press("\x14") },
		"SIGTERM": signal(syscall.SIGTERM),
		"SIGHUP":  signal(syscall.SIGHUP),
	} {
		t.Run(name, func(t *testing.T) {
			x := run(t)
			leave(x)
			x.see("\x1b[?1049l")
			if err := <-x.done; (err != nil) != (name == "panic") {
				t.Errorf("Run returned %v", err)
			}
			for _, off := range []string{"\x1b[?1049l", "\x1b[?2004l", "\x1b[?1002l", "\x1b[?1004l", "\x1b[<1u"} {
				x.see(off)
			}
			if out := x.written(); strings.LastIndex(out, "\x1b[?25l") > strings.LastIndex(out, "\x1b[?25h") {
				t.Error("the cursor is hidden")
			}
			if after, err := term.GetState(x.tty.Fd()); err != nil || !reflect.DeepEqual(after, x.before) {
				t.Errorf("the terminal is still raw: %v", err)
			}
		})
	}
}

func TestTheOutsideEditorAndNoColor(t *testing.T) {
	script := filepath.Join(t.TempDir(), "my editor")
	check(t, os.WriteFile(script, []byte(`printf '%s-edited\r\n' "$(cat "$1")" > "$1"`), 0o600))
	x := run(t, "EDITOR=sh '"+script+"'", "NO_COLOR=yes", "COLORTERM=truecolor")
	x.press("draft\x07")
	x.see("-edited")
	x.press("\x11")
	check(t, <-x.done)
	if strings.Contains(x.written(), "38;") || strings.Contains(x.written(), "48;") {
		t.Error("colours were sent")
	}
}

func TestTheFirstFrameDoesNotWaitForTheRenderer(t *testing.T) {
	x := run(t)
	x.press("\x11")
	check(t, <-x.done)
	if before, _, _ := strings.Cut(x.written(), "\x1b[2J"); !strings.Contains(before, "custom") || !strings.HasPrefix(before, "\x1b[?2004h") {
		t.Errorf("before the renderer's first frame came only %q", before)
	}
}

func TestAnEndBeforeTheRenderersFirstFrameLeavesTheScreen(t *testing.T) {
	x, host := openTerminal(t), openHost(t, nil)
	ctx, cancel := context.WithCancel(t.Context())
	_, err := tui.Run(ctx, func(context.Context) (*core.Session, error) {
		cancel()
		return host.NewSession(nil)
	}, &tui.Options{Input: x.tty, Output: x.tty, Environ: []string{"TERM=xterm"}})
	check(t, err)
	_, err = x.tty.WriteString("the shell")
	check(t, err)
	x.see("the shell")
	if strings.LastIndex(x.written(), "\x1b[?1049h") > strings.LastIndex(x.written(), "\x1b[?1049l") {
		t.Errorf("the alternate screen stays: %q", x.written())
	}
}

func TestAFileThatArrivesDuringTheTrustQuestionIsAskedAbout(t *testing.T) {
	x, root := openTerminal(t), t.TempDir()
	check(t, os.CopyFS(root, fstest.MapFS{".mcp.json": {}}))
	p, err := project.Find(root, t.TempDir())
	check(t, err)
	go func() {
		open := func(context.Context) (*core.Session, error) { return nil, errors.New("it went on") }
		_, err := tui.Run(t.Context(), open, &tui.Options{Project: p, Input: x.tty, Output: x.tty, Environ: []string{"TERM=xterm"}})
		x.done <- err
	}()
	x.see(".mcp.json")
	check(t, os.CopyFS(root, fstest.MapFS{".kcode/config.toml": {}}))
	for !strings.Contains(x.written(), "config.toml") && len(x.done) == 0 {
		x.press("y\r") // it counts once the question has stood for a moment
		time.Sleep(300 * time.Millisecond)
	}
	x.press("\x11")
	check(t, <-x.done)
	if p.Trusted() {
		t.Error("a file that was never listed is trusted")
	}
}
