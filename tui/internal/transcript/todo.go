package transcript

import (
	"encoding/json"
	"fmt"

	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

// Todos is the agent's list of tasks.
type Todos []struct{ Text, Status string }

// Todos returns the list that a finished call of a [tool.Checklist] set.
func (c *Call) Todos() (Todos, bool) {
	if c.view().Format != tool.Checklist || c.State != Done {
		return nil, false
	}
	source := c.checklist
	if len(source) == 0 { // a call that was read from the log
		source = c.Args
	}
	var result struct{ Items Todos }
	err := json.Unmarshal(source, &result)
	return result.Items, err == nil
}

// Lines draws every task.
func (t Todos) Lines(width int) (lines []styled.Line) {
	for _, item := range t {
		mark, style := styled.Faint.Span("○ "), styled.Style{FG: styled.Muted}
		switch item.Status {
		case "done":
			mark, style = styled.Success.Span("✓ "), styled.Style{FG: styled.Faint}
		case "in_progress":
			mark, style = styled.Accent.Span("▸ "), styled.Style{}
		}
		lines = append(lines, styled.Indent(styled.Line{style.Span(plain.Line(item.Text))}.Wrap(width-2), mark, styled.Gap(2))...)
	}
	return lines
}

// Progress returns the task at hand and how many are done, or "" when all are.
func (t Todos) Progress() string {
	done, current := 0, -1
	for i, item := range t {
		if item.Status == "done" {
			done++
		} else if current < 0 || item.Status == "in_progress" && t[current].Status != item.Status {
			current = i
		}
	}
	if current < 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d done · %s", done, len(t), plain.Line(t[current].Text))
}
