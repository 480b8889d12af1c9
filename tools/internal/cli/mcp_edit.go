package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/mcp"
)

func (a *app) mcpAdd() *cobra.Command {
	var scope string
	var server mcp.Server
	var env, headers []string
	remoteFlags := []string{"header", "client-id", "callback-port"}
	cmd := &cobra.Command{
		Use: "add NAME (URL | -- COMMAND [ARG...])", Short: "Add a server", Args: cobra.MinimumNArgs(2),
		Example: `  kcode mcp add files -- npx -y @modelcontextprotocol/server-filesystem .
  kcode mcp add tickets https://tickets.example.com/mcp --header 'Authorization: Bearer ${TICKETS_TOKEN}'`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			remote := slices.IndexFunc(remoteFlags, cmd.Flags().Changed)
			switch server.Name = args[0]; {
			case cmd.ArgsLenAtDash() == 1 && remote >= 0:
				err = fmt.Errorf("--%s is for a server with a URL, and this one is a command", remoteFlags[remote])
			case cmd.ArgsLenAtDash() == 1 && server.Type != "" && server.Type != "stdio":
				err = fmt.Errorf("a command's transport is stdio, not %s", server.Type)
			case cmd.ArgsLenAtDash() == 1:
				server.Command, server.Args = args[1], args[2:]
				server.Env, err = splitPairs(env, "=", "--env NAME=VALUE")
			case cmd.ArgsLenAtDash() < 0 && len(args) == 2 && len(env) == 0 && strings.ContainsAny(args[1], ":$"):
				server.URL = args[1]
				server.Headers, err = splitPairs(headers, ":", "--header 'NAME: VALUE'")
			default:
				err = errors.New("use `kcode mcp add NAME [--header …] https://…`, or `kcode mcp add NAME [--env …] -- COMMAND…`")
			}
			if err != nil {
				return usage(err)
			}
			return a.editServers(scope, func(file string) error {
				if err := mcp.AddServer(file, server); err != nil {
					return usage(err)
				}
				_, err := fmt.Fprintf(a.stdout, "Added %s to %s. `kcode mcp list` checks it.\n", server.Name, file)
				if scope == "project" && !a.found.Trusted() {
					fmt.Fprintln(a.stderr, "It starts once the project is trusted: `kcode trust`.")
				}
				return err
			})
		},
	}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return misuse(cmd, fmt.Errorf("%w; a server's own command and flags go after `--`", err))
	})
	flags := cmd.Flags()
	flags.StringVar(&scope, "scope", "user", "user, for every project, or project, for .mcp.json")
	flags.StringArrayVarP(&env, "env", "e", nil, "give the command `NAME=VALUE`; repeatable")
	flags.StringArrayVarP(&headers, "header", "H", nil, "send `'NAME: VALUE'` to the URL; repeatable")
	flags.StringVar(&server.Type, "transport", "", "http or sse; by default both are tried")
	flags.StringVar(&server.OAuth.ClientID, "client-id", "", "log in as the registered OAuth client `ID`")
	flags.IntVar(&server.OAuth.CallbackPort, "callback-port", 0, "receive the login at http://localhost:`PORT`/callback")
	choices(cmd, "scope", "user", "project")
	choices(cmd, "transport", "http", "sse")
	return cmd
}

func splitPairs(pairs []string, separator, form string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, separator)
		if !ok || name == "" {
			return nil, fmt.Errorf("%q does not fit %s", pair, form)
		}
		values[name] = strings.TrimLeft(value, " ")
	}
	return values, nil
}

func (a *app) mcpRemove() *cobra.Command {
	var scope string
	cmd := &cobra.Command{
		Use: "remove NAME", Short: "Remove a server", Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeMCPServer,
		RunE: func(_ *cobra.Command, args []string) error {
			scopes := []string{"user", "project"}
			if scope != "" {
				scopes = []string{scope}
			}
			var searched []string
			for _, scope := range scopes {
				removed := false
				err := a.editServers(scope, func(file string) (err error) {
					searched = append(searched, file)
					if removed, err = mcp.RemoveServer(file, args[0]); removed && err == nil {
						fmt.Fprintf(a.stdout, "Removed %s from %s.\n", args[0], file)
					}
					return usage(err)
				})
				if removed || err != nil {
					return err
				}
			}
			return usage(fmt.Errorf("there is no server named %q in %s", args[0], strings.Join(searched, " or ")))
		},
	}
	cmd.Flags().StringVar(&scope, "scope", "", "user or project; by default the first of them that has it")
	choices(cmd, "scope", "user", "project")
	return cmd
}

// editServers runs edit on the file of a scope. A trusted project stays trusted.
func (a *app) editServers(scope string, edit func(file string) error) error {
	p, err := a.project()
	if err != nil {
		return err
	}
	// Two edits at once would each write the file without the other's entry.
	if err := os.MkdirAll(p.Home, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(p.Home, "mcp.json.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	user, shared := mcp.ConfigFiles(p)
	switch scope {
	case "user":
		return edit(user)
	case "project":
		p.Trusted() // Settled now, while the file is as it was.
		return p.Edit(func() error { return edit(shared) })
	}
	return usage(fmt.Errorf("--scope is %q; it must be user or project", scope))
}
