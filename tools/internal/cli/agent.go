package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/headless"
	"kcode.invalid/kcode.git/core/plain"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/stock"
)

// agentFlags are the flags of kcode without a subcommand.
type agentFlags struct {
	print, latest, fork, worktree bool
	resume, title                 string
	format, schemaFile            string
	timeout                       time.Duration
	job                           headless.Job
}

func (a *app) agentCommand() *cobra.Command {
	var f agentFlags
	cmd := &cobra.Command{
		Use:   "kcode [PROMPT]",
		Short: "A coding agent for the terminal, with plugins that run confined",
		Example: `  kcode demo                                 see it work, with no key
  kcode login anthropic                      store a key
  kcode                                      open the terminal interface
  kcode -c                                   go on with the latest session
  git diff | kcode -p "review this"          one turn, with piped input
  kcode -p "fix the failing test" --permission-mode accept-edits --allow 'bash(go test *)'
  kcode -p "list the routes" --output-format json --json-schema routes.json --max-cost 0.50`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && len(args[0]) > 4 && !f.print {
				if near := cmd.SuggestionsFor(args[0]); len(near) > 0 && near[0] != "help" {
					return fmt.Errorf("unknown command %q (did you mean %q?); put a prompt of several words in quotes", args[0], near[0])
				}
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			f.job.Input.Text = strings.Join(args, " ")
			if err := f.check(cmd); err != nil {
				return misuse(cmd, err)
			}
			if f.print {
				return a.runHeadless(cmd.Context(), &f)
			}
			return a.runTUI(cmd.Context(), &f)
		},
	}
	flags := cmd.Flags()
	flags.BoolVarP(&f.print, "print", "p", false, "run one turn and print the reply; piped input is added to the prompt")
	flags.BoolVarP(&f.latest, "continue", "c", false, "go on with the latest session")
	flags.StringVar(&f.resume, "resume", "", "go on with the session that has this `ID`, or a unique start of it")
	flags.StringVar(&f.title, "session", "", "go on with the session that has this `TITLE`, or start it")
	flags.BoolVar(&f.fork, "fork", false, "go on from a copy of that session")
	flags.BoolVar(&f.worktree, "worktree", false, "start the session in a git worktree of its own, which stays if it has changes")
	flags.StringVar(&f.format, "output-format", "text", "with -p: text, json or ndjson")
	flags.StringVar(&f.schemaFile, "json-schema", "", "with -p: the reply must be JSON that fits the schema in `FILE`")
	a.allowFlag(cmd)
	flags.IntVar(&f.job.Input.MaxRounds, "max-rounds", 0, "with -p: fail after `N` model requests")
	flags.Float64Var(&f.job.Input.MaxCost, "max-cost", 0, "with -p: fail once `USD` dollars are spent")
	flags.DurationVar(&f.timeout, "timeout", 0, "with -p: fail after this long, such as 10m")
	choices(cmd, "output-format", "text", "json", "ndjson")
	_ = cmd.RegisterFlagCompletionFunc("resume", a.completeSession(false)) // fails only for a flag that does not exist
	_ = cmd.RegisterFlagCompletionFunc("session", a.completeSession(true))
	return cmd
}

func (a *app) allowFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&a.allow, "allow", nil, "for this run, allow calls that match `RULE`, such as 'bash(go test *)'; repeatable")
}

