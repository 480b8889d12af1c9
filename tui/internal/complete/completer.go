package complete

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/tui/internal/editor"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/loop"
	"kcode.invalid/kcode.git/tui/internal/message"
)

// pluginTimeout is how long the plugins together have to propose completions.
const pluginTimeout = time.Second

type proposer = func(ctx context.Context, text string, cursor int) ([]core.Completion, error)

// Completer keeps a popup in step with a draft. One search runs at a time, for the newest text.
type Completer struct {
	// Popup is nil while there is nothing to complete.
	Popup *Popup

	loop    *loop.Loop
	host    *core.Host
	plugins []proposer
	session *core.Session
	draft   *editor.Editor
	// edit numbers the draft's texts; the popup belongs to the one numbered shown.
	edit, shown int
	// wanted says that the newest text still needs a search, and accepting that Tab waits for its result.
	wanted, searching, accepting bool
	// moved says that the user chose the selected completion.
	moved bool
	// files is read once for each mention.
	files []string
}

// found is the result of a search.
type found struct {
	edit  int
	popup *Popup
	files []string
}

// NewCompleter returns a completer that follows no draft yet.
func NewCompleter(l *loop.Loop, host *core.Host) *Completer {
	c := &Completer{loop: l, host: host}
	c.readPlugins()
	return c
}

func (c *Completer) readPlugins() {
	c.plugins = nil
	for _, ext := range slices.Backward(c.host.Extensions()) {
		if ext.Display.Complete != nil {
			c.plugins = append(c.plugins, ext.Display.Complete)
		}
	}
}

// Follow makes it complete another session's draft.
func (c *Completer) Follow(session *core.Session, draft *editor.Editor) {
	c.Close()
	c.session, c.draft = session, draft
}

// Close takes the popup away, and drops the result of a search that still runs.
func (c *Completer) Close() {
	c.edit++
	c.Popup, c.files = nil, nil
	c.wanted, c.accepting, c.moved = false, false, false
}

// Update handles a message.
func (c *Completer) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case message.Event:
		if msg.Kind == event.Mounted {
			c.readPlugins()
		}
	case message.SetDraft, message.DraftEdited, message.StartDraft, message.Mention:
		c.Close()
	case found:
		c.onFound(msg)
	}
}

// Applies reports whether there is something at the cursor for Tab to complete.
func (c *Completer) Applies() bool {
	text, cursor := c.draft.Text(), c.draft.Cursor()
	return c.Popup != nil || c.choices(text, cursor) != nil || Mention(text, cursor) >= 0
}

// Edited follows a change of the draft's text.
func (c *Completer) Edited() {
	text, cursor := c.draft.Text(), c.draft.Cursor()
	switch {
	case namesCommand(text, cursor):
		c.Close()
		c.Popup, c.shown = Commands(c.host.Commands(), text, cursor), c.edit
	case c.choices(text, cursor) != nil || Mention(text, cursor) >= 0 || text != "" && len(c.plugins) > 0:
		c.edit++
		c.wanted, c.moved, c.accepting = true, false, false
		c.search()
	default:
		c.Close()
	}
}

// choices returns what lists the arguments of the command that is being typed, or nil.
func (c *Completer) choices(text string, cursor int) func(*core.Session) []core.Item {
	if Argument(text, cursor) < 0 {
		return nil
	}
	command, _ := c.host.Command(text)
	return command.Choices
}

func (c *Completer) search() {
	if c.searching || !c.wanted {
		return
	}
	c.searching, c.wanted = true, false
	result, session, plugins := found{edit: c.edit, files: c.files}, c.session, c.plugins
	text, cursor := c.draft.Text(), c.draft.Cursor()
	choices := c.choices(text, cursor)
	c.loop.Go(func() tea.Msg {
		ctx := session.Context(c.loop.Context())
		result.popup = askPlugins(ctx, plugins, text, cursor)
		if result.popup == nil && choices != nil {
			result.popup = Choices(choices(session), text)
		}
		if Mention(text, cursor) < 0 {
			result.files = nil
		} else if result.popup == nil {
			if result.files == nil {
				result.files, _ = c.host.Files(ctx) // a folder that cannot be read offers nothing
			}
			result.popup = Files(result.files, text, cursor)
		}
		return result
	})
}

func (c *Completer) onFound(result found) {
	c.searching = false
	if result.edit == c.edit || c.wanted {
		c.files = result.files
	}
	if result.edit == c.edit {
		c.Popup, c.shown = result.popup, result.edit
		if c.accepting && c.Popup != nil {
			c.accept()
		}
	}
	c.search()
}

func askPlugins(ctx context.Context, plugins []proposer, text string, cursor int) *Popup {
	ctx, cancel := context.WithTimeout(ctx, pluginTimeout)
	defer cancel()
	for _, propose := range plugins {
		if list, err := propose(ctx, text, cursor); err == nil && len(list) > 0 {
			return List(list)
		}
	}
	return nil
}

// accept takes the selected completion. After a folder or a command's name, completion goes on.
func (c *Completer) accept() {
	chosen := c.Popup.Completion()
	c.draft.Replace(chosen.From, chosen.To, chosen.Value)
	c.Close()
	if strings.HasSuffix(strings.TrimSuffix(chosen.Value, `"`), "/") || chosen.From == 0 && strings.HasPrefix(chosen.Value, "/") {
		c.Edited()
	}
}

// Key reports whether the popup took a key. Enter may take the selection, and still sends.
func (c *Completer) Key(key keymap.Key) bool {
	current := c.Popup != nil && c.shown == c.edit
	switch {
	case key.Action == keymap.Complete && current:
		c.accept()
	case key.Action == keymap.Complete:
		if !c.searching {
			c.Edited()
		}
		c.accepting = true
	case c.Popup == nil:
		return false
	case key.Action == keymap.Interrupt:
		c.Close()
	case key.Action == keymap.Submit:
		if current && (c.moved || c.finishesCommand()) {
			c.accept()
		}
		return false
	case c.Popup.Update(key.Action):
		c.moved = true
	default:
		return false
	}
	return true
}

// finishesCommand reports whether the draft is the start of the selected command's name, and no command itself.
func (c *Completer) finishesCommand() bool {
	text := c.draft.Text()
	_, whole := c.host.Command(text)
	return !whole && namesCommand(text, len(text)) && strings.HasPrefix(c.Popup.Completion().Value, text)
}
