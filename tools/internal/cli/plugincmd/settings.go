package plugincmd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/support/environ"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/registry"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
)

const maxPipedSetting = 1 << 20

const whichNamesake = "user or project, where both have the plugin; the default is the one that loads"

func (g group) openSettings(scope, name string) (*plugin.Settings, error) {
	cfg, _, err := g.LoadConfig()
	if err != nil {
		return nil, err
	}
	getenv := func(variable string) string { return environ.Get(g.Environ, variable) }
	settings, err := plugin.OpenSettings(g.Project, cfg, getenv, scope, name)
	return settings, command.Usage(err)
}

func (g group) set(f *registryFlags) *cobra.Command {
	cmd := &cobra.Command{
		Use: "set NAME [KEY [VALUE]]", Short: "Give a plugin a setting or a secret", Args: cobra.RangeArgs(1, 3),
		Long: `Store a plugin's setting under ~/.kcode/secrets, which only you can read and tools cannot.
Without VALUE it is asked for, or read from standard input; a secret is never shown, and cannot be an argument.
Without KEY, each setting is asked for in turn. A variable or config.toml comes before what is stored.`,
		Example: `  kcode plugins set issue-tracker
  kcode plugins set issue-tracker site acme.atlassian.net
  pass show jira | head -1 | kcode plugins set issue-tracker token`,
		RunE: func(cmd *cobra.Command, args []string) error {
			settings, err := g.openSettings(f.scope, args[0])
			if err != nil {
				return err
			}
			if len(args) > 1 {
				return g.setOne(cmd.Context(), settings, args[1], args[2:])
			}
			names := settings.Names()
			if len(names) == 0 {
				return fmt.Errorf("plugin %q declares no settings", settings.Plugin())
			}
			if !command.IsTerminal(g.Stdin) {
				return command.Usage(fmt.Errorf("say which setting it is; there are %s", plain.Line(strings.Join(names, ", "))))
			}
			return g.askSettings(cmd.Context(), settings, names)
		},
	}
	return f.addScope(cmd, whichNamesake)
}

// setOne takes the value from the one argument that is left, or else asks for it.
func (g group) setOne(ctx context.Context, settings *plugin.Settings, key string, value []string) error {
	setting, err := settings.Find(key)
	if err != nil {
		return command.Usage(err)
	}
	var text string
	switch {
	case len(value) > 0 && setting.Secret():
		return command.Usage(errors.New("nothing was stored: a secret cannot be an argument, " +
			"which other users and your shell's history can see; leave it out to be asked, or pipe it in"))
	case len(value) > 0:
		text = value[0]
	case command.IsTerminal(g.Stdin):
		return g.askSettings(ctx, settings, []string{setting.Name})
	default:
		if text, err = g.ReadInput(ctx, maxPipedSetting); err != nil {
			return err
		}
		text = strings.TrimRight(text, "\r\n")
	}
	if err := settings.Set(setting.Name, text); err != nil {
		return err
	}
	fmt.Fprintf(g.Stdout, "Stored %s for %s.\n", plain.Line(setting.Name), settings.Label())
	if setting.Secret() {
		fmt.Fprintln(g.Stdout, setting.Destination())
	}
	g.warnIfOverridden(setting)
	return nil
}

func (g group) warnIfOverridden(setting plugin.Setting) {
	if setting.From != "" && setting.From != "stored" {
		g.Warn(fmt.Sprintf("what is stored for %s is not used while %s has a value for it", setting.Name, setting.From))
	}
}

func (g group) askSettings(ctx context.Context, settings *plugin.Settings, names []string) error {
	err := settings.Ask(names, func(setting plugin.Setting, problem error) (string, error) {
		if problem != nil {
			fmt.Fprintln(g.Stderr, plain.Line(problem.Error()))
		} else {
			fmt.Fprintln(g.Stderr, strings.TrimRight("\n"+setting.Help(), "\n"))
			g.warnIfOverridden(setting)
		}
		prompt := plain.Line(setting.Name)
		if now := shownValue(setting); now != "-" {
			prompt += " [" + now + "]"
		}
		if setting.Secret() {
			return g.ReadHidden(ctx, prompt+" (not shown): ")
		}
		return g.ReadLine(ctx, prompt+": ")
	})
	if err == nil {
		g.adviseOnSettings(settings)
	}
	return err
}

// adviseOnSettings says how to give the secrets and the required settings that have no value.
func (g group) adviseOnSettings(settings *plugin.Settings) {
	if wanted := settings.Wanted(); len(wanted) > 0 {
		fmt.Fprintf(g.Stderr, "%s has no value yet for %s; give each with `kcode plugins set %s KEY`.\n",
			settings.Label(), plain.Line(strings.Join(wanted, ", ")), settings.Arguments())
	}
}

// setUp asks for what a plugin that has just been installed or updated needs, if a person is there who wants to be asked.
func (g group) setUp(ctx context.Context, result registry.Result, f *registryFlags) error {
	if result.State != registry.Installed && result.State != registry.Replaced {
		return nil
	}
	settings, err := g.openSettings(string(result.Scope), result.Name)
	if err != nil {
		return err
	}
	if f.yes || f.asJSON || !command.IsTerminal(g.Stdin) || !command.IsTerminal(g.Stderr) {
		g.adviseOnSettings(settings)
		return nil
	}
	return g.askSettings(ctx, settings, settings.Wanted())
}

func (g group) unset(f *registryFlags) *cobra.Command {
	cmd := &cobra.Command{
		Use: "unset NAME KEY", Short: "Remove a plugin's stored setting or secret", Args: cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			settings, err := g.openSettings(f.scope, args[0])
			if err != nil {
				return err
			}
			if err := settings.Unset(args[1]); err != nil {
				return err
			}
			fmt.Fprintf(g.Stdout, "Removed %s for %s.\n", plain.Line(args[1]), settings.Label())
			return nil
		},
	}
	return f.addScope(cmd, whichNamesake)
}

func (g group) settings(f *registryFlags) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "settings NAME", Short: "List a plugin's settings, and where each value comes from", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			settings, err := g.openSettings(f.scope, args[0])
			if err != nil {
				return err
			}
			list, err := settings.List()
			switch {
			case err != nil:
				return err
			case asJSON:
				return g.PrintJSON(list)
			case len(list) == 0:
				fmt.Fprintf(g.Stderr, "%s declares no settings.\n", settings.Plugin())
				return nil
			}
			rows := [][]string{{"KEY", "TYPE", "VALUE", "FROM", "DESCRIPTION"}}
			for _, s := range list {
				kind := s.Type
				if s.Required {
					kind += ", required"
				}
				rows = append(rows, []string{s.Name, kind, shownValue(s), cmp.Or(s.From, "-"), s.Description})
			}
			return g.PrintTable(rows)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with the variable that would give each")
	return f.addScope(cmd, whichNamesake)
}

func shownValue(s plugin.Setting) string {
	if s.Secret() && s.From != "" {
		return "(hidden)"
	}
	switch value := s.Value.(type) {
	case nil:
		return "-"
	case string:
		return plain.Line(value)
	}
	text, _ := json.Marshal(s.Value) // it was checked against its type
	return plain.Line(string(text))
}
