// Package agentcmd is kcode with no subcommand: the terminal interface, or one turn with -p.
package agentcmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/headless"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
	"kcode.invalid/kcode.git/tools/internal/wiring"
)

// agentFlags are the flags of kcode without a subcommand.
type agentFlags struct {
	print bool
	// pick opens the list of sessions to resume.
	pick               bool
	session            wiring.SessionChoice
	format, schemaFile string
	keepJobs           bool
	timeout            time.Duration
	job                headless.Job
}

// group holds what the commands share.
type group struct{ *command.Env }

// New returns the root command, without the flags and subcommands that it shares with others.
func New(env *command.Env) *cobra.Command {
	g := group{env}
	var f agentFlags
	cmd := &cobra.Command{
		Use:   "kcode [PROMPT]",
		Short: "A coding agent for the terminal, with plugins that run confined",
		Example: `  kcode demo                                 see it work, with no key
  kcode login anthropic                      store a key
  kcode                                      open the terminal interface
  kcode -c                                   go on with the latest session
  kcode resume                               choose a session to go on with
  git diff | kcode -p "review this"          one turn, with piped input
  kcode -p "fix the failing test" --permission-mode accept-edits --allow 'net(proxy.golang.org)'
  kcode -p "list the routes" --output-format json --json-schema routes.json --max-cost 0.50`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && len(args[0]) > 4 && !f.print {
				if near := cmd.SuggestionsFor(args[0]); len(near) > 0 && near[0] != "help" {
					const format = "unknown command %q (did you mean %q?); put a prompt of several words in quotes"
					return command.Misuse(cmd, fmt.Errorf(format, args[0], near[0]))
				}
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			f.job.Input.Text = strings.Join(args, " ")
			if err := f.check(cmd); err != nil {
				return command.Misuse(cmd, err)
			}
			if f.print {
				return g.runHeadless(cmd.Context(), &f)
			}
			return g.runTUI(cmd.Context(), &f)
		},
	}
	flags := cmd.Flags()
	flags.BoolVarP(&f.print, "print", "p", false, "run one turn and print the reply; piped input is added to the prompt")
	flags.BoolVarP(&f.session.Latest, "continue", "c", false, "go on with the latest session")
	flags.StringVarP(&f.session.ID, "resume", "r", "", "go on with the session whose ID starts with `ID`; with none, choose from a list")
	flags.BoolVar(&f.pick, pickFlag, false, "")
	_ = flags.MarkHidden(pickFlag) // fails only for a flag that does not exist
	flags.StringVar(&f.session.Title, "session", "", "go on with the session that has this `TITLE`, or start it")
	flags.BoolVar(&f.session.Fork, "fork", false, "go on from a copy of that session")
	flags.BoolVar(&f.session.Worktree, "worktree", false, "start the session in a git worktree of its own, which stays if it has changes")
	flags.StringVar(&f.format, "output-format", "text", "with -p: text, json or ndjson")
	flags.StringVar(&f.schemaFile, "json-schema", "", "with -p: the reply must be JSON that fits the schema in `FILE`")
	g.AddAllowFlag(cmd)
	g.addDirFlag(cmd)
	flags.IntVar(&f.job.Input.MaxRounds, "max-rounds", 0, "with -p: fail after `N` model requests")
	flags.Float64Var(&f.job.Input.MaxCost, "max-cost", 0, "with -p: fail once `USD` dollars are spent")
	flags.DurationVar(&f.timeout, "timeout", 0, "with -p: fail after this long, such as 10m")
	flags.BoolVar(&f.keepJobs, "keep-jobs", false, "with -p: leave the commands in the background running, for a task that starts a service")
	command.Choices(cmd, "output-format", "text", "json", "ndjson")
	command.Complete(cmd, "resume", g.CompleteSession(false))
	command.Complete(cmd, "session", g.CompleteSession(true))
	return cmd
}

func (f *agentFlags) check(cmd *cobra.Command) error {
	for _, name := range []string{"output-format", "json-schema", "max-rounds", "max-cost", "timeout", "keep-jobs"} {
		if cmd.Flags().Changed(name) && !f.print {
			return fmt.Errorf("--%s works only with -p", name)
		}
	}
	limits := map[string]float64{
		"max-rounds": float64(f.job.Input.MaxRounds), "max-cost": f.job.Input.MaxCost, "timeout": f.timeout.Seconds(),
	}
	for name, value := range limits {
		if cmd.Flags().Changed(name) && !(value > 0) {
			return fmt.Errorf("--%s must be above zero", name)
		}
	}
	// An unset variable in a script must not pass for a wish to start afresh.
	for name, value := range map[string]string{"resume": f.session.ID, "session": f.session.Title, "json-schema": f.schemaFile} {
		if cmd.Flags().Changed(name) && plain.Line(value) == "" {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	f.format = strings.ToLower(f.format)
	switch {
	case !slices.Contains([]string{"text", "json", "ndjson"}, f.format):
		return fmt.Errorf("--output-format is %q, but must be text, json or ndjson", f.format)
	case f.session.Latest && f.session.ID+f.session.Title != "" || f.session.ID != "" && f.session.Title != "":
		return errors.New("give only one of --continue, --resume and --session")
	case f.pick && (f.print || f.job.Input.Text != "" || f.session.Continues() || f.session.Fork || f.session.Worktree):
		return errors.New("--resume needs a session's ID here; alone, it opens a list to choose from")
	case f.session.Fork && !f.session.Continues():
		return errors.New("--fork needs --continue, --resume or --session")
	case f.session.Worktree && (f.session.Latest || f.session.Fork || f.session.ID != ""):
		return errors.New("--worktree starts a new session; one that began in a worktree returns to it by itself")
	}
	return nil
}

func (g group) addDirFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&g.AddDirs, "add-dir", nil, "count `DIR` as a part of the project too; may be repeated")
	_ = cmd.MarkFlagDirname("add-dir") // fails only for a flag that does not exist
}

// openSession opens the session that the flags name, with the model and effort that they give.
func (g group) openSession(ctx context.Context, agent *wiring.Agent, f *agentFlags) (*core.Session, error) {
	choice := f.session
	choice.WorktreeKept = func(message string) { fmt.Fprintln(g.Stderr, plain.Text(message)) }
	s, err := agent.OpenSession(ctx, choice)
	if errors.Is(err, sessionlog.ErrNotFound) {
		return nil, command.Usage(err)
	}
	return s, err
}
