// Package history keeps what the user has sent in a project, across runs.
package history

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/tui/internal/dialog"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/loop"
	"kcode.invalid/kcode.git/tui/internal/message"
)

// History is the earlier prompts and commands.
type History struct {
	// Prompts is oldest first.
	Prompts []string

	loop *loop.Loop
	host *core.Host
	keys *keymap.Map
	path string
	// broken stops the writing of a file that could not be read or written.
	broken bool
}

// fileRead is the content of the history file.
type fileRead struct {
	prompts []string
	err     error
}

// New starts to read the project's history.
func New(l *loop.Loop, host *core.Host, keys *keymap.Map) *History {
	h := &History{loop: l, host: host, keys: keys, path: filepath.Join(host.Project().StateDir(), "history.jsonl")}
	l.Go(func() tea.Msg {
		prompts, err := readFile(h.path)
		return fileRead{prompts, err}
	})
	return h
}

// Update handles a message.
func (h *History) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case fileRead:
		h.Prompts = slices.Compact(append(msg.prompts, h.Prompts...))
		h.check(msg.err)
	case message.Remember:
		h.add(msg)
	}
}

func (h *History) check(err error) {
	if err != nil {
		h.broken = true
		h.loop.Send(message.Failure{Err: fmt.Errorf("the prompt history is not being saved: %w", err)})
	}
}

// add keeps text out of the file if a plugin might have taken something out of it. It can still be recalled in this run.
func (h *History) add(msg message.Remember) {
	if n := len(h.Prompts); n > 0 && h.Prompts[n-1] == msg.Text || strings.TrimSpace(msg.Text) == "" {
		return
	}
	h.Prompts = append(h.Prompts, msg.Text)
	rewrites := func(ext *core.Extension) bool { return !ext.Builtin && ext.Hooks.Input != nil }
	if h.broken || msg.Unscreened && slices.ContainsFunc(h.host.Extensions(), rewrites) {
		return
	}
	h.check(appendFile(h.path, msg.Text))
}

// Search opens a picker whose choice becomes the draft.
func (h *History) Search() {
	var items []core.Item
	var chosen []tea.Msg
	seen := map[string]bool{}
	for _, prompt := range slices.Backward(h.Prompts) {
		if !seen[prompt] {
			seen[prompt] = true
			items = append(items, core.Item{Label: prompt})
			chosen = append(chosen, message.SetDraft{Text: prompt})
		}
	}
	h.loop.Send(message.Open{Dialog: dialog.NewPicker(dialog.Frame{Keys: h.keys, Title: "Earlier prompts"}, items, 0), Chosen: chosen})
}
