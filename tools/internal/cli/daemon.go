package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/automation"
	"kcode.invalid/kcode.git/core/headless"
	"kcode.invalid/kcode.git/core/plain"
)

func (a *app) daemonCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "daemon", Short: "Run the project's hooks, timers and triggers with no terminal interface", Args: cobra.NoArgs,
		Long:    "Host the project in the foreground until it is stopped. Events go to stdout, one JSON object a line.",
		Example: "  kcode daemon --permission-mode accept-edits >> ~/kcode-events.ndjson &\n  kcode daemon status\n  kcode daemon stop",
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.runDaemon(cmd.Context()) },
	}
	a.allowFlag(cmd)
	var asJSON bool
	status := &cobra.Command{
		Use: "status", Short: "Show the running hosts and their hooks; fails until they are live", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.daemonStatus(cmd.Context(), asJSON) },
	}
	status.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.AddCommand(status, &cobra.Command{
		Use: "stop", Short: "End the project's daemon, and wait for it", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.stopDaemon(cmd.Context()) },
	})
	return cmd
}

func (a *app) runDaemon(ctx context.Context) error {
	// Checked here too, since the host would also warn of each mistake.
	cfg, _, err := a.loadConfig()
	if err != nil {
		return err
	}
	if err := errors.Join(automation.Check(cfg)...); err != nil {
		return usage(err)
	}
	host, err := a.open(ctx, "daemon")
	if err != nil {
		return err
	}
	printer := a.printer(headless.NDJSON)
	events := newOutlet(a.stdout)
	printer.Stdout = events
	defer events.drain()
	defer printer.Follow(host)()
	err = a.automation.Serve(ctx, func(status automation.Status) {
		if err := host.CheckModel(host.Config().DefaultModel); err != nil {
			host.Warn(ctx, "%v", err)
		}
		fmt.Fprintf(a.stderr, "kcode: the daemon (pid %d) serves %s; hooks and timers: %d\n", status.PID, plain.Line(host.Project().Root), len(status.Hooks))
	})
	events.giveUpAfter(3 * time.Second)
	if _, misconfigured := errors.AsType[*core.SetupError](err); misconfigured {
		err = usage(err)
	}
	return errors.Join(err, host.Close())
}

// outlet is a stream that can be given up, so that a reader who has stopped reading cannot keep a daemon from ending.
type outlet struct {
	*io.PipeWriter
	// over is done once all has been passed on, or given up.
	over context.Context
	end  context.CancelFunc
}

func newOutlet(to io.Writer) outlet {
	out, in := io.Pipe()
	o := outlet{PipeWriter: in}
	o.over, o.end = context.WithCancel(context.Background())
	context.AfterFunc(o.over, func() { out.Close() })
	go func() { // if the reader never comes back, it ends with the program
		defer o.end()
		_, _ = io.Copy(to, out) // the daemon works on without a reader
	}()
	return o
}

func (o outlet) giveUpAfter(patience time.Duration) { time.AfterFunc(patience, o.end) }

func (o outlet) drain() {
	o.Close()
	<-o.over.Done()
}

func (a *app) daemonStatus(ctx context.Context, asJSON bool) error {
	p, err := a.project()
	if err != nil {
		return err
	}
	hosts := automation.Hosts(ctx, p)
	if asJSON {
		err = a.printJSON(hosts)
	} else {
		for _, h := range hosts {
			_, printErr := fmt.Fprint(a.stdout, h)
			err = cmp.Or(err, printErr)
		}
	}
	if len(hosts) == 0 {
		return fmt.Errorf("%w; start one with `kcode daemon`", automation.ErrNoHost)
	}
	if i := slices.IndexFunc(hosts, func(h automation.Status) bool { return !h.Ready }); i >= 0 {
		return fmt.Errorf("the kcode with pid %d is still starting", hosts[i].PID)
	}
	return err
}

func (a *app) stopDaemon(ctx context.Context) error {
	p, err := a.project()
	if err != nil {
		return err
	}
	stopped, err := automation.Stop(ctx, p)
	for _, pid := range stopped {
		fmt.Fprintf(a.stdout, "Stopped the daemon (pid %d).\n", pid)
	}
	if errors.Is(err, automation.ErrNoHost) {
		return errors.New("no daemon is running in this project")
	}
	return err
}

func (a *app) triggerCommand() *cobra.Command {
	var t automation.Trigger
	cmd := &cobra.Command{
		Use: "trigger NAME [TEXT]", Short: "Fire the hooks that are on webhook:NAME", Args: cobra.MinimumNArgs(1),
		Long: `Fire the hooks that are on webhook:NAME. A running kcode takes the trigger, and the command returns
at once. With none, it runs the hooks itself and prints their replies. A TEXT of - is read from stdin.`,
		Example:           "  kcode trigger shipped \"v1.4 is on staging\" --session ops\n  tail -n 200 build.log | kcode trigger build-failed -",
		ValidArgsFunction: a.completeTrigger,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			t.Name, t.Text = args[0], strings.Join(args[1:], " ")
			if t.Text == "-" {
				if t.Text, err = a.readPiped(cmd.Context()); err != nil {
					return err
				}
			}
			return a.trigger(cmd.Context(), t)
		},
	}
	a.allowFlag(cmd)
	cmd.Flags().StringVar(&t.Session, "session", "", "use the session that has this `TITLE`, or start it, in place of the hook's own")
	return cmd
}

// unflag keeps a trigger's text, such as "--- FAIL: TestX" from a script, from being read as a flag.
// No flag has a space in its name, and the space that it adds is trimmed later.
func unflag(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		if name, _, _ := strings.Cut(arg, "="); strings.HasPrefix(name, "-") && strings.ContainsAny(name, " \t\r\n") {
			args[i] = " " + arg
		}
	}
	return args
}

func (a *app) trigger(ctx context.Context, t automation.Trigger) error {
	p, err := a.project()
	if err != nil {
		return err
	}
	hooks, err := automation.Send(ctx, p, t)
	if len(hooks) > 0 {
		fmt.Fprintf(a.stderr, "Handed to the running kcode, for %s.\n", plain.Line(strings.Join(hooks, ", ")))
	}
	if !errors.Is(err, automation.ErrNoHost) {
		return err
	}
	return a.withHost(ctx, func(*core.Host) error {
		replies, err := a.automation.Fire(ctx, t)
		for _, reply := range replies {
			fmt.Fprintln(a.stdout, strings.TrimSuffix(plain.Text(reply), "\n"))
		}
		return err
	})
}

func (a *app) completeTrigger(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if cfg, _, err := a.loadConfig(); err == nil && len(args) == 0 {
		for _, h := range cfg.Hooks {
			if name, ok := strings.CutPrefix(h.On, "webhook:"); ok {
				names = append(names, name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// reconnectRunning reports false if no running host was there to do it.
func (a *app) reconnectRunning(ctx context.Context, server, title string) (bool, error) {
	p, err := a.project()
	if err != nil {
		return true, err
	}
	pids, err := automation.Reconnect(ctx, p, server, title)
	for _, pid := range pids {
		fmt.Fprintf(a.stdout, "%s is connected anew in the running kcode (pid %d).\n", plain.Line(server), pid)
	}
	if errors.Is(err, automation.ErrNoHost) && title != "" {
		fmt.Fprintf(a.stderr, "No running kcode has the session %q; it connects when it is resumed.\n", title)
	}
	return !errors.Is(err, automation.ErrNoHost), err
}
