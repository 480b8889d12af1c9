package plugincmd

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/registry"
)

func (g group) marketplace(f *registryFlags) *cobra.Command {
	cmd := &cobra.Command{Use: "marketplace", Aliases: []string{"marketplaces"}, Short: "Manage the catalogs that plugins are found in"}
	cmd.AddCommand(
		g.registryCommand(f, &cobra.Command{
			Use: "add SOURCE", Args: cobra.ExactArgs(1),
			Short:   "Add a marketplace: OWNER/REPO at GitHub, a git URL, the URL of its JSON, a folder or an OCI artifact",
			Example: "  kcode plugins marketplace add anthropics/claude-plugins-official",
		}, func(ctx context.Context, c *registry.Client, args []string) error {
			m, err := c.AddMarketplace(ctx, args[0])
			if err != nil {
				return err
			}
			if f.asJSON {
				return g.PrintJSON(m)
			}
			_, err = fmt.Fprintf(g.Stdout, "Added %s (plugins: %d). `kcode plugins search WORDS` finds one.\n", m.Name, m.Plugins)
			return err
		}),
		g.registryCommand(f, &cobra.Command{
			Use: "list", Short: "List the marketplaces", Args: cobra.NoArgs,
		}, func(ctx context.Context, c *registry.Client, _ []string) error {
			return g.printMarketplaces(f, c.Marketplaces(ctx))
		}),
		g.registryCommand(f, &cobra.Command{
			Use: "update [NAME]", Short: "Fetch the newest lists of plugins, and change no plugin", Args: cobra.MaximumNArgs(1),
		}, func(ctx context.Context, c *registry.Client, args []string) error {
			updated, err := c.UpdateMarketplaces(ctx, strings.Join(args, ""))
			if len(updated) == 0 && err != nil {
				return err
			}
			return errors.Join(err, g.printMarketplaces(f, updated))
		}),
		g.registryCommand(f, &cobra.Command{
			Use: "remove NAME", Short: "Forget a marketplace, and keep the plugins that came from it", Args: cobra.ExactArgs(1),
		}, func(_ context.Context, c *registry.Client, args []string) error {
			if err := c.RemoveMarketplace(args[0]); err != nil {
				return err
			}
			return g.printDone(f, args[0], "removed")
		}),
	)
	return cmd
}

// printDone says what became of a plugin or a marketplace.
func (g group) printDone(f *registryFlags, name, state string) error {
	if f.asJSON {
		return g.PrintJSON(map[string]string{"name": name, "state": state})
	}
	_, err := fmt.Fprintln(g.Stdout, plain.Line(name+": "+state))
	return err
}

func (g group) printMarketplaces(f *registryFlags, all []registry.Marketplace) error {
	if f.asJSON {
		return g.PrintJSON(append([]registry.Marketplace{}, all...))
	}
	if len(all) == 0 {
		fmt.Fprintln(g.Stderr, "No marketplace has been added. `kcode plugins search` names the usual ones.")
		return nil
	}
	rows := [][]string{{"NAME", "PLUGINS", "SOURCE"}}
	for _, m := range all {
		rows = append(rows, []string{m.Name, strconv.Itoa(m.Plugins), m.Source})
	}
	return g.PrintTable(rows)
}

func (g group) search(f *registryFlags) *cobra.Command {
	return g.registryCommand(f, &cobra.Command{
		Use: "search [WORD...]", Short: "Find plugins in the marketplaces that you have added, offline", Args: cobra.ArbitraryArgs,
	}, func(ctx context.Context, c *registry.Client, args []string) error {
		listings, err := c.Search(ctx, strings.Join(args, " "))
		switch {
		case errors.Is(err, registry.ErrNoMarketplace):
			fmt.Fprintln(g.Stderr, plain.Text("N"+err.Error()[1:]))
		case err != nil:
			return err
		case len(listings) == 0:
			fmt.Fprintln(g.Stderr, "No plugin matches. `kcode plugins marketplace update` fetches the newest lists.")
		}
		if f.asJSON {
			return g.PrintJSON(append([]registry.Listing{}, listings...))
		}
		if len(listings) == 0 {
			return nil
		}
		rows := [][]string{{"PLUGIN", "DESCRIPTION"}}
		for _, l := range listings {
			if l.Installed {
				l.Description = "(installed) " + l.Description
			}
			rows = append(rows, []string{plain.Clip(l.ID, 130), plain.Clip(l.Description, 80)})
		}
		return g.PrintTable(rows)
	})
}
