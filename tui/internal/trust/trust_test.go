package trust

import (
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/tui/internal/golden"
	"kcode.invalid/kcode.git/tui/internal/keymap"
)

func TestAWordDoesNotAnswerAndALoneLetterDoes(t *testing.T) {
	q := New(t.Context(), "/code/app", []project.Change{{Path: ".mcp.json", State: "changed"}}, colorprofile.ASCII, 80, 24)
	msgs := make(chan tea.Msg, 100)
	launch := func(cmd tea.Cmd) {
		if cmd != nil {
			go func() { msgs <- cmd() }()
		}
	}
	deliver := func(msg tea.Msg) {
		batch, _ := msg.(tea.BatchMsg)
		for _, cmd := range batch {
			launch(cmd)
		}
		_, cmd := q.Update(msg)
		launch(cmd)
	}
	launch(q.Init())
	for _, script := range []string{"", "are you sure"} {
		for _, key := range golden.Keys(script) {
			deliver(key)
		}
		for !q.modals.Ready() && q.Answer == "" {
			deliver(<-msgs)
		}
	}
	if q.Answer != "" {
		t.Fatalf("typing answered %q", q.Answer)
	}
	lines, _ := q.modals.View(80, 24)
	golden.Check(t, "trust", lines)
	for deliver(golden.Keys("a")[0]); q.Answer == ""; {
		deliver(<-msgs)
	}
	if q.Answer != keymap.Always {
		t.Errorf("the answer is %q, want %q", q.Answer, keymap.Always)
	}
}
