// Package trust asks whether a project's own settings, hooks and plugins may be used. The question comes before
// a host opens, so it is a program of its own, with the default keys and the terminal's colours.
package trust

import (
	"context"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tui/internal/dialog"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/loop"
	"kcode.invalid/kcode.git/tui/internal/message"
	"kcode.invalid/kcode.git/tui/internal/modal"
	"kcode.invalid/kcode.git/tui/internal/styled"
	"kcode.invalid/kcode.git/tui/internal/theme"
)

const maxWidth = 80

// Question is the program.
type Question struct {
	// Answer is Yes for this run, Always, No, or empty if the user chose to quit.
	Answer keymap.Action

	loop          *loop.Loop
	modals        *modal.Stack
	keys          *keymap.Map
	reply         chan dialog.Result
	painter       *theme.Painter
	width, height int
}

// New asks about a project's pending changes. ctx must end once the program has.
func New(ctx context.Context, root string, changes []project.Change, profile colorprofile.Profile, width, height int) *Question {
	q := &Question{loop: loop.New(ctx), reply: make(chan dialog.Result, 1), width: width, height: height}
	q.keys, _ = keymap.New(nil)
	colors, _ := theme.Load(theme.Terminal, nil) // bundled themes load
	q.painter = colors.Painter(profile, true)
	q.modals = modal.New(q.loop)
	q.modals.Update(message.Ask{Dialog: newChoice(q.keys, root, changes), Reply: q.reply})
	q.modals.SetFocus(modal.Focus{Session: "trust"})
	return q
}

func newChoice(keys *keymap.Map, root string, changes []project.Change) *dialog.Choice {
	const warning = "These files can run programs on your machine and change what kcode allows. Trust them only if you trust their authors."
	body := func(width int) (lines []styled.Line) {
		for _, c := range changes {
			state := styled.Line{styled.Warning.Span(c.State)}.Pad(9)
			lines = append(lines, append(state, styled.Span{Text: plain.Line(plain.Visible(c.Path))}).Fold(width)...)
		}
		return lines
	}
	return &dialog.Choice{
		Frame: dialog.Frame{Keys: keys, Title: "Trust this project?", Message: root + "\n\n" + warning},
		Body:  body,
		Options: []dialog.Option{
			{Answer: keymap.Yes, Label: "Trust for this run"},
			{Answer: keymap.Always, Label: "Trust until they change"},
			{Answer: keymap.No, Label: "Go on without them"},
		},
		Cancel:    "no · " + keys.Label(keymap.Cancel) + " quit",
		Dangerous: true,
	}
}

// Init implements [tea.Model].
func (q *Question) Init() tea.Cmd { return q.loop.Flush() }

// Update implements [tea.Model].
func (q *Question) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	q.loop.Handle(msg, q.route)
	select {
	case result := <-q.reply:
		q.Answer = result.Answer
		if result.Cancelled {
			q.Answer = keymap.No
		}
		return q, tea.Quit
	default:
		return q, q.loop.Flush()
	}
}

func (q *Question) route(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		q.width, q.height = msg.Width, msg.Height
	case tea.PasteMsg:
		q.modals.Paste(msg.Content)
	case tea.KeyPressMsg:
		key := q.keys.Resolve(msg)
		if key.Action == keymap.Quit || key.Action == keymap.Cancel {
			q.loop.Do(tea.Quit)
			return
		}
		q.modals.Key(key)
	default:
		q.modals.Update(msg)
	}
}

// View implements [tea.Model].
func (q *Question) View() tea.View {
	var box []styled.Line
	if q.modals.Showing() {
		box, _ = q.modals.View(min(q.width, maxWidth), q.height)
	}
	indent := styled.Gap((q.width - maxWidth) / 2)
	lines := append(make([]styled.Line, max(q.height-len(box), 0)/3), styled.Indent(box, indent, indent)...)
	view := tea.NewView(q.painter.Paint(lines, q.width))
	view.AltScreen = true
	return view
}
