package bars

import (
	"testing"
	"time"

	"kcode.invalid/kcode.git/tui/internal/golden"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

func TestBarsAtEveryWidth(t *testing.T) {
	status := Status{Model: "local/qwen3-coder", Effort: "high", Mode: "bypass", Branch: "fix/retry", Context: 170_000, Window: 200_000, Cost: 1.234, Items: []string{"ci:\x1b[2J green"}}
	header := Header{Place: "~/code/a/deep/folder/app", Active: 2, Unread: 1, Tabs: []Tab{{"Fix the build", Working}, {"Review the new parser for faults", Asking}, {"Docs", Idle}}}
	lines := []styled.Line{Activity("Thinking", 75*time.Second, "esc", 80), Activity("Retrying in 2s (1 of 4): the service is overloaded", time.Second, "esc", 50)}
	for _, width := range []int{110, 78, 50, 30, 12} {
		lines = append(lines, header.View(width), status.View(width))
	}
	golden.Check(t, "bars", lines)
}