func (f *agentFlags) check(cmd *cobra.Command) error {
	for _, name := range []string{"output-format", "json-schema", "max-rounds", "max-cost", "timeout"} {
		if cmd.Flags().Changed(name) && !f.print {
			return fmt.Errorf("--%s works only with -p", name)
		}
	}
	for name, value := range map[string]float64{"max-rounds": float64(f.job.Input.MaxRounds), "max-cost": f.job.Input.MaxCost, "timeout": f.timeout.Seconds()} {
		if cmd.Flags().Changed(name) && !(value > 0) {
			return fmt.Errorf("--%s must be above zero", name)
		}
	}
	// An unset variable in a script must not pass for a wish to start afresh.
	for name, value := range map[string]string{"resume": f.resume, "session": f.title, "json-schema": f.schemaFile} {
		if cmd.Flags().Changed(name) && plain.Line(value) == "" {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	f.format = strings.ToLower(f.format)
	switch {
	case !slices.Contains([]string{"text", "json", "ndjson"}, f.format):
		return fmt.Errorf("--output-format is %q, but must be text, json or ndjson", f.format)
	case f.latest && f.resume+f.title != "" || f.resume != "" && f.title != "":
		return errors.New("give only one of --continue, --resume and --session")
	case f.fork && !f.continues():
		return errors.New("--fork needs --continue, --resume or --session")
	case f.worktree && (f.latest || f.fork || f.resume != ""):
		return errors.New("--worktree starts a new session; one that began in a worktree returns to it by itself")
	}
	return nil
}

func (f *agentFlags) continues() bool { return f.latest || f.resume+f.title != "" }

// session opens the session that the flags name, with the model and effort that they give.
func (a *app) session(host *core.Host, f *agentFlags) (*core.Session, error) {
	s, err := a.pick(host, f)
	if errors.Is(err, sessionlog.ErrNotFound) {
		return nil, usage(err)
	}
	if err != nil {
		return nil, err
	}
	if a.model != "" {
		err = s.SetModel(a.model)
	}
	if a.effort != "" {
		err = cmp.Or(err, s.SetEffort(a.effort))
	}
	host.SetActive(s)
	return s, usage(err)
}

func (a *app) pick(host *core.Host, f *agentFlags) (_ *core.Session, err error) {
	if f.worktree {
		if _, err := host.Store().Titled(f.title); err != nil {
			return stock.InWorktree(context.Background(), host, f.title, func(kept string) { fmt.Fprintln(a.stderr, plain.Text(kept)) })
		}
	}
	id := f.resume
	switch {
	case f.latest:
		id, err = host.Store().Latest()
	case f.title != "" && f.fork:
		id, err = host.Store().Titled(f.title)
	case f.title != "":
		return host.Titled(f.title)
	case id == "":
		return host.NewSession(nil)
	}
	if err != nil {
		return nil, err
	}
	if f.fork {
		return host.ForkSession(id)
	}
	return host.OpenSession(id)
}

func (a *app) runHeadless(ctx context.Context, f *agentFlags) (err error) {
	printer := a.printer(headless.Format(f.format))
	printer.Progress = isTerminal(a.stderr)
	if f.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, f.timeout, fmt.Errorf("stopped at the time limit of %v", f.timeout))
		defer cancel()
	}
	if f.job.Input.Schema, err = readSchema(f.schemaFile); err != nil {
		return printer.Fail(usage(err))
	}
	if f.job.Piped, err = a.readPiped(ctx); err != nil {
		return printer.Fail(err)
	}
	if strings.TrimSpace(f.job.Input.Text+f.job.Piped) == "" && !f.continues() {
		return printer.Fail(usage(errors.New(`-p needs a prompt, as an argument or piped in: kcode -p "fix the failing test"`)))
	}
	host, err := a.open(ctx, "headless")
	if err != nil {
		return printer.Fail(err)
	}
	defer func() { err = cmp.Or(err, host.Close()) }()
	s, err := a.session(host, f)
	if err != nil {
		a.printer(headless.Text).Follow(host)() // the warnings may say why
		return printer.Fail(err)
	}
	err = printer.Run(ctx, s, f.job)
	if _, misconfigured := errors.AsType[*core.SetupError](err); misconfigured || errors.Is(err, core.ErrUnknownCommand) {
		return usage(err)
	}
	return err
}

func readSchema(path string) (json.RawMessage, error) {
	if path == "" {
		return nil, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("--json-schema: %w", err)
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, bytes.TrimPrefix(data, []byte("\ufeff"))); err != nil {
		return nil, fmt.Errorf("--json-schema: %s is not JSON in UTF-8: %w", path, err)
	}
	return compact.Bytes(), nil
}

// maxPiped is several times what any model's window holds.
const maxPiped = 16 << 20

// readPiped returns standard input, unless that is a terminal.
func (a *app) readPiped(ctx context.Context) (string, error) {
	if isTerminal(a.stdin) {
		return "", nil
	}
	slow := time.AfterFunc(5*time.Second, func() {
		fmt.Fprintln(a.stderr, "kcode: waiting for the piped input to end; if there is none, add </dev/null")
	})
	defer slow.Stop()
	text, err := a.readInput(ctx, maxPiped+1)
	if len(text) > maxPiped {
		err = usage(errors.New("the piped input is over the limit of 16 MiB; save it to a file and name that in the prompt"))
	}
	return strings.ToValidUTF8(strings.TrimPrefix(text, "\ufeff"), "\ufffd"), err
}

// readInput returns standard input, up to limit bytes.
func (a *app) readInput(ctx context.Context, limit int64) (string, error) {
	return untilDone(ctx, func() (string, error) {
		data, err := io.ReadAll(io.LimitReader(a.stdin, limit))
		return string(data), err
	})
}
