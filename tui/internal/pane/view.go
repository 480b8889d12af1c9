package pane

import (
	"cmp"
	"fmt"
	"image"
	"time"

	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tui/internal/bars"
	"kcode.invalid/kcode.git/tui/internal/editor"
	"kcode.invalid/kcode.git/tui/internal/feed"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

const (
	// A field that is narrower than leastBoxed has no border.
	leastBoxed   = 18
	maxDraftRows = 12
	// maxListed is how many queued messages, and how many subagents, get a row.
	maxListed = 3
)

// Surroundings is what the rest of the screen means for the way that a pane is drawn.
type Surroundings struct {
	// Toast is the short message above the draft, if there is one.
	Toast string
	// Dialog and Completing say that a dialog, or a list of completions, is shown.
	Dialog, Completing bool
	// Unfocused says that keys do not go to the field, and Redirecting that its text answers an approval.
	Unfocused, Redirecting bool
	// KnowsDetails ends the hint at the key that expands.
	KnowsDetails bool
	// Jobs is the row about commands in the background, if there are any.
	Jobs styled.Line
}

// Body returns exactly height rows: the transcript, and below it what the session is doing.
func (p *Pane) Body(width, height int, around Surroundings) []styled.Line {
	lines := make([]styled.Line, height)
	activity := p.activity(width, around)
	activity = activity[max(len(activity)-height/2, 0):]
	room := height - len(activity)
	copy(lines, p.Feed.View(width, room))
	if p.Feed.Len() == 0 && !around.Completing {
		copy(lines, p.welcome(width, room))
	}
	copy(lines[room:], activity)
	return lines
}

// activity returns the rows between the transcript and the editor. The last is always there, so that the
// transcript does not jump when a turn starts.
func (p *Pane) activity(width int, around Surroundings) []styled.Line {
	lines := append([]styled.Line{nil}, p.queueRows(width)...)
	lines = append(lines, p.agentRows(width)...)
	if around.Jobs != nil && !around.Dialog {
		lines = append(lines, around.Jobs)
	}
	var doing styled.Line
	if progress := p.Feed.Todos.Progress(); progress != "" {
		doing = styled.Line{styled.Accent.Span("▸ "), styled.Muted.Span(progress)}
	}
	if elapsed := time.Since(p.began); p.Working() && !around.Dialog && (p.InTurn() || elapsed > bars.Beat) {
		if doing != nil {
			lines = append(lines, doing)
		}
		doing = bars.Activity(cmp.Or(p.Feed.Doing, "Working"), elapsed, p.keys.Label(keymap.Interrupt), width)
	}
	if note := p.note(width-doing.Width(), around); !around.Dialog || note != nil {
		lines = append(lines, styled.Spread(doing, note, width))
	}
	return lines
}

// note returns the toast, or else a hint if it fits the room.
func (p *Pane) note(room int, around Surroundings) styled.Line {
	label := p.keys.Label
	var hint styled.Line
	switch {
	case around.Toast != "":
		return styled.Line{styled.Info.Span(around.Toast)}
	case p.Feed.Scrolled():
		return styled.Hints(label(keymap.PageDown), "more", label(keymap.ScrollBottom), "the end")
	case around.Dialog:
	case p.Draft.Text() == "" && p.Feed.RunsCommand():
		hint = styled.Hints(label(keymap.ToBackground), "to the background")
	case !around.KnowsDetails && p.Feed.Folds():
		hint = styled.Hints(label(keymap.ToggleDetails), "expands")
	}
	if hint.Width() >= room {
		return nil
	}
	return hint
}

// listed draws the first few of some rows, each with its note. The last note counts the rest.
func listed(rows []styled.Line, notes []string, width int) (lines []styled.Line) {
	for i, row := range rows[:min(len(rows), maxListed)] {
		note := notes[i]
		if i == maxListed-1 && len(rows) > maxListed {
			note = fmt.Sprintf("and %d more %s", len(rows)-maxListed, note)
		}
		lines = append(lines, styled.Spread(row, styled.Line{styled.Faint.Span(note)}, width))
	}
	return lines
}

// agentRows shows the subagents that work in the background.
func (p *Pane) agentRows(width int) []styled.Line {
	var rows []styled.Line
	var notes []string
	for _, a := range p.Feed.Agents {
		name, doing := styled.Text.Span(plain.Line(a.Name)), styled.Muted.Span(" · "+plain.Line(a.Doing()))
		rows = append(rows, styled.Line{styled.Accent.Span("○ "), name, doing})
		notes = append(notes, "in the background")
	}
	return listed(rows, notes, width)
}

// queueRows shows the messages and commands that wait.
func (p *Pane) queueRows(width int) []styled.Line {
	var rows []styled.Line
	var notes []string
	add := func(text, note string) {
		rows = append(rows, styled.Line{styled.Faint.Span("↳ "), styled.Muted.Span(plain.Clip(text[:min(len(text), 4*width)], width))})
		notes = append(notes, note)
	}
	for _, text := range p.Status.Queued {
		if !feed.IsShell(text) {
			add(text, "queued")
		}
	}
	for _, t := range p.tasks {
		if !t.started() && t.afterTurn {
			add(t.text, "queued for after the turn")
		} else if !t.started() {
			add(t.text, "queued")
		}
	}
	return listed(rows, notes, width)
}

// Field draws the draft, or the search field in its place, and says where the cursor is.
func (p *Pane) Field(width, height int, around Surroundings) ([]styled.Line, image.Point) {
	label := p.keys.Label
	var title, note styled.Line
	input, mark, border := &p.Draft, styled.Accent.Bold("❯ "), styled.BorderFocus
	p.Draft.Placeholder = "Ask for anything, / for commands"
	command, _ := p.Session.Host().Command(p.Draft.Text())
	switch {
	case p.search != nil:
		current, total := p.Feed.Matches()
		input, mark = p.search, styled.Accent.Bold("/ ")
		title = styled.Line{styled.Muted.Span(fmt.Sprintf("%d of %d", current, total))}
		note = styled.Hints(label(keymap.Up), "older", label(keymap.Down), "newer", label(keymap.Interrupt), "close")
	case around.Redirecting:
		p.Draft.Placeholder = "What should it do instead?"
		note = styled.Hints(label(keymap.Submit), "refuse and send", label(keymap.Interrupt), "back")
	case around.Completing:
		note = styled.Hints(label(keymap.Complete), "complete", label(keymap.Submit), "send")
	case feed.IsShell(p.Draft.Text() + " "):
		border, note = styled.Warning, styled.Line{styled.Warning.Span("shell command")}
	case command.Hint != "":
		note = styled.Hints("/"+plain.Line(command.Name), plain.Line(command.Hint))
	case p.InTurn() && p.Draft.Text() == "":
		p.Draft.Placeholder = "Type to steer the turn"
	case p.InTurn() && !around.Dialog:
		note = styled.Hints(label(keymap.Submit), "steer now", label(keymap.QueueMessage), "after the turn")
	}
	if around.Unfocused {
		border = styled.Border
	}
	rows, cursor, boxed := fieldRows(input, mark, width, height)
	if boxed {
		rows = styled.Box(rows, width, border, title, note)
	}
	return rows, cursor
}

// fieldRows leaves room for a box around the text, if there is enough.
func fieldRows(input *editor.Editor, mark styled.Span, width, height int) (rows []styled.Line, cursor image.Point, boxed bool) {
	most := min(maxDraftRows, height/3)
	if width < leastBoxed || height < 5 {
		rows, cursor = input.View(width, most)
		return rows, cursor, false
	}
	rows, cursor = input.View(width-2*styled.BoxInset-2, most)
	return styled.Indent(rows, mark, styled.Gap(2)), cursor.Add(image.Pt(styled.BoxInset+2, 1)), true
}

func (p *Pane) welcome(width, height int) []styled.Line {
	const welcomeWidth = 37
	label := p.keys.Label
	lines := []styled.Line{{styled.Text.Bold("What shall we work on?")}, nil}
	if p.Status.Model == "" {
		lines = []styled.Line{{styled.Text.Bold("Welcome to kcode.")}, {styled.Muted.Span("/login connects a model service.")}, nil}
	}
	for _, tip := range []struct{ key, does string }{
		{"/", "commands"}, {"@", "attach a file"}, {"!", "run a shell command"}, {label(keymap.CycleMode), "switch the permission mode"},
		{label(keymap.CommandPalette), "command palette"}, {label(keymap.Help), "all keys"},
	} {
		if tip.key != "" {
			key := styled.Line{styled.Accent.Span(tip.key)}.Pad(max(11, styled.Width(tip.key)+1))
			lines = append(lines, append(key, styled.Muted.Span(tip.does)))
		}
	}
	if len(lines) > height {
		return nil
	}
	indent := styled.Gap((width - welcomeWidth) / 2)
	return append(make([]styled.Line, (height-len(lines))/2), styled.Indent(lines, indent, indent)...)
}
