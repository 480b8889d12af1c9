package cli

import (
	"bufio"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plain"
	"kcode.invalid/kcode.git/mcp"
)

func (a *app) mcpCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "mcp", Short: "Manage MCP servers, or be one"}
	cmd.AddCommand(a.mcpList(), a.mcpAdd(), a.mcpRemove(), a.mcpReconnect(), a.mcpLogin(), a.mcpLogout(), a.mcpServe())
	return cmd
}

// mcpOptions returns the options for a pool outside a host, and prints the settings' warnings.
func (a *app) mcpOptions() (*mcp.Options, error) {
	cfg, err := a.config()
	if err != nil {
		return nil, err
	}
	opts := mcp.ProjectOptions(a.found, cfg.MCP)
	opts.Environ = a.environ
	return opts, nil
}

// mcpServers returns the configured servers, or only the one that is named.
func (a *app) mcpServers(name ...string) ([]mcp.Server, *mcp.Options, error) {
	opts, err := a.mcpOptions()
	if err != nil {
		return nil, nil, err
	}
	servers, warnings := mcp.ProjectServers(a.found, a.environ)
	for _, warning := range warnings {
		a.warn(warning)
	}
	if len(name) == 0 {
		return servers, opts, nil
	}
	server, err := mcp.FindServer(servers, name[0])
	return []mcp.Server{server}, opts, usage(err)
}

// mcpProbe connects to servers just long enough to see what they offer.
func (a *app) mcpProbe(ctx context.Context, servers []mcp.Server, opts *mcp.Options) ([]mcp.Source, error) {
	pool := mcp.Connect(servers, opts)
	defer pool.Close()
	soon, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	_ = pool.Wait(soon)
	for _, s := range pool.Catalog().Sources {
		if s.Status == mcp.Connecting && ctx.Err() == nil {
			fmt.Fprintf(a.stderr, "Waiting for %s…\n", plain.Line(s.Name))
		}
	}
	err := pool.Wait(ctx)
	return pool.Catalog().Sources, err
}

func (a *app) mcpCheck(ctx context.Context, servers []mcp.Server, opts *mcp.Options) error {
	sources, err := a.mcpProbe(ctx, servers, opts)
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
	_, err = fmt.Fprintf(a.stdout, "%s connects: %s.\n", s.Name, s.Summary())
	return err
}

func (a *app) completeMCPServer(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if p, err := a.project(); err == nil && len(args) == 0 {
		servers, _ := mcp.ProjectServers(p, a.environ)
		for _, s := range servers {
			names = append(names, s.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) mcpList() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "list [NAME]", Short: "Connect to each server, and show how it is", Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeMCPServer,
		RunE: func(cmd *cobra.Command, args []string) error {
			servers, opts, err := a.mcpServers(args...)
			if err != nil {
				return err
			}
			sources, err := a.mcpProbe(cmd.Context(), servers, opts)
			if err != nil {
				return err
			}
			if asJSON {
				return a.printJSON(mcpRecords(sources))
			}
			if len(sources) == 0 {
				fmt.Fprintln(a.stderr, "There are no MCP servers. Add one with `kcode mcp add`.")
			}
			for _, s := range sources {
				fmt.Fprintf(a.stdout, "%s (%s): %s\n  server  %s\n  from    %s\n  log     %s\n", plain.Line(s.Name), s.Status, s.Summary(), plain.Line(s.Server.String()), s.Server.File, s.Log)
				for _, q := range s.Quarantined {
					fmt.Fprintf(a.stdout, "  left out %q: %s\n", q.Tool, plain.Line(q.Reason))
				}
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func mcpRecords(sources []mcp.Source) []map[string]any {
	records := []map[string]any{}
	for _, s := range sources {
		tools, quarantined := []string{}, map[string]string{}
		for _, t := range s.Tools {
			tools = append(tools, t.Name)
		}
		for _, q := range s.Quarantined {
			quarantined[q.Tool] = q.Reason
		}
		record := map[string]any{"name": s.Name, "status": s.Status, "server": s.Server.String(), "file": s.Server.File, "log": s.Log, "tools": tools, "quarantined": quarantined}
		if s.Err != nil {
			record["error"] = s.Summary()
		}
		records = append(records, record)
	}
	return records
}

func (a *app) mcpReconnect() *cobra.Command {
	var session string
	cmd := &cobra.Command{
		Use: "reconnect NAME", Short: "Connect to a server anew, in each running kcode of the project", Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeMCPServer,
		RunE: func(cmd *cobra.Command, args []string) error {
			servers, opts, err := a.mcpServers(args...)
			if err != nil {
				return err
			}
			if reached, err := a.reconnectRunning(cmd.Context(), servers[0].Name, session); reached {
				return err
			}
			return a.mcpCheck(cmd.Context(), servers, opts)
		},
	}
	cmd.Flags().StringVar(&session, "session", "", "do it in the running kcode that has the session `TITLE`")
	return cmd
}

func (a *app) mcpLogin() *cobra.Command {
	return &cobra.Command{
		Use: "login NAME", Short: "Log in to a remote server with your browser", Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeMCPServer,
		RunE: func(cmd *cobra.Command, args []string) error {
			servers, opts, err := a.mcpServers(args...)
			if err != nil {
				return err
			}
			err = mcp.Login(cmd.Context(), servers[0], a.showLoginPage, opts)
			if err != nil {
				return err
			}
			return a.mcpCheck(cmd.Context(), servers, opts)
		},
	}
}

func (a *app) showLoginPage(_ context.Context, page string) (string, error) {
	fmt.Fprintf(a.stderr, "Log in with your browser. If it has not opened, go to:\n\n  %s\n\nIf it is on another machine, paste the address that it ends at.\n", plain.Line(page))
	for input := bufio.NewScanner(a.stdin); input.Scan(); {
		if landed := strings.TrimSpace(input.Text()); landed != "" {
			return landed, nil
		}
	}
	return "", nil
}

func (a *app) mcpLogout() *cobra.Command {
	return &cobra.Command{
		Use: "logout NAME", Short: "Remove a remote server's stored tokens", Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeMCPServer,
		RunE: func(_ *cobra.Command, args []string) error {
			servers, opts, err := a.mcpServers(args...)
			if err != nil {
				return err
			}
			had, err := mcp.Logout(servers[0], opts)
			if had {
				fmt.Fprintf(a.stdout, "Logged out of %s.\n", args[0])
			} else if err == nil {
				fmt.Fprintf(a.stdout, "There was no login for %s.\n", args[0])
			}
			return err
		},
	}
}

func (a *app) mcpServe() *cobra.Command {
	var listen mcpListenFlags
	cmd := &cobra.Command{
		Use: "serve", Short: "Offer the installed plugins' tools to another agent", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			serve, err := listen.open(a)
			if err != nil {
				return err
			}
			// The project's .mcp.json may list this very command, for other agents to use.
			a.withoutMCP = true
			return a.withHost(cmd.Context(), func(host *core.Host) error {
				tools := mcp.PluginTools(host)
				if len(tools) == 0 {
					a.warn("no plugin offers a tool; see `kcode plugins list`")
				}
				return serve(cmd.Context(), "kcode", tools)
			})
		},
	}
	listen.add(cmd)
	return cmd
}
