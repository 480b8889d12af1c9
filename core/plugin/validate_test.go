package plugin_test

import (
	"fmt"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/plugin/internal/fake"
	"kcode.invalid/kcode.git/core/plugin/plugintest"
	"kcode.invalid/kcode.git/core/tool"
)

var rigOptions = &plugin.RigOptions{Runtimes: []plugin.Runtime{fake.Runtime{}}}

func TestRunTests(t *testing.T) {
	s := fake.NewSite(t)
	s.Plugin("p", "[capabilities]\nkv = true", fake.Line("register_tool", "save", "", fake.Line("kv_set", "k", "v")+fake.Line("log", "saved")))
	if err := plugin.RunTests(t.Context(), s.Path("p"), rigOptions, nil); !strings.Contains(fmt.Sprint(err), "it has no tests") {
		t.Errorf("got %v", err)
	}
	s.Write("p/tests/a_test.lua", fake.Line("test", "passes", fake.Line("call", "save"))+fake.Line("test", "fails", fake.Line("call", "save")+fake.Line("equal", 1, 2))+
		fake.Line("test", "crashes", "crash oops")+fake.Line("test", "goes on", fake.Line("call", "save")))
	s.Write("p/tests/b_test.lua", fake.Line("call", "save"))
	s.Write("p/tests/c_test.lua", "")
	s.Write("p/tests/helper.lua", "raise not a test")
	var got []string
	err := plugin.RunTests(t.Context(), s.Path("p"), rigOptions, func(r plugin.TestResult) { got = append(got, fmt.Sprintf("%s:%s%s", r.Name, r.Failure, r.Output)) })
	s.Has(err, "4 of 6 tests failed")
	s.Has(strings.Join(got, "\n"), "passes:[]", "fails:equal: got 1, want 2[log: saved]", "oops", "goes on:[]", "only inside a test's body", "c_test.lua never calls t.test")
}

func TestValidateRefusesWhatASessionWouldSkip(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"the tool bash is built in":    {"main.lua": fake.Line("register_tool", "bash", "", "echo")},
		"the command /model":           {"main.lua": fake.Line("register_command", "model", "", "echo")},
		"the command /review":          {"commands/review.md": "text"},
		"the tool memory is built in":  {"main.lua": fake.Line("register_tool", "memory", "", "echo")},
		"bad.md":                       {"agents/bad.md": "---\ntools: [\n---\ntext"},
		`needs the capability "hooks"`: {"main.lua": fake.Line("on_event", "x", "echo")},
		"two commands named /go":       {"main.lua": fake.Line("register_command", "go", "", "echo"), "commands/go.md": "text"},
		"no runtime for Wasm plugins":  {"plugin.toml": "name = \"p\"\nversion = \"1.0.0\"\nkind = \"Wasm\"", "main.wasm": ""},
		"a Wasm plugin needs the file": {"plugin.toml": "name = \"p\"\nversion = \"1.0.0\"\nkind = \"Wasm\""},
	} {
		s := fake.NewSite(t)
		s.Plugin("p", "", "")
		for name, text := range files {
			s.Write("p/"+name, text)
		}
		_, err := plugin.Validate(t.Context(), s.Path("p"), nil, rigOptions)
		s.Has(err, want)
	}
	s := fake.NewSite(t)
	s.Plugin("p", "colour = 1", fake.Line("register_command", "go", "", "echo"))
	s.Write("p/skills/go/SKILL.md", "---\nname: go\ndescription: d\n---\ntext")
	info, err := plugin.Validate(t.Context(), s.Path("p"), nil, rigOptions)
	s.Must(err)
	s.Is(info.Summary(), "[commands: /go skills: go]")
	s.Has(info.Warnings, `unknown key "colour"`)
}

func TestValidateShowsWhatASingleFileWouldHold(t *testing.T) {
	s := fake.NewSite(t)
	s.Write("p.lua", fake.Line("override_tool", fake.Obj{"name": "grep", "execute": "echo"}))
	info, err := plugin.Validate(t.Context(), s.Path("p.lua"), map[string]map[string]any{"capabilities": {"p": []any{"exec"}}}, rigOptions)
	s.Must(err)
	s.Is(info.Grants, "fs.read (**), hooks, notify, ui, exec, replace-builtin (grep)")
}

func TestCheckConfigReadsManifestsOnly(t *testing.T) {
	s := fake.NewSite(t)
	for _, name := range []string{"journal", "other"} {
		s.Plugin("~/plugins/"+name, "[settings.tone]\ntype = 'string'", "crash loaded")
	}
	s.Write("~/plugins/single.lua", "")
	warnings, problems := plugin.CheckConfig(s.Project, &config.Config{Plugins: map[string]map[string]any{
		"journal": {"tonne": "warm"}, "other": {"tone": true}, "jornal": {}, "elsewhere": {"a": 1}, "single": {"any": 1},
		"capabilities": {"single": []any{"exce"}},
	}}, func(string) string { return "" })
	s.Is([]int{len(warnings), len(problems)}, []int{2, 2})
	s.Has(warnings, `did you mean "tone"`, `did you mean "journal"`)
	s.Has(problems, `did you mean "exec"`, "tone is true, but must be text")
}

func TestATestRunsNoProgramOfAnotherAgentsPlugin(t *testing.T) {
	s := fake.NewSite(t)
	s.Write("kit/hooks/hooks.json", `{"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "/bin/echo", "args": ["real"]}]}]}}`)
	s.Write("kit/commands/go.md", "!`echo real`")
	p := plugintest.Open(t, s.Path("kit"), nil)
	p.Answer(true) // to the question whether it may run without a sandbox
	p.StubTool("bash", tool.Result{Text: "scripted"})
	s.Is(p.Command("/kit:go").Prompt, "scripted")
	p.Do(nil, "prompt", "hello")
	var warnings []string
	p.Do(&warnings, "warnings")
	s.Has(warnings, "UserPromptSubmit", "a test runs no program")
}
