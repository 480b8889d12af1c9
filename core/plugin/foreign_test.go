package plugin_test

import (
	"testing"

	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/plugin/foreign"
	"kcode.invalid/kcode.git/core/plugin/internal/fake"
)

func TestAStartNamesTheGuardsThatACopiedPluginLoses(t *testing.T) {
	const claude, hooks = ".claude-plugin/plugin.json", "hooks/hooks.json"
	hook := func(event, handler string) string {
		return `{"hooks": {"` + event + `": [{"hooks": [` + handler + `]}]}}`
	}
	page := func(matter string) string { return "---\ndescription: Helps\n" + matter + "\n---\nHelp." }
	for _, c := range []struct {
		// want is "" where nothing should be said.
		want  string
		files []string
	}{
		{"it has no command", []string{hooks, hook("PreToolUse", `{"type": "command"}`)}},
		{`not "prompt"`, []string{hooks, hook("Stop", `{"type": "prompt", "prompt": "Is it done?"}`)}},
		{"no such event", []string{hooks, hook("PreToolUs", `{"command": "true"}`)}},
		{"package.json", []string{hooks, hook("Stop", `{"command": "true"}`), "package.json", "{}", "bun.lock", ""}},
		{"Gemini CLI's format", []string{"gemini-extension.json", `{"name": "kit"}`, hooks, "{}"}},
		{"tools to exclude", []string{"gemini-extension.json", `{"name": "kit", "excludeTools": ["run_shell_command"]}`}},
		{"format has no hooks", []string{"plugin.json", `{"$schema": "https://agent-plugins.org/1", "name": "kit"}`, hooks, "{}"}},
		{"main agent", []string{claude, `{"name": "kit"}`, "settings.json", `{"agent": "careful"}`}},
		{`the plugin "guard"`, []string{claude, `{"name": "kit", "dependencies": ["guard"]}`}},
		{"not in the plugin", []string{claude, `{"name": "kit", "agents": "./gone"}`}},
		{`server "far" is left out`, []string{".mcp.json", `{"far": {}}`}},
		{"", []string{"commands/go.md", page("disallowed-tools: Bash")}},
		{"its hooks", []string{"skills/go/SKILL.md", page("hooks: {Stop: []}")}},
		{"its isolation", []string{"agents/go.md", page("isolation: remote")}},
		{"its hooks", []string{"agents/go.md", page("<example>\nuser: \"a\" b\nhooks:\n  Stop: []")}},
		{"its maxTurns", []string{"agents/go.md", page("<example>\nuser: \"a\" b\nmaxTurns: 3")}},
		{"", []string{"commands/go.md", page("allowed-tools: Bash"), "themes/a.json", "{}", "package.json", "{}", "bun.lock", ""}},
		{"", []string{foreign.EntryFile, "{}", hooks, hook("PreToolUse", `{"type": "command"}`)}},
	} {
		t.Run(c.want, func(t *testing.T) {
			s := fake.NewSite(t)
			for i := 0; i < len(c.files); i += 2 {
				s.Write("~/plugins/kit/"+c.files[i], c.files[i+1])
			}
			s.Must(s.Open())
			s.Is(s.State("kit"), plugin.Loaded)
			if c.want == "" {
				s.Is(s.Warnings(), "")
			} else {
				s.Has(s.Warnings(), `plugin "kit"`, c.want)
			}
		})
	}
}
