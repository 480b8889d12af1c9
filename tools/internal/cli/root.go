package cli

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/core/model"
)

// commands returns the subcommands.
func (a *app) commands() []*cobra.Command {
	return []*cobra.Command{
		a.codeModeCommand(),
		a.configCommand(),
		a.demoCommand(),
		a.daemonCommand(),
		a.mcpCommand(),
		a.loginCommand(),
		a.logoutCommand(),
		a.modelsCommand(),
		a.pluginsCommand(),
		a.sessionsCommand(),
		a.toolsCommand(),
		a.triggerCommand(),
		a.trustCommand(),
	}
}

func (a *app) root(args []string) *cobra.Command {
	root := a.agentCommand()
	root.Version, root.SilenceErrors, root.SilenceUsage = Version(), true, true
	root.SetArgs(append([]string{}, args...))
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(misuse)

	flags := root.PersistentFlags()
	flags.StringVar(&a.projectDir, "project", "", "work in `DIR` instead of the current directory")
	flags.StringVar(&a.configFile, "config", "", "read `FILE` on top of the user's and the project's settings")
	flags.BoolVar(&a.trust, "trust", false, "trust the project for this run")
	flags.StringVar(&a.model, "model", "", "use `PROVIDER/MODEL`, or a bare name such as claude-sonnet-5")
	flags.StringVar(&a.effort, "effort", "", "how hard the model thinks: none, minimal, low, medium, high, xhigh or max")
	flags.StringVar(&a.mode, "permission-mode", "", "what runs unasked: plan, default, accept-edits or bypass")
	choices(root, "effort", model.Efforts()...)
	choices(root, "permission-mode", "plan", "default", "accept-edits", "bypass")
	_ = root.RegisterFlagCompletionFunc("model", a.completeModel)
	_ = root.MarkPersistentFlagDirname("project") // fails only for a flag that does not exist

	// With -p the first word is a prompt, even one such as "models".
	own := args
	if end := slices.Index(args, "--"); end >= 0 {
		own = args[:end]
	}
	prints := func(arg string) bool { return slices.Contains([]string{"-p", "--print", "-cp", "-pc"}, arg) }
	if !slices.ContainsFunc(own, prints) || args[0] == cobra.ShellCompRequestCmd {
		root.AddCommand(a.commands()...)
		if cmd, _, _ := root.Find(args); cmd != nil && cmd.Name() == "trigger" {
			root.SetArgs(unflag(args))
		}
	}
	strict(root)
	return root
}

func misuse(cmd *cobra.Command, err error) error {
	if strings.HasPrefix(err.Error(), "unknown shorthand flag: ' '") {
		err = errors.New("a prompt that starts with - goes after --")
	}
	return usage(fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath()))
}

// strict makes wrong arguments, and a group's unknown subcommand, usage errors in the whole tree.
func strict(cmd *cobra.Command) {
	cmd.SuggestionsMinimumDistance = 2
	if !cmd.Runnable() {
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
				return fmt.Errorf("unknown command %q (did you mean %q?)", args[0], near[0])
			}
			return fmt.Errorf("unknown command %q", args[0])
		}
	}
	if check := cmd.Args; check != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			// Cobra's own message only counts them.
			if err := check(cmd, args); err != nil && strings.Contains(err.Error(), "arg(s)") {
				return misuse(cmd, fmt.Errorf("the usage is `%s`", strings.TrimSuffix(cmd.UseLine(), " [flags]")))
			} else if err != nil {
				return misuse(cmd, err)
			}
			return nil
		}
	}
	for _, child := range cmd.Commands() {
		strict(child)
	}
}

// choices has the shell complete a flag from a list.
func choices(cmd *cobra.Command, flag string, values ...string) {
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

// version is set by the linker in a release archive.
var version string

// Version returns the release that this binary was built from, or "dev".
func Version() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok && info.Main.Version != "(devel)" && info.Main.Version != "" {
		return info.Main.Version
	}
	if version == "" {
		return "dev"
	}
	return version
}
