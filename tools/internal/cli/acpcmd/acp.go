// Package acpcmd is `kcode acp`.
package acpcmd

import (
	"fmt"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/tools/internal/acp"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
	"kcode.invalid/kcode.git/tools/internal/cli/modelcmd"
)

// New returns the command.
func New(env *command.Env) *cobra.Command {
	var login bool
	cmd := &cobra.Command{
		Use: "acp", Short: "Serve an editor over the Agent Client Protocol", Args: cobra.NoArgs,
		Long: `Serve an editor, such as Zed, a JetBrains IDE or Neovim, over the Agent Client Protocol on standard
input and output. The editor starts this command, and says which folders to work in.`,
		Example: "  acpx --agent 'kcode acp' exec 'explain this project'",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if login {
				loginCommand := modelcmd.Login(env)
				loginCommand.SetContext(cmd.Context())
				return loginCommand.RunE(loginCommand, nil)
			}
			if command.IsTerminal(env.Stdin) {
				fmt.Fprintln(env.Stderr, "kcode: waiting for an editor's messages; this command goes in the editor's settings. Ctrl+C ends it.")
			}
			return acp.Serve(cmd.Context(), env.Setup, env.Stdin, env.Stdout, env.Stderr)
		},
	}
	env.AddAllowFlag(cmd)
	cmd.Flags().BoolVar(&login, acp.LoginFlag, false, "do what `kcode login` does; an editor adds it to sign the user in")
	cmd.Flags().Lookup(acp.LoginFlag).Hidden = true
	return cmd
}
