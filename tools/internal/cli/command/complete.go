package command

import (
	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/plain"
)

// Choices has the shell complete a flag from a list.
func Choices(cmd *cobra.Command, flag string, values ...string) {
	Complete(cmd, flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

// Complete has the shell complete a flag with what offer returns.
func Complete(cmd *cobra.Command, flag string, offer cobra.CompletionFunc) {
	_ = cmd.RegisterFlagCompletionFunc(flag, offer) // fails only for a flag that does not exist
}

// CompleteSession offers the sessions' IDs, or the titles that they were given.
func (e *Env) CompleteSession(byTitle bool) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) (offers []string, _ cobra.ShellCompDirective) {
		var infos []sessionlog.Info
		if p, err := e.FindProject(); err == nil {
			infos, _ = core.Sessions(p).List() // a shell has no place for an error
		}
		for _, info := range infos {
			if !byTitle {
				offers = append(offers, cobra.CompletionWithDesc(info.ID, plain.Line(info.Title)))
			} else if info.Named {
				offers = append(offers, plain.Line(info.Title))
			}
		}
		return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

// CompleteModel offers the models that are ready for use.
func (e *Env) CompleteModel(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if cfg, _, err := e.LoadConfig(); err == nil {
		// Only Ollama is asked: another server may be far away, or want a key that a password manager holds.
		providers := e.Providers(cfg)
		_, _ = providers.Prepare(cmd.Context(), "ollama") // If it is not running, it has no models.
		for _, m := range providers.Models() {
			names = append(names, m.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
