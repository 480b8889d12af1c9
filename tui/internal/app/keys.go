package app

import (
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/tui/internal/complete"
	"kcode.invalid/kcode.git/tui/internal/editor"
	"kcode.invalid/kcode.git/tui/internal/keymap"
)

const (
	// quitWindow is how soon a second Ctrl+C must follow the first.
	quitWindow = 2 * time.Second
	wheelRows  = 3
)

// input routes a key or a paste: to the top dialog, else to what has the focus.
func (m *Model) input(msg tea.Msg) {
	m.settleDialogs()
	m.active.feed.Deselect()
	switch msg := msg.(type) {
	case tea.PasteMsg:
		m.paste(msg.Content)
	case tea.KeyPressMsg:
		key := m.keys.Resolve(msg)
		m.knowsDetails = m.knowsDetails || key.Action == keymap.ToggleDetails
		switch {
		case key.Action == keymap.Quit:
			m.do(tea.Quit)
		case m.dialogs.top != nil && m.dialogKey(key):
		case m.pluginKey(key):
		case m.overview != nil:
			m.overviewKey(key)
		case m.finder != nil && m.finderKey(key):
		case m.completionKey(key):
		case m.sessionKey(key.Action, true), m.appKey(key.Action), m.active.feed.Update(key.Action):
		default:
			m.draftKey(key)
		}
	}
}

func (m *Model) paste(text string) {
	switch top := m.dialogs.top; {
	case top != nil && top.grave() == nil && !m.dialogs.guarded:
		top.Paste(text)
		return
	case top != nil:
		m.guard()
	}
	if m.finder != nil {
		m.finder.Paste(text)
		m.active.feed.Search(m.finder.Text())
		return
	}
	m.overview = nil
	draft := &m.active.draft
	before := draft.Text()[:draft.Cursor()]
	if path := droppedImage(text); path != "" && (before == "" || !strings.ContainsAny(before[:1], "!/") && strings.TrimRight(before, " \n") != before) {
		text = complete.MentionOf(path)
	}
	draft.Paste(text)
	m.completion.close()
}

// sessionKey applies an action that leads to another session, if allowed, and reports whether it did.
func (m *Model) sessionKey(action keymap.Action, allowed bool) bool {
	switch n := action.Jump(); {
	case !allowed:
		return false
	case n > len(m.panes):
		m.toast("That session is not open")
	case n > 0:
		m.show(m.panes[n-1])
	case action == keymap.NewSession:
		m.newSession()
	case action == keymap.NextSession:
		m.showNeighbour(1)
	case action == keymap.PreviousSession:
		m.showNeighbour(-1)
	case action == keymap.MissionControl:
		m.openOverview()
	default:
		return false
	}
	return true
}

// appKey applies an action that belongs to no component, and reports whether it is one.
func (m *Model) appKey(action keymap.Action) bool {
	switch p := m.active; action {
	case keymap.Interrupt:
		if p.working() {
			m.interrupt(p)
		} else {
			p.feed.Follow()
		}
	case keymap.Cancel:
		m.cancel(p)
	case keymap.CloseSession:
		m.confirmClose(p)
	case keymap.CommandPalette:
		m.openPalette()
	case keymap.Notifications:
		m.openNotices()
	case keymap.Help:
		m.openHelp()
	case keymap.SelectModel:
		m.send(p, "/model")
	case keymap.SelectEffort:
		m.send(p, "/effort")
	case keymap.CycleMode:
		m.cycleMode(p)
	case keymap.Search:
		m.finder = &editor.Editor{OneLine: true, Placeholder: "Search the transcript"}
	case keymap.CopyReply:
		m.copyReply(false)
	case keymap.HistorySearch:
		m.searchHistory(p)
	case keymap.ExternalEditor:
		m.editOutside(p)
	case keymap.Suspend:
		m.do(tea.Suspend)
	default:
		return false
	}
	return true
}

