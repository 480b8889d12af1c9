package transcript

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/tui/internal/highlight"
	"kcode.invalid/kcode.git/tui/internal/markdown"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

// How much of a call is shown while it is folded.
const (
	foldedOutput   = 4
	foldedDiff     = 16
	foldedChildren = 5
)

func (c *Call) mark() styled.Span {
	switch {
	case c.State == Running:
		return styled.Accent.Decor("○ ")
	case c.State == Denied:
		return styled.Warning.Decor("⊘ ")
	case c.State == Failed || c.ExitCode != 0:
		return styled.Error.Decor("✗ ")
	}
	return styled.Success.Decor("● ")
}

// facts returns what follows the subject in a call's first row.
func (c *Call) facts(diff *highlight.Diff) styled.Line {
	var facts []styled.Line
	note := func(text string) { facts = append(facts, styled.Line{styled.Faint.Span(text)}) }
	if c.ExitCode != 0 {
		facts = append(facts, styled.Line{styled.Error.Span(fmt.Sprint("exit ", c.ExitCode))})
	}
	if diff != nil {
		facts = append(facts, diff.Stat())
	} else if c.State == Done && c.isLookup() {
		note(c.gist())
	}
	if c.Arriving {
		note(plain.Count(c.dropped+strings.Count(c.Output, "\n")+1, "line") + " so far")
	}
	if len(c.Children) > 0 && diff == nil {
		note(plain.Count(len(c.Children), "call"))
	}
	if strings.HasPrefix(c.Caller, "plugin:") {
		note("by " + plain.Line(c.Caller))
	}
	if c.Duration >= time.Second && diff == nil && c.State != Denied {
		note(c.Duration.Round(100 * time.Millisecond).String())
	}
	return styled.Join(styled.Faint.Span(" · "), facts...)
}

// gist says how much a lookup found. A note in brackets, such as "[no matches; try …]", is shown up to its advice.
func (c *Call) gist() string {
	output := strings.TrimSpace(c.result())
	if output == "" {
		return ""
	}
	note := strings.TrimPrefix(output[:min(len(output), 200)], c.Subject()+" ")
	if strings.Contains(output, "\n") || note == "" || note[0] != '[' && note[0] != '(' {
		return plain.Count(strings.Count(output, "\n")+1, "line")
	}
	note, _, _ = strings.Cut(note, "; ")
	return plain.Clip(strings.Trim(note, "[]"), 32)
}

func (c *Call) heading(width int, diff *highlight.Diff) styled.Line {
	line := styled.Line{c.mark(), styled.Text.Bold(c.Title())}
	if d := c.describe(); d.subject == "" && diff != nil {
		line = append(line, styled.Muted.Span(" "+plain.Line(strings.Join(diff.Files, ", "))))
	} else if d.subject != "" {
		line = append(line, styled.Muted.Span(" "), styled.Style{FG: styled.Muted, Link: d.link}.Span(d.subject))
	}
	facts := c.facts(diff)
	if facts == nil {
		return line.Clip(width)
	}
	tail := append(styled.Line{{Text: "  "}}, facts...)
	return slices.Concat(line.Clip(max(width-tail.Width(), width/2)), tail).Clip(width)
}

func (c *Call) draw(width int, expanded bool) []styled.Line {
	var diff *highlight.Diff
	if c.Diff != "" {
		diff = highlight.ParseDiff(c.Diff)
	}
	heading := c.heading(width, diff)
	if c.isLookup() && !expanded {
		return []styled.Line{heading}
	}
	inner, bar := max(width-margin, 1), styled.Border.Decor("│ ")
	todos, isChecklist := c.Todos()
	var body []styled.Line
	if expanded && diff == nil && !isChecklist {
		body = styled.Indent(Arguments(c.Args, inner-2), bar, bar)
	}
	body = append(body, c.drawChildren(inner, expanded)...)
	switch {
	case diff != nil:
		body = append(body, drawDiff(diff, inner, expanded)...)
	case isChecklist:
		body = append(body, todos.Lines(inner)...)
	default:
		whole := expanded || c.Caller == tool.ByUser && c.State != Running
		body = append(body, styled.Indent(c.drawOutput(inner-2, whole), bar, bar)...)
	}
	return append([]styled.Line{heading}, styled.Indent(body, styled.Gap(margin), styled.Gap(margin))...)
}

// shownChildren leaves out the inner calls whose diffs are part of the call's own, as those of a patch are.
func (c *Call) shownChildren() []*Call {
	if c.Diff == "" {
		return c.Children
	}
	return slices.DeleteFunc(slices.Clone(c.Children), func(child *Call) bool { return child.Diff != "" })
}

func drawDiff(diff *highlight.Diff, width int, expanded bool) []styled.Line {
	if expanded || diff.Len() <= foldedDiff+1 {
		return diff.Lines(width, math.MaxInt)
	}
	return append(diff.Lines(width, foldedDiff), more(diff.Len()-foldedDiff, "more line"))
}

func more(n int, noun string) styled.Line {
	return styled.Line{styled.Faint.Decor("… " + plain.Count(n, noun))}
}

// fold keeps the first n lines, unless that would hide only one.
func fold(lines []styled.Line, n int, expanded bool) []styled.Line {
	if expanded || len(lines) <= n+1 {
		return lines
	}
	return append(lines[:n], more(len(lines)-n, "more line"))
}

func (c *Call) drawChildren(width int, expanded bool) (lines []styled.Line) {
	children := c.shownChildren()
	if hidden := len(children) - foldedChildren; !expanded && hidden > 0 {
		lines = append(lines, more(hidden, "earlier call"))
		children = children[hidden:]
	}
	for _, child := range children {
		if expanded || child.Diff != "" {
			lines = append(lines, child.draw(width, false)...)
			continue
		}
		lines = append(lines, child.heading(width, nil))
		lines = append(lines, styled.Indent(child.drawChildren(width-margin, false), styled.Gap(margin), styled.Gap(margin))...)
	}
	return lines
}

// drawOutput shows, folded, the end of a command's or a running call's output and the start of any other.
func (c *Call) drawOutput(width int, expanded bool) []styled.Line {
	style := styled.Style{FG: [...]styled.Color{styled.Muted, styled.Muted, styled.Error, styled.Warning}[c.State]}
	text := c.result()
	if c.view().Format == tool.Markdown && c.State == Done {
		lines := markdown.Render(text, width)
		for i, line := range lines {
			lines[i] = line.On(style)
		}
		return fold(lines, foldedOutput, expanded)
	}
	if expanded {
		return styled.Paragraphs(text, style, width)
	}
	if c.State == Failed {
		text = c.cause(text)
	}
	text = strings.Trim(styled.Clean(text), "\n")
	if text == "" {
		return nil
	}
	all := strings.Split(text, "\n")
	rows := func(texts []string) (lines []styled.Line) {
		for _, text := range texts {
			line := styled.Linked(text, style)
			if len(all) <= 2 { // most likely a sentence, such as the reason for a refusal
				lines = append(lines, line.Clip(3*width).Wrap(width)...)
			} else {
				lines = append(lines, line.Clip(width))
			}
		}
		return lines
	}
	switch hidden := len(all) - foldedOutput; {
	case hidden <= 1:
		return rows(all)
	case c.State == Running || c.RunsCommand():
		return append([]styled.Line{more(hidden+c.dropped, "earlier line")}, rows(all[hidden:])...)
	default:
		return append(rows(all[:foldedOutput]), more(hidden, "more line"))
	}
}
