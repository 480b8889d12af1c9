package app

import (
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core/support/key"
	"kcode.invalid/kcode.git/tui/internal/dialog"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/message"
	"kcode.invalid/kcode.git/tui/internal/pluginui"
	"kcode.invalid/kcode.git/tui/internal/tabs"
)

const (
	// quitWindow is how soon a second Ctrl+C must follow the first, and rewindWindow a second Esc.
	quitWindow   = 2 * time.Second
	rewindWindow = time.Second
	wheelRows    = 3
)

// Input that no dialog took. It is a message of its own so that letters which a dialog hands back come before it.
type (
	screenKey   keymap.Key
	screenPaste string
)

// routeInput takes a key, a paste or the mouse one step on its way, and reports whether msg is one of those.
func (m *Model) routeInput(msg tea.Msg) bool {
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		if m.keys.Resolve(msg).Action == keymap.Quit { // which no plugin may see or delay
			m.do(keymap.Quit)
		} else {
			m.pluginKeys.Watch(msg, m.modals.Secret())
		}
	case tea.PasteMsg:
		m.pluginKeys.Watch(msg, false)
	case pluginui.Input:
		m.offerToDialog(msg.Msg)
	case screenKey:
		m.key(keymap.Key(msg))
	case screenPaste:
		m.mission.Close()
		m.tabs.Active.Paste(string(msg))
	case keymap.Action:
		m.do(msg)
	case tea.MouseMsg:
		m.mouse(msg)
	default:
		return false
	}
	return true
}

func (m *Model) offerToDialog(input tea.Msg) {
	m.modals.SetFocus(m.focus())
	m.tabs.Active.Feed.Deselect()
	switch input := input.(type) {
	case tea.PasteMsg:
		if !m.modals.Paste(input.Content) {
			m.loop.Send(screenPaste(input.Content))
		}
	case tea.KeyPressMsg:
		if press := m.keys.Resolve(input); !m.modals.Key(press) {
			m.loop.Send(screenKey(press))
		}
	}
}

// key gives a key to the first that takes it.
func (m *Model) key(press keymap.Key) {
	p := m.tabs.Active
	switch empty := p.Draft.Text() == ""; {
	case m.pluginKeys.Key(press):
	case m.mission.Showing():
		m.missionKey(press)
	case p.SearchKey(press):
	case m.turnKey(press):
	case !m.modals.Showing() && m.completer.Key(press): // a dialog hides the popup
	case m.do(press.Action):
	case empty && press.Action == keymap.DeleteRight && press.Chord == key.Chord{Ctrl: true, Key: "d"}:
		m.askToQuit("ctrl+d")
	case press.Chord == key.Chord{Alt: true, Key: "esc"}: // two presses of Esc that arrived as one
		m.do(keymap.Interrupt)
		m.do(keymap.Interrupt)
	default:
		p.DraftKey(press, m.history.Prompts)
	}
}

// turnKey applies a key that has a meaning of its own during a turn, and reports whether it did.
func (m *Model) turnKey(press keymap.Key) bool {
	p := m.tabs.Active
	completes := press.Action == keymap.Complete && m.completer.Applies()
	if press.InTurn == keymap.QueueMessage && p.InTurn() && p.Draft.Text() != "" && !completes && !m.modals.Redirecting() {
		p.SendDraft(true)
		return true
	}
	editsDraft := press.Action != "" && p.Draft.Text() != ""
	return press.InTurn == keymap.ToBackground && !editsDraft && m.jobs.Background(m.tabs.ActiveSessions())
}

func (m *Model) missionKey(press keymap.Key) {
	var sessions []string
	for _, p := range m.tabs.Panes {
		sessions = append(sessions, p.ID())
	}
	if press.Action == keymap.CloseSession {
		m.loop.Send(tabs.Close{Session: sessions[min(m.mission.Selected, len(sessions)-1)]})
	} else if !m.tabs.Do(press.Action) {
		m.mission.Key(press, sessions)
	}
}

