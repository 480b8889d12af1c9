package hookfile

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
)

func parseOne(event, groups string) ([]Hook, string) {
	hooks, skipped := Parse("hooks.json", map[string]json.RawMessage{event: json.RawMessage(groups)})
	return hooks, strings.Join(skipped, "\n")
}

func TestMatchers(t *testing.T) {
	for _, c := range []struct {
		matcher, name string
		want          bool
	}{
		{"", "Bash", true}, {"*", "Bash", true}, {"Edit|Write", "Write", true}, {"Edit, Write", "Write", true},
		{"Write", "TodoWrite", false}, {"bash", "Bash", true}, {"mcp__db", "mcp__db__query", false},
		{"mcp__db__.*", "mcp__db__query", true}, {"Writ.", "TodoWrite", true}, {"^Writ.$", "TodoWrite", false},
	} {
		hooks, skipped := parseOne("PreToolUse", fmt.Sprintf(`[{"matcher": %q, "hooks": [{"type": "command", "command": "x"}]}]`, c.matcher))
		if skipped != "" || hooks[0].Matches(c.name) != c.want {
			t.Errorf("%q on %q: want %v; skipped %q", c.matcher, c.name, c.want, skipped)
		}
	}
}

func TestWhatCannotRunIsNamedAndCostsOnlyItself(t *testing.T) {
	const good = `{"hooks": [{"type": "command", "command": "good"}]}`
	for group, want := range map[string]string{
		`{"hooks": [{"type": "prompt", "prompt": "x"}]}`:       `not "prompt"`,
		`{"hooks": [{"type": "command"}]}`:                     "no command",
		`{"hooks": [{"command": "x", "args": "5"}]}`:           `"args" cannot be a string`,
		`{"hooks": [{"command": "x ${user_config.a}"}]}`:       "CLAUDE_PLUGIN_OPTION_KEY",
		`{"hooks": [{"command": "x", "if": "Bash(git"}]}`:      "TOOL(PATTERN)",
		`{"hooks": [{"command": "x", "shell": "powershell"}]}`: "powershell",
		`{"hooks": ["x"]}`:                                        "not an object",
		`{"type": "command", "command": "x"}`:                     `under "hooks"`,
		`{"matcher": "^(?!Read)", "hooks": [{"command": "bad"}]}`: "lookaround",
	} {
		hooks, skipped := parseOne("PreToolUse", "["+group+","+good+"]")
		if len(hooks) != 1 || hooks[0].Command != "good" || !strings.Contains(skipped, want) {
			t.Errorf("%s gave %v, and %q", group, hooks, skipped)
		}
	}
	if hooks, skipped := parseOne("PreTolUse", "["+good+"]"); len(hooks) != 0 || !strings.Contains(skipped, "PreToolUse") {
		t.Errorf("a misspelt event gave %v, and %q", hooks, skipped)
	}
}

func TestASlipOfFormCostsNoGuard(t *testing.T) {
	for timeout, want := range map[string]time.Duration{`"5"`: 5 * time.Second, `"n/a"`: 10 * time.Minute, `null`: 10 * time.Minute} {
		hooks, skipped := parseOne("preToolUse", `[{"hooks": [{"type": " Command", "command": "x", "timeout": `+timeout+`}]}]`)
		if len(hooks) != 1 || hooks[0].Event != PreToolUse || hooks[0].Timeout != want {
			t.Errorf("%s gave %v, and %q", timeout, hooks, skipped)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("Stop", `[{"matcher": "a|b.", "hooks": [{"command": "x", "timeout": 1e300, "args": []}]}]`)
	f.Add("PreToolUse", `[{"hooks": [{"command": "x", "timeout": -1, "if": "Bash(git *)"}]}]`)
	f.Fuzz(func(t *testing.T, event, groups string) {
		hooks, _ := parseOne(event, groups)
		for _, hook := range hooks {
			hook.Matches("Bash")
			if hook.Timeout < 0 || hook.Timeout > time.Hour || hook.Command == "" {
				t.Fatalf("%+v", hook)
			}
		}
	})
}
