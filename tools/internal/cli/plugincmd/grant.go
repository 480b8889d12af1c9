package plugincmd

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/registry"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
)

// switching returns enable or disable.
func (g group) switching(f *registryFlags, verb string, enabled bool) *cobra.Command {
	short := "Keep a plugin from loading, and keep its files and settings"
	if enabled {
		short = "Let a disabled plugin load again"
	}
	cmd := &cobra.Command{Use: verb + " NAME", Short: short, Args: cobra.ExactArgs(1)}
	return f.addScope(g.registryCommand(f, cmd, func(_ context.Context, _ *registry.Client, args []string) error {
		name, _, _ := strings.Cut(args[0], "@")
		if err := plugin.SetEnabled(g.Project, name, enabled, f.scope == "project"); err != nil {
			return err
		}
		return g.printDone(f, name, verb+"d")
	}), "user, the default, for every project, or project for this one only")
}

type grantEdit func(*registry.Client, context.Context, string, registry.Scope, manifest.Grant) error

// granting returns grant or revoke.
func (g group) granting(f *registryFlags, verb, short string, edit grantEdit) *cobra.Command {
	cmd := &cobra.Command{
		Use: verb + " NAME CAPABILITY [ITEM]", Short: short, Args: cobra.RangeArgs(2, 3),
		Example: "  kcode plugins " + verb + " tracker net.http api.example.com\n  kcode plugins " + verb + " formatter fs.write",
	}
	return f.addScope(g.registryCommand(f, cmd, func(ctx context.Context, c *registry.Client, args []string) error {
		grant, err := manifest.Givable(args[1], strings.Join(args[2:], ""))
		if err != nil {
			return command.Usage(err)
		}
		if err := edit(c, ctx, args[0], registry.Scope(f.scope), grant); err != nil {
			return err
		}
		can := map[string]string{"grant": "can now ", "revoke": "can no longer "}[verb]
		return g.printDone(f, args[0], can+grant.Describe())
	}), "user or project, where both have the plugin")
}