// do applies an action that does not edit text, and reports whether it is one.
func (m *Model) do(action keymap.Action) bool {
	switch p := m.tabs.Active; action {
	case keymap.Quit:
		m.quit()
	case keymap.Interrupt:
		m.interrupt()
	case keymap.Cancel:
		m.cancel()
	case keymap.Suspend:
		m.loop.Do(tea.Suspend)
	case keymap.MissionControl:
		m.mission.Open(m.host.Config().SessionPresenter, m.tabs.Index())
	case keymap.CommandPalette:
		m.loop.Send(m.contents().Palette())
	case keymap.Help:
		m.loop.Send(m.contents().Help())
	case keymap.Notifications:
		m.notices.Open()
	case keymap.HistorySearch:
		m.history.Search()
	case keymap.Jobs:
		m.jobs.Open()
	case keymap.PasteImage:
		m.desktop.PasteImage()
	default:
		m.knowsDetails = m.knowsDetails || action == keymap.ToggleDetails
		return m.tabs.Do(action) || p.Do(action)
	}
	return true
}

// The outcomes of the warning before quitting.
type (
	quitAnswered  struct{}
	quitConfirmed struct{}
)

// quit first warns of the jobs that would be stopped. Asking again while that is open counts as a yes.
func (m *Model) quit() {
	running := m.jobs.Running()
	if len(running) == 0 || m.quitWarned {
		m.loop.Do(tea.Quit)
		return
	}
	m.quitWarned = true
	frame := dialog.Frame{Keys: m.keys, Title: "Quit, and stop what is still running?", Message: strings.Join(running, "\n")}
	m.loop.Send(message.Open{Dialog: dialog.NewConfirm(frame), Chosen: []tea.Msg{quitConfirmed{}}, Ended: quitAnswered{}})
}

// interrupt is Esc: it stops the work, else returns to the end of the transcript, and else on a second press rewinds.
func (m *Model) interrupt() {
	_, canRewind := m.host.Command("/rewind")
	switch p := m.tabs.Active; {
	case p.Working():
		p.Interrupt()
	case p.Feed.Scrolled():
		p.Feed.Follow()
	case !canRewind || p.Empty() || p.Draft.Text() != "":
	case time.Since(m.rewindAsked) <= rewindWindow:
		m.rewindAsked = time.Time{}
		m.loop.Send(message.Toast{})
		p.RunIfKnown("/rewind")
	default:
		m.rewindAsked = time.Now()
		m.loop.Send(message.Toast{Text: "Press " + m.keys.Label(keymap.Interrupt) + " again to rewind", For: rewindWindow})
	}
}

// cancel is Ctrl+C: it clears the draft, else stops the work, and on a second press quits.
func (m *Model) cancel() {
	p := m.tabs.Active
	if p.Draft.Text() != "" {
		p.DraftKey(keymap.Key{Action: keymap.ClearDraft}, nil)
		return
	}
	if p.Working() {
		p.Interrupt()
	}
	m.askToQuit(m.keys.Label(keymap.Cancel))
}

func (m *Model) askToQuit(chord string) {
	if time.Since(m.quitAsked) <= quitWindow {
		m.quit()
		return
	}
	m.quitAsked = time.Now()
	m.loop.Send(message.Toast{Text: "Press " + chord + " again to quit", For: quitWindow})
}

func (m *Model) mouse(msg tea.MouseMsg) {
	at, view := msg.Mouse(), &m.tabs.Active.Feed
	x, y := at.X-m.margin(), at.Y-m.bodyTop
	switch msg.(type) {
	case tea.MouseWheelMsg:
		m.wheel(at)
	case tea.MouseClickMsg:
		if at.Button == tea.MouseLeft && !m.mission.Showing() {
			view.Press(x, y)
		}
	case tea.MouseMotionMsg:
		view.Drag(x, y)
	case tea.MouseReleaseMsg:
		if text := view.Release(); text != "" {
			m.loop.Send(message.Copy{Text: text})
		}
	}
}

// wheel scrolls what is under the pointer.
func (m *Model) wheel(at tea.Mouse) {
	action := keymap.ScrollUp
	if at.Button == tea.MouseWheelDown {
		action = keymap.ScrollDown
	} else if at.Button != tea.MouseWheelUp {
		return
	}
	for range wheelRows {
		switch {
		case m.modals.Showing() && at.Y >= m.bodyEnd:
			m.modals.Scroll(action)
		case !m.mission.Showing():
			m.tabs.Active.Feed.Update(action)
		}
	}
}
