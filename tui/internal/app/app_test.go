package app

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/permission"
)

func TestAQuestionWaitsInItsOwnSession(t *testing.T) {
	t.Parallel()
	script := scripted.New(edit())
	s := attach(t, openHost(t, script, func(c *config.Config) { c.SessionPresenter.NotifyAfterSeconds = 0 }), script)
	s.write("a.txt", "old\n")
	s.press("first<enter>left here<alt+n>yyy")
	s.see("1 first ?")
	s.wantDraft("yyy")
	if s.modals.Showing() || s.notices.Unread() != 1 {
		t.Errorf("the question is not waiting quietly:\n%s", s.text())
	}
	s.until("the bell", func() bool { return slices.Contains(s.sent, tea.Msg(tea.RawMsg{Msg: "\a"})) })
	s.press("<alt+i><enter>")
	s.wantDraft("left here")
	s.armed()
	s.press("y")
	s.until("the answer", func() bool { return !s.modals.Showing() })
	s.press("<alt+m>2")
	s.see("1 first ●")
	s.press("<alt+w>")
	if len(s.tabs.Panes) != 1 || s.history.Prompts[len(s.history.Prompts)-1] != "yyy" {
		t.Errorf("closing left %d sessions and the history %q", len(s.tabs.Panes), s.history.Prompts)
	}
}

func TestASessionThatAProgramOpensGetsATab(t *testing.T) {
	t.Parallel()
	s := start(t, scripted.Say("the nightly report"))
	session, err := s.host.NewSession(&core.SessionOptions{Title: "nightly"})
	must(t, err)
	_, err = session.Prompt(t.Context(), core.Input{Text: "report", Source: "hook:night", Intent: event.Automation})
	must(t, err)
	s.see("2 nightly ●")
	s.press("<alt+2>")
	if text := s.text(); strings.Count(text, "the nightly report") != 1 || !strings.Contains(text, "hook:night") {
		t.Errorf("got:\n%s", text)
	}
}

func TestTheModeKeyNeverReachesBypassByItself(t *testing.T) {
	t.Parallel()
	s := start(t)
	var modes []permission.Mode
	for range 4 {
		s.press("<shift+tab>")
		modes = append(modes, s.tabs.Active.Session.Status().Mode)
	}
	if want := []permission.Mode{"accept-edits", "plan", "default", "accept-edits"}; !slices.Equal(modes, want) {
		t.Errorf("got %q, want %q", modes, want)
	}
}

func TestThemes(t *testing.T) {
	t.Parallel()
	s := start(t)
	painted := func(background string) func() bool {
		return func() bool { return strings.Contains(s.View().Content, "48;2;"+background) }
	}
	s.write("../.kcode/themes/bad.ron", "(\n  colors: (text: 3),\n)")
	s.write("../.kcode/themes/night.json", `{"colors": {"background": "#010203"}}`)
	s.press("/theme night<enter>")
	s.until("the theme", painted("1;2;3"))
	s.deliver(tea.WindowSizeMsg{Width: 300, Height: 24})
	s.press("/theme bad<enter>")
	s.see("bad.ron:2: text")
	s.press("/theme<enter>")
	s.armed()
	s.press("light")
	if !painted("251;250;247")() {
		t.Error("the picker shows no preview")
	}
	s.press("<esc>")
	if !painted("1;2;3")() {
		t.Error("the theme did not stay")
	}
	s = attach(t, s.host, s.script)
	if !painted("1;2;3")() {
		t.Error("the next run has another theme")
	}
	s.host.Config().Theme = "wingman-light"
	s = attach(t, s.host, s.script)
	if !painted("251;250;247")() {
		t.Error("a changed setting does not win over the old choice")
	}
}

func TestHistoryOutlivesTheRun(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.press("about apples<enter>")
	s.idle()
	s.press("never sent")
	s.Close()
	s = attach(t, s.host, s.script)
	s.until("the history", func() bool { return len(s.history.Prompts) == 2 })
	s.press("<up>")
	s.wantDraft("never sent")
	s.press("<ctrl+r>appl<enter>")
	s.wantDraft("about apples")
}

func TestCtrlCClearsThenAsksThenQuits(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.press("draft<ctrl+c><ctrl+c>")
	s.wantDraft("")
	if !strings.Contains(s.text(), "Press ctrl+c again to quit") {
		t.Fatalf("got:\n%s", s.text())
	}
	s.press("<ctrl+c>")
	s.until("the end", func() bool { return slices.Contains(s.sent, tea.Msg(tea.QuitMsg{})) })
}

func TestAnIdleInterfaceStartsNoWork(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.host.Mount(&core.Extension{Name: "plugin:bar", Display: core.Display{Widgets: func(context.Context, int) ([]string, error) { return []string{"widget"}, nil }}})
	s.press("hello<enter>")
	s.see("widget")
	s.idle()
	s.until("an interface that starts nothing", func() bool {
		_, cmd := s.Update(nil)
		s.launch(cmd)
		return cmd == nil && !s.ticking
	})
	s.run(time.Second) // longer than any timer that was running
	select {
	case msg := <-s.msgs:
		t.Errorf("an idle interface goes on working: %T", msg)
	case <-time.After(300 * time.Millisecond):
	}
}

func TestANewTabKeepsTheModelAndEffort(t *testing.T) {
	t.Parallel()
	s := start(t)
	must(t, s.tabs.Active.Session.SetModel("other"))
	must(t, s.tabs.Active.Session.SetEffort("low"))
	s.see("other · low effort")
	s.press("<alt+n>")
	if got := s.tabs.Active.Session.Status(); len(s.tabs.Panes) != 2 || got.Model != "other" || got.Effort != "low" {
		t.Errorf("%d tabs, the last with %q at effort %q", len(s.tabs.Panes), got.Model, got.Effort)
	}
}
