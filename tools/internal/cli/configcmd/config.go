// Package configcmd is `kcode config`.
package configcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
	"kcode.invalid/kcode.git/tools/internal/wiring"
)

// group holds what the commands share.
type group struct{ *command.Env }

// New returns the command.
func New(env *command.Env) *cobra.Command {
	g := group{env}
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Show, change and check the settings",
		Long: `Show, change and check the settings. Their layers, lowest first: the defaults, ~/.kcode/config.toml,
the project's .kcode/config.toml once trusted, --config FILE, KCODE_* variables, and flags.`,
		Example: "  kcode config defaults\n  kcode config set theme terminal\n  KCODE_PERMISSIONS__MODE=plan kcode config check",
	}
	cmd.AddCommand(&cobra.Command{
		Use: "defaults", Short: "Print every key with its default and its meaning, as TOML", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := io.WriteString(g.Stdout, config.DefaultsText())
			return err
		},
	}, &cobra.Command{
		Use: "get KEY", Short: "Print the value that a key has after all layers", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			cfg, err := g.Config()
			if err != nil {
				return err
			}
			value, err := cfg.Get(args[0])
			if err != nil {
				return command.Usage(err)
			}
			_, err = fmt.Fprintln(g.Stdout, plain.Text(value))
			return err
		},
	}, &cobra.Command{
		Use: "set KEY VALUE", Short: "Set a key in your own config.toml, and keep the rest of that file", Args: cobra.ExactArgs(2),
		Example: "  kcode config set default_model claude-sonnet-5\n  kcode config set permissions.deny '[\"bash(rm *)\"]'",
		RunE:    func(cmd *cobra.Command, args []string) error { return g.set(cmd.Context(), args[0], args[1]) },
	}, &cobra.Command{
		Use: "check", Short: "List the problems in the settings", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return g.checkConfig() },
	})
	return cmd
}

// set writes to the file that --config names, if it does.
func (g group) set(ctx context.Context, key, value string) error {
	p, err := g.FindProject()
	if err != nil {
		return err
	}
	file := cmp.Or(g.ConfigFile, config.UserFile(p))
	if err := config.Set(ctx, file, key, value); err != nil {
		return command.Usage(err)
	}
	cfg, _, err := g.LoadConfig()
	if err != nil {
		fmt.Fprintln(g.Stderr, "Saved, but the settings do not load:", plain.Text(err.Error()))
		return nil
	}
	if note := cfg.Overridden(file, key); note != "" {
		fmt.Fprintln(g.Stderr, "Saved.", plain.Text(note))
		return nil
	}
	if err := g.checkModel(cfg, key); err != nil {
		fmt.Fprintln(g.Stderr, "Saved, but it cannot be used yet:", plain.Text(err.Error()))
	}
	return nil
}

// checkModel reports a setting that names a model of no known provider. A name without a provider passes,
// as only a server's list could settle it.
func (g group) checkModel(cfg *config.Config, key string) error {
	name := map[string]string{
		"default_model": cfg.DefaultModel, "fallback_model": cfg.FallbackModel, "subagent.advisor_model": cfg.Subagent.AdvisorModel,
	}[key]
	if !strings.Contains(name, "/") {
		return nil
	}
	_, err := g.Providers(cfg).Resolve(name)
	return err
}

func (g group) checkConfig() error {
	cfg, warnings, err := g.LoadConfig()
	if err != nil {
		return err
	}
	var problems []error
	for _, finding := range slices.Concat(g.CheckSettings(cfg, warnings), g.CheckProviders(cfg)) {
		if finding.Level == wiring.Error {
			problems = append(problems, errors.New(finding.Message))
			continue
		}
		fmt.Fprintf(g.Stdout, "%s: %s\n", finding.Level, plain.Text(finding.Message))
	}
	if err := errors.Join(problems...); err != nil {
		return command.Usage(err)
	}
	_, err = fmt.Fprintln(g.Stdout, "The settings load.")
	return err
}
