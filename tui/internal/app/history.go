package app

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/tui/internal/editor"
)

// history is what the user has sent in this project, oldest first.
type history struct {
	prompts []string
	// broken stops the writing of a file that could not be read or written.
	broken bool
}

func (m *Model) historyPath() string {
	return filepath.Join(m.host.Project().StateDir(), "history.jsonl")
}

func (m *Model) readHistory() {
	m.background(func() step {
		prompts, err := editor.ReadHistory(m.historyPath())
		return func() {
			m.history.prompts = slices.Compact(append(prompts, m.history.prompts...))
			m.historyFailed(err)
		}
	})
}

func (m *Model) historyFailed(err error) {
	if err != nil {
		m.history.broken = true
		m.fail(m.active, fmt.Errorf("the prompt history is not being saved: %w", err))
	}
}

func (m *Model) remember(text string) {
	h := &m.history
	if n := len(h.prompts); n > 0 && h.prompts[n-1] == text || strings.TrimSpace(text) == "" {
		return
	}
	h.prompts = append(h.prompts, text)
	if !h.broken {
		m.historyFailed(editor.AppendHistory(m.historyPath(), text))
	}
}

// keepUnsent puts a draft in the history before its pane goes away.
func (m *Model) keepUnsent(p *pane) { m.remember(p.draft.Take()) }

func (m *Model) searchHistory(p *pane) {
	var items []core.Item
	seen := map[string]bool{}
	for _, prompt := range slices.Backward(m.history.prompts) {
		if !seen[prompt] {
			items, seen[prompt] = append(items, core.Item{Label: prompt}), true
		}
	}
	m.pick("Earlier prompts", items, func(i int) { p.draft.Set(items[i].Label) })
}
