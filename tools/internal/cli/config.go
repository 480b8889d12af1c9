package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/plain"
	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/provider"
	"kcode.invalid/kcode.git/mcp"
)

func (a *app) configCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Show and check the settings",
		Long: `Show and check the settings. Their layers, lowest first: the defaults, ~/.kcode/config.toml,
the project's .kcode/config.toml once trusted, --config FILE, KCODE_* variables, and flags.`,
		Example: "  kcode config defaults\n  kcode config get permissions.mode\n  KCODE_PERMISSIONS__MODE=plan kcode config check",
	}
	cmd.AddCommand(&cobra.Command{
		Use: "defaults", Short: "Print every key with its default and its meaning, as TOML", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := io.WriteString(a.stdout, config.DefaultsText())
			return err
		},
	}, &cobra.Command{
		Use: "get KEY", Short: "Print the value that a key has after all layers", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			cfg, err := a.config()
			if err != nil {
				return err
			}
			value, err := cfg.Get(args[0])
			if err != nil {
				return usage(err)
			}
			_, err = fmt.Fprintln(a.stdout, plain.Text(value))
			return err
		},
	}, &cobra.Command{
		Use: "check", Short: "List the problems in the settings", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.checkConfig() },
	})
	return cmd
}

func (a *app) checkConfig() error {
	cfg, warnings, err := a.loadConfig()
	if err != nil {
		return err
	}
	say := func(level, message string) { fmt.Fprintf(a.stdout, "%s: %s\n", level, plain.Text(message)) }
	if notice := a.found.Notice(); notice != "" {
		say("warning", notice)
	}
	for _, w := range warnings {
		if w.NoEffect {
			say("note", w.Message)
		} else {
			say("warning", w.Message)
		}
	}
	_, skipped := mcp.ProjectServers(a.found, a.environ)
	doubts, problems := plugin.CheckConfig(a.found, cfg)
	for _, warning := range append(skipped, doubts...) {
		say("warning", warning)
	}
	problems = append(problems, a.configProblems(cfg)...)
	providers := provider.Open(cfg, a.found.Home, a.getenv)
	usual := providers.Check(cfg.DefaultModel)
	if errors.Is(usual, provider.ErrNoKey) {
		say("warning", usual.Error())
	} else if usual != nil {
		problems = append(problems, usual)
	}
	// The others stop kcode only once they are chosen.
	for _, name := range slices.Sorted(maps.Keys(cfg.Providers)) {
		if err := providers.Check(name + "/any"); err != nil && (usual == nil || err.Error() != usual.Error()) {
			say("warning", err.Error())
		}
	}
	if err := errors.Join(problems...); err != nil {
		return usage(err)
	}
	_, err = fmt.Fprintln(a.stdout, "The settings load.")
	return err
}
