package core_test

import (
	"slices"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/project"
)

func TestAnEmbedderChoosesThePromptAndTheTools(t *testing.T) {
	p, err := project.Find(t.TempDir(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	provider := scripted.New(call("bash", `{"command":"true"}`))
	host, err := core.Open(t.Context(), &core.Options{
		Project: p, Config: config.Defaults(), Provider: provider,
		SystemPrompt: "You review prose.", ToolNames: []string{"fs_read", "g*"},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer host.Close()
	session, _ := host.NewSession(nil)
	if _, err := session.Prompt(t.Context(), core.Input{Text: "go"}); err != nil {
		t.Fatal(err)
	}
	last := provider.Requests()[1]
	var names []string
	for _, offered := range last.Tools {
		names = append(names, offered.Name)
	}
	if want := []string{"fs_read", "glob", "grep"}; !slices.Equal(names, want) {
		t.Errorf("offered %v, want %v", names, want)
	}
	if want := "You review prose.\n\n# Environment"; !strings.HasPrefix(last.System, want) {
		t.Errorf("the system prompt is %q, want it to start with %q", last.System, want)
	}
	if result := last.Messages[len(last.Messages)-1].Text(); !strings.Contains(result, "unknown tool") {
		t.Errorf("a tool that is not listed gave %q", result)
	}
}
