// Package palette lists all that can be done in the interface: to choose from, and as the help.
package palette

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tui/internal/dialog"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/message"
	"kcode.invalid/kcode.git/tui/internal/pluginui"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

// Contents is what there is to list.
type Contents struct {
	Keys     *keymap.Map
	Commands []core.Command
	Bindings []pluginui.Binding
	// Tabs is the sessions other than the active one.
	Tabs []Tab
}

// Tab is a session to go to. Number counts from 1.
type Tab struct {
	Session, Title string
	Number         int
}

// inPalette leaves out the actions that only make sense as a key, such as moving the cursor.
func inPalette(action keymap.Action) bool {
	switch action {
	case keymap.SelectModel, keymap.CycleMode, keymap.NewSession, keymap.CloseSession, keymap.MissionControl, keymap.Notifications,
		keymap.ToggleDetails, keymap.Search, keymap.CopyReply, keymap.HistorySearch, keymap.ExternalEditor, keymap.PasteImage:
		return true
	}
	return false
}

// Palette returns the message that opens the command palette.
func (c Contents) Palette() message.Open {
	var items []core.Item
	var chosen []tea.Msg
	add := func(label, detail string, msg tea.Msg) {
		items = append(items, core.Item{Label: label, Detail: detail})
		chosen = append(chosen, msg)
	}
	for _, tab := range c.Tabs {
		add("Go to "+tab.Title, c.Keys.Label(keymap.JumpTo(tab.Number)), message.Show{Session: tab.Session})
	}
	for _, info := range keymap.Actions() {
		if inPalette(info.Action) {
			add(info.Help, c.Keys.Label(info.Action), info.Action)
		}
	}
	for _, command := range c.Commands {
		name := "/" + command.Name
		if command.Hint != "" && command.Hint[0] != '[' { // it needs arguments
			add(name, command.Description, message.StartDraft{Text: name + " "})
		} else {
			add(name, command.Description, message.Submit{Text: name})
		}
	}
	for _, b := range c.Bindings {
		add(b.Owner+": "+b.Description, b.Key.Label(), b.Run())
	}
	return message.Open{Dialog: dialog.NewPicker(dialog.Frame{Keys: c.Keys, Title: "Command palette"}, items, 0), Chosen: chosen}
}

type section struct {
	title string
	rows  []core.Item
}

func (c Contents) sections() []section {
	sections := []section{{title: "Commands"}, {"Typing", []core.Item{
		{Label: "@path", Detail: "Attach a file, a folder, an image or a PDF; @path:8-12 attaches those lines"},
		{Label: "!command", Detail: "Run a shell command; the model sees its output"},
		{Label: `\ enter`, Detail: "Start a new line"},
	}}}
	add := func(title, label, detail string) {
		i := slices.IndexFunc(sections, func(s section) bool { return s.title == title })
		if i < 0 {
			i = len(sections)
			sections = append(sections, section{title: title})
		}
		sections[i].rows = append(sections[i].rows, core.Item{Label: plain.Line(label), Detail: plain.Line(detail)})
	}
	for _, command := range c.Commands {
		add("Commands", fmt.Sprintf("/%s %s", command.Name, command.Hint), command.Description)
	}
	for _, info := range keymap.Actions() {
		if labels := c.Keys.Labels(info.Action); labels != nil {
			add(info.Group, strings.Join(labels, ", "), info.Help)
		}
	}
	for _, b := range c.Bindings {
		add("Plugins", b.Key.Label(), b.Owner+": "+b.Description)
	}
	return sections
}

// Help returns the message that opens the help.
func (c Contents) Help() message.Open {
	sections := c.sections()
	body := func(width int) (lines []styled.Line) {
		for _, s := range sections {
			lines = append(lines, nil, styled.Line{styled.Heading.Bold(s.title)})
			for _, row := range s.rows {
				lines = append(lines, columns(row, width)...)
			}
		}
		return lines[1:]
	}
	return message.Open{Dialog: &dialog.Choice{Frame: dialog.Frame{Keys: c.Keys, Title: "Help"}, Body: body}}
}

// columns wraps a label and its detail side by side.
func columns(row core.Item, width int) []styled.Line {
	split := min(width/3, 36)
	left := styled.Line{styled.Accent.Span(row.Label)}.Wrap(split)
	right := styled.Line{styled.Muted.Span(row.Detail)}.Wrap(width - split - 2)
	lines := make([]styled.Line, max(len(left), len(right)))
	copy(lines, left)
	for i, detail := range right {
		lines[i] = append(lines[i].Pad(split+2), detail...)
	}
	return lines
}
