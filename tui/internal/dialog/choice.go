package dialog

import (
	"fmt"
	"image"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

// Option is one answer to a [Choice].
type Option struct {
	Answer keymap.Action
	Label  string
	// Confirm, if set, is a second question that must get a yes before the answer counts.
	Confirm *Choice
}

// Choice shows something that scrolls, and takes one key as the answer. With no options it is a pager.
type Choice struct {
	Frame
	// Body lays out what is asked about. It may be nil.
	Body    func(width int) []styled.Line
	Options []Option
	// Cancel says what Esc does, if not "cancel".
	Cancel string
	// Dangerous draws the box as a warning, and keeps Enter from choosing the first option.
	Dangerous bool

	// Waiting greys the options, while keys are not yet taken as answers.
	Waiting bool
	// Held marks the option whose key was just pressed, until it is clear that the key began no word.
	Held keymap.Action

	// confirming is the option whose second question is shown.
	confirming       *Option
	lines            []styled.Line
	width, top, page int
}

// NewConfirm returns a question of yes or no.
func NewConfirm(frame Frame) *Choice {
	return &Choice{Frame: frame, Options: []Option{{Answer: keymap.Yes, Label: "Yes"}, {Answer: keymap.No, Label: "No"}}}
}

// Confirming reports whether an option's second question is shown.
func (c *Choice) Confirming() bool { return c.confirming != nil }

// Back leaves an option's second question.
func (c *Choice) Back() { c.confirming = nil }

// shown returns the question that is on the screen.
func (c *Choice) shown() *Choice {
	if c.confirming != nil {
		return c.confirming.Confirm
	}
	return c
}

// Offers reports whether an answer is one of those on the screen.
func (c *Choice) Offers(answer keymap.Action) bool { return c.shown().option(answer) != nil }

func (c *Choice) option(answer keymap.Action) *Option {
	if i := slices.IndexFunc(c.Options, func(o Option) bool { return o.Answer == answer }); i >= 0 {
		return &c.Options[i]
	}
	return nil
}

// Scrolls reports whether an action would move the text.
func (c *Choice) Scrolls(action keymap.Action) bool {
	return c.shown().scrolled(action) != c.shown().top
}

// scrolled returns the first row that is shown after an action.
func (c *Choice) scrolled(action keymap.Action) int {
	top := c.top + scrollStep(action, c.page)
	switch action {
	case keymap.ScrollTop:
		top = 0
	case keymap.ScrollBottom:
		top = len(c.lines)
	}
	return max(min(top, len(c.lines)-c.page), 0)
}

// Update implements [Dialog].
func (c *Choice) Update(key keymap.Key) *Result {
	if c.confirming != nil {
		return c.confirm(key)
	}
	switch option := c.option(key.Answer); {
	case Cancels(key), len(c.Options) == 0 && (key.Action == keymap.Submit || key.Text == "q"):
		return &Result{Cancelled: true}
	case option != nil && option.Confirm != nil:
		c.confirming = option
	case option != nil:
		return &Result{Answer: key.Answer}
	case key.Action == keymap.Submit && !c.Dangerous:
		return &Result{Answer: c.Options[0].Answer}
	default:
		c.top = c.scrolled(key.Action)
	}
	return nil
}

func (c *Choice) confirm(key keymap.Key) *Result {
	option := c.confirming
	if key.Action == keymap.Submit {
		key.Answer = keymap.Yes
	}
	result := option.Confirm.Update(key)
	if result == nil {
		return nil
	}
	c.Back()
	if result.Answer != keymap.Yes {
		return nil
	}
	return &Result{Answer: option.Answer}
}

// Paste implements [Dialog]. Pasted text answers nothing.
func (c *Choice) Paste(string) {}

// optionRows lays the options out side by side, in as many rows as they need.
func (c *Choice) optionRows(width int) (rows []styled.Line) {
	for _, o := range c.Options {
		key := c.Keys.Label(o.Answer)
		if key == "" {
			continue
		}
		part := styled.Line{styled.Accent.Bold(key), styled.Text.Span(" " + o.Label)}
		if o.Answer == c.Held {
			part = styled.Line{styled.Style{FG: styled.OnAccent, BG: styled.Accent, Attr: styled.Bold}.Span(part.String())}
		} else if c.Waiting {
			part = styled.Line{styled.Faint.Span(part.String())}
		}
		if n := len(rows); n > 0 && rows[n-1].Width()+3+part.Width() <= width {
			rows[n-1] = styled.Join(styled.Gap(3), rows[n-1], part)
		} else {
			rows = append(rows, part.Wrap(width)...)
		}
	}
	return rows
}

// layOut wraps the message and the body. In a dangerous message, a line that starts with an exclamation mark is a warning.
func (c *Choice) layOut(width int) (lines []styled.Line) {
	for line := range strings.Lines(strings.TrimRight(c.Message, "\n ")) {
		var style styled.Style
		if c.Dangerous && strings.HasPrefix(strings.TrimSpace(line), "! ") {
			style.FG = styled.Warning
		}
		rows := styled.Paragraphs(line, style, width)
		if rows == nil {
			rows = []styled.Line{nil}
		}
		lines = append(lines, rows...)
	}
	if c.Body == nil {
		return lines
	}
	if len(lines) > 0 {
		lines = append(lines, nil)
	}
	return append(lines, c.Body(width)...)
}

func (c *Choice) hints() styled.Line {
	escape := c.Keys.Label(keymap.Interrupt)
	var note styled.Line
	switch {
	case len(c.Options) == 0:
		note = styled.Hints(escape, "close")
	case c.Waiting:
		note = styled.Line{styled.Faint.Span("pause typing to answer")}
	case c.Cancel != "":
		note = styled.Hints(escape, c.Cancel)
	default:
		note = styled.Hints(escape, "cancel")
	}
	if c.page < len(c.lines) {
		where := fmt.Sprintf("↑↓ lines %d–%d of %d", c.top+1, c.top+c.page, len(c.lines))
		note = styled.Join(styled.Faint.Span(" · "), styled.Line{styled.Warning.Span(where)}, note)
	}
	return note
}

// View implements [Dialog].
func (c *Choice) View(width, height int) ([]styled.Line, *image.Point) {
	if second := c.shown(); second != c {
		second.Waiting, second.Held = c.Waiting, c.Held
		return second.View(width, height)
	}
	inner := width - 2*styled.BoxInset
	if width != c.width {
		c.width, c.lines = width, c.layOut(inner)
	}
	options := c.optionRows(inner)
	spaced := len(options) > 0 && len(c.lines) > 0 && height > len(options)+4
	if spaced {
		options = append([]styled.Line{nil}, options...)
	}
	options = options[:max(min(len(options), height-3), 0)]
	c.page = min(len(c.lines), max(height-2-len(options), 1))
	c.top = min(c.top, len(c.lines)-c.page)
	if below := len(c.lines) - c.top - c.page; spaced && below > 0 { // where the eye goes before it answers
		options[0] = styled.Line{styled.Warning.Bold(fmt.Sprintf("↓ %d more below", below))}
	}
	border := styled.BorderFocus
	if c.Dangerous {
		border = styled.Warning
	}
	return c.Box(slices.Concat(c.lines[c.top:c.top+c.page], options), width, border, c.hints()), nil
}
