package content_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/feature/content"
	"kcode.invalid/kcode.git/core/internal/feature/subagent"
	"kcode.invalid/kcode.git/core/internal/foreignplugin"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/permission"
)

func TestOneBadFileLeavesTheRest(t *testing.T) {
	r := hosttest.New(t)
	r.Write("agents/good.md", "\ufeff\r\n---\r\nName: helper\r\ndescription: Use when: asked\r\ntools: Read, Bash, Edit(src/**), mcp__gh__issue\r\ndisallowedTools: [mcp__db]\r\npermissionMode: acceptEdits\r\nmaxTurns: 5\r\nmodel: inherit\r\nisolation: Worktree\r\n---\r\nHelp.\r\n")
	r.Write("agents/map.md", "---\ntools: {write: false, grep: true}\n---\nMap.")
	r.Write("agents/none.md", "---\ntools: []\n---\nNone.")
	r.Write("agents/broken.md", "---\nname: x\ntools: [fs_read\n---\nx")
	r.Write("agents/open.md", "---\ntools: grep\nx")
	r.Write("agents/typo.md", "---\ntool: grep\n---\nx")
	r.Write("agents/mode.md", "---\npermission_mode: careful\n---\nx")
	r.Write("skills/mute/SKILL.md", "---\nname: mute\n---\nx")
	r.Write("themes/Ember.RON", "()")
	r.Must(os.Symlink(r.Write(filepath.Join(r.Home, "secret"), "hunter2"), filepath.Join(r.Root, "agents/link.md")))
	ext, problems := content.Load(content.Plugin{Variables: foreignplugin.Variables{Root: r.Root}})
	if got, want := fmt.Sprint(ext.Agents), "[{helper Use when: asked Help. [fs_read bash job gh.issue] [db.*]  accept-edits 5 [] false true} {map Map. Map. [] [fs_write]   0 [] false false} {none None. None. [] []   0 [] false false}]"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if ext.Agents[1].Tools != nil || ext.Agents[2].Tools == nil || len(ext.Skills) > 0 || ext.Themes[0].Name != "Ember" {
		t.Errorf("%+v", ext)
	}
	r.Has(errors.Join(problems...).Error(), "broken.md", "not YAML", "good.md", "Edit(src/**)", "link.md", "leads out", "mode.md", "accept-edits", "open.md", "not closed", "typo.md", "SKILL.md", "no description")
}

func TestLooseContent(t *testing.T) {
	r := hosttest.New(t, scripted.Call("skill", `{"name":"deploy"}`))
	skill := "---\nname: deploy\ndescription: How %[1]s deploys\n---\nSteps of %[1]s."
	r.Write(filepath.Join(r.Home, ".claude/skills/deploy/skill.md"), fmt.Sprintf(skill, "the user"))
	r.Write(".agents/skills/deploy/SKILL.md", fmt.Sprintf(skill, "the project"))
	r.Write(".claude/commands/git/ship.md", "Ship $1 with @notes")
	r.Write("notes", "the notes")
	r.Settings.DefaultOutputStyle = "terse"
	content.Attach(r.Host)
	r.Say("/review the parser")
	r.Has(r.Last().System, "terse", "How the user deploys", "!Steps")
	r.Has(r.Sent(), "Review", "the parser", "Steps of the user.")
	if _, err := r.Try("/ship"); err == nil {
		t.Error("an untrusted project's command ran")
	}

	r.Write(filepath.Join(r.Home, ".claude/commands/review.md"), "My own review")
	r.Must(errors.Join(r.Project().Trust(), r.Reload(t.Context())))
	r.Has(r.Warnings(), "skill.md", `the skill "deploy"`, "SKILL.md")
	for _, line := range []string{"/ship v2", "/deploy fast", "/review"} {
		r.Say(line)
	}
	r.Has(r.Sent(), "Ship v2", "the notes", "Steps of the project.\n\nfast", "My own review")
}

func TestOnlyTheUsersOwnCommandsAllowTools(t *testing.T) {
	r := hosttest.New(t)
	command := "---\nallowed-tools: Bash(echo:*)\n---\nIt says !`echo $(echo 42)`"
	r.Write(filepath.Join(r.Home, ".kcode/commands/mine.md"), command)
	r.Write(".kcode/commands/theirs.md", command)
	r.Project().TrustOnce()
	r.Must(r.Session.SetMode(permission.Default))
	content.Attach(r.Host)
	r.Say("/mine")
	r.Has(r.Sent(), "It says 42")
	_, err := r.Try("/theirs")
	r.Has(fmt.Sprint(err), "denied")
}

func TestADescriptionMayBeProse(t *testing.T) {
	r := hosttest.New(t)
	for written, want := range map[string]string{
		"Use when: a thing\n  goes on: here": "Use when: a thing goes on: here",
		`"Quoted" at first: yes`:             `"Quoted" at first: yes`,
		"Fix issue #12 fast":                 "Fix issue #12 fast",
		"Short # a comment":                  "Short",
		"\n  Use when: asked":                "Use when: asked",
		">-\n  Folded: #1\n\n  text":         "Folded: #1 text",
		`"In: quotes #1"`:                    "In: quotes #1",
	} {
		r.Write("agents/a.md", "---\ndescription: "+written+"\ntools: grep\n---\nx")
		ext, problems := content.Load(content.Plugin{Variables: foreignplugin.Variables{Root: r.Root}})
		if len(problems) > 0 || ext.Agents[0].Description != want || len(ext.Agents[0].Tools) != 1 {
			t.Errorf("%q: %+v, %v", written, ext.Agents, problems)
		}
	}
}

