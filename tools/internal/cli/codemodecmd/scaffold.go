package codemodecmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/codemode/scaffold"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
	"kcode.invalid/kcode.git/tools/internal/codemodesource"
)

func (g group) newServer() *cobra.Command {
	var opts scaffold.Options
	var name, server string
	var noSync bool
	var api apiFlags
	cmd := &cobra.Command{
		Use: "new DIR", Short: "Write a Code Mode server around one MCP server or HTTP API", Args: cobra.ExactArgs(1),
		Example: `  kcode codemode new notes --agent-plugin --mcp-name files \
    --mcp-command 'npx -y @modelcontextprotocol/server-filesystem ./docs'
  kcode codemode new shop --mcp-name shop --openapi openapi.yaml --header 'Authorization: Bearer ${SHOP_TOKEN}'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			var err error
			if opts.API, err = g.chooseAPI(api, &name); err != nil {
				return command.Usage(err)
			}
			if name == "" || (server == "") == (opts.API == nil) {
				return command.Misuse(cmd, errors.New("--mcp-name and --mcp-command are required, or --openapi in place of the command"))
			}
			if err := scaffold.New(args[0], name, server, &opts); err != nil {
				return command.Usage(err)
			}
			fmt.Fprintf(g.Stdout, "Wrote %s. Its README.md says how to try it and add it to a client.\n", plain.Line(args[0]))
			if !opts.AgentPlugin {
				return nil
			}
			if !noSync {
				err := g.syncScaffold(cmd.Context(), args[0])
				if err == nil {
					return nil
				}
				g.Warn(err.Error())
			}
			fmt.Fprintf(g.Stdout, "Its declarations are pending: run `kcode codemode sync` on it once the server can start.\n")
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&name, "mcp-name", "", "the `NAME` that scripts use, as in tools.NAME (required)")
	flags.StringVar(&server, "mcp-command", "", "the `COMMAND` that starts the server; no shell runs it")
	flags.StringVar(&api.spec, "openapi", "", "in place of a command, an API's `SPEC`: a file, a URL, or the NAME of an [openapi.NAME]")
	flags.StringVar(&api.baseURL, "base-url", "", "the API's `URL`, in place of the one in its description")
	flags.StringArrayVar(&api.headers, "header", nil, "send `'NAME: VALUE'` to the API, with ${VARIABLE} for a secret; repeatable")
	flags.StringVar(&opts.Policy, "policy", "allow-all", "which calls may run: allow-all, deny-all or rules")
	flags.BoolVar(&opts.AgentPlugin, "agent-plugin", false, "also make it an Agent Plugins package, with a skill and declarations")
	flags.BoolVar(&noSync, "no-sync", false, "do not start the server now; leave the declarations pending")
	flags.BoolVar(&opts.NoAuthoringSkill, "no-authoring-skill", false, "leave out the skill for maintaining the folder")
	flags.StringVar(&opts.PluginName, "plugin-name", "", "the package's `NAME` (default: from DIR)")
	flags.StringVar(&opts.SkillName, "skill-name", "", "the skill's `NAME` (default: use-SOURCE-codemode)")
	flags.StringVar(&opts.Description, "plugin-description", "", "the package's description, as `TEXT`")
	flags.StringVar(&opts.License, "plugin-license", "", "the package's license, as an SPDX `ID`")
	command.Choices(cmd, "policy", "allow-all", "deny-all", "rules")
	return cmd
}

// apiFlags describe the API that a new server stands around.
type apiFlags struct {
	spec, baseURL string
	headers       []string
}

// chooseAPI returns nil if the flags name none. For one of the settings, it also fills in an empty name.
func (g group) chooseAPI(f apiFlags, name *string) (*config.OpenAPI, error) {
	if f.spec == "" {
		if f.baseURL != "" || f.headers != nil {
			return nil, errors.New("--base-url and --header need --openapi")
		}
		return nil, nil
	}
	cfg, err := g.Config()
	if err != nil {
		return nil, err
	}
	api, configured := cfg.OpenAPI[f.spec]
	if configured {
		*name = cmp.Or(*name, f.spec)
		api.Spec = codemodesource.AbsoluteSpec(api.Spec, g.Project.Root)
	} else {
		api.Spec = codemodesource.AbsoluteSpec(f.spec, g.Project.Dir)
	}
	if _, err := os.Stat(api.Spec); filepath.IsAbs(api.Spec) && err != nil {
		return nil, fmt.Errorf("--openapi: %w", err)
	}
	headers := map[string]string{}
	maps.Copy(headers, api.Headers)
	for _, header := range f.headers {
		key, value, ok := strings.Cut(header, ":")
		if !ok {
			return nil, errors.New("--header takes 'NAME: VALUE'")
		}
		headers[key] = strings.TrimSpace(value)
	}
	api.BaseURL, api.Headers, api.Disabled = cmp.Or(f.baseURL, api.BaseURL), headers, false
	for _, values := range []map[string]string{api.Headers, api.Query} {
		for _, key := range slices.Sorted(maps.Keys(values)) {
			if !strings.Contains(values[key], "${") {
				g.Warn(fmt.Sprintf("%s will hold the value of %s; if that is a secret, write ${VARIABLE} there", scaffold.SourcesFile, key))
			}
		}
	}
	return &api, nil
}

func (g group) sync() *cobra.Command {
	return &cobra.Command{
		Use: "sync DIR", Short: "Refresh the declarations in a package's skill", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return g.syncScaffold(cmd.Context(), args[0]) },
	}
}

func (g group) syncScaffold(ctx context.Context, dir string) error {
	cfg, err := g.Config()
	if err != nil {
		return err
	}
	list, err := codemodesource.Load(g.Project, cfg, g.sourceOptions(filepath.Join(dir, scaffold.SourcesFile), ""))
	if err != nil {
		return command.Usage(err)
	}
	sources, err := g.ProbeServers(ctx, list.Servers, list.Connect)
	if err != nil {
		return err
	}
	count, err := scaffold.Sync(dir, append(codemodesource.FromMCP(sources), list.APIs(ctx)...)...)
	if err == nil {
		_, err = fmt.Fprintf(g.Stdout, "Declared %s.\n", plain.Count(count, "tool"))
	}
	return err
}

func (g group) cursor() *cobra.Command {
	cmd := &cobra.Command{Use: "cursor", Short: "Manage a package's copy among Cursor's local plugins"}
	add := func(name, short string, do func(*scaffold.Cursor) (format string, err error)) {
		cmd.AddCommand(&cobra.Command{
			Use: name + " DIR", Short: short, Args: cobra.ExactArgs(1),
			RunE: func(_ *cobra.Command, args []string) error {
				p, err := g.FindProject()
				if err != nil {
					return err
				}
				cursor, err := scaffold.InCursor(args[0], p.UserHome)
				if err != nil {
					return command.Usage(err)
				}
				format, err := do(cursor)
				if err == nil {
					_, err = fmt.Fprintf(g.Stdout, format+"\n", plain.Line(cursor.Path))
				}
				return err
			},
		})
	}
	add("install", "Copy the package into Cursor, in place of any earlier copy", func(c *scaffold.Cursor) (string, error) {
		self, err := os.Executable()
		if err == nil {
			err = c.Install(self)
		}
		return "Installed at %s. Reload the Cursor window to use it.", err
	})
	add("status", "Show where the copy goes, and whether it is there", func(c *scaffold.Cursor) (string, error) {
		installed, err := c.Installed()
		if installed {
			return "%s: installed", err
		}
		return "%s: not installed", err
	})
	add("uninstall", "Remove the copy", func(c *scaffold.Cursor) (string, error) {
		return "Uninstalled from %s. Reload the Cursor window if it is open.", c.Uninstall()
	})
	return cmd
}
