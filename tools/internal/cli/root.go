package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/tools/internal/cli/acpcmd"
	"kcode.invalid/kcode.git/tools/internal/cli/agentcmd"
	"kcode.invalid/kcode.git/tools/internal/cli/codemodecmd"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
	"kcode.invalid/kcode.git/tools/internal/cli/configcmd"
	"kcode.invalid/kcode.git/tools/internal/cli/daemoncmd"
	"kcode.invalid/kcode.git/tools/internal/cli/democmd"
	"kcode.invalid/kcode.git/tools/internal/cli/doctorcmd"
	"kcode.invalid/kcode.git/tools/internal/cli/mcpcmd"
	"kcode.invalid/kcode.git/tools/internal/cli/modelcmd"
	"kcode.invalid/kcode.git/tools/internal/cli/plugincmd"
	"kcode.invalid/kcode.git/tools/internal/cli/sessioncmd"
	"kcode.invalid/kcode.git/tools/internal/cli/toolcmd"
	"kcode.invalid/kcode.git/tools/internal/cli/trustcmd"
	"kcode.invalid/kcode.git/tools/internal/wiring"
)

func subcommands(env *command.Env) []*cobra.Command {
	return []*cobra.Command{
		acpcmd.New(env),
		agentcmd.Resume(env),
		codemodecmd.New(env),
		configcmd.New(env),
		daemoncmd.New(env),
		daemoncmd.Trigger(env),
		democmd.New(env),
		doctorcmd.New(env),
		mcpcmd.New(env),
		modelcmd.Login(env),
		modelcmd.Logout(env),
		modelcmd.Models(env),
		plugincmd.New(env),
		sessioncmd.New(env),
		toolcmd.New(env),
		trustcmd.New(env),
	}
}

// newRoot returns the command tree, ready to run args.
func newRoot(env *command.Env, args []string) *cobra.Command {
	root := newAgentCommand(env)
	if marked := agentcmd.MarkBareResume(args); !slices.Equal(marked, args) && newAgentCommand(&command.Env{}).ParseFlags(marked) == nil {
		args = marked
	}
	root.Version = wiring.Version()
	root.SilenceErrors = true
	root.SilenceUsage = true
	root.SetArgs(append([]string{}, args...)) // nil would mean the process's
	root.SetIn(env.Stdin)
	root.SetOut(env.Stdout)
	root.SetErr(env.Stderr)
	root.SetFlagErrorFunc(flagError)
	root.SuggestionsMinimumDistance = 2
	if printsReply(args) {
		root.CompletionOptions.DisableDefaultCmd = true
		return root
	}
	for _, cmd := range subcommands(env) {
		checkArgs(cmd)
		root.AddCommand(cmd)
	}
	return root
}

// newAgentCommand returns the root, with the flags that work on every command.
func newAgentCommand(env *command.Env) *cobra.Command {
	root := agentcmd.New(env)
	flags := root.PersistentFlags()
	flags.StringVar(&env.Dir, "project", "", "work in `DIR` instead of the current directory")
	flags.StringVar(&env.ConfigFile, "config", "", "read `FILE` on top of the user's and the project's settings")
	flags.BoolVar(&env.Trust, "trust", false, "trust the project for this run")
	flags.StringVar(&env.Model, "model", "", "use `PROVIDER/MODEL`, or a bare name such as claude-sonnet-5")
	flags.StringVar(&env.Effort, "effort", "", "how hard the model thinks: none, minimal, low, medium, high, xhigh or max")
	flags.StringVar(&env.Mode, "permission-mode", "", "what runs unasked: plan, default, accept-edits or bypass")
	command.Choices(root, "effort", model.Efforts()...)
	command.Choices(root, "permission-mode", "plan", "default", "accept-edits", "bypass")
	command.Complete(root, "model", env.CompleteModel)
	_ = root.MarkPersistentFlagDirname("project") // fails only for a flag that does not exist
	return root
}

// printsReply reports whether args are the root command's, with -p among them. The first word is then
// a prompt, even one such as "models", so the tree must have no subcommands.
func printsReply(args []string) bool {
	trial := newAgentCommand(&command.Env{})
	return trial.ParseFlags(args) == nil && trial.Flags().Changed("print")
}

func flagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedName() == " " {
		err = errors.New("a prompt that starts with - goes after --")
	}
	return command.Misuse(cmd, err)
}

// checkArgs makes wrong arguments and unknown subcommands usage errors, in cmd and below it.
func checkArgs(cmd *cobra.Command) {
	cmd.SuggestionsMinimumDistance = 2
	if !cmd.Runnable() {
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		cmd.Args = cobra.NoArgs
	}
	if fits := cmd.Args; fits != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			switch {
			case fits(cmd, args) == nil:
				return nil
			case cmd.HasSubCommands() && len(args) > 0:
				return command.Misuse(cmd, unknownCommand(cmd, args[0]))
			}
			return command.WrongArgs(cmd) // cobra's own message only counts them
		}
	}
	for _, child := range cmd.Commands() {
		checkArgs(child)
	}
}

func unknownCommand(parent *cobra.Command, name string) error {
	if near := parent.SuggestionsFor(name); len(near) > 0 {
		return fmt.Errorf("unknown command %q (did you mean %q?)", name, near[0])
	}
	return fmt.Errorf("unknown command %q", name)
}
