package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/support/plain"
)

// pluginsCommand is /plugins.
type pluginsCommand struct {
	loader      *Loader
	subcommands []core.Command
}

func (l *Loader) command() core.Command {
	c := &pluginsCommand{loader: l}
	c.subcommands = []core.Command{{Name: "reload", Run: c.reload}, {Name: "set", Hint: "NAME [KEY]", Run: c.set}}
	c.subcommands = append(c.subcommands, c.switching("enable", true), c.switching("disable", false))
	if l.opts.Installer != nil {
		c.subcommands = append(c.subcommands, l.opts.Installer.Commands(l)...)
	}
	return core.Command{Name: "plugins", Description: "List, find and install plugins", Hint: c.hint(), Choices: c.choices, Run: c.run}
}

func (c *pluginsCommand) hint() string {
	hints := []string{"NAME"}
	for _, sub := range c.subcommands {
		hints = append(hints, strings.TrimSpace(sub.Name+" "+sub.Hint))
	}
	return "[" + strings.Join(hints, " | ") + "]"
}

func (c *pluginsCommand) choices(*core.Session) (items []core.Item) {
	for _, info := range c.loader.Plugins() {
		if info.State != Overridden {
			items = append(items, core.Item{Label: plain.Line(info.Name), Detail: string(info.State)})
		}
	}
	for _, sub := range c.subcommands {
		items = append(items, core.Item{Label: sub.Name, Detail: sub.Description})
	}
	return items
}

func (c *pluginsCommand) run(ctx context.Context, s *core.Session, args string) (core.Output, error) {
	word, rest, _ := strings.Cut(strings.TrimSpace(args), " ")
	for _, sub := range c.subcommands {
		if strings.EqualFold(sub.Name, word) || slices.Contains(sub.Aliases, strings.ToLower(word)) {
			return sub.Run(ctx, s, strings.TrimSpace(rest))
		}
	}
	infos := c.loader.Plugins()
	if named := slices.DeleteFunc(slices.Clone(infos), func(i Info) bool { return !strings.EqualFold(i.Name, word) }); len(named) > 0 {
		return core.Output{Text: detailMarkdown(named)}, nil
	}
	if word != "" && word != "list" {
		return core.Output{}, fmt.Errorf("there is no plugin %q; use /plugins %s", word, c.hint())
	}
	text := listMarkdown(infos)
	if c.loader.opts.Installer != nil {
		text += " `/plugins browse` finds plugins to install."
	}
	return core.Output{Text: text}, nil
}

func (c *pluginsCommand) reload(ctx context.Context, _ *core.Session, _ string) (core.Output, error) {
	err := c.loader.Reload(ctx)
	return core.Output{Text: listMarkdown(c.loader.Plugins())}, err
}

// switching returns /plugins enable or disable. A hook can run a command too, so it asks: a plugin could
// otherwise turn off the one that guards against it.
func (c *pluginsCommand) switching(verb string, enabled bool) core.Command {
	return core.Command{Name: verb, Hint: "NAME", Run: func(ctx context.Context, _ *core.Session, name string) (core.Output, error) {
		host := c.loader.host
		if !host.Attended(ctx) || len(strings.Fields(name)) != 1 {
			return core.Output{}, fmt.Errorf("use /plugins %s NAME where somebody can be asked, or `kcode plugins %[1]s NAME`", verb)
		}
		title := fmt.Sprintf("%s%s the plugin %s?", strings.ToUpper(verb[:1]), verb[1:], plain.Line(name))
		_, err := host.Ask(ctx, core.Dialog{Kind: core.Confirm, Title: title})
		if errors.Is(err, core.ErrCancelled) {
			return core.Output{}, nil
		}
		if err != nil {
			return core.Output{}, err
		}
		if err := SetEnabled(host.Project(), name, enabled, false); err != nil {
			return core.Output{}, err
		}
		return c.reload(ctx, nil, "")
	}}
}

// set takes no value on its line, which is kept in the history of prompts.
func (c *pluginsCommand) set(ctx context.Context, _ *core.Session, args string) (core.Output, error) {
	l, words := c.loader, strings.Fields(args)
	if len(words) < 1 || len(words) > 2 {
		return core.Output{}, errors.New("use /plugins set NAME [KEY]; it then asks for the value")
	}
	if !l.host.Attended(ctx) {
		return core.Output{}, errors.New("nobody can be asked here; run `kcode plugins set`")
	}
	settings, err := OpenSettings(l.host.Project(), l.host.Config(), l.host.Getenv, "", words[0])
	if err != nil {
		return core.Output{}, err
	}
	keys := words[1:]
	if len(keys) == 0 {
		keys = settings.Names()
	}
	if len(keys) == 0 {
		return core.Output{}, fmt.Errorf("plugin %q declares no settings", settings.Plugin())
	}
	if err := settings.Ask(keys, l.dialog(ctx, settings.Label())); err != nil {
		return core.Output{}, err
	}
	return c.reload(ctx, nil, "")
}

func listMarkdown(infos []Info) string {
	if len(infos) == 0 {
		return "No plugins are installed. `kcode plugins scaffold NAME` starts one."
	}
	var text strings.Builder
	for _, i := range infos {
		fmt.Fprintf(&text, "- %s; grants: %s\n", headline(i), plain.Code(i.Grants.String()))
		if i.Problem != "" {
			fmt.Fprintf(&text, "  - %s\n", plain.Code(i.Problem))
		}
	}
	return text.String() + "\n`/plugins NAME` says more."
}

func detailMarkdown(infos []Info) string {
	var text strings.Builder
	for _, i := range infos {
		fmt.Fprintf(&text, "%s\n\n", headline(i))
		for _, line := range append([]string{i.Description, i.Path, i.Problem}, i.Summary()...) {
			if line != "" {
				fmt.Fprintf(&text, "- %s\n", plain.Code(line))
			}
		}
		if len(i.Grants) > 0 {
			text.WriteString("\nIt can:\n\n")
		}
		for _, grant := range i.Grants {
			text.WriteString("- ")
			if grant.Dangerous() {
				text.WriteString("**Risky:** ")
			}
			fmt.Fprintln(&text, plain.Code(grant.Describe()))
		}
		text.WriteString("\n")
	}
	return strings.TrimSpace(text.String())
}

func headline(i Info) string {
	return fmt.Sprintf("%s (%s, %s)", plain.Code(strings.TrimSpace(i.Name+" "+i.Version)), i.Scope, i.State)
}
