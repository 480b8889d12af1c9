package app

import (
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/permission"
)

func TestACommandGoesToTheBackgroundAndIsWatchedToItsEnd(t *testing.T) {
	t.Parallel()
	const command = "echo $((1+1))nd; until [ -e go ]; do sleep 0.05; done; echo $((2+1))rd; sleep 600"
	s := start(t, scripted.Call("bash", `{"command":"`+command+`"}`), scripted.Say("I go on."))
	must(t, s.tabs.Active.Session.SetMode(permission.Bypass))
	s.press("build<enter>")
	s.see("2nd")
	s.see("ctrl+b to the background")
	s.press("<ctrl+b>")
	s.see("I go on.")
	s.see("○ 1 job · echo")
	told := s.script.Requests()[1].Messages
	if text := told[len(told)-1].Blocks[0].Text; !strings.Contains(text, "job1") || strings.Contains(s.text(), "job tool") {
		t.Errorf("the model was told %q, and the user:\n%s", text, s.text())
	}

	s.press("/quit<enter>")
	s.see("Quit, and stop what is still running?")
	s.press("n/jobs<enter>")
	s.see("running for")
	s.write("go", "")
	s.see("3rd")
	s.press("<ctrl+k><esc>")
	s.see("job1 ended with exit code")
	if strings.Contains(s.text(), "1 job") || len(s.sent) > 0 {
		t.Errorf("sent %v, and shows:\n%s", s.sent, s.text())
	}
	s.press("<ctrl+q>")
	s.until("the end", func() bool { return slices.Contains(s.sent, tea.Msg(tea.QuitMsg{})) })
}
