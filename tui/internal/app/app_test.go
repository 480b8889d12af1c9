package app

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/tui/internal/golden"
	"kcode.invalid/kcode.git/tui/internal/keymap"
)

func TestAQuestionWaitsInItsOwnSession(t *testing.T) {
	script := scripted.New(edit())
	s := attach(t, openHost(t, script, func(c *config.Config) { c.SessionPresenter.NotifyAfterSeconds = 0 }), script)
	s.write("a.txt", "old\n")
	s.press("first<enter>left here<alt+n>yyy")
	s.see("1 first ?")
	s.wantDraft("yyy")
	if s.dialogs.top != nil || s.notices.unread() != 1 {
		t.Errorf("the question is not waiting quietly:\n%s", s.text())
	}
	s.until("the bell", func() bool { return slices.Contains(s.sent, tea.Msg(tea.RawMsg{Msg: "\a"})) })
	s.press("<alt+i><enter>")
	s.wantDraft("left here")
	s.armed()
	s.press("y<alt+m>2")
	s.see("1 first ●")
	s.press("<alt+w>")
	if len(s.panes) != 1 || s.history.prompts[len(s.history.prompts)-1] != "yyy" {
		t.Errorf("closing left %d sessions and the history %q", len(s.panes), s.history.prompts)
	}
}

func TestASessionThatAProgramOpensGetsATab(t *testing.T) {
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
	s := start(t)
	var modes []permission.Mode
	for range 4 {
		s.press("<shift+tab>")
		modes = append(modes, s.active.session.Status().Mode)
	}
	if want := []permission.Mode{"accept-edits", "plan", "default", "accept-edits"}; !slices.Equal(modes, want) {
		t.Errorf("got %q, want %q", modes, want)
	}
}

func TestThemes(t *testing.T) {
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

func TestTheChoiceFile(t *testing.T) {
	if c, err := readChoice("testdata/tui-v1.json"); err != nil || c.Theme != "wingman-light" {
		t.Errorf("the sample gave %+v, %v", c, err)
	}
	path := filepath.Join(t.TempDir(), "tui.json")
	must(t, os.WriteFile(path, []byte(`{"version":2}`), 0o600))
	if err := writeChoice(path, choice{}); err == nil || !strings.Contains(err.Error(), "newer kcode") {
		t.Errorf("writing over a newer file gave %v", err)
	}
}

func TestHistoryOutlivesTheRun(t *testing.T) {
	s := start(t)
	s.press("about apples<enter>")
	s.idle()
	s.press("never sent")
	s.Close()
	s = attach(t, s.host, s.script)
	s.until("the history", func() bool { return len(s.history.prompts) == 2 })
	s.press("<up>")
	s.wantDraft("never sent")
	s.press("<ctrl+r>appl<enter>")
	s.wantDraft("about apples")
}

func TestCtrlCClearsThenAsksThenQuits(t *testing.T) {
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
	s := start(t)
	s.host.Mount(&core.Extension{Name: "plugin:bar", Display: core.Display{Widgets: func(context.Context, int) ([]string, error) { return []string{"widget"}, nil }}})
	s.press("hello<enter>")
	s.see("widget")
	s.idle()
	s.until("the last timer", func() bool { return !s.beating && !s.plugins.drawing })
	if cmd := s.settle(); cmd != nil {
		t.Error("an idle interface goes on working")
	}
}

func TestOutputThatWaitsIsBounded(t *testing.T) {
	in := newInbox()
	for i := range 5000 {
		in.post(heard{Event: event.Event{Kind: event.ToolProgress, Data: event.ToolProgressData{ID: fmt.Sprint(i % 2), Text: fmt.Sprintf("%100d\n", i)}}})
	}
	if text := in.queue[0].(heard).Fields().String("text"); len(in.queue) != 2 || len(text) != maxProgress || !strings.HasSuffix(text, " 4998\n") {
		t.Errorf("%d messages wait, the first with %d bytes", len(in.queue), len(text))
	}
}

func TestTrust(t *testing.T) {
	q := NewTrust("/code/app", []project.Change{{Path: ".mcp.json", State: "changed"}}, Terminal{colorprofile.ASCII, 80, 24})
	q.Init()
	q.Update(golden.Keys("a")[0])
	q.Update(paused(1))
	q.Update(golden.Keys("y")[0])
	if q.Answer != "" {
		t.Fatal("typing answered the question")
	}
	q.Update(paused(3))
	lines, _ := q.choice.View(80, 24)
	golden.Check(t, "trust", lines)
	q.Update(golden.Keys("a")[0])
	if q.Answer != keymap.Always {
		t.Errorf("the answer is %q", q.Answer)
	}
}

func TestANewTabKeepsTheModelAndEffort(t *testing.T) {
	s := start(t)
	must(t, s.active.session.SetModel("other"))
	must(t, s.active.session.SetEffort("low"))
	s.see("other · low effort")
	s.press("<alt+n>")
	if got := s.active.session.Status(); len(s.panes) != 2 || got.Model != "other" || got.Effort != "low" {
		t.Errorf("%d tabs, the last with %q at effort %q", len(s.panes), got.Model, got.Effort)
	}
}
