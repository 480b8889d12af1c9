package modal

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"pgregory.net/rapid"

	"kcode.invalid/kcode.git/core"
	_ "kcode.invalid/kcode.git/core/support/seeded"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/tui/internal/dialog"
	"kcode.invalid/kcode.git/tui/internal/golden"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/loop"
	"kcode.invalid/kcode.git/tui/internal/message"
)

// play shows an approval, and runs a script at it in which "|" lets every timer run out.
func play(t *testing.T, focus Focus, script string) (answer keymap.Action, draft string) {
	keys, _ := keymap.New(nil)
	l := loop.New(t.Context())
	s, reply := New(l), make(chan dialog.Result, 1)
	approval := core.Approval{Call: tool.Call{Session: "s"}, Rules: []string{"bash(ls *)"}}
	s.Update(message.Ask{Dialog: dialog.NewApproval(keys, approval, ""), Reply: reply})
	focus.Session = "s"
	takeTyped := func(msg tea.Msg) { draft += msg.(Typed).Text }
	for _, press := range golden.Keys(script) {
		focus.Drafting = draft != ""
		s.SetFocus(focus)
		if press.Text == "|" {
			s.Update(timeout{dialog: s.guard.dialogs})
			s.Update(timeout{pause: s.guard.pauses})
		} else if !s.Key(keys.Resolve(press)) {
			l.Send(Typed{press.Text})
		}
		l.Handle(nil, takeTyped)
	}
	select {
	case result := <-reply:
		return result.Answer, draft
	default:
		return "", draft
	}
}

func TestWhatAnswersAnApproval(t *testing.T) {
	for _, c := range []struct {
		name, script string
		focus        Focus
		answer       keymap.Action
		draft        string
	}{
		{name: "a lone y", script: "|y|", answer: keymap.Yes},
		{name: "a lone n after a draft", script: "|hmm|n|", answer: keymap.No, draft: "hmm"},
		{name: "y and Enter", script: "|y<enter>", answer: keymap.Yes},
		{name: "y before its pause", script: "|y"},
		{name: "a sentence", script: "|actually do not|", draft: "actually do not"},
		{name: "a word that ends in y", script: "|why|", draft: "why"},
		{name: "the last letter of a message", script: "|oka|y<enter>", draft: "okay"},
		{name: "y before the dialog can be seen", script: "y||"},
		{name: "Enter", script: "|<enter>|"},
		{name: "a rule without its confirmation", script: "|a||"},
		{name: "a rule", script: "|a||y|", answer: keymap.Always},
		{name: "a rule for the session", script: "|s<enter>|<enter>", answer: keymap.ForSession},
		{name: "Enter twice", script: "|a<enter><enter>|"},
		{name: "a slow first letter", script: "|s||top|", draft: "stop"},
		{name: "a search", script: "|y||", focus: Focus{Searching: true}, draft: "y"},
		{name: "a key that a plugin still has", script: "|y|", focus: Focus{KeysPending: true}},
	} {
		t.Run(c.name, func(t *testing.T) {
			if answer, draft := play(t, c.focus, c.script); answer != c.answer || draft != c.draft {
				t.Errorf("the answer is %q and the draft %q, want %q and %q", answer, draft, c.answer, c.draft)
			}
		})
	}
}

func TestWordsNeverAnswerAndAreNeverLost(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		words := rapid.SliceOfN(rapid.StringMatching(`[yYnas e]{2,6}`), 1, 6).Draw(r, "words")
		if answer, draft := play(t, Focus{}, "|"+strings.Join(words, "|")+"||"); answer != "" || draft != strings.Join(words, "") {
			r.Fatalf("the answer is %q and the draft %q", answer, draft)
		}
	})
}
