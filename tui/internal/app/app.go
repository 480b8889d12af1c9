package app

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/tui/internal/appearance"
	"kcode.invalid/kcode.git/tui/internal/bars"
	"kcode.invalid/kcode.git/tui/internal/bridge"
	"kcode.invalid/kcode.git/tui/internal/complete"
	"kcode.invalid/kcode.git/tui/internal/desktop"
	"kcode.invalid/kcode.git/tui/internal/history"
	"kcode.invalid/kcode.git/tui/internal/jobs"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/loop"
	"kcode.invalid/kcode.git/tui/internal/message"
	"kcode.invalid/kcode.git/tui/internal/mission"
	"kcode.invalid/kcode.git/tui/internal/modal"
	"kcode.invalid/kcode.git/tui/internal/notice"
	"kcode.invalid/kcode.git/tui/internal/pane"
	"kcode.invalid/kcode.git/tui/internal/pluginui"
	"kcode.invalid/kcode.git/tui/internal/styled"
	"kcode.invalid/kcode.git/tui/internal/tabs"
)

// Terminal is what is known of the terminal before it has answered any query.
type Terminal struct {
	Profile       colorprofile.Profile
	Width, Height int
}

// Model is the whole interface. Only Bubble Tea's goroutine may use it, until the program has ended.
type Model struct {
	loop   *loop.Loop
	host   *core.Host
	detach func()
	// keys is shared with the components, and changes in place when the settings do.
	keys *keymap.Map

	tabs       *tabs.Tabs
	modals     *modal.Stack
	completer  *complete.Completer
	mission    *mission.Control
	notices    *notice.Notices
	history    *history.History
	pluginKeys *pluginui.Keys
	drawings   *pluginui.Drawings
	appearance *appearance.Appearance
	desktop    *desktop.Desktop
	jobs       *jobs.Jobs
	components []component

	width, height int
	// The transcript takes the screen rows from bodyTop up to bodyEnd.
	bodyTop, bodyEnd int
	// quitAsked and rewindAsked are the times of the first of two presses.
	quitAsked, rewindAsked time.Time
	// quitWarned says that the warning about running jobs is open.
	quitWarned bool
	// ticking says that a timer for the spinner's next frame is running.
	ticking bool
	// knowsDetails ends the hint at the key that expands.
	knowsDetails bool
}

type component interface{ Update(tea.Msg) }

// tick moves the spinner on.
type tick struct{}

// New attaches an interface to a host, and shows a session of it. ctx ends all that the interface starts.
func New(ctx context.Context, session *core.Session, terminal Terminal) *Model {
	l, host, keys := loop.New(ctx), session.Host(), &keymap.Map{}
	m := &Model{loop: l, host: host, keys: keys, width: terminal.Width, height: terminal.Height}
	m.detach = bridge.Attach(host, l, keys)
	m.tabs = tabs.New(l, keys, session)
	m.readKeymap()
	m.modals = modal.New(l)
	m.completer = complete.NewCompleter(l, host)
	m.mission = mission.NewControl(l, keys)
	m.notices = notice.New(l, host, keys)
	m.history = history.New(l, host, keys)
	m.pluginKeys = pluginui.NewKeys(l, host, keys)
	m.drawings = pluginui.NewDrawings(l, host)
	m.appearance = appearance.New(l, host, keys, terminal.Profile)
	m.desktop = desktop.New(l, host)
	m.jobs = jobs.New(l, host, keys)
	m.components = []component{
		m.tabs, m.modals, m.completer, m.mission, m.notices, m.history, m.pluginKeys, m.drawings, m.appearance, m.desktop, m.jobs,
	}
	host.Mount(&core.Extension{Name: extensionName, Builtin: true, Commands: append(commands(l, m.appearance), jobsCommand(l, host)...)})
	m.appearance.Update(message.Reloaded{})
	l.Handle(nil, m.route)
	return m
}

