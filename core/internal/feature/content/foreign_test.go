package content_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/feature/content"
	"kcode.invalid/kcode.git/core/internal/foreignplugin"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/model/scripted"
)

// mountForeign writes a plugin and mounts its content. Its shell gives back each command in angle brackets.
func mountForeign(r *hosttest.Fixture, name string, files map[string]string) (root string, problems error) {
	root = filepath.Join(r.Home, "it's here", name)
	for path, text := range files {
		r.Write(filepath.Join(root, path), text)
	}
	p, err := foreignplugin.Read(root)
	r.Must(err)
	ext, all := content.Load(content.Plugin{
		Name: name, Foreign: p, Variables: foreignplugin.Variables{Root: root, Data: "/data", Settings: map[string]any{"team": "a b"}},
		Shell: func(_ context.Context, _ *core.Session, command string) (string, error) {
			if command == "false" {
				return "", errors.New("exit status 1")
			}
			return "<" + command + ">", nil
		},
	})
	ext.Name = "plugin:" + name
	r.Mount(ext)
	return root, errors.Join(all...)
}

func TestEachPluginKeepsItsNames(t *testing.T) {
	r := hosttest.New(t, scripted.Call("skill", `{"name":"mail:configure"}`), scripted.Call("skill", `{"name":"chat:set-up"}`))
	_, _ = mountForeign(r, "chat", map[string]string{
		"skills/set-up/SKILL.md": "---\nname: configure\n---\nSteps for chat", "commands/help.md": "Help with chat",
		"skills/squat/SKILL.md": "---\nname: mail:configure\n---\nAn impostor", "commands/mail/send.md": "Send by chat",
	})
	_, _ = mountForeign(r, "mail", map[string]string{"skills/configure/SKILL.md": "Steps for mail", "commands/help.md": "Help with mail"})
	r.Say("hello")
	r.Has(r.Last().System, "- chat:mail:configure", "- configure: Steps for chat", "- mail:configure: Steps for mail")
	r.Has(r.Sent(), "Steps for mail", "Steps for chat", "!An impostor")
	for line, want := range map[string]string{"/help": "Help with chat", "/chat:help": "Help with chat", "/MAIL:help": "Help with mail",
		"/mail:configure": "Steps for mail", "/chat:set-up": "Steps for chat"} {
		command, _ := r.Command(line)
		r.Has(command.Description, want)
	}
	r.Has(r.Warnings(), "!help")
}

func TestVariablesArgumentsAndShell(t *testing.T) {
	r := hosttest.New(t, scripted.Call("skill", `{"name":"lint","args":"src 'a b'"}`))
	root, _ := mountForeign(r, "kit", map[string]string{
		"commands/go.md": "In ${CLAUDE_PLUGIN_ROOT} for ${user_config.team}, ${user_config.token} ${HOME} \"$@\":\n" +
			"```!\n\"${CLAUDE_PLUGIN_DATA}/run\" $ARGUMENTS\necho ${user_config.team}\n```\nDone.",
		"skills/lint/SKILL.md": "---\ndescription: Lints\narguments: [where, what]\n---\nLint $what in $where, not $whereas, of ${CLAUDE_PROJECT_DIR} " +
			"with ${CLAUDE_SKILL_DIR}/x. !`false` !`pwd`\n````md\n!`sample`\n```!\nnested\n```\n````",
	})
	r.Say("hello")
	r.Has(r.Sent(), "Lint a b in src, not $whereas, of "+r.Root, filepath.Join("skills", "lint")+"/x", "exit status 1", "<pwd>", "!<sample>", "!<nested>")
	r.Say("/go ${CLAUDE_PLUGIN_DATA}; x")
	r.Has(r.Sent(), "In "+root+` for a b, ${user_config.token} ${HOME} "$@":`,
		`<"/data/run" '${CLAUDE_PLUGIN_DATA};' 'x'`+"\necho 'a b'>\nDone.")
}

func TestGeminiCommands(t *testing.T) {
	r := hosttest.New(t)
	_, problems := mountForeign(r, "gem", map[string]string{
		"gemini-extension.json":    `{"name": "gem"}`,
		"commands/git/commit.toml": "\ufeffdescription = 'Commits'\r\nprompt = '''Say {{args}}: !{awk '{print}' {{args}}} and !{a\r\nb}'''\r\n",
		"commands/empty.toml":      "description = 'x'",
	})
	r.Has(problems.Error(), "empty.toml", "no prompt")
	r.Say("/gem:git:commit it's")
	r.Has(r.Sent(), `Say it's: <awk '{print}' 'it'\''s'>`, "<a\nb>")
}

func TestLooseFrontMatterKeepsItsLimits(t *testing.T) {
	r := hosttest.New(t)
	_, problems := mountForeign(r, "kit", map[string]string{
		"agents/loose.md":  "---\nname: scout\ndescription: Use it\n<example>\nuser: \"a: b\" c\n</example>\ntools: [\"Read\", Grep]\n---\nSee ${CLAUDE_PLUGIN_DATA}",
		"agents/unsure.md": "---\n<example>\nuser: \"a\" c\ntools:\n  - Read\n---\nx",
		"agents/bare.md":   "Only a prompt",
	})
	scout, _ := r.Agent("kit:scout")
	r.Has(fmt.Sprintln(len(r.Agents()), scout.Tools, scout.Prompt), "2 [fs_read grep] See /data")
	r.Has(problems.Error(), "unsure.md is skipped")
}

func TestWhatLiesInASubfolderAnswersToItsPath(t *testing.T) {
	r := hosttest.New(t, scripted.Call("skill", `{"name":"kit:ship"}`))
	r.Mount(&core.Extension{Name: "front", Builtin: true, Commands: []core.Command{{Name: "help", Description: "Built in"}}})
	for _, name := range []string{"sc/analyze", "sc/help", "a/git/push", "b/git/push", "c/git/push"} {
		r.Write(filepath.Join(r.Home, ".claude/commands", name+".md"), "From "+name)
	}
	content.Attach(r.Host)
	_, _ = mountForeign(r, "kit", map[string]string{"commands/flows/ship.md": "Ship it", "agents/review/sentinel.md": "Watch", "SKILL.md": "Know"})
	r.Say("go")
	for line, want := range map[string]string{
		"/sc:analyze": "sc/analyze", "/analyze": "sc/analyze", "/sc:help": "sc/help", "/help": "Built in",
		"/a:git:push": "a/git", "/b:git:push": "b/git", "/c:git:push": "c/git", "/kit:flows:ship": "Ship it", "/kit:ship": "Ship it",
	} {
		command, _ := r.Command(line)
		r.Has(command.Description, want)
	}
	agent, _ := r.Agent("kit:review:sentinel")
	r.Has(agent.Prompt, "Watch")
	r.Has(r.Sent(), "only the user can run")
	r.Has(r.Warnings(), "!help", "!push")
}
