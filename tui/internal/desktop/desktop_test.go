//go:build linux

package desktop

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/tui/internal/loop"
	"kcode.invalid/kcode.git/tui/internal/message"
)

// paste presses the key where xclip is a script, or is missing if that is empty, and returns what the desktop says.
func pasteClipboard(t *testing.T, xclip string, environ ...string) (d *Desktop, said tea.Msg) {
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	if xclip != "" {
		if err := os.WriteFile(filepath.Join(bin, "xclip"), []byte("#!/bin/sh\n"+xclip), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	host, err := core.Open(t.Context(), &core.Options{Config: config.Defaults(), Provider: scripted.New(), Environ: append(environ, "A=1")})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { host.Close() })
	l := loop.New(t.Context())
	nextBatch := l.Flush()
	d = New(l, host)
	d.PasteImage()
	l.Flush()()
	l.Handle(nextBatch(), func(msg tea.Msg) {
		said = msg
		d.Update(msg)
	})
	return d, said
}

func TestAPastedImageIsMentionedAndRemovedAtTheEnd(t *testing.T) {
	d, said := pasteClipboard(t, `printf '\211PNG picture'`, "DISPLAY=:none")
	mention, _ := said.(message.Mention)
	if data, err := os.ReadFile(mention.Path); err != nil || string(data) != "\x89PNG picture" {
		t.Fatalf("it said %v, and the file holds %q, %v", said, data, err)
	}
	d.Close()
	if _, err := os.Stat(mention.Path); err == nil {
		t.Error("the file stays")
	}
}

func TestAPasteWithNoImageSaysWhy(t *testing.T) {
	for _, c := range []struct{ xclip, display, want string }{
		{"echo text", ":none", "no image in the clipboard"},
		{"exit 1", ":none", "no image in the clipboard"},
		{"", ":none", "needs the program xclip"},
		{"", "", "no desktop here"},
	} {
		if _, said := pasteClipboard(t, c.xclip, "DISPLAY="+c.display); !strings.Contains(fmt.Sprint(said), c.want) {
			t.Errorf("with the xclip %q it said %v, want %q", c.xclip, said, c.want)
		}
	}
}
