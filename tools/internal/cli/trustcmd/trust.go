// Package trustcmd is `kcode trust`.
package trustcmd

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
)

// New returns the command.
func New(env *command.Env) *cobra.Command {
	var dev string
	var revoke, status bool
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Let this project's settings, plugins and MCP servers take effect",
		Long: `Let this project's settings, plugins, MCP servers, hooks, commands and skills take effect.
Trust lapses when .kcode/config.toml, .mcp.json, the lock file or a plugin's files change.
The hooks of .claude/settings*.json stop when they change, until you trust them again.`,
		Example: "  kcode trust --status\n  kcode trust\n  kcode trust --dev my-plugin",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if revoke && (status || dev != "") || status && dev != "" {
				return command.Usage(errors.New("give only one of --dev, --revoke and --status"))
			}
			p, err := env.FindProject()
			if err != nil {
				return err
			}
			pending, state := p.Pending(), "trusted"
			switch {
			case status && !p.Trusted():
				state = "not trusted"
			case status && len(pending) > 0:
				state = "trusted, but for these hooks"
			case status:
			case revoke:
				pending, state, err = nil, "not trusted", p.Distrust()
			case dev != "":
				state, err = fmt.Sprintf("trusted, and the code of the plugin %q is free to change", dev), p.TrustDev(dev)
			default:
				err = p.Trust()
			}
			if err != nil {
				return err
			}
			fmt.Fprintf(env.Stdout, "%s is %s.\n", plain.Line(p.Root), state)
			for _, change := range pending {
				fmt.Fprintf(env.Stdout, "  %-8s %s\n", change.State, plain.Line(change.Path))
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&dev, "dev", "", "leave the code of the plugin `NAME`, but not its manifest, free to change")
	cmd.Flags().BoolVar(&revoke, "revoke", false, "take the trust back")
	cmd.Flags().BoolVar(&status, "status", false, "only show what is not trusted yet")
	return cmd
}
