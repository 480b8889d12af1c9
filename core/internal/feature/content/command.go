package content

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/internal/toolname"
	"kcode.invalid/kcode.git/core/tool"
)

func (l *loader) command(path string, d document) error {
	if d.body == "" {
		return errors.New("it has no prompt")
	}
	name, fullName := commandName(stem(path)), ""
	if len(l.subfolders) > 0 {
		fullName = commandName(strings.Join(l.subfolders, ":")) + ":" + name
	}
	if folder := filepath.Base(filepath.Dir(path)); l.isTaken("command", name) && !strings.EqualFold(folder, "commands") {
		name = commandName(folder) + ":" + name
	}
	if l.isTaken("command", name) {
		name = cmp.Or(fullName, name)
	}
	disallow, err := d.list("disallowedtools")
	if err != nil {
		return err
	}
	if l.claim("command", name, path) {
		t := l.template(path, d)
		t.disallow = disallow
		command := core.Command{Name: name, Description: d.summary(), Hint: d.text("argumenthint"), Run: t.run}
		command.FullName = fullName
		command.Replaceable = l.plugin.Foreign != nil // its author could not know which names are taken
		l.ext.Commands = append(l.ext.Commands, command)
	}
	return nil
}

func commandName(name string) string { return strings.Join(strings.Fields(name), "-") }

// template is a prompt with places for arguments and for the output of commands.
type template struct {
	body, model string
	// skillDir is set for a skill.
	skillDir string
	// names are those that the front matter gives to the words of the arguments.
	names []string
	allow []string
	// disallow only takes rights away, so it counts from any source.
	disallow []string
	usersOwn bool
	// plugin is zero for loose content.
	plugin Plugin
}

// template honours allowed-tools in the user's own files only. A plugin would gain rights that its
// manifest lacks, and a project's content can change without its trust lapsing.
func (l *loader) template(path string, d document) *template {
	t := &template{body: d.body, model: d.model(), usersOwn: l.within == "", plugin: l.plugin}
	t.names, _ = d.list("arguments") // other agents have a table there, which names no place
	if l.plugin.Foreign != nil {
		l.noteUnused(path, d, "allowed-tools", "context")
	}
	l.noteUnused(path, d, "hooks")
	if !t.usersOwn {
		return t
	}
	entries, err := d.list("allowedtools")
	if err != nil {
		l.remark(path, "%v", err)
	}
	for _, entry := range entries {
		name, pattern, narrowed := strings.Cut(entry, "(")
		rule := toolname.Own(name)
		if narrowed {
			rule += "(" + strings.Replace(pattern, ":*)", "*)", 1)
		}
		if _, err := access.ParseRules([]string{rule}); err == nil {
			t.allow = append(t.allow, rule)
		}
	}
	return t
}

// rules returns the template's allow rules for a turn of s.
func (t *template) rules(s *core.Session) []string {
	if len(t.allow) == 0 || !s.Host().Sandbox().Available {
		return t.allow
	}
	return withoutCommandRules(t.allow)
}

// withoutCommandRules leaves out the rules that would let a command out of the sandbox. Their author only
// meant to be spared a question, which the sandbox already does.
func withoutCommandRules(rules []string) []string {
	return slices.DeleteFunc(slices.Clone(rules), func(rule string) bool {
		name, _, _ := strings.Cut(rule, "(")
		matches, _ := filepath.Match(name, toolname.Own("Bash"))
		return matches
	})
}

// arguments returns what fills the template's places. s may be nil.
func (t *template) arguments(s *core.Session, typed string) arguments {
	a := arguments{typed: typed, names: t.names, noLists: t.plugin.Foreign != nil}
	a.variable = func(name string) (string, bool) {
		switch {
		case name == "CLAUDE_SKILL_DIR":
			return t.skillDir, t.skillDir != ""
		case name == "CLAUDE_SESSION_ID" && s != nil:
			return s.ID(), true
		case name == "CLAUDE_EFFORT" && s != nil:
			return cmp.Or(s.Status().Effort, "medium"), true
		case name == "CLAUDE_PROJECT_DIR" && s != nil:
			root, _ := s.Folders()
			return root, true
		case t.plugin.Root == "":
			return "", false
		}
		return t.plugin.Lookup(name)
	}
	return a
}

func (t *template) run(ctx context.Context, s *core.Session, args string) (core.Output, error) {
	in := &core.Input{Typed: "/", Allow: t.rules(s), Disallow: t.disallow, Model: s.ModelFor(ctx, "the command", t.model, t.usersOwn)}
	a := t.arguments(s, args)
	a.fencesAreSamples = t.skillDir != ""
	var outputs []string
	// Files are looked for before the output of commands goes in, which must not name any.
	in.Text = a.expand(t.body, func(command string) string {
		outputs = append(outputs, command)
		return ""
	})
	if t.plugin.Foreign != nil {
		in.Text = t.confinedMentions(ctx, s, in.Text, args)
	}
	s.Attach(ctx, in)
	for i, command := range outputs {
		var err error
		if outputs[i], err = t.shell(ctx, s, command); err != nil {
			return core.Output{}, err
		}
	}
	in.Text = strings.TrimSpace(a.expand(t.body, func(string) (output string) {
		output, outputs = outputs[0], outputs[1:]
		return output
	}))
	if t.skillDir != "" {
		in.Text += "\n\n(Paths above are relative to " + t.skillDir + ")"
	}
	return core.Output{Prompt: in}, nil
}

// forModel is [core.Skill.Expand]. A command that fails costs only its output, as the model can go on without it.
func (t *template) forModel(ctx context.Context, s *core.Session, args string) (string, error) {
	a := t.arguments(s, args)
	a.fencesAreSamples, a.noLists = true, a.noLists || args == ""
	return a.expand(t.body, func(command string) string {
		if s == nil {
			return "(the output of `" + command + "`)"
		}
		output, err := t.shell(ctx, s, command)
		if err != nil {
			return "(" + err.Error() + ")"
		}
		return output
	}), nil
}

func (t *template) shell(ctx context.Context, s *core.Session, command string) (string, error) {
	if t.plugin.Shell != nil {
		output, err := t.plugin.Shell(ctx, s, command)
		if err == nil {
			return strings.TrimSpace(output), nil
		}
		if !errors.Is(err, errors.ErrUnsupported) {
			return "", fmt.Errorf("the command needs the output of `%s`: %w", command, err)
		}
	}
	args, _ := json.Marshal(map[string]string{"command": command})
	rules, _ := access.ParseRules(t.rules(s)) // each was parsed when it was read
	result := s.Host().Call(core.WithRules(ctx, rules), tool.Call{Name: "bash", Args: args})
	if result.IsError {
		return "", fmt.Errorf("the command needs the output of `%s`: %s", command, result.Text)
	}
	return strings.TrimSpace(result.Text), nil
}
