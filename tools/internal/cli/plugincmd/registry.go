package plugincmd

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/registry"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
	"kcode.invalid/kcode.git/tools/internal/wiring"
)

// registryFlags holds the flags that the registry's commands share.
type registryFlags struct {
	scope                     string
	asJSON, yes, diff, dryRun bool
	bar                       *progressLine
}

// registryRun is the work of one of the registry's commands.
type registryRun func(ctx context.Context, c *registry.Client, args []string) error

// registryCommand returns a command with --json whose run gets a client.
func (g group) registryCommand(f *registryFlags, cmd *cobra.Command, run registryRun) *cobra.Command {
	cmd.Flags().BoolVar(&f.asJSON, "json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, _, err := g.LoadConfig()
		if err != nil {
			return err
		}
		bar := f.bar
		defer bar.clear()
		opts := wiring.BundleChecks(g.Project.Home, cfg)
		opts.Config = cfg
		opts.Warn = func(message string) {
			bar.clear()
			g.Warn(message)
		}
		opts.Review = func(ctx context.Context, p *registry.Proposal) (bool, error) {
			bar.clear()
			return g.review(ctx, p, f)
		}
		if command.IsTerminal(g.Stderr) {
			opts.Progress = bar.show
		}
		if err = run(cmd.Context(), registry.New(g.Project, opts), args); errors.Is(err, registry.ErrReference) {
			return command.Usage(err)
		}
		return err
	}
	return cmd
}

func (f *registryFlags) addScope(cmd *cobra.Command, help string) *cobra.Command {
	cmd.Flags().StringVar(&f.scope, "scope", "", help)
	command.Choices(cmd, "scope", "user", "project")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if f.scope != "" && f.scope != "user" && f.scope != "project" {
			return command.Usage(fmt.Errorf("--scope must be user or project, not %q", f.scope))
		}
		return nil
	}
	return cmd
}

func (f *registryFlags) addConsent(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "agree to the grants without being asked")
	cmd.Flags().BoolVar(&f.diff, "diff", false, "show the changes to the installed files")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "show what would happen, and change nothing")
	return cmd
}

func (g group) registryCommands() []*cobra.Command {
	const either = "user or project, where both have the plugin"
	f := &registryFlags{bar: &progressLine{out: g.Stderr}}
	one := func(do func(*registry.Client, context.Context, string, registry.Scope) (registry.Result, error)) registryRun {
		return func(ctx context.Context, c *registry.Client, args []string) error {
			result, err := do(c, ctx, args[0], registry.Scope(f.scope))
			return g.printResult(ctx, f, result, err)
		}
	}
	all := func(do func(*registry.Client, context.Context) ([]registry.Result, error), verb string) registryRun {
		return func(ctx context.Context, c *registry.Client, _ []string) error {
			results, err := do(c, ctx)
			return g.printResults(ctx, f, verb, results, err)
		}
	}
	return []*cobra.Command{
		g.keygen(), g.publish(f), g.inspect(f), g.marketplace(f), g.search(f),
		g.switching(f, "enable", true), g.switching(f, "disable", false),
		g.granting(f, "grant", "Give another agent's plugin more than its files ask for", (*registry.Client).Grant),
		g.granting(f, "revoke", "Take back what `grant` gave", (*registry.Client).Revoke),
		f.addConsent(g.registryCommand(f, &cobra.Command{
			Use: "import", Short: "Install the plugins that Claude Code has here, and add their marketplaces", Args: cobra.NoArgs,
		}, all((*registry.Client).Import, "import"))),
		f.addConsent(f.addScope(g.registryCommand(f, &cobra.Command{
			Use: "install SOURCE", Aliases: []string{"add"}, Short: "Install a plugin, and pin it in the lock",
			Long: `Install a plugin, and pin it in the lock. It may have been written for kcode, Claude Code, Codex or Gemini CLI.
SOURCE is NAME@MARKETPLACE, OWNER/REPO at GitHub, a git URL, a folder, or a bundle in a registry or a layout.
A repository may be followed by #REF, or by #REF:FOLDER.`,
			Args: cobra.ExactArgs(1),
			Example: `  kcode plugins install commit-commands@claude-plugins-official
  kcode plugins install obra/superpowers
  kcode plugins install registry.example.com/team/notes
  kcode plugins install oci-layout:vendor/notes:1.2.0 --scope project --yes`,
		}, one((*registry.Client).Install)), "user, the default, or project")),
		f.addConsent(f.addScope(g.registryCommand(f, &cobra.Command{
			Use: "update [NAME]", Short: "Move plugins to their newest version, asking only about new grants",
			Args: cobra.MaximumNArgs(1),
		}, func(ctx context.Context, c *registry.Client, args []string) error {
			results, err := c.Update(ctx, strings.Join(args, ""), registry.Scope(f.scope))
			return g.printResults(ctx, f, "update", results, err)
		}), "user or project; the default is both")),
		f.addScope(g.registryCommand(f, &cobra.Command{
			Use: "rollback NAME", Short: "Return a plugin to the bundle that was installed before", Args: cobra.ExactArgs(1),
		}, one((*registry.Client).Rollback)), either),
		f.addScope(g.registryCommand(f, &cobra.Command{
			Use: "remove NAME", Aliases: []string{"uninstall"}, Short: "Remove a plugin and its lock entry", Args: cobra.ExactArgs(1),
		}, one((*registry.Client).Remove)), either),
		g.registryCommand(f, &cobra.Command{
			Use: "sync", Short: "Make the installed plugins match the locks", Args: cobra.NoArgs,
		}, all((*registry.Client).Sync, "sync")),
		g.registryCommand(f, &cobra.Command{
			Use: "check", Short: "Fail unless the plugins meet the locks and the policy, for CI", Args: cobra.NoArgs,
		}, all((*registry.Client).Check, "check")),
	}
}

