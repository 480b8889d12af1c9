// Package daemoncmd is `kcode daemon` and `kcode trigger`.
package daemoncmd

import (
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
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
	"kcode.invalid/kcode.git/tools/internal/relay"
	"kcode.invalid/kcode.git/tools/internal/wiring"
)

// group holds what the commands share.
type group struct{ *command.Env }

// New returns `kcode daemon`.
func New(env *command.Env) *cobra.Command {
	g := group{env}
	cmd := &cobra.Command{
		Use: "daemon", Short: "Run the project's hooks, timers and triggers with no terminal interface", Args: cobra.NoArgs,
		Long:    "Host the project in the foreground until it is stopped. Events go to stdout, one JSON object a line.",
		Example: "  kcode daemon --permission-mode accept-edits >> ~/kcode-events.ndjson &\n  kcode daemon status\n  kcode daemon stop",
		RunE:    func(cmd *cobra.Command, _ []string) error { return g.runDaemon(cmd.Context()) },
	}
	g.AddAllowFlag(cmd)
	var asJSON bool
	status := &cobra.Command{
		Use: "status", Short: "Show the running hosts and their hooks; fails until they are live", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return g.daemonStatus(cmd.Context(), asJSON) },
	}
	status.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.AddCommand(status, &cobra.Command{
		Use: "stop", Short: "End the project's daemon, and wait for it", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return g.stopDaemon(cmd.Context()) },
	})
	return cmd
}

func (g group) runDaemon(ctx context.Context) error {
	// Checked here too, since the host would also warn of each mistake.
	cfg, _, err := g.LoadConfig()
	if err != nil {
		return err
	}
	if err := errors.Join(automation.Check(cfg)...); err != nil {
		return command.Usage(err)
	}
	agent, err := g.Open(ctx, &wiring.Options{Source: "daemon", Watch: true})
	if err != nil {
		return err
	}
	host := agent.Host
	printer := g.Printer(headless.NDJSON)
	events := relay.New(g.Stdout)
	printer.Stdout = events
	defer events.Drain()
	defer printer.Follow(host)()
	err = agent.Automation.Serve(ctx, func(status automation.Status) {
		if _, err := host.PrepareModel(ctx, ""); err != nil {
			host.Warn(ctx, "%v", err)
		}
		fmt.Fprintf(g.Stderr, "kcode: the daemon (pid %d) serves %s; hooks and timers: %d\n",
			status.PID, plain.Line(host.Project().Root), len(status.Hooks))
	})
	events.GiveUpAfter(3 * time.Second)
	if _, misconfigured := errors.AsType[*core.SetupError](err); misconfigured {
		err = command.Usage(err)
	}
	return errors.Join(err, host.Close())
}

func (g group) daemonStatus(ctx context.Context, asJSON bool) error {
	p, err := g.FindProject()
	if err != nil {
		return err
	}
	hosts := automation.Hosts(ctx, p)
	if asJSON {
		err = g.PrintJSON(hosts)
	} else {
		var text strings.Builder
		for _, h := range hosts {
			fmt.Fprint(&text, h)
		}
		_, err = io.WriteString(g.Stdout, text.String())
	}
	if len(hosts) == 0 {
		return fmt.Errorf("%w; start one with `kcode daemon`", automation.ErrNoHost)
	}
	if i := slices.IndexFunc(hosts, func(h automation.Status) bool { return !h.Ready }); i >= 0 {
		return fmt.Errorf("the kcode with pid %d is still starting", hosts[i].PID)
	}
	return err
}

func (g group) stopDaemon(ctx context.Context) error {
	p, err := g.FindProject()
	if err != nil {
		return err
	}
	stopped, err := automation.Stop(ctx, p)
	for _, pid := range stopped {
		fmt.Fprintf(g.Stdout, "Stopped the daemon (pid %d).\n", pid)
	}
	if errors.Is(err, automation.ErrNoHost) {
		return errors.New("no daemon is running in this project")
	}
	return err
}
