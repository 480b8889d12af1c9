package codemodecmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/codemode/scaffold"
	"kcode.invalid/kcode.git/core/plain"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
	"kcode.invalid/kcode.git/tools/internal/codemodesource"
)

func (g group) newServer() *cobra.Command {
	var opts scaffold.Options
	var name, server string
	var noSync bool
	cmd := &cobra.Command{
		Use: "new DIR", Short: "Write a Code Mode server around one MCP server", Args: cobra.ExactArgs(1),
		Example: `  kcode codemode new notes --agent-plugin --mcp-name files \
    --mcp-command 'npx -y @modelcontextprotocol/server-filesystem ./docs'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if name == "" || server == "" {
				return command.Misuse(cmd, errors.New("--mcp-name and --mcp-command are required"))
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
	flags.StringVar(&server, "mcp-command", "", "the `COMMAND` that starts the server; no shell runs it (required)")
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
	servers, opts, err := codemodesource.Load(g.Project, cfg, g.sourceOptions(filepath.Join(dir, scaffold.SourcesFile), ""))
	if err != nil {
		return command.Usage(err)
	}
	sources, err := g.ProbeServers(ctx, servers, opts)
	if err != nil {
		return err
	}
	count, err := scaffold.Sync(dir, codemodesource.FromMCP(sources)...)
	if err == nil {
		_, err = fmt.Fprintf(g.Stdout, "Declared %d tools.\n", count)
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