func (g group) keygen() *cobra.Command {
	return &cobra.Command{
		Use: "keygen PATH", Short: "Write a key pair for signing, as PATH.key and PATH.pub", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			private, public, err := registry.Keygen(args[0])
			if err != nil {
				return err
			}
			fmt.Fprintf(g.Stdout, "Wrote %s: keep it secret, and give it to `publish --sign`.\n", private)
			_, err = fmt.Fprintf(g.Stdout, "Wrote %s: list it under trusted_keys in policy.toml.\n", public)
			return err
		},
	}
}

func (g group) inspect(f *registryFlags) *cobra.Command {
	var keyFiles []string
	cmd := &cobra.Command{
		Use: "inspect SOURCE", Short: "Show a plugin's grants, files, signer and versions, without installing it", Args: cobra.ExactArgs(1),
	}
	cmd.Flags().StringArrayVar(&keyFiles, "key", nil, "fail unless the public key in `FILE` signed it")
	return g.registryCommand(f, cmd, func(ctx context.Context, c *registry.Client, args []string) error {
		found, err := c.Inspect(ctx, args[0], keyFiles...)
		f.bar.clear()
		if err != nil {
			return err
		}
		if f.asJSON {
			return g.PrintJSON(found)
		}
		_, err = fmt.Fprint(g.Stdout, found)
		return err
	})
}

func (g group) printResult(ctx context.Context, f *registryFlags, result registry.Result, err error) error {
	f.bar.clear()
	if result.Name == "" || err != nil && !f.asJSON {
		return err
	}
	if f.asJSON {
		return errors.Join(err, f.declined(result), g.setUp(ctx, result, f), g.PrintJSON(result))
	}
	return g.printResults(ctx, f, "", []registry.Result{result}, nil)
}

func (g group) printResults(ctx context.Context, f *registryFlags, verb string, results []registry.Result, err error) error {
	f.bar.clear()
	if len(results) == 0 && err != nil {
		return err
	}
	for _, r := range results {
		err = errors.Join(err, f.declined(r))
		if !f.asJSON && r.State != registry.Declined {
			fmt.Fprintln(g.Stdout, plain.Line(r.String()))
		}
		err = errors.Join(err, g.setUp(ctx, r, f))
	}
	if f.asJSON {
		return errors.Join(err, g.PrintJSON(append([]registry.Result{}, results...)))
	}
	if len(results) == 0 {
		fmt.Fprintln(g.Stderr, registry.NothingTo(verb))
	}
	return err
}

func (f *registryFlags) declined(r registry.Result) error {
	if r.State != registry.Declined || f.dryRun {
		return nil
	}
	return fmt.Errorf("%s was not installed", strings.TrimSpace(r.Name+" "+r.Version))
}
