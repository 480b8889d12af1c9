package cli

import (
	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/tools/internal/demo"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use: "demo", Short: "Watch a scripted model use the real tools and a real plugin; needs no key", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return demo.Run(cmd.Context(), a.stdout, isTerminal(a.stdout) && a.getenv("NO_COLOR") == "", pluginRuntimes())
		},
	}
}
