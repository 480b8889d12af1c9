package app

import (
	"context"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/tui/internal/complete"
	"kcode.invalid/kcode.git/tui/internal/keymap"
)

// completion is the popup over the draft. One search runs at a time, for the newest draft.
type completion struct {
	popup *complete.Popup
	// edit numbers the drafts; popup belongs to the one numbered shown.
	edit, shown int
	// wanted says that the newest draft still needs a search, and accept that Tab waits for its result.
	wanted, searching, accept bool
	// moved says that the user chose the selected completion.
	moved bool
	// files is read once for each mention.
	files []string
}

func (c *completion) close() { *c = completion{edit: c.edit + 1, searching: c.searching} }

// complete follows an edit of the draft.
func (m *Model) complete(p *pane) {
	c, text, cursor := &m.completion, p.draft.Text(), p.draft.Cursor()
	switch {
	case complete.NamesCommand(text, cursor):
		c.close()
		c.popup, c.shown = complete.Commands(m.host.Commands(), text, cursor), c.edit
	case m.choices(text, cursor) != nil || complete.Mention(text, cursor) >= 0 || text != "" && len(m.plugins.completers) > 0:
		c.edit, c.wanted, c.moved, c.accept = c.edit+1, true, false, false
		m.searchCompletions()
	default:
		c.close()
	}
}

// choices returns what lists the arguments of the command that is being typed, or nil.
func (m *Model) choices(text string, cursor int) func(*core.Session) []core.Item {
	if complete.Argument(text, cursor) < 0 {
		return nil
	}
	command, _ := m.host.Command(text)
	return command.Choices
}

func (m *Model) searchCompletions() {
	c, p := &m.completion, m.active
	if c.searching || !c.wanted {
		return
	}
	c.searching, c.wanted = true, false
	edit, files, completers, text, cursor := c.edit, c.files, m.plugins.completers, p.draft.Text(), p.draft.Cursor()
	choices := m.choices(text, cursor)
	m.background(func() step {
		ctx := p.session.Context(m.ctx)
		popup := askCompleters(ctx, completers, text, cursor)
		if popup == nil && choices != nil {
			popup = complete.Choices(choices(p.session), text)
		}
		if complete.Mention(text, cursor) < 0 {
			files = nil
		} else if popup == nil {
			if files == nil {
				files, _ = m.host.Files(ctx) // a folder that cannot be read offers nothing
			}
			popup = complete.Files(files, text, cursor)
		}
		return func() {
			c.searching = false
			if edit == c.edit || c.wanted {
				c.files = files
			}
			if edit == c.edit {
				c.popup, c.shown = popup, edit
				if c.accept && popup != nil {
					m.acceptCompletion()
				}
			}
			m.searchCompletions()
		}
	})
}

type completer = func(ctx context.Context, text string, cursor int) ([]core.Completion, error)

func askCompleters(ctx context.Context, completers []completer, text string, cursor int) *complete.Popup {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	for _, propose := range completers {
		if list, err := propose(ctx, text, cursor); err == nil && len(list) > 0 {
			return complete.List(list)
		}
	}
	return nil
}

func (m *Model) acceptCompletion() {
	chosen := m.completion.popup.Completion()
	m.active.draft.Replace(chosen.From, chosen.To, chosen.Value)
	m.completion.close()
	if strings.HasSuffix(chosen.Value, "/") || chosen.From == 0 && strings.HasPrefix(chosen.Value, "/") {
		m.complete(m.active)
	}
}

// completionKey reports whether the popup took the key. Enter may take the selection, and still sends.
func (m *Model) completionKey(key keymap.Key) bool {
	c, text := &m.completion, m.active.draft.Text()
	current := c.popup != nil && c.shown == c.edit
	switch {
	case m.dialogs.top != nil: // which hides the popup
		return false
	case key.Action == keymap.Complete && current:
		m.acceptCompletion()
	case key.Action == keymap.Complete:
		if !c.searching {
			m.complete(m.active)
		}
		c.accept = true
	case c.popup == nil:
		return false
	case key.Action == keymap.Interrupt:
		c.close()
	case key.Action == keymap.Submit:
		_, whole := m.host.Command(text)
		if current && (c.moved || !whole && complete.NamesCommand(text, len(text)) && strings.HasPrefix(c.popup.Completion().Value, text)) {
			m.acceptCompletion()
		}
		return false
	case c.popup.Update(key.Action):
		c.moved = true
	default:
		return false
	}
	return true
}
