package daemoncmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/core/automation"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
	"kcode.invalid/kcode.git/tools/internal/wiring"
)

// Trigger returns `kcode trigger`.
func Trigger(env *command.Env) *cobra.Command {
	g := group{env}
	var t automation.Trigger
	cmd := &cobra.Command{
		Use: "trigger NAME [TEXT]", Short: "Fire the hooks that are on webhook:NAME",
		Long: `Fire the hooks that are on webhook:NAME. A running kcode takes the trigger, and the command returns
at once. With none, it runs the hooks itself and prints their replies. A TEXT of - is read from stdin.`,
		Example: `  kcode trigger shipped "v1.4 is on staging" --session ops
  tail -n 200 build.log | kcode trigger build-failed -`,
		ValidArgsFunction:  g.completeTrigger,
		DisableFlagParsing: true, // parseWithText does it
		RunE: func(cmd *cobra.Command, args []string) error {
			args, err := parseWithText(cmd, args)
			if err != nil {
				return command.Misuse(cmd, err)
			}
			if cmd.Flags().Changed("help") {
				return cmd.Help()
			}
			if len(args) == 0 {
				return command.WrongArgs(cmd)
			}
			t.Name = args[0]
			t.Text = strings.Join(args[1:], " ")
			if t.Text == "-" {
				if t.Text, err = g.ReadPiped(cmd.Context()); err != nil {
					return err
				}
			}
			return g.trigger(cmd.Context(), t)
		},
	}
	g.AddAllowFlag(cmd)
	cmd.Flags().StringVar(&t.Session, "session", "", "use the session that has this `TITLE`, or start it, in place of the hook's own")
	return cmd
}

// parseWithText parses a command's flags and returns its other arguments. Text from a script, such as
// "--- FAIL: TestX", is not taken for a flag, since no flag has a space in its name.
func parseWithText(cmd *cobra.Command, args []string) ([]string, error) {
	args = slices.Clone(args)
	for i, arg := range args {
		if name, _, _ := strings.Cut(arg, "="); strings.HasPrefix(name, "-") && strings.ContainsAny(name, " \t\r\n") {
			args[i] = " " + arg // the hooks get the text trimmed
		}
	}
	cmd.DisableFlagParsing = false
	err := cmd.ParseFlags(args)
	return cmd.Flags().Args(), err
}

func (g group) trigger(ctx context.Context, t automation.Trigger) error {
	p, err := g.FindProject()
	if err != nil {
		return err
	}
	hooks, err := automation.Send(ctx, p, t)
	if len(hooks) > 0 {
		fmt.Fprintf(g.Stderr, "Handed to the running kcode, for %s.\n", plain.Line(strings.Join(hooks, ", ")))
	}
	if !errors.Is(err, automation.ErrNoHost) {
		return err
	}
	return g.WithAgent(ctx, nil, func(agent *wiring.Agent) error {
		replies, err := agent.Automation.Fire(ctx, t)
		for _, reply := range replies {
			fmt.Fprintln(g.Stdout, strings.TrimSuffix(plain.Text(reply), "\n"))
		}
		return err
	})
}

func (g group) completeTrigger(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if cfg, _, err := g.LoadConfig(); err == nil && len(args) == 0 {
		for _, h := range cfg.Hooks {
			if name, ok := strings.CutPrefix(h.On, "webhook:"); ok {
				names = append(names, name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
