package foreignplugin_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/internal/foreignplugin"
	"kcode.invalid/kcode.git/core/plugin/foreign"
)

// readFiles reads a plugin of files that are given as pairs of a path and a text.
func readFiles(t testing.TB, files ...string) (*foreignplugin.Plugin, error) {
	dir := filepath.Join(t.TempDir(), "My Kit")
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(files[i+1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return foreignplugin.Read(dir)
}

const claudeManifest = ".claude-plugin/plugin.json"

func TestLayouts(t *testing.T) {
	const hook = `{"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}`
	for _, c := range []struct{ files, want []string }{
		{
			[]string{claudeManifest, `{"name": "a", "hooks": "./gone.json"}`, ".mcp.json", "\n", "SKILL.md", ""},
			[]string{"skills=[.]", `names "gone.json" under hooks`},
		},
		{[]string{"SKILL.md", ""}, []string{"Claude Code my-kit", "skills=[.]"}},
		{
			[]string{
				claudeManifest, "\ufeff{\"name\": \"a.b\",\r\n" + `"version": "v1.2.3", "skills": "./more/", "commands": ["./x.md", "./gone.md"], "new": 1,
				"hooks": ["./hooks/hooks.json", ` + hook + `], "userConfig": {"token": {"sensitive": true}, "n": {"type": "number", "default": 3}}}`,
				"skills/a/SKILL.md", "", "more/SKILL.md", "", "x.md", "", "commands/y.md", "", "hooks/hooks.json", `{"hooks": ` + hook + `}`,
				".mcp.json", `{"far": {"url": "${AT:-https://example.com}/mcp", "headers": {"A": "${TOKEN}"}}, "bad": {}}`,
			},
			[]string{"a-b 1.2.3", "skills=[skills more] commands=[x.md] hooks=2", "gone.md", `"bad" is left out`, "[example.com] [AT TOKEN]", "secret"},
		},
		{
			[]string{
				".codex-plugin/plugin.json", `{"name": "c", "apps": "./.app.json"}`, "hooks.json", `{"hooks": ` + hook + `}`,
				".mcp.json", `{"mcpServers": {"s": {"url": "https://example.com", "bearer_token_env_var": "T"}}}`,
			},
			[]string{"Codex c", "hooks=1", "Bearer ${T}", "its apps"},
		},
		{
			[]string{
				"plugin.json", `{"$schema": "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json", "name": "p"}`,
				"mcp.json", `{"mcpServers": {"s": {"command": "./run"}, "out": {"command": "x", "cwd": "../"}}}`,
			},
			[]string{"Agent Plugins p", "${CLAUDE_PLUGIN_ROOT}/run [] map[] ${CLAUDE_PLUGIN_ROOT} ", "leaves the plugin's folder"},
		},
		{
			[]string{"gemini-extension.json", `{"name": "g", "mcpServers": {"s": {"httpUrl": "https://example.com"}}}`, "GEMINI.md", ""},
			[]string{"Gemini CLI g", "{http ", "context file"},
		},
		{
			[]string{foreign.EntryFile, `{"name": "e", "onlySkills": true, "skills": ["./skills/a"]}`, "skills/a/SKILL.md", "", "skills/b/SKILL.md", ""},
			[]string{"Claude Code e", "skills=[skills/a]"},
		},
		{[]string{claudeManifest, "// mine\n{\"name\": \"a\",\n}"}, []string{"Claude Code a"}},
		{[]string{claudeManifest, "{\n\"name\": \"a\",\n,}"}, []string{"plugin.json:3: it is not JSON"}},
		{[]string{claudeManifest, `{"name": 5}`}, []string{"name must be text"}},
		{[]string{claudeManifest, `{}`}, []string{"the name is missing"}},
		{[]string{claudeManifest, `{"name": "../a"}`}, []string{"not a plugin's name"}},
		{[]string{claudeManifest, `{"name": "a", "agents": "./a/../../b"}`}, []string{"leaves the plugin's folder"}},
		{[]string{claudeManifest, `{"name": "a", "userConfig": {"n": {"type": "number", "max": 2, "default": 3}}}`}, []string{"at most 2"}},
		{[]string{claudeManifest, `{"name": "a", "skills": "./"}`, foreign.EntryFile, `{"strict": false}`}, []string{"only one may"}},
	} {
		p, err := readFiles(t, c.files...)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%s %s %s skills=%v commands=%v hooks=%d %v %v %v %v %v", p.Format, p.Name, p.Version, p.Skills, p.Commands,
				len(p.Hooks), p.Servers, p.Unsupported, p.NamedHosts(), p.NamedVariables(), p.Settings)
		}
		for _, want := range c.want {
			if !strings.Contains(got, want) {
				t.Errorf("%q is not in: %s", want, got)
			}
		}
	}
}

func TestACodexHookRunsThePluginsOwnScript(t *testing.T) {
	p, err := readFiles(t, ".codex-plugin/plugin.json", `{"name": "c"}`, "scripts/a.sh", "",
		"hooks.json", `{"Stop": [{"hooks": [{"command": "./scripts/a.sh -v"}, {"command": "./gradlew check"}]}]}`)
	if err != nil || p.CommandHooks[0].Command != `"${CLAUDE_PLUGIN_ROOT}"/scripts/a.sh -v` || p.CommandHooks[1].Command != "./gradlew check" {
		t.Errorf("got %+v, %v", p, err)
	}
}

func TestExpandMakesOnePass(t *testing.T) {
	v := foreignplugin.Variables{Root: "${PLUGIN_DATA}", Data: "/data", Settings: map[string]any{"n": 2.0, "list": []any{"a", "b"}, "unset": nil}}
	got := v.Expand("${PLUGIN_ROOT} ${HOME:-${PLUGIN_DATA}} ${user_config.n} ${user_config.list} ${user_config.unset:-x} ${user_config.no} ${")
	if want := "${PLUGIN_DATA} ${HOME:-/data} 2 a,b x ${user_config.no} ${"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAServersDefaultMayHoldAVariable(t *testing.T) {
	v := foreignplugin.Variables{Data: "/data", Getenv: func(name string) string { return map[string]string{"SET": "mine"}[name] }}
	if got, want := v.Expand("${SET:-${PLUGIN_DATA}/a} ${UNSET:-${PLUGIN_DATA}/a} ${UNSET}."), "mine /data/a ."; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(`{"name": "a", "skills": ["./"], "hooks": {"Stop": []}, "mcpServers": {"s": {"command": "./x", "cwd": "."}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		p, err := readFiles(t, claudeManifest, text)
		if err != nil {
			return
		}
		for _, path := range append(p.Skills, p.Commands...) {
			if !filepath.IsLocal(path) {
				t.Errorf("%q leaves the plugin", path)
			}
		}
	})
}