// Start sends a first prompt, or leads through login if no model can be used.
func (m *Model) Start(prompt string) {
	p := m.tabs.Active
	if prompt != "" {
		p.Start(prompt)
	} else if p.Status.Model == "" {
		p.RunIfKnown("/login")
	}
}

// Close leaves the host and keeps unsent text in the history. It returns the session that was shown last.
func (m *Model) Close() *core.Session {
	m.detach()
	m.host.Unmount(extensionName)
	for _, p := range m.tabs.Panes {
		p.Leave()
	}
	m.loop.Handle(nil, m.history.Update)
	m.desktop.Close()
	return m.tabs.Active.Session
}

// Init implements [tea.Model].
func (m *Model) Init() tea.Cmd {
	m.loop.Do(tea.RequestBackgroundColor)
	_, cmd := m.Update(nil)
	return cmd
}

// Update implements [tea.Model].
func (m *Model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	m.loop.Handle(msg, m.route)
	m.refresh()
	m.loop.Handle(nil, m.route)
	return m, m.loop.Flush()
}

// route gives a message to every component, and then does the root's own part.
func (m *Model) route(msg tea.Msg) {
	if progress, ok := msg.(bridge.Progress); ok {
		msg = message.Event{Event: progress.Event}
	}
	for _, c := range m.components {
		c.Update(msg)
	}
	if m.routeInput(msg) {
		return
	}
	switch msg := msg.(type) {
	case bridge.Question:
		m.tabs.Ask(message.Ask(msg))
	case message.Reloaded:
		m.readKeymap()
	case message.Shown:
		m.completer.Follow(m.tabs.Active.Session, &m.tabs.Active.Draft)
		m.appearance.LinkFrom(m.tabs.Active.Status.Dir)
	case pane.DraftEdited:
		m.completer.Edited()
	case pane.DraftReplaced:
		m.completer.Close()
	case modal.Typed:
		m.tabs.Active.Draft.Paste(msg.Text)
	case modal.RedirectWritten:
		m.modals.Redirect(m.tabs.Active.TakeDraft())
	case chooseCopy:
		m.loop.Send(m.tabs.Active.CopyReply(true))
	case quitConfirmed:
		m.loop.Do(tea.Quit)
	case quitAnswered:
		m.quitWarned = false
	case tick:
		m.ticking = false
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.ModeReportMsg:
		if msg.Mode == ansi.ModeUnicodeCore && !msg.Value.IsNotRecognized() && !msg.Value.IsPermanentlyReset() {
			styled.Graphemes.Store(true) // as the renderer now measures
		}
	}
}

func (m *Model) readKeymap() {
	keys, problems := keymap.New(m.host.Config().Keymap)
	*m.keys = *keys
	for _, problem := range problems {
		m.loop.Send(message.Note{Color: styled.Warning, Text: problem})
	}
}

// focus describes the screen to the dialogs.
func (m *Model) focus() modal.Focus {
	p := m.tabs.Active
	focus := modal.Focus{
		Drafting: p.Draft.Text() != "", Searching: p.Searching(), Scrolled: p.Feed.Scrolled(), KeysPending: m.pluginKeys.Pending(),
	}
	if !m.mission.Showing() {
		focus.Session = p.ID()
	}
	return focus
}

// refresh starts whatever the new state calls for. In an idle interface that is nothing.
func (m *Model) refresh() {
	active := m.tabs.Active
	m.modals.SetFocus(m.focus())
	for _, p := range m.tabs.Panes {
		p.Refresh()
	}
	m.drawings.RefreshBars(active.Session, m.width-2*m.margin())
	if m.drawings.DrawsBlocks() {
		m.frame() // finds which blocks are on the screen
		m.drawings.RefreshBlocks(active.Session, &active.Feed.Model)
	}
	if !m.ticking && active.Working() && !m.modals.Showing() {
		m.ticking = true
		m.loop.After(bars.Beat, tick{})
	}
}
