package app

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/tui/internal/appearance"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/loop"
	"kcode.invalid/kcode.git/tui/internal/palette"
)

const extensionName = "tui"

// chooseCopy offers the last reply and its code blocks for copying.
type chooseCopy struct{}

// Commands describes the slash commands that the interface adds to a host. They cannot be run.
func Commands() []core.Command {
	described := commands(nil, nil)
	for i := range described {
		described[i].Choices, described[i].Run = nil, nil
	}
	return described
}

// commands returns the slash commands that need a terminal. Most only post a message.
func commands(l *loop.Loop, looks *appearance.Appearance) []core.Command {
	command := func(name, description string, msg tea.Msg, aliases ...string) core.Command {
		run := func(context.Context, *core.Session, string) (core.Output, error) {
			l.Post(msg)
			return core.Output{}, nil
		}
		return core.Command{Name: name, Aliases: aliases, Description: description, Instant: true, Run: run}
	}
	return []core.Command{
		command("help", "Show commands and keys", keymap.Help),
		command("quit", "Leave kcode", keymap.Quit, "exit"),
		command("copy", "Copy the last reply, or a code block of it", chooseCopy{}),
		command("sessions", "Open mission control", keymap.MissionControl),
		command("notifications", "List the notifications", keymap.Notifications),
		command("close", "Close this session; it can be resumed", keymap.CloseSession),
		looks.Command(),
	}
}

// jobsCommand returns the host's /jobs, if it has one, changed to open the live view when it is given no arguments.
func jobsCommand(l *loop.Loop, host *core.Host) []core.Command {
	command, ok := host.Command("/jobs")
	if !ok {
		return nil
	}
	run := command.Run
	command.Run = func(ctx context.Context, s *core.Session, args string) (core.Output, error) {
		if args != "" {
			return run(ctx, s, args)
		}
		l.Post(keymap.Jobs)
		return core.Output{}, nil
	}
	return []core.Command{command}
}

// contents gathers what the palette and the help list.
func (m *Model) contents() palette.Contents {
	contents := palette.Contents{Keys: m.keys, Commands: m.host.Commands(), Bindings: m.pluginKeys.Bindings}
	for i, p := range m.tabs.Panes {
		if p != m.tabs.Active {
			contents.Tabs = append(contents.Tabs, palette.Tab{Session: p.ID(), Title: p.Title(), Number: i + 1})
		}
	}
	return contents
}
