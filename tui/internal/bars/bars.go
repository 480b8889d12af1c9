// Package bars draws the rows around the transcript and the editor.
package bars

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

// State is what a session is doing.
type State int

// The states.
const (
	Idle State = iota
	Working
	Asking
	// Finished and Failed say that a turn ended while another session was shown.
	Finished
	Failed
)

// Mark returns the state's symbol.
func (s State) Mark() styled.Span {
	return [...]styled.Span{
		Idle:     styled.Faint.Span("·"),
		Working:  styled.Accent.Span("○"),
		Asking:   styled.Warning.Bold("?"),
		Finished: styled.Success.Span("●"),
		Failed:   styled.Error.Span("✗"),
	}[s]
}

// Label returns the state's symbol and name.
func (s State) Label() styled.Line {
	return styled.Line{s.Mark(), s.Mark().FG.Span(" " + [...]string{"idle", "working", "needs you", "finished", "failed"}[s])}
}

// Tab is a session in the header.
type Tab struct {
	Title string
	State State
}

// Header is the top bar.
type Header struct {
	Place  string
	Tabs   []Tab
	Active int
	// Unread counts the notifications that have not been seen.
	Unread int
}

// View draws the bar.
func (h Header) View(width int) styled.Line {
	right := styled.Line{styled.Faint.Span(plain.Line(h.Place))}
	if right.Width() > width/3 {
		right = styled.Line{styled.Faint.Span(plain.Line(h.Place[strings.LastIndexAny(h.Place, `/\`)+1:]))}.Clip(width / 4)
	}
	if h.Unread > 0 {
		right = append(styled.Line{styled.Info.Span(fmt.Sprintf("◆ %d  ", h.Unread))}, right...)
	}
	left := styled.Line{styled.Accent.Bold("kcode"), styled.Gap(2)}
	if len(h.Tabs) == 1 {
		return styled.Spread(append(left, styled.Muted.Span(plain.Line(h.Tabs[0].Title))), right, width)
	}
	const frame = 6 // the cells of a tab beside its title
	room := width - left.Width() - right.Width() - 1
	shown := max(min(len(h.Tabs), room/frame), 1)
	first := max(h.Active-shown+1, 0)
	for i, tab := range h.Tabs[first:min(first+shown, len(h.Tabs))] {
		title := styled.Line{{Text: plain.Line(tab.Title)}}.Clip(min(room/shown-frame, 24))
		number := styled.Line{styled.Faint.Span(fmt.Sprintf(" %d ", first+i+1))}
		line := slices.Concat(number, title, styled.Line{styled.Gap(1), tab.State.Mark(), styled.Gap(1)})
		style := styled.Style{FG: styled.Muted}
		if first+i == h.Active {
			style = styled.Style{BG: styled.Raised, Attr: styled.Bold}
		}
		left = append(left, line.On(style)...)
	}
	return styled.Spread(left, right, width)
}

// Status is the bottom bar.
type Status struct {
	Model, Effort, Mode, Branch string
	// Context and Window are in tokens. Window is 0 when it is not known.
	Context, Window int
	Cost            float64
	// Unpriced says that Cost is only a part of what was spent.
	Unpriced bool
	// Items come from plugins.
	Items []string
}

// View draws the bar. In a narrow window, it leaves out what matters least.
func (s Status) View(width int) styled.Line {
	item := func(color styled.Color, text string) styled.Line {
		return styled.Line{color.Span(plain.Line(text))}
	}
	model, mode := item(styled.Text, s.Model), item(styled.Muted, s.Mode)
	if s.Model == "" {
		model = item(styled.Warning, "no model")
	}
	switch s.Mode {
	case "plan":
		mode[0].FG = styled.Info
	case "accept-edits":
		mode[0].FG = styled.Success
	case "bypass":
		mode[0].Style = styled.Style{FG: styled.Error, Attr: styled.Bold}
	}
	var cost, branch, plugins styled.Line
	if s.Cost > 0 {
		cost = item(styled.Muted, plain.Spent(s.Cost, s.Unpriced))
	}
	if s.Branch != "" {
		branch = item(styled.Muted, s.Branch).Clip(28)
	}
	dot := styled.Faint.Span(" · ")
	for _, text := range s.Items {
		plugins = styled.Join(dot, plugins, item(styled.Info, text))
	}
	effort, context := item(styled.Muted, s.Effort), s.context()
	mode = append(mode, styled.Faint.Span(" mode"))
	if s.Effort != "" {
		effort = append(effort, styled.Faint.Span(" effort"))
	}
	var left, right styled.Line
	shorten := []func(){
		func() { mode, effort = mode[:1], effort[:1] },
		func() { model = item(model[0].FG, model[0].Text[strings.LastIndexByte(model[0].Text, '/')+1:]) },
		func() { plugins = plugins.Clip(width / 3) },
		func() { branch = nil }, func() { effort = nil }, func() { cost = nil },
		func() { plugins = nil }, func() { context = nil },
		func() { model = model.Clip(max(width-mode.Width()-3, width/2)) }, func() {},
	}
	for _, next := range shorten {
		left, right = styled.Join(dot, model, effort, mode), styled.Join(dot, plugins, context, cost, branch)
		if left.Width()+right.Width()+2 <= width {
			break
		}
		next()
	}
	return styled.Spread(left, right, width)
}

func (s Status) context() styled.Line {
	if s.Window == 0 {
		return styled.Line{styled.Muted.Span(tokens(s.Context) + " tokens")}
	}
	percent, color := (s.Context*100+s.Window-1)/s.Window, styled.Muted
	if percent >= 80 {
		color = styled.Warning
	}
	return styled.Line{color.Span(fmt.Sprintf("%d%% of %s", percent, tokens(s.Window)))}
}

func tokens(n int) string {
	switch {
	case n >= 999_500:
		return fmt.Sprintf("%.3gM", float64(n)/1e6)
	case n >= 1000:
		return fmt.Sprintf("%.0fk", float64(n)/1e3)
	}
	return fmt.Sprint(n)
}

// Beat is how often the [Activity] row changes.
const Beat = 125 * time.Millisecond

// Activity draws what a session is doing, and for how long it has been at work.
func Activity(doing string, elapsed time.Duration, interruptKey string, width int) styled.Line {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	spinner := styled.Accent.Span(string(frames[int(max(elapsed, 0)/Beat)%len(frames)]) + " ")
	dot := styled.Faint.Span(" · ")
	tail := styled.Join(dot, styled.Line{styled.Faint.Span(elapsed.Truncate(time.Second).String())}, styled.Hints(interruptKey, "interrupts"))
	return styled.Join(dot, styled.Line{spinner, styled.Muted.Span(plain.Line(doing))}.Clip(max(width-tail.Width()-3, width/2)), tail)
}