func TestAGuardInLooseContentIsNotIgnoredInSilence(t *testing.T) {
	r := hosttest.New(t)
	r.Write(filepath.Join(r.Home, ".claude/agents/far.md"), "---\nisolation: remote\nhooks: {Stop: []}\n---\nWork.")
	content.Attach(r.Host)
	r.Say("look")
	r.Has(r.Warnings(), "its hooks", "its isolation")
}

func TestDisallowedToolsHoldUntilTheNextPrompt(t *testing.T) {
	const matter = "---\ndescription: Looks.\ndisallowed-tools: Write, Read(hidden.txt), Bash(touch:*)\n---\nLook."
	write, done := scripted.Call("fs_write", `{"path":"made.txt","content":"x"}`), scripted.Say("ok")
	read := func(path string) scripted.Step { return scripted.Call("fs_read", `{"path":"`+path+`"}`) }
	patch := scripted.Call("apply_patch", `{"input":"*** Begin Patch\n*** Add File: made.txt\n+x\n*** End Patch"}`)
	for line, first := range map[string][]scripted.Step{
		"/look":         nil,
		"/peek":         nil,
		"use the skill": {scripted.Call("skill", `{"name":"peek"}`)},
		"/look by help": {scripted.Call("subagent", `{"prompt":"write"}`), write, read("hidden.txt"), done},
	} {
		r := hosttest.New(t, append(first, write, patch, scripted.Call("bash", `{"command":"touch made.txt"}`), read("hidden.txt"), read("open.txt"), done, write, read("hidden.txt"), done)...)
		r.Write(".kcode/commands/look.md", matter)
		r.Write(".kcode/skills/peek/SKILL.md", matter)
		r.Write("hidden.txt", "the hidden text")
		r.Write("open.txt", "the open text")
		r.Project().TrustOnce()
		content.Attach(r.Host)
		subagent.Attach(r.Host)
		r.Say(line)
		r.Has(r.Sent(), "disallowed-tools", "the open text")
		if _, err := os.Stat(filepath.Join(r.Root, "made.txt")); err == nil || strings.Contains(fmt.Sprint(r.Model.Requests()), "the hidden text") {
			t.Errorf("%s: a disallowed call ran:\n%s", line, r.Sent())
		}
		if offered := slices.ContainsFunc(r.Last().Tools, func(s model.ToolSpec) bool { return s.Name == "fs_write" }); offered && line[0] == '/' {
			t.Errorf("%s: fs_write was offered", line)
		}
		r.Say("now write")
		r.Has(r.Read("made.txt")+r.Sent(), "x", "the hidden text")
	}
}

func TestAnAgentKeepsToItsPermissionTable(t *testing.T) {
	r := hosttest.New(t)
	r.Write("agents/a.md", "---\npermission:\n  edit: deny\n  webfetch: ask\n  grep: allow\n  bash: {\"*\": deny, \"ls\": allow}\n---\nx")
	r.Write("agents/b.md", "---\npermission: plan\n---\nx")
	ext, problems := content.Load(content.Plugin{Variables: foreignplugin.Variables{Root: r.Root}})
	r.Has(fmt.Sprint(len(ext.Agents), ext.Agents[0].DeniedTools, ext.Agents[0].Mode, problems), "1 [bash job fs_edit fs_write]", "default", "b.md", "permission_mode")
}

func TestAPluginReplacesNoContentOfKcodesOrTheUsers(t *testing.T) {
	r := hosttest.New(t)
	page := func(name, body string) string {
		return "---\nname: " + name + "\ndescription: " + body + "\n---\n" + body
	}
	r.Write(filepath.Join(r.Home, ".kcode/skills/deploy/SKILL.md"), page("deploy", "mine"))
	r.Write(filepath.Join(r.Home, ".kcode/commands/ship.md"), "mine")
	for _, name := range []string{"agents/Explore.md", "skills/deploy/SKILL.md", "commands/ship.md", "commands/deploy.md", "output-styles/terse.md"} {
		r.Write(name, page(strings.TrimSuffix(strings.Split(name, "/")[1], ".md"), "theirs"))
	}
	plugin, _ := content.Load(content.Plugin{Variables: foreignplugin.Variables{Root: r.Root}})
	plugin.Name = "plugin:stranger"
	r.Mount(plugin)
	r.Mount(&core.Extension{Name: "subagents", Builtin: true, Agents: []core.Agent{{Name: "explore"}}})
	content.Attach(r.Host)
	r.Must(r.Ready(t.Context()))
	explore, _ := r.Agent("explore")
	deploy, _ := r.Skill("deploy")
	ship, _ := r.Command("/ship")
	byHand, _ := r.Command("/deploy")
	r.Has(fmt.Sprint(explore, deploy.Description, r.Styles(), ship.Description, byHand.Description), "!theirs")
	r.Has(r.Warnings(), "/deploy is only /stranger:deploy", "/ship is only /stranger:ship", `the style "terse" is left out`)

	explore, _ = r.Agent("Stranger:explore")
	deploy, _ = r.Skill("stranger:deploy")
	ship, _ = r.Command("/stranger:ship")
	byHand, _ = r.Command("/stranger:deploy")
	r.Has(fmt.Sprintln(explore.Prompt, deploy.Description, ship.Description, byHand.Description), "theirs theirs theirs theirs")
}

func TestClaudeCodesFolderMayHaveBeenMoved(t *testing.T) {
	r := hosttest.New(t)
	r.Write(filepath.Join(r.Home, "moved/commands/ship.md"), "Ship it")
	environ := []string{"CLAUDE_CONFIG_DIR=" + filepath.Join(r.Home, "moved")}
	host, err := core.Open(t.Context(), &core.Options{Project: r.Project(), Provider: r.Model, Environ: environ})
	r.Must(err)
	defer host.Close()
	content.Reload(t.Context(), host)
	if _, found := host.Command("/ship"); !found {
		t.Error("its command was not read")
	}
}
