package app

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/tui/internal/dialog"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/styled"
	"kcode.invalid/kcode.git/tui/internal/theme"
)

// Trust is the question that comes before a host opens. It is a program of its own, and uses the default
// keys and the terminal's colours, since no settings have been read yet.
type Trust struct {
	// Answer is Yes for this run, Always, No, or empty if the user chose to quit.
	Answer keymap.Action

	choice   *dialog.Choice
	painter  *theme.Painter
	terminal Terminal
	keys     int
}

// paused says that no key has come since the one with this number.
type paused int

// NewTrust asks about a project's pending changes.
func NewTrust(root string, changes []project.Change, terminal Terminal) *Trust {
	keys, _ := keymap.New(nil)
	colors, _ := theme.Load(theme.Terminal, nil) // bundled themes load
	return &Trust{terminal: terminal, painter: colors.Painter(terminal.Profile, true), choice: &dialog.Choice{
		Frame: dialog.Frame{Keys: keys, Title: "Trust this project?", Message: root + "\n\n" +
			"These files can run programs on your machine and change what kcode allows. Trust them only if you trust their authors."},
		Body: func(width int) (lines []styled.Line) {
			for _, c := range changes {
				state := styled.Line{styled.Warning.Span(c.State)}.Pad(9)
				lines = append(lines, append(state, styled.Span{Text: styled.OneLine(styled.Visible(c.Path))}).Fold(width)...)
			}
			return lines
		},
		Options: []dialog.Option{
			{Answer: keymap.Yes, Label: "Trust for this run"},
			{Answer: keymap.Always, Label: "Trust until they change"},
			{Answer: keymap.No, Label: "Go on without them"},
		},
		Hints:     styled.Hints(keys.Label(keymap.Cancel), "quit"),
		Dangerous: true, Waiting: true,
	}}
}

// Init implements [tea.Model].
func (t *Trust) Init() tea.Cmd {
	t.choice.Waiting = true
	t.keys++
	keys := t.keys
	return tea.Tick(pause, func(time.Time) tea.Msg { return paused(keys) })
}

// Update implements [tea.Model].
func (t *Trust) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		t.terminal.Width, t.terminal.Height = msg.Width, msg.Height
	case paused:
		t.choice.Waiting = t.choice.Waiting && int(msg) != t.keys
	case tea.KeyPressMsg:
		key := t.choice.Keys.Resolve(msg)
		if key.Action == keymap.Quit || key.Action == keymap.Cancel {
			return t, tea.Quit
		}
		if t.choice.Waiting || !t.choice.Takes(key) {
			return t, t.Init()
		}
		if result := t.choice.Update(key); result != nil {
			t.Answer = result.Answer
			if result.Cancelled {
				t.Answer = keymap.No
			}
			return t, tea.Quit
		}
	}
	return t, nil
}

// View implements [tea.Model].
func (t *Trust) View() tea.View {
	box, _ := t.choice.View(min(t.terminal.Width, 80), t.terminal.Height)
	indent := styled.Gap((t.terminal.Width - 80) / 2)
	lines := append(make([]styled.Line, max(t.terminal.Height-len(box), 0)/3), styled.Indent(box, indent, indent)...)
	view := tea.NewView(t.painter.Paint(lines, t.terminal.Width))
	view.AltScreen = true
	return view
}
