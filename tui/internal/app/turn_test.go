package app

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/tui/internal/golden"
	"kcode.invalid/kcode.git/tui/internal/message"
)

func edit() scripted.Step {
	return scripted.Call("fs_edit", `{"path":"a.txt","old_string":"old","new_string":"new"}`)
}

func TestATurnLooksTheSameLiveAndResumed(t *testing.T) {
	t.Parallel()
	s := start(t, scripted.Parts(scripted.Think("A small edit."), edit()), scripted.Say("It is **done**."))
	lines, _ := s.frame()
	golden.Check(t, "welcome", lines)
	s.write("a.txt", "old\n")
	s.press("<shift+tab>change it<enter>")
	s.see("It is done.")
	s.idle()
	live := s.tabs.Active.Feed.Tail(78, 30)
	golden.Check(t, "turn", live)
	s.tabs.Active.Feed.Load(s.tabs.Active.Session.Entries())
	if resumed := golden.Text(s.tabs.Active.Feed.Tail(78, 30)); resumed != golden.Text(live) {
		t.Errorf("resumed:\n%s", resumed)
	}
}

func TestPromptsKeepTheirOrderAndAnInterruptGivesThemBack(t *testing.T) {
	t.Parallel()
	s := start(t, scripted.Stall())
	s.press("one<enter>")
	s.said(0)
	s.press("two<enter>three<enter>four<enter>fi")
	s.see("↳ four")
	s.until("the queue", func() bool { return len(s.tabs.Active.Status.Queued) == 3 })
	s.press("<esc>")
	s.see("Interrupted")
	s.wantDraft("two\nthree\nfour\nfi")
}

func TestABurstOfPromptsAllArriveInOrder(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.press("a<enter>b<enter>c<enter>d<enter>")
	s.idle()
	s.until("every prompt", func() bool { n := len(s.script.Requests()); return n > 0 && len(s.said(n-1)) == 4 })
	if got := s.said(len(s.script.Requests()) - 1); !slices.Equal(got, []string{"a", "b", "c", "d"}) {
		t.Errorf("the model was told %q", got)
	}
}

func TestAPasteIsNotSent(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.deliver(tea.PasteMsg{Content: "one\rtwo\rthree"})
	s.wantDraft("one\ntwo\nthree")
	s.press(`\<enter>four<enter>`)
	if got := s.said(0); !slices.Equal(got, []string{"one\ntwo\nthree\nfour"}) {
		t.Errorf("the model was told %q", got)
	}
}

func TestAFailureIsShownOnce(t *testing.T) {
	t.Parallel()
	s := start(t, scripted.Fail(errors.New("the service is down")))
	s.host.Mount(&core.Extension{Name: "plugin:guard", Hooks: core.Hooks{Input: func(_ context.Context, _ *core.Session, in *core.Input) error {
		if in.Text == "secret" {
			return &core.Veto{Reason: "not that"}
		}
		return nil
	}}})
	for _, prompt := range []string{"hello", "secret", "/nope"} {
		s.press(prompt + "<enter>")
		s.idle()
	}
	for _, want := range []string{"the service is down", "guard: not that", "unknown command /nope"} {
		if n := strings.Count(s.text(), want); n != 1 {
			t.Errorf("%q is shown %d times:\n%s", want, n, s.text())
		}
	}
}

func TestWithNoKeyLoginOpensAndThePromptIsKept(t *testing.T) {
	t.Parallel()
	host := openHost(t, nil, nil)
	keys := make(chan string, 2)
	host.Mount(&core.Extension{Name: "login", Commands: []core.Command{{Name: "login", Run: func(ctx context.Context, _ *core.Session, _ string) (core.Output, error) {
		answer, err := host.Ask(ctx, core.Dialog{Kind: core.Secret, Title: "Your key"})
		keys <- answer.Text
		return core.Output{}, err
	}}}})
	s := attach(t, host, nil)
	s.armed()
	s.press("<esc>")
	s.idle()
	s.press("hello<enter>")
	s.armed()
	s.press("sk-123")
	if strings.Contains(s.text(), "sk-123") {
		t.Error("the key is on the screen")
	}
	s.press("<enter>")
	s.idle()
	s.wantDraft("hello")
	if <-keys != "" || <-keys != "sk-123" {
		t.Error("login did not get the key")
	}
}