func (m *Model) cancel(p *pane) {
	switch {
	case p.draft.Text() != "":
		m.draftKey(keymap.Key{Action: keymap.ClearDraft})
	case p.working() && time.Since(m.quitAsked) > quitWindow:
		m.interrupt(p)
		fallthrough
	default:
		m.askToQuit(m.keys.Label(keymap.Cancel))
	}
}

func (m *Model) askToQuit(chord string) {
	if time.Since(m.quitAsked) <= quitWindow {
		m.do(tea.Quit)
	}
	m.quitAsked = time.Now()
	m.toastFor(quitWindow, "Press "+chord+" again to quit")
}

func (m *Model) draftKey(key keymap.Key) {
	p := m.active
	text, cursor := p.draft.Text(), p.draft.Cursor()
	switch {
	case key.Action == keymap.Submit && strings.HasSuffix(text[:cursor], `\`):
		p.draft.Replace(cursor-1, cursor, "\n") // for terminals that report no Shift+Enter
	case key.Action == keymap.Submit:
		m.submit(p)
	case key.Action == keymap.DeleteRight && text == "" && key.Chord.String() == "ctrl+d":
		m.askToQuit("ctrl+d")
	case key.Action == keymap.Up && text == "" && len(p.waiting()) > 0 && m.takeBack(p):
	case p.draft.Update(key):
		if p.draft.Text() != text {
			m.complete(p)
		} else {
			m.completion.close()
		}
	case key.Action == keymap.Up:
		p.recall.Step(&p.draft, m.history.prompts, 1)
	case key.Action == keymap.Down:
		p.recall.Step(&p.draft, m.history.prompts, -1)
	}
}

func (m *Model) submit(p *pane) {
	if strings.TrimSpace(p.draft.Value()) == "" {
		p.feed.Follow()
		return
	}
	seen := p.draft.Text()
	text := strings.TrimRight(strings.TrimLeft(p.draft.Take(), "\n"), " \t\n")
	p.recall = editor.Recall{}
	m.completion.close()
	m.remember(text)
	m.sendAs(p, text, seen)
}

func (m *Model) finderKey(key keymap.Key) bool {
	switch before := m.finder.Text(); key.Action {
	case keymap.Interrupt, keymap.Cancel:
		m.closeFinder()
	case keymap.Submit, keymap.Up, keymap.Search:
		m.active.feed.NextMatch(1)
	case keymap.Newline, keymap.Down:
		m.active.feed.NextMatch(-1)
	default:
		if !m.finder.Update(key) {
			return false
		}
		if m.finder.Text() != before {
			m.active.feed.Search(m.finder.Text())
		}
	}
	return true
}

func (m *Model) closeFinder() {
	m.finder = nil
	m.active.feed.Search("")
}

func (m *Model) mouse(msg tea.MouseMsg) {
	at, view := msg.Mouse(), &m.active.feed
	x, y := at.X-m.margin(), at.Y-m.bodyTop
	switch msg.(type) {
	case tea.MouseWheelMsg:
		m.wheel(at)
	case tea.MouseClickMsg:
		if at.Button == tea.MouseLeft && m.overview == nil {
			view.Press(x, y)
		}
	case tea.MouseMotionMsg:
		view.Drag(x, y)
	case tea.MouseReleaseMsg:
		if text := view.Release(); text != "" {
			m.copy(text)
		}
	}
}

// wheel scrolls what is under the pointer.
func (m *Model) wheel(at tea.Mouse) {
	key := keymap.Key{Action: keymap.ScrollUp}
	if at.Button == tea.MouseWheelDown {
		key.Action = keymap.ScrollDown
	} else if at.Button != tea.MouseWheelUp {
		return
	}
	top := m.dialogs.top
	for range wheelRows {
		switch {
		case top != nil && at.Y >= m.bodyEnd:
			top.Update(key)
		case m.overview == nil:
			m.active.feed.Update(key.Action)
		}
	}
}
