package app

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/tool"
)

func write(path string) scripted.Step {
	return scripted.Call("fs_write", `{"path":"`+path+`","content":"x"}`)
}

func TestTypingDecidesNoApproval(t *testing.T) {
	t.Parallel()
	s := start(t, write("a"))
	s.press("change it<enter>")
	s.armed()
	s.press("yes and no<enter>actually")
	s.deliver(tea.PasteMsg{Content: " y"})
	s.armed()
	s.press("<ctrl+s>")
	s.run(time.Second)
	s.press("y")
	s.run(time.Second)
	s.press("<esc>") // closes the search, and no more
	s.armed()
	s.wantDraft("actually y")
	if s.read("a") != "" || len(s.host.SavedRules().Texts()) > 0 {
		t.Fatal("typing approved the call")
	}
	s.see("↳ yes and no")
	s.press("y")
	if got := s.said(1); !slices.Equal(got, []string{"change it", "yes and no"}) || s.read("a") != "x" {
		t.Errorf("the model was told %q, and the file holds %q", got, s.read("a"))
	}
	s.wantDraft("actually y")
}

func TestEscAtAnApprovalStopsTheTurnAndItsBatch(t *testing.T) {
	t.Parallel()
	for _, key := range []string{"<esc>", "<ctrl+c>"} {
		s := start(t, scripted.Parts(write("a"), write("b"), write("c")), scripted.Say("I go on."))
		s.press("go<enter>")
		s.answer("n")
		s.see("You refused it")
		s.armed()
		s.press(key)
		s.see("Interrupted")
		s.idle()
		if n := len(s.script.Requests()); n != 1 || s.modals.Showing() || s.read("c") != "" {
			t.Errorf("after %s the model was asked %d times:\n%s", key, n, s.text())
		}
	}
}

func TestNoAndDoThisInstead(t *testing.T) {
	t.Parallel()
	s := start(t, scripted.Parts(write("a"), write("b")), scripted.Say("As you wish."))
	s.write("style.md", "the house style")
	s.press("go<enter>")
	s.armed()
	s.press("<tab>")
	s.see("What should it do instead?")
	s.press("y<backspace>follow @style.md<enter>")
	s.see("As you wish.")
	last := s.script.Requests()[1].Messages
	if text := last[len(last)-1].Text(); !strings.Contains(text, "follow @style.md") || !strings.Contains(text, "the house style") {
		t.Errorf("the model was told %q", text)
	}
	if s.read("a")+s.read("b") != "" {
		t.Error("a refused call ran")
	}
}

func TestALateRedirectAttachesNothingThatAPasteMentions(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.write("hidden.txt", "the hidden text")
	s.write("named.txt", "the named text")
	// As a job does, whose turn has ended.
	session := s.tabs.Active.Session
	go s.host.Approve(session.Context(t.Context()), core.Approval{Call: tool.Call{Session: session.ID()}}, nil)
	s.armed()
	s.press("<tab>")
	s.see("What should it do instead?")
	s.deliver(tea.PasteMsg{Content: strings.Repeat("a log\n", 20) + "@hidden.txt\n"})
	s.press(" @named.txt<enter>")
	s.said(0)
	if all := s.script.Requests()[0].Messages[0].Text(); !strings.Contains(all, "@hidden.txt") || strings.Contains(all, "the hidden text") || !strings.Contains(all, "the named text") {
		t.Errorf("the model was told %q", all)
	}
}

func TestARuleIsConfirmedAndShown(t *testing.T) {
	t.Parallel()
	for letter, saved := range map[string]int{"a": 1, "s": 0} {
		s := start(t, write("a"), write("a"), scripted.Say("Twice."))
		s.press("go<enter>")
		s.answer(letter)
		s.see("│ fs_")
		s.answer("y")
		s.see("Twice.")
		s.see(map[string]string{"a": "Allowed from now on: fs_", "s": "Allowed for this session: fs_"}[letter])
		if got := s.host.SavedRules().Texts(); len(got) != saved {
			t.Errorf("%s saved %q, want %d rules", letter, got, saved)
		}
	}
}

func TestSwitchingTheModeSettlesAnApproval(t *testing.T) {
	t.Parallel()
	s := start(t, write("a"), scripted.Say("Written."))
	s.press("go<enter>")
	s.armed()
	s.press("<shift+tab>")
	s.see("Written.")
	if s.read("a") != "x" || s.modals.Showing() {
		t.Errorf("got:\n%s", s.text())
	}
}

func TestEscStartsNothingThatWasQueued(t *testing.T) {
	t.Parallel()
	s := start(t, scripted.Stall())
	ship := func(context.Context, *core.Session, string) (core.Output, error) {
		return core.Output{Prompt: &core.Input{Text: "Push it."}}, nil
	}
	s.host.Mount(&core.Extension{Name: "ship", Commands: []core.Command{{Name: "ship", Run: ship}}})
	s.press("go<enter>")
	s.said(0)
	s.see("Type to steer")
	s.press("/ship<enter>later<tab><esc>")
	s.idle()
	s.wantDraft("/ship\nlater")
	if n := len(s.script.Requests()); n != 1 {
		t.Errorf("the model was asked %d times", n)
	}
}

func TestAMessageForAfterTheTurnWaitsForItsEnd(t *testing.T) {
	t.Parallel()
	s := start(t, write("a"), scripted.Say("First done."), scripted.Say("Second done."))
	s.press("go<enter>")
	s.armed()
	s.press("<alt+m><esc>then this")
	s.loop.Send(screenKey{InTurn: "queue_message"}) // Tab itself would answer the approval
	s.deliver(tick{})
	s.see("queued for after the turn")
	s.answer("y")
	s.see("Second done.")
	if during, after := s.said(1), s.said(2); !slices.Equal(during, []string{"go"}) || !slices.Equal(after, []string{"go", "then this"}) {
		t.Errorf("the model was told %q, and then %q", during, after)
	}
}

func TestTheHistoryLacksWhatAPluginTookOut(t *testing.T) {
	t.Parallel()
	s := start(t)
	redact := func(_ context.Context, _ *core.Session, in *core.Input) error {
		if strings.HasPrefix(in.Text, "refuse") {
			return &core.Veto{Reason: "no"}
		}
		in.Text = strings.ReplaceAll(in.Text, "hunter2", "[hidden]")
		return nil
	}
	s.host.Mount(&core.Extension{Name: "plugin:redact", Hooks: core.Hooks{Input: redact}})
	for _, prompt := range []string{"my word is hunter2", "refuse hunter2"} {
		s.press(prompt + "<enter>")
		s.idle()
	}
	s.press("<up>")
	s.wantDraft("refuse hunter2")
	s.press("!")
	s.Close()
	s = attach(t, s.host, s.script)
	s.until("the history", func() bool { return len(s.history.Prompts) > 0 })
	if got, want := s.history.Prompts, []string{"my word is [hidden]"}; !slices.Equal(got, want) {
		t.Errorf("the history is %q, want %q", got, want)
	}
}
