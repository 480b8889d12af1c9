package app

import (
	"context"
	"slices"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/stock"
)

// startWithFeatures has the stock features, and one script for all sessions.
func startWithFeatures(t *testing.T, steps ...scripted.Step) *screen {
	script := scripted.New(steps...)
	host := openHost(t, script, nil)
	stock.Attach(host)
	return attach(t, host, script)
}

func TestAPlanIsOfferedRefinedAndCarriedOutAfresh(t *testing.T) {
	t.Parallel()
	s := startWithFeatures(t, scripted.Say("Plan one."), scripted.Say("Plan two."), write("a"), scripted.Say("Done."))
	s.press("/plan the work<enter>")
	s.see("Go ahead with this plan?")
	s.press("1. add tests<enter>") // typing goes on planning
	s.see("Plan two.")
	s.see("Go ahead with this plan?")
	s.press("<enter><pgup><pgdown>") // too early to be an answer, and for reading the plan
	s.armed()
	s.press("<down><enter>")
	s.see("Done.")
	if got, want := s.said(2), []string{"Carry out this plan:\n\nPlan two."}; !slices.Equal(got, want) || s.said(1)[1] != "1. add tests" {
		t.Errorf("the model was told %q, want %q", got, want)
	}
	if mode := s.tabs.Active.Session.Status().Mode; len(s.tabs.Panes) != 1 || mode != permission.AcceptEdits || s.read("a") != "x" {
		t.Errorf("there are %d tabs, in %s mode:\n%s", len(s.tabs.Panes), mode, s.text())
	}
}

func TestClearKeepsItsTabAndResumePreviewsWhatItLeft(t *testing.T) {
	t.Parallel()
	s := startWithFeatures(t, scripted.Say("The old reply."))
	s.press("the old prompt<enter>")
	s.idle()
	old := s.tabs.Active.ID()
	s.press("<alt+n><alt+1>/clear<enter>")
	s.until("another session", func() bool { return s.tabs.Active.ID() != old })
	if len(s.tabs.Panes) != 2 || s.tabs.Index() != 0 || strings.Contains(s.text(), "old reply") {
		t.Errorf("tab %d of %d shows:\n%s", s.tabs.Index()+1, len(s.tabs.Panes), s.text())
	}
	s.until("the old session to close", func() bool { return len(s.host.Live()) == 2 })
	s.press("/resume<enter>")
	s.see("The old reply.")
	s.press("<enter>")
	s.until("the old session", func() bool { return s.tabs.Active.ID() == old })
}

func TestEscTwiceOpensRewind(t *testing.T) {
	t.Parallel()
	s := startWithFeatures(t, scripted.Stall())
	s.press("the first prompt<enter>")
	s.said(0)
	s.press("<esc>") // which interrupts, and is not the first of two
	s.idle()
	s.press("<esc>")
	s.see("again to rewind")
	s.press("<esc>")
	s.armed()
	s.press("<enter>")
	s.until("the prompt to return", func() bool { return s.tabs.Active.Draft.Text() == "the first prompt" })
}

func TestAPlanIsOfferedOnceAllElseHasEnded(t *testing.T) {
	t.Parallel()
	s := startWithFeatures(t, scripted.Say("The plan."))
	release := make(chan struct{})
	s.host.Mount(&core.Extension{Name: "slow", Commands: []core.Command{{Name: "slow", Instant: true,
		Run: func(context.Context, *core.Session, string) (core.Output, error) {
			<-release
			return core.Output{}, nil
		}}}})
	s.press("/slow <enter>/plan the work<enter>")
	s.see("The plan.")
	s.until("the turn to end", func() bool { return !s.tabs.Active.InTurn() })
	close(release)
	s.see("Go ahead with this plan?")
}

func TestWhatIsQueuedAfterASwitchRunsInTheNewSession(t *testing.T) {
	t.Parallel()
	proceed := make(chan struct{})
	s := startWithFeatures(t, scripted.Func(func(*model.Request) scripted.Step {
		<-proceed
		return scripted.Say("The old reply.")
	}), scripted.Say("The new reply."))
	s.press("the old prompt<enter>")
	s.until("the turn", s.tabs.Active.InTurn)
	s.press("/clear<enter>the new prompt<tab>")
	close(proceed)
	s.see("The new reply.")
	if said := strings.Join(s.said(1), "|"); !strings.Contains(said, "new prompt") || strings.Contains(said, "old prompt") {
		t.Errorf("the model got %q", said)
	}
}

func TestADraftThatGivesWayToAnEarlierPromptIsKept(t *testing.T) {
	t.Parallel()
	s := start(t, scripted.Say("One."), scripted.Say("Two."))
	s.press("earlier<enter>")
	s.see("One.")
	s.idle()
	s.press("unsent<up><enter>")
	s.see("Two.")
	s.idle()
	s.press("<up><up>")
	s.wantDraft("unsent")
}

func TestClearLeavesARunningCommandItsTab(t *testing.T) {
	t.Parallel()
	s := startWithFeatures(t)
	old := s.tabs.Active
	s.press("!sleep 600<enter>/clear<enter>")
	s.until("another session", func() bool { return s.tabs.Active != old })
	if len(s.tabs.Panes) != 2 || !old.Working() {
		t.Errorf("the command is out of sight:\n%s", s.text())
	}
	old.Interrupt()
	s.until("the command to end", func() bool { return !old.Working() })
}
