package app

import (
	"slices"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/model/scripted"
)

func TestAFirstPromptWaitsForItsWorktreesHooks(t *testing.T) {
	t.Parallel()
	script := scripted.New(scripted.Say("installed"), scripted.Say("fixed"))
	host := openHost(t, script, nil)
	session, err := host.NewSession(&core.SessionOptions{Root: t.TempDir()})
	must(t, err)
	host.SetActive(session)
	s := attach(t, host, script)
	release := host.Hold()
	s.Start("Fix it.")
	s.deliver(tick{})
	_, err = session.Prompt(t.Context(), core.Input{Text: "Install.", Source: "hook:setup"})
	must(t, err)
	if len(script.Requests()) != 1 {
		t.Error("the prompt did not wait")
	}
	release()
	s.see("fixed")
	if said := s.said(1); !slices.Contains(said, "Fix it.") {
		t.Errorf("%q", said)
	}
}
