package agentcmd

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/tools/internal/cli/command"
)

// pickFlag is what a --resume without an ID becomes.
const pickFlag = "resume-from-list"

// MarkBareResume rewrites a --resume or -r that no ID follows. The flag parser can make a value optional
// only by refusing it after a space, and `--resume ID` must keep working.
func MarkBareResume(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		if arg == "--" || arg == cobra.ShellCompRequestCmd || arg == cobra.ShellCompNoDescRequestCmd {
			break
		}
		if (arg == "--resume" || arg == "-r") && (i == len(args)-1 || strings.HasPrefix(args[i+1], "-")) {
			args[i] = "--" + pickFlag
		}
	}
	return args
}

// Resume returns `kcode resume`.
func Resume(env *command.Env) *cobra.Command {
	g := group{env}
	cmd := &cobra.Command{
		Use: "resume [ID]", Short: "Go on with an earlier session, chosen from a list or by its ID", Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: g.CompleteSession(false),
		RunE: func(cmd *cobra.Command, args []string) error {
			f := agentFlags{pick: len(args) == 0}
			if !f.pick {
				f.session.ID = args[0]
			}
			return g.runTUI(cmd.Context(), &f)
		},
	}
	g.AddAllowFlag(cmd)
	g.addDirFlag(cmd)
	return cmd
}
