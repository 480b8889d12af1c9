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
	Answer        keymap.Action
	Label, Detail string
}

// Choice shows something that scrolls, and takes one key as the answer. With no options it is a pager.
type Choice struct {
	Frame
	// Body lays out what is asked about. It may be nil.
	Body    func(width int) []styled.Line
	Options []Option
	// Hints replaces the hint at the key that cancels.
	Hints styled.Line
	// Dangerous draws the box as a warning, and keeps Enter from choosing the first option.
	Dangerous bool
	// Waiting greys the options, while keys are not yet taken as answers.
	Waiting bool

	lines            []styled.Line
	width, top, page int
}

// NewConfirm returns a question of yes or no.
func NewConfirm(frame Frame) *Choice {
	return &Choice{Frame: frame, Options: []Option{{Answer: keymap.Yes, Label: "Yes"}, {Answer: keymap.No, Label: "No"}}}
}

// Takes reports whether key means anything here.
func (c *Choice) Takes(key keymap.Key) bool {
	return cancels(key) || c.offers(key.Answer) || c.scrolling(key.Action) != 0
}

func (c *Choice) offers(answer keymap.Action) bool {
	return slices.ContainsFunc(c.Options, func(o Option) bool { return o.Answer == answer })
}

func (c *Choice) scrolling(action keymap.Action) (rows int) {
	switch action {
	case keymap.Up, keymap.ScrollUp:
		return -1
	case keymap.Down, keymap.ScrollDown:
		return 1
	case keymap.PageUp:
		return -max(c.page-1, 1)
	case keymap.PageDown:
		return max(c.page-1, 1)
	case keymap.ScrollTop:
		return -len(c.lines)
	case keymap.ScrollBottom:
		return len(c.lines)
	}
	return 0
}

// Update implements [Dialog].
func (c *Choice) Update(key keymap.Key) *Result {
	switch {
	case cancels(key), len(c.Options) == 0 && (key.Action == keymap.Submit || key.Text == "q"):
		return &Result{Cancelled: true}
	case c.offers(key.Answer):
		return &Result{Answer: key.Answer}
	case key.Action == keymap.Submit && !c.Dangerous:
		return &Result{Answer: c.Options[0].Answer}
	}
	c.top = max(min(c.top+c.scrolling(key.Action), len(c.lines)-c.page), 0)
	return nil
}

// Paste implements [Dialog]. Pasted text answers nothing.
func (c *Choice) Paste(string) {}

func (c *Choice) options(width int) []styled.Line {
	keyColor, textColor := styled.Accent, styled.Text
	if c.Waiting {
		keyColor, textColor = styled.Faint, styled.Faint
	}
	var parts, lines []styled.Line
	for _, o := range c.Options {
		if key := c.Keys.Label(o.Answer); key != "" {
			part := styled.Line{keyColor.Bold(key), textColor.Span(" " + o.Label)}
			if o.Detail != "" {
				part = append(part, styled.Muted.Span(" "+styled.OneLine(styled.Visible(o.Detail))))
			}
			parts, lines = append(parts, part), append(lines, part.Wrap(width)...)
		}
	}
	if row := styled.Join(styled.Gap(3), parts...); len(parts) > 0 && row.Width() <= width {
		return []styled.Line{row}
	}
	return lines
}

// paragraphs lays out the message. In a grave one, a line that starts with an exclamation mark is a warning.
func (c *Choice) paragraphs(width int) (lines []styled.Line) {
	for line := range strings.Lines(strings.TrimRight(c.Message, "\n ")) {
		var style styled.Style
		if c.Dangerous && strings.HasPrefix(strings.TrimSpace(line), "! ") {
			style.FG = styled.Warning
		}
		rows := styled.Paragraphs(line, style, width)
		lines = append(lines, rows...)
		if rows == nil {
			lines = append(lines, nil)
		}
	}
	return lines
}

// View implements [Dialog].
func (c *Choice) View(width, height int) ([]styled.Line, *image.Point) {
	inner := width - 2*styled.BoxInset
	if width != c.width {
		c.width, c.lines = width, c.paragraphs(inner)
		if c.Body != nil {
			if len(c.lines) > 0 {
				c.lines = append(c.lines, nil)
			}
			c.lines = append(c.lines, c.Body(inner)...)
		}
	}
	options := c.options(inner)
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

	note, border := styled.Hints(c.Keys.Label(keymap.Interrupt), "cancel"), styled.BorderFocus
	if len(c.Options) == 0 {
		note = styled.Hints(c.Keys.Label(keymap.Interrupt), "close")
	} else if c.Waiting {
		note = styled.Line{styled.Faint.Span("pause typing to answer")}
	} else if c.Hints != nil {
		note = c.Hints
	}
	if c.page < len(c.lines) {
		where := fmt.Sprintf("↑↓ lines %d–%d of %d", c.top+1, c.top+c.page, len(c.lines))
		note = styled.Join(styled.Faint.Span(" · "), styled.Line{styled.Warning.Span(where)}, note)
	}
	if c.Dangerous {
		border = styled.Warning
	}
	return c.box(slices.Concat(c.lines[c.top:c.top+c.page], options), width, border, note), nil
}
