package content

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/core/tool/toolname"
)

func (l *loader) command(path string, d document) error {
	if d.body == "" {
		return errors.New("it has no prompt")
	}
	name, folder := commandName(stem(path)), filepath.Base(filepath.Dir(path))
	if _, taken := l.owners["command/"+strings.ToLower(name)]; taken && !strings.EqualFold(folder, "commands") {
		name = commandName(folder) + ":" + name
	}
	if l.claim("command", name, path) {
		command := core.Command{Name: name, Description: d.summary(), Hint: d.text("argumenthint"), Run: l.template(path, d).run}
		l.ext.Commands = append(l.ext.Commands, command)
	}
	return nil
}

func commandName(name string) string { return strings.Join(strings.Fields(name), "-") }

// template is a prompt with places for arguments and for the output of commands.
type template struct {
	body, footer, model string
	allow               []string
	usersOwn            bool
}

// template honours allowed-tools in the user's own files only. A plugin would gain rights that its
// manifest lacks, and a project's content can change without its trust lapsing.
func (l *loader) template(path string, d document) *template {
	t := &template{body: d.body, model: d.model(), usersOwn: l.within == ""}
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
		if _, err := permission.ParseRules([]string{rule}); err == nil {
			t.allow = append(t.allow, rule)
		}
	}
	return t
}

func (t *template) run(ctx context.Context, s *core.Session, args string) (core.Output, error) {
	in := &core.Input{Typed: "/", Allow: t.allow, Model: s.ModelFor(ctx, "the command", t.model, t.usersOwn)}
	var outputs []string
	// Files are looked for before the output of commands goes in, which must not name any.
	in.Text = expand(t.body, args, func(command string) string {
		outputs = append(outputs, command)
		return ""
	})
	s.Attach(ctx, in)
	for i, command := range outputs {
		var err error
		if outputs[i], err = t.shell(ctx, s, command); err != nil {
			return core.Output{}, err
		}
	}
	in.Text = strings.TrimSpace(expand(t.body, args, func(string) (output string) {
		output, outputs = outputs[0], outputs[1:]
		return output
	}) + "\n\n" + t.footer)
	return core.Output{Prompt: in}, nil
}

func (t *template) shell(ctx context.Context, s *core.Session, command string) (string, error) {
	args, _ := json.Marshal(map[string]string{"command": command})
	rules, _ := permission.ParseRules(t.allow) // each was parsed when it was read
	result := s.Host().Call(core.WithRules(ctx, rules), tool.Call{Name: "bash", Args: args})
	if result.IsError {
		return "", fmt.Errorf("the command needs the output of `%s`: %s", command, result.Text)
	}
	return strings.TrimSpace(result.Text), nil
}
