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