func TestMentionsAndShellCommandsReachTheModel(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.write("docs/read me.md", "the file's text")
	s.press("!echo from-the-$((1+1))-shell<enter>")
	s.see("from-the-2-shell")
	s.idle()
	s.press("see @rdme<tab>")
	s.see(`❯ see @"docs/read me.md"`)
	s.press("<enter>")
	s.said(0)
	var all string
	for _, message := range s.script.Requests()[0].Messages {
		all += message.Text()
	}
	if !strings.Contains(all, "from-the-2-shell") || !strings.Contains(all, "the file's text") {
		t.Errorf("the model was told %q", all)
	}
}

func TestABranchIsRedrawnAndItsDraftComesBack(t *testing.T) {
	t.Parallel()
	s := start(t, scripted.Say("regretted"))
	s.host.Mount(&core.Extension{Name: "back", Commands: []core.Command{{Name: "backwards", Run: func(_ context.Context, session *core.Session, _ string) (core.Output, error) {
		return core.Output{Text: "Taken back", Draft: "try this"}, session.Branch(session.ID())
	}}}})
	s.press("try this<enter>")
	s.see("regretted")
	s.press("/backw<enter>")
	s.see("Taken back")
	s.wantDraft("try this")
	if strings.Contains(s.text(), "regretted") {
		t.Errorf("the reply is still there:\n%s", s.text())
	}
}

func TestNoSizeBreaksAnyScreen(t *testing.T) {
	t.Parallel()
	s := start(t, scripted.Say("# 日本語 🙂\n\n| a | b |\n|-|-|\n| 👩‍👩‍👧 | x |\n\n- > ```go\n  > x"), scripted.Func(func(*model.Request) scripted.Step { return edit() }))
	s.write("a.txt", "old\n")
	s.press("日本語<enter>")
	s.idle()
	resize := func() {
		for _, width := range []int{1, 2, 5, 19, 20, 33, 200} {
			for _, height := range []int{1, 2, 3, 5, 8, 12, 50} {
				s.deliver(tea.WindowSizeMsg{Width: width, Height: height})
				if lines, _ := s.frame(); len(lines) != height {
					t.Fatalf("%d rows at %dx%d", len(lines), width, height)
				}
			}
		}
	}
	for _, keys := range []string{"/", "<ctrl+u>中文🙂🙂🙂", "<ctrl+s>日", "<esc><f1>", "<esc><alt+p>", "<esc><alt+n><alt+m>", "<tab>", "<esc>go<enter>"} {
		s.press(keys)
		resize()
	}
	s.armed()
	s.press("中文")
	resize()
}

func TestAMentionInsideALongPasteAttachesNothing(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.write("hidden.txt", "the hidden text")
	s.write("named.txt", "the named text")
	s.deliver(tea.PasteMsg{Content: strings.Repeat("a log\n", 20) + "@hidden.txt\n"})
	s.press(" @named.txt <enter>")
	s.said(0)
	if all := s.script.Requests()[0].Messages[0].Text(); !strings.Contains(all, "@hidden.txt") || strings.Contains(all, "the hidden text") || !strings.Contains(all, "the named text") {
		t.Errorf("the model was told %q", all)
	}
}

func TestWhatReachesTheDraftBesideTheEditorIsKept(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.press("old")
	s.deliver(message.DraftEdited{Was: "old", Text: "new"})
	s.wantDraft("new")
	s.tabs.Active.Restore("queued")
	s.deliver(message.DraftEdited{Was: "new", Text: "newer"})
	s.wantDraft("queued\nnewer")
}
