// Package democmd is `kcode demo`.
package democmd

import (
	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/tools/internal/cli/command"
	"kcode.invalid/kcode.git/tools/internal/demo"
	"kcode.invalid/kcode.git/tools/internal/wiring"
)

// New returns the command.
func New(env *command.Env) *cobra.Command {
	return &cobra.Command{
		Use: "demo", Short: "Watch a scripted model use the real tools and a real plugin; needs no key", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			colour := command.IsTerminal(env.Stdout) && env.Getenv("NO_COLOR") == ""
			return demo.Run(cmd.Context(), env.Stdout, colour, wiring.PluginRuntimes())
		},
	}
}
