// Package mcpcmd is `kcode mcp`.
package mcpcmd

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/core/automation"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/mcp"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
	"kcode.invalid/kcode.git/tools/internal/wiring"
)

// group holds what the commands share.
type group struct{ *command.Env }

// New returns the command.
func New(env *command.Env) *cobra.Command {
	g := group{env}
	cmd := &cobra.Command{Use: "mcp", Short: "Manage MCP servers, or be one"}
	cmd.AddCommand(g.list(), g.add(), g.remove(), g.reconnect(), g.login(), g.logout(), g.serve())
	return cmd
}

// options returns the options for a pool outside a host, and prints the settings' warnings.
func (g group) options() (*mcp.Options, error) {
	cfg, err := g.Config()
	if err != nil {
		return nil, err
	}
	opts := mcp.ProjectOptions(g.Project, cfg.MCP)
	opts.Environ = g.Environ
	return opts, nil
}

// onServers returns a command's work on the configured servers and the plugins', or on the one that its argument names.
func (g group) onServers(work func(context.Context, []mcp.Server, *mcp.Options) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		opts, err := g.options()
		if err != nil {
			return err
		}
		servers, warnings := mcp.ProjectServers(g.Project, g.Environ)
		for _, warning := range warnings {
			g.Warn(warning)
		}
		if len(args) == 0 || !slices.ContainsFunc(servers, func(s mcp.Server) bool { return s.Name == args[0] }) {
			// Only a host can start a plugin's server confined, or knows what its address and its login may hold.
			agent, err := g.Open(cmd.Context(), &wiring.Options{WithoutMCP: true})
			if err != nil {
				return err
			}
			defer agent.Host.Close()
			if err := agent.Host.Ready(cmd.Context()); err != nil {
				g.Warn("the plugins' servers may be missing: " + err.Error())
			}
			servers = mcp.WithBundled(servers, agent.Host)
		}
		if len(args) > 0 {
			server, err := mcp.FindServer(servers, args[0])
			if err != nil {
				return command.Usage(err)
			}
			servers = []mcp.Server{server}
		}
		return work(cmd.Context(), servers, opts)
	}
}

func (g group) check(ctx context.Context, servers []mcp.Server, opts *mcp.Options) error {
	sources, err := g.ProbeServers(ctx, servers, opts)
	if err != nil {
		return err
	}
	s := sources[0]
	if s.Status == mcp.Unavailable {
		return fmt.Errorf("%w; its log is %s", s.Err, s.Log)
	}
	if s.Err != nil {
		return s.Err
	}
	_, err = fmt.Fprintf(g.Stdout, "%s connects: %s.\n", s.Name, s.Summary())
	return err
}

