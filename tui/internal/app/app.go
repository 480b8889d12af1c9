// Package app is the root of the terminal interface. It owns layout, focus and routing; what is drawn, and
// what a key does there, belongs to the components.
package app

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/tui/internal/bars"
	"kcode.invalid/kcode.git/tui/internal/editor"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

// Terminal is what is known of the terminal before it has answered any query.
type Terminal struct {
	Profile       colorprofile.Profile
	Width, Height int
}

// Model is the whole interface. Only Bubble Tea's goroutine may use it, until the program has ended.
type Model struct {
	ctx    context.Context
	host   *core.Host
	inbox  *inbox
	detach func()
	// cmds collects the work that handling one message starts.
	cmds []tea.Cmd

	width, height int
	keys          *keymap.Map
	look          look

	panes  []*pane
	active *pane
	// parents maps the ID of a subagent's session to its parent's.
	parents map[string]string

	dialogs    dialogs
	completion completion
	plugins    plugins
	notices    notices
	history    history
	// overview is mission control and finder the transcript's search field, while they are open.
	overview *overview
	finder   *editor.Editor

	lastKey, quitAsked time.Time
	beating            bool
	// knowsDetails ends the hint at the key that expands.
	knowsDetails bool
	// The transcript takes the screen rows from bodyTop up to bodyEnd.
	bodyTop, bodyEnd int
}

// step is a message that carries its own handling: the second half of work that ran on another goroutine.
type step func()

// New attaches an interface to a host, and shows a session of it. ctx ends all that the interface starts.
func New(ctx context.Context, session *core.Session, terminal Terminal) *Model {
	m := &Model{ctx: ctx, host: session.Host(), inbox: newInbox(), parents: map[string]string{}, width: terminal.Width, height: terminal.Height}
	m.look = look{profile: terminal.Profile, darkTerminal: true}
	m.plugins.patience = keyPatience
	m.detach = m.inbox.listen(m.host)
	m.host.SetUI(frontEnd{m})
	m.host.Mount(m.commands())
	m.host.OnReload(func(context.Context) error {
		m.inbox.post(step(m.configure))
		return nil
	})
	for _, s := range m.host.Live() {
		if s.Status().Parent == "" {
			m.adopt(s, s.Entries())
		}
	}
	m.show(m.adopt(session, nil))
	m.configure()
	m.readDisplays()
	m.readHistory()
	return m
}

// Start sends a first prompt, or leads through login if no model can be used.
func (m *Model) Start(prompt string) {
	p := m.active
	if root, _ := p.session.Folders(); prompt != "" && root != m.host.Project().Root {
		// The hooks that set a new worktree up go first.
		m.run(p, prompt, func(ctx context.Context) step {
			if m.host.Wait(ctx) != nil {
				return func() { m.restore(p, prompt) }
			}
			return func() { m.send(p, prompt) }
		})
	} else if prompt != "" {
		m.send(p, prompt)
	} else if m.active.status.Model == "" {
		m.login(m.active)
	}
}

// Close leaves the host and keeps unsent text in the history. It returns the session that was shown last.
func (m *Model) Close() *core.Session {
	m.detach()
	m.host.SetUI(nil)
	m.host.Unmount(extensionName)
	for _, p := range m.panes {
		m.keepUnsent(p)
	}
	return m.active.session
}

// do adds a command to those that the current message gives.
func (m *Model) do(cmd tea.Cmd) { m.cmds = append(m.cmds, cmd) }

// background runs work on another goroutine, then the step that it returns. That step comes after every
// event that the work raised.
func (m *Model) background(work func() step) {
	m.do(func() tea.Msg {
		if then := work(); then != nil {
			m.inbox.post(then)
		}
		return nil
	})
}

func (m *Model) after(delay time.Duration, then step) {
	m.do(tea.Tick(delay, func(time.Time) tea.Msg { return then }))
}

// Init implements [tea.Model].
func (m *Model) Init() tea.Cmd {
	m.do(m.inbox.next(m.ctx))
	m.do(tea.RequestBackgroundColor)
	return m.settle()
}

// Update implements [tea.Model].
func (m *Model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	m.handle(msg)
	return m, m.settle()
}

func (m *Model) handle(msg tea.Msg) {
	switch msg := msg.(type) {
	case batch:
		for _, each := range msg {
			m.handle(each)
		}
		m.do(m.inbox.next(m.ctx))
	case step:
		msg()
	case heard:
		m.hear(msg)
		m.plugins.stale = true
	case tea.KeyPressMsg, tea.PasteMsg:
		m.lastKey, m.plugins.stale = time.Now(), true
		m.intercept(msg)
	case tea.MouseMsg:
		m.mouse(msg)
	case tea.WindowSizeMsg:
		m.width, m.height, m.plugins.stale = msg.Width, msg.Height, true
	case tea.FocusMsg:
		m.notices.blurred = false
		m.readBranch(m.active)
	case tea.BlurMsg:
		m.notices.blurred = true
	case tea.BackgroundColorMsg:
		m.look.darkTerminal = msg.IsDark()
		m.paintWith(m.look.theme)
	case tea.ModeReportMsg:
		if msg.Mode == ansi.ModeUnicodeCore && !msg.Value.IsNotRecognized() && !msg.Value.IsPermanentlyReset() {
			styled.Graphemes.Store(true) // as the renderer now measures
		}
	}
}

// settle starts whatever the new state calls for. In an idle interface that is nothing.
func (m *Model) settle() tea.Cmd {
	m.settleDialogs()
	m.settlePlugins()
	for _, p := range m.panes {
		m.readStatus(p)
	}
	if !m.beating && m.active.working() && m.dialogs.top == nil {
		m.beating = true
		m.after(bars.Beat, func() { m.beating = false })
	}
	cmds := m.cmds
	m.cmds = nil
	return tea.Batch(cmds...)
}
