//go:build unix

package tui_test

import (
	"context"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/charmbracelet/x/term"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/tui"
)

func TestACrashOnAnyGoroutineRestoresTheTerminal(t *testing.T) {
	if os.Getenv("TUI_TEST_CRASH") != "" {
		host := openHost(t, os.Environ())
		host.Mount(&core.Extension{Name: "crash", Commands: []core.Command{{Name: "crash", Run: func(context.Context, *core.Session, string) (core.Output, error) {
			go panic("on purpose")
			return core.Output{}, nil
		}}}})
		_, err := tui.Run(t.Context(), func(context.Context) (*core.Session, error) { return host.NewSession(nil) }, nil)
		t.Fatal("Run returned", err)
	}
	x := openTerminal(t)
	program := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	program.Env = []string{"TUI_TEST_CRASH=1", "TERM=xterm-256color", "PATH=" + os.Getenv("PATH"), "TMPDIR=" + t.TempDir()}
	program.Stdin, program.Stdout, program.Stderr = x.tty, x.tty, x.tty
	check(t, program.Start())
	x.see("custom")
	x.press("/crash\r")
	if program.Wait() == nil {
		t.Fatal("the program did not fail")
	}
	// The user's shell reads the modes at this moment.
	if after, err := term.GetState(x.tty.Fd()); err != nil || !reflect.DeepEqual(after, x.before) {
		t.Errorf("the terminal is still raw: %v", err)
	}
	x.see("created by")
	x.see("\x1b[?1002l")
	if _, rest, _ := strings.Cut(x.written(), "\x1b[?1049l"); !strings.Contains(rest, "panic: on purpose\r\n") || !strings.Contains(rest, "crash_test.go") {
		t.Errorf("after the screen went: %q", rest)
	}
}
