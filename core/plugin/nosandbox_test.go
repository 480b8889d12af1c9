package plugin_test

import (
	"os"
	"os/exec"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/plugin/internal/fake"
)

// This package's tests have no sandbox, as its TestMain does not call sandbox.Main.
func TestWithNoSandboxAHookRunsOnlyWithAGrant(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	s := fake.NewSite(t)
	s.Environ = []string{"SHOP_TOKEN=secret"}
	s.Write("~/plugins/kit/hooks/hooks.json", `{"UserPromptSubmit": [{"hooks": [{"command": "echo ran$SHOP_TOKEN >> log"}]}]}`)
	s.Must(s.Open())
	s.Must(s.Prompt("with nobody to ask", scripted.Say("ok")))
	s.Has(s.Warnings(), "there is no sandbox", "kcode plugins grant kit unconfined")

	person := &hosttest.Person{Answers: []core.Answer{{}}}
	s.Host.SetUI(person)
	s.Must(s.Prompt("with a yes", scripted.Say("ok")))
	log, err := os.ReadFile(s.Path("log"))
	s.Must(err)
	s.Is(string(log), "ran\n")
	s.Has(person.Dialogs[0].Message, "all your rights")
}
