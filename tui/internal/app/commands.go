package app

import (
	"context"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/tui/internal/dialog"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/styled"
	"kcode.invalid/kcode.git/tui/internal/theme"
)

const extensionName = "tui"

// Commands describes the slash commands that the interface adds to a host. They cannot be run.
func Commands() []core.Command {
	commands := new(Model).commands().Commands
	for i := range commands {
		commands[i].Choices, commands[i].Run = nil, nil
	}
	return commands
}

// commands returns the slash commands that need a terminal.
func (m *Model) commands() *core.Extension {
	command := func(name, description string, then step, aliases ...string) core.Command {
		return core.Command{Name: name, Aliases: aliases, Description: description, Instant: true,
			Run: func(context.Context, *core.Session, string) (core.Output, error) {
				m.inbox.post(then)
				return core.Output{}, nil
			}}
	}
	return &core.Extension{Name: extensionName, Builtin: true, Commands: []core.Command{
		command("help", "Show commands and keys", m.openHelp),
		command("quit", "Leave kcode", func() { m.do(tea.Quit) }, "exit"),
		command("copy", "Copy the last reply, or a code block of it", func() { m.copyReply(true) }),
		command("sessions", "Open mission control", m.openOverview),
		command("notifications", "List the notifications", m.openNotices),
		command("close", "Close this session; it can be resumed", func() { m.confirmClose(m.active) }),
		{Name: "theme", Description: "Change the colours", Hint: "[NAME]", Instant: true, Choices: m.themeItems, Run: m.themeCommand},
	}}
}

func (m *Model) themeItems(*core.Session) (items []core.Item) {
	for _, name := range theme.Names(m.themes()) {
		items = append(items, core.Item{Label: name})
	}
	return items
}

func (m *Model) themeCommand(ctx context.Context, _ *core.Session, name string) (core.Output, error) {
	if !slices.Contains(theme.Bundled(), name) {
		_ = m.host.Ready(ctx) // plugins bring themes; a failed start leaves the others usable
	}
	if name == "" {
		m.inbox.post(step(m.pickTheme))
		return core.Output{}, nil
	}
	t, err := theme.Load(name, m.themes())
	if err == nil {
		m.inbox.post(step(func() { m.chooseTheme(t, nil) }))
	}
	return core.Output{}, err
}

func (m *Model) confirmClose(p *pane) {
	if !p.inTurn() && len(p.feed.Agents) == 0 {
		m.closeSession(p)
		return
	}
	m.ask(dialog.NewConfirm(dialog.Frame{Keys: m.keys, Title: "Close this session?", Message: "It is still working, and will be interrupted."}), func(r dialog.Result) {
		if r.Answer == keymap.Yes {
			m.closeSession(p)
		}
	})
}

// openPalette lists all that can be done: commands, actions, plugins' keys and the other sessions.
func (m *Model) openPalette() {
	var items []core.Item
	var steps []step
	add := func(label, detail string, then step) {
		items, steps = append(items, core.Item{Label: label, Detail: detail}), append(steps, then)
	}
	for i, p := range m.panes {
		if p != m.active {
			add("Go to "+p.title(), m.keys.Label(keymap.JumpTo(i+1)), func() {
				if slices.Contains(m.panes, p) {
					m.show(p)
				}
			})
		}
	}
	for _, info := range keymap.Actions() {
		if action := info.Action; slices.Contains(paletteActions, action) {
			add(info.Help, m.keys.Label(action), func() { _ = m.sessionKey(action, true) || m.appKey(action) || m.active.feed.Update(action) })
		}
	}
	for _, c := range m.host.Commands() {
		add("/"+c.Name, c.Description, func() {
			if c.Hint != "" && c.Hint[0] != '[' { // it needs arguments
				m.active.draft.Replace(0, 0, "/"+c.Name+" ")
			} else {
				m.send(m.active, "/"+c.Name)
			}
		})
	}
	for _, b := range m.plugins.bindings {
		add(b.owner+": "+b.Description, b.chord.Label(), func() { m.runBinding(b) })
	}
	m.pick("Command palette", items, func(i int) { steps[i]() })
}

var paletteActions = []keymap.Action{
	keymap.SelectModel, keymap.CycleMode, keymap.NewSession, keymap.CloseSession, keymap.MissionControl, keymap.Notifications,
	keymap.ToggleDetails, keymap.Search, keymap.CopyReply, keymap.HistorySearch, keymap.ExternalEditor,
}

func (m *Model) openPager(title, text string, body func(width int) []styled.Line) {
	m.ask(&dialog.Choice{Frame: dialog.Frame{Keys: m.keys, Title: title, Message: text}, Body: body}, func(dialog.Result) {})
}

func (m *Model) openHelp() {
	type section struct {
		title string
		rows  []core.Item
	}
	sections := []section{{title: "Commands"}, {"Typing", []core.Item{
		{Label: "@path", Detail: "Attach a file, a folder or an image"},
		{Label: "!command", Detail: "Run a shell command; the model sees its output"},
		{Label: `\ enter`, Detail: "Start a new line"},
	}}}
	add := func(title, label, detail string) {
		i := slices.IndexFunc(sections, func(s section) bool { return s.title == title })
		if i < 0 {
			i, sections = len(sections), append(sections, section{title: title})
		}
		sections[i].rows = append(sections[i].rows, core.Item{Label: styled.OneLine(label), Detail: styled.OneLine(detail)})
	}
	for _, c := range m.host.Commands() {
		add("Commands", fmt.Sprintf("/%s %s", c.Name, c.Hint), c.Description)
	}
	for _, info := range keymap.Actions() {
		if labels := m.keys.Labels(info.Action); labels != nil {
			add(info.Group, strings.Join(labels, ", "), info.Help)
		}
	}
	for _, b := range m.plugins.bindings {
		add("Plugins", b.chord.Label(), b.owner+": "+b.Description)
	}
	m.openPager("Help", "", func(width int) (lines []styled.Line) {
		for _, s := range sections {
			lines = append(lines, nil, styled.Line{styled.Heading.Bold(s.title)})
			for _, row := range s.rows {
				lines = append(lines, columns(row, width)...)
			}
		}
		return lines[1:]
	})
}

// columns wraps a label and its detail side by side.
func columns(row core.Item, width int) (lines []styled.Line) {
	split := min(width/3, 36)
	left, right := styled.Line{styled.Accent.Span(row.Label)}.Wrap(split), styled.Line{styled.Muted.Span(row.Detail)}.Wrap(width-split-2)
	lines = make([]styled.Line, max(len(left), len(right)))
	copy(lines, left)
	for i, detail := range right {
		lines[i] = append(lines[i].Pad(split+2), detail...)
	}
	return lines
}
