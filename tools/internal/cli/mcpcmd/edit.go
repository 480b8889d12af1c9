package mcpcmd

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/mcp"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
)

func (g group) add() *cobra.Command {
	var scope string
	var server mcp.Server
	var env, headers []string
	remoteFlags := []string{"header", "client-id", "callback-port", "lenient-oauth"}
	cmd := &cobra.Command{
		Use: "add NAME (URL | -- COMMAND [ARG...])", Short: "Add a server", Args: cobra.MinimumNArgs(2),
		Example: `  kcode mcp add files -- npx -y @modelcontextprotocol/server-filesystem .
  kcode mcp add tickets https://tickets.example.com/mcp --header 'Authorization: Bearer ${TICKETS_TOKEN}'`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			remote := slices.IndexFunc(remoteFlags, cmd.Flags().Changed)
			server.Name = args[0]
			switch {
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
				return command.Usage(err)
			}
			return g.editServers(scope, func(file string) error {
				if err := mcp.AddServer(file, server); err != nil {
					return command.Usage(err)
				}
				_, err := fmt.Fprintf(g.Stdout, "Added %s to %s. `kcode mcp list` checks it.\n", server.Name, file)
				if scope == "project" && !g.Project.Trusted() {
					fmt.Fprintln(g.Stderr, "It starts once the project is trusted: `kcode trust`.")
				}
				return err
			})
		},
	}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return command.Misuse(cmd, fmt.Errorf("%w; a server's own command and flags go after `--`", err))
	})
	flags := cmd.Flags()
	flags.StringVar(&scope, "scope", "user", "user, for every project, or project, for .mcp.json")
	flags.StringArrayVarP(&env, "env", "e", nil, "give the command `NAME=VALUE`; repeatable")
	flags.StringArrayVarP(&headers, "header", "H", nil, "send `'NAME: VALUE'` to the URL; repeatable")
	flags.StringVar(&server.Type, "transport", "", "http or sse; by default both are tried")
	flags.StringVar(&server.OAuth.ClientID, "client-id", "", "log in as the registered OAuth client `ID`")
	flags.IntVar(&server.OAuth.CallbackPort, "callback-port", 0, "receive the login at http://localhost:`PORT`/callback")
	flags.BoolVar(&server.OAuth.Lenient, "lenient-oauth", false, "accept an authorisation server whose metadata bends the specification")
	command.Choices(cmd, "scope", "user", "project")
	command.Choices(cmd, "transport", "http", "sse")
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

func (g group) remove() *cobra.Command {
	var scope string
	cmd := &cobra.Command{
		Use: "remove NAME", Short: "Remove a server", Args: cobra.ExactArgs(1), ValidArgsFunction: g.completeServer,
		RunE: func(_ *cobra.Command, args []string) error {
			scopes := []string{"user", "project"}
			if scope != "" {
				scopes = []string{scope}
			}
			var searched []string
			for _, scope := range scopes {
				removed := false
				err := g.editServers(scope, func(file string) (err error) {
					searched = append(searched, file)
					if removed, err = mcp.RemoveServer(file, args[0]); removed && err == nil {
						fmt.Fprintf(g.Stdout, "Removed %s from %s.\n", args[0], file)
					}
					return command.Usage(err)
				})
				if removed || err != nil {
					return err
				}
			}
			return command.Usage(fmt.Errorf("there is no server named %q in %s", args[0], strings.Join(searched, " or ")))
		},
	}
	cmd.Flags().StringVar(&scope, "scope", "", "user or project; by default the first of them that has it")
	command.Choices(cmd, "scope", "user", "project")
	return cmd
}

// editServers runs edit on the file of a scope.
func (g group) editServers(scope string, edit func(file string) error) error {
	p, err := g.FindProject()
	if err != nil {
		return err
	}
	user, shared := mcp.ConfigFiles(p)
	file, known := map[string]string{"user": user, "project": shared}[scope]
	if !known {
		return command.Usage(fmt.Errorf("--scope is %q; it must be user or project", scope))
	}
	return mcp.EditConfig(p, file, func() error { return edit(file) })
}
