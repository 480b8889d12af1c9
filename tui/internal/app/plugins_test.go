package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/tui/internal/golden"
)

func TestPluginsDraw(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.host.Mount(&core.Extension{Name: "plugin:deco", Display: core.Display{
		Status: map[string]string{"b": "second", "a": "first"},
		Header: func(_ context.Context, width int) ([][]core.Span, error) {
			return [][]core.Span{{{Text: fmt.Sprint("wide\x1b[2J ", width), FG: "cyan", Bold: true}}}, nil
		},
		Footer: func(context.Context, int) ([][]core.Span, error) { return nil, errors.New("broken") },
		Renderers: map[string]func(context.Context, map[string]any, int) ([][]core.Span, error){
			"deco:card": func(_ context.Context, block map[string]any, _ int) ([][]core.Span, error) {
				return [][]core.Span{{{Text: fmt.Sprintf("[ %v ]", block["text"]), BG: "#102030"}}}, nil
			},
			"custom": func(context.Context, map[string]any, int) ([][]core.Span, error) { return nil, errors.New("oops") },
		},
	}})
	for _, kind := range []string{"deco:card", "core.hidden", "other"} {
		_, err := s.tabs.Active.Session.AppendCustom(kind, []byte(`{"title":"Hello"}`))
		must(t, err)
	}
	s.see("[ Hello ]")
	s.see("oops")
	s.see("wide 78")
	lines, _ := s.frame()
	golden.Check(t, "plugins", lines)
	s.host.Unmount("plugin:deco")
	s.see("❯ deco:card")
	s.see("kcode")
}

func TestPluginKeysAndCompletions(t *testing.T) {
	t.Parallel()
	s := start(t)
	pick := func(ctx context.Context, _ *core.Session) (core.Output, error) {
		answer, err := s.host.Ask(ctx, core.Dialog{Kind: core.Select, From: "plugin:keys", Title: "Pick", Items: []core.Item{{Label: "a"}, {Label: "b"}}})
		return core.Output{Text: fmt.Sprint("picked ", answer.Index)}, err
	}
	s.host.Mount(&core.Extension{Name: "plugin:keys", Display: core.Display{
		Keys: []core.Keybinding{{Chord: "ctrl+l", Run: pick}, {Chord: "ctrl+q", Run: pick}},
		Complete: func(_ context.Context, text string, cursor int) ([]core.Completion, error) {
			if !strings.HasSuffix(text, ":t") {
				return nil, nil
			}
			return []core.Completion{{Value: "🎉", Label: ":tada:", From: cursor - 2, To: 999}}, nil
		},
	}})
	s.see("it takes ctrl+l from select_model")
	s.see("a plugin cannot take it")
	s.press("<ctrl+l>")
	s.armed()
	s.press("<down><enter>")
	s.see("picked 1")
	s.press("yay :t")
	s.see(":tada:")
	s.press("<tab>")
	s.wantDraft("yay 🎉")
}

func TestKeyWatchers(t *testing.T) {
	t.Parallel()
	s := start(t)
	var seen atomic.Int32
	s.host.Mount(&core.Extension{Name: "plugin:watch", Display: core.Display{Status: map[string]string{"": "watching"}, Key: func(_ context.Context, chord string) (bool, error) {
		seen.Add(1)
		if chord == "z" {
			<-t.Context().Done() // a watcher that hangs must not cost the key
		}
		return chord == "x", nil
	}}})
	s.until("the watcher", func() bool { return slices.Contains(s.drawings.StatusItems(), "watching") })
	s.pluginKeys.Timeout = time.Hour
	s.press("axbc")
	s.see("❯ abc")
	s.pluginKeys.Timeout = time.Millisecond
	s.press("z")
	s.see("❯ abcz")
	s.until("the watcher to have the key", func() bool { return seen.Load() == 5 })

	secret := make(chan string, 1)
	go func() {
		answer, _ := s.host.Ask(t.Context(), core.Dialog{Kind: core.Secret})
		secret <- answer.Text
	}()
	s.armed()
	s.press("xkey<enter>")
	if got := <-secret; got != "xkey" || seen.Load() != 5 {
		t.Errorf("the secret is %q, and the watcher saw %d keys", got, seen.Load())
	}
}

func TestACommandsArgumentIsCompleted(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.press("/them<tab>")
	s.see("wingman-high-contrast")
	s.press("ligh<tab>")
	s.until("the completion", func() bool { return s.tabs.Active.Draft.Text() == "/theme wingman-light" })
	s.press("<ctrl+u>/theme term")
	s.see("❯ terminal")
	s.press("<enter>") // sends what was typed
	s.see(`no theme is called "term"`)
	s.press("/theme wingman-")
	s.see("❯ wingman-dark")
	s.press("<down><enter>")
	s.see("Theme: wingman-light")
}