func (g group) completeServer(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if p, err := g.FindProject(); err == nil && len(args) == 0 {
		servers, _ := mcp.ProjectServers(p, g.Environ)
		for _, s := range servers {
			names = append(names, s.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (g group) list() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "list [NAME]", Short: "Connect to each server, and show how it is", Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: g.completeServer,
		RunE: g.onServers(func(ctx context.Context, servers []mcp.Server, opts *mcp.Options) error {
			sources, err := g.ProbeServers(ctx, servers, opts)
			if err != nil {
				return err
			}
			if asJSON {
				return g.PrintJSON(records(sources))
			}
			if len(sources) == 0 {
				fmt.Fprintln(g.Stderr, "There are no MCP servers. Add one with `kcode mcp add`.")
			}
			for _, s := range sources {
				fmt.Fprintf(g.Stdout, "%s (%s): %s\n  server  %s\n  from    %s\n  log     %s\n",
					plain.Line(s.Name), s.Status, s.Summary(), plain.Line(s.Server.String()), cmp.Or(s.Server.File, "a plugin"), s.Log)
				for _, q := range s.Quarantined {
					fmt.Fprintf(g.Stdout, "  left out %q: %s\n", q.Tool, plain.Line(q.Reason))
				}
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func records(sources []mcp.Source) []map[string]any {
	all := []map[string]any{}
	for _, s := range sources {
		tools, quarantined := []string{}, map[string]string{}
		for _, t := range s.Tools {
			tools = append(tools, t.Name)
		}
		for _, q := range s.Quarantined {
			quarantined[q.Tool] = q.Reason
		}
		record := map[string]any{
			"name": s.Name, "status": s.Status, "server": s.Server.String(), "file": s.Server.File, "log": s.Log,
			"tools": tools, "quarantined": quarantined,
		}
		if s.Err != nil {
			record["error"] = s.Summary()
		}
		all = append(all, record)
	}
	return all
}

func (g group) reconnect() *cobra.Command {
	var session string
	cmd := &cobra.Command{
		Use: "reconnect NAME", Short: "Connect to a server anew, in each running kcode of the project", Args: cobra.ExactArgs(1),
		ValidArgsFunction: g.completeServer,
		RunE: g.onServers(func(ctx context.Context, servers []mcp.Server, opts *mcp.Options) error {
			if reached, err := g.reconnectRunning(ctx, servers[0].Name, session); reached {
				return err
			}
			return g.check(ctx, servers, opts)
		}),
	}
	cmd.Flags().StringVar(&session, "session", "", "do it in the running kcode that has the session `TITLE`")
	return cmd
}

func (g group) login() *cobra.Command {
	return &cobra.Command{
		Use: "login NAME", Short: "Log in to a remote server with your browser", Args: cobra.ExactArgs(1),
		ValidArgsFunction: g.completeServer,
		RunE: g.onServers(func(ctx context.Context, servers []mcp.Server, opts *mcp.Options) error {
			err := mcp.Login(ctx, servers[0], g.showLoginPage, opts)
			if err != nil {
				return err
			}
			return g.check(ctx, servers, opts)
		}),
	}
}

func (g group) showLoginPage(_ context.Context, page string) (string, error) {
	fmt.Fprintf(g.Stderr, "Log in with your browser. If it has not opened, go to:\n\n  %s\n\n", plain.Line(page))
	fmt.Fprintln(g.Stderr, "If it is on another machine, paste the address that it ends at.")
	for input := bufio.NewScanner(g.Stdin); input.Scan(); {
		if landed := strings.TrimSpace(input.Text()); landed != "" {
			return landed, nil
		}
	}
	return "", nil
}

func (g group) logout() *cobra.Command {
	return &cobra.Command{
		Use: "logout NAME", Short: "Remove a remote server's stored tokens", Args: cobra.ExactArgs(1),
		ValidArgsFunction: g.completeServer,
		RunE: g.onServers(func(_ context.Context, servers []mcp.Server, opts *mcp.Options) error {
			had, err := mcp.Logout(servers[0], opts)
			if had {
				fmt.Fprintf(g.Stdout, "Logged out of %s.\n", servers[0].Name)
			} else if err == nil {
				fmt.Fprintf(g.Stdout, "There was no login for %s.\n", servers[0].Name)
			}
			return err
		}),
	}
}

func (g group) serve() *cobra.Command {
	var listen command.ListenFlags
	cmd := &cobra.Command{
		Use: "serve", Short: "Offer the installed plugins' tools to another agent", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			serve, err := listen.Open(g.Env)
			if err != nil {
				return err
			}
			// The project's .mcp.json may list this very command, for other agents to use.
			return g.WithAgent(cmd.Context(), &wiring.Options{WithoutMCP: true}, func(agent *wiring.Agent) error {
				tools := mcp.PluginTools(agent.Host)
				if len(tools) == 0 {
					g.Warn("no plugin offers a tool; see `kcode plugins list`")
				}
				return serve(cmd.Context(), "kcode", tools)
			})
		},
	}
	listen.Add(cmd)
	return cmd
}

// reconnectRunning reports false if no running host was there to do it.
func (g group) reconnectRunning(ctx context.Context, server, title string) (bool, error) {
	p, err := g.FindProject()
	if err != nil {
		return true, err
	}
	pids, err := automation.Reconnect(ctx, p, server, title)
	for _, pid := range pids {
		fmt.Fprintf(g.Stdout, "%s is connected anew in the running kcode (pid %d).\n", plain.Line(server), pid)
	}
	if errors.Is(err, automation.ErrNoHost) && title != "" {
		fmt.Fprintf(g.Stderr, "No running kcode has the session %q; it connects when it is resumed.\n", title)
	}
	return !errors.Is(err, automation.ErrNoHost), err
}
