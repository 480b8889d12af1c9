// Package plugincmd is `kcode plugins`.
package plugincmd

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/core/headless"
	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/core/plugin/policy"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/registry"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
	"kcode.invalid/kcode.git/tools/internal/wiring"
)

// group holds what the commands share.
type group struct{ *command.Env }

// New returns the command.
func New(env *command.Env) *cobra.Command {
	g := group{env}
	cmd := &cobra.Command{Use: "plugins", Aliases: []string{"plugin"}, Short: "Find, install, write and check plugins"}
	f := &registryFlags{}
	cmd.AddCommand(g.list(), g.settings(f), g.set(f), g.unset(f), g.scaffold(), g.validate(), g.test(), g.types())
	cmd.AddCommand(g.registryCommands()...)
	return cmd
}

func (g group) list() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "list", Short: "List the plugins, with their state and grants", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			agent, err := g.Open(cmd.Context(), &wiring.Options{WithoutMCP: true})
			if err != nil {
				return err
			}
			host := agent.Host
			defer host.Close()
			defer g.Printer(headless.Text).Follow(host)()
			if err := host.Ready(cmd.Context()); err != nil {
				g.Warn(err.Error())
			}
			if asJSON {
				return g.PrintJSON(agent.Plugins.Plugins())
			}
			return g.printPlugins(agent.Plugins.Plugins())
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with all that each plugin provides")
	return cmd
}

func (g group) printPlugins(infos []plugin.Info) error {
	if len(infos) == 0 {
		fmt.Fprintln(g.Stderr, "No plugins are installed. `kcode plugins scaffold NAME` starts one, and `kcode plugins search` finds some.")
		if offer := registry.New(g.Project, nil).ImportOffer(); offer != "" {
			fmt.Fprintln(g.Stderr, plain.Line(offer))
		}
		return nil
	}
	rows := [][]string{{"NAME", "VERSION", "KIND", "SCOPE", "STATE", "GRANTS"}}
	for _, i := range infos {
		rows = append(rows, []string{
			i.Name, cmp.Or(i.Version, "-"), cmp.Or(string(i.Kind), "-"), i.Scope, string(i.State), i.Grants.String(),
		})
	}
	return g.PrintTable(rows)
}

func (g group) scaffold() *cobra.Command {
	languages := []string{"go", "rust", "assemblyscript", "wat"}
	var kind, language, parent string
	cmd := &cobra.Command{
		Use: "scaffold NAME", Short: "Write a working plugin to start from", Args: cobra.ExactArgs(1),
		Example: "  kcode plugins scaffold notes\n  kcode plugins scaffold notes --kind wasm --lang rust",
		RunE: func(cmd *cobra.Command, args []string) error {
			language = strings.ToLower(language)
			if language != "" && !slices.Contains(languages, language) {
				return command.Usage(fmt.Errorf("--lang must be one of %s, not %q", strings.Join(languages, ", "), language))
			}
			if language != "" && !cmd.Flags().Changed("kind") {
				kind = "wasm"
			}
			known, ok := map[string]plugin.Kind{"lua": plugin.Lua, "wasm": plugin.Wasm, "content": plugin.Content}[strings.ToLower(kind)]
			if !ok {
				return command.Usage(fmt.Errorf("--kind must be lua, wasm or content, not %q", kind))
			}
			if language != "" && known != plugin.Wasm {
				return command.Usage(errors.New("--lang is for --kind wasm"))
			}
			if err := manifest.CheckName(args[0]); err != nil {
				return command.Usage(err)
			}
			return g.writeStarter(args[0], parent, known, language)
		},
	}
	cmd.Flags().StringVar(&kind, "kind", "lua", "what it is made of: lua, wasm or content")
	cmd.Flags().StringVar(&parent, "dir", "", "write it in `DIR` instead of ~/.kcode/plugins")
	cmd.Flags().StringVar(&language, "lang", "", "for Wasm: go, rust, assemblyscript, or wat, which needs no toolchain (the default)")
	command.Choices(cmd, "kind", "lua", "wasm", "content")
	command.Choices(cmd, "lang", languages...)
	return cmd
}

func (g group) writeStarter(name, parent string, kind plugin.Kind, language string) error {
	p, err := g.FindProject()
	if err != nil {
		return err
	}
	dir := filepath.Join(cmp.Or(parent, filepath.Join(p.Home, "plugins")), name)
	var files []string
	var build string
	err = p.Edit(func() (err error) {
		files, build, err = plugin.ScaffoldIn(dir, kind, language, wiring.PluginRuntimes()...)
		return err
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(g.Stdout, "Wrote %s:\n  %s\n\n", dir, strings.Join(files, "\n  "))
	if build != "" {
		fmt.Fprintf(g.Stdout, "Build it, in that folder: %s\n", build)
	}
	if parent != "" {
		name = dir
	}
	fmt.Fprintf(g.Stdout, "Try it: kcode plugins test %s\n", name)
	return nil
}

// pluginTarget returns the plugin that a command's argument names, and how to try it.
func (g group) pluginTarget(args []string) (string, *plugin.RigOptions, error) {
	cfg, _, err := g.LoadConfig()
	if err != nil {
		return "", nil, err
	}
	path, err := plugin.Locate(g.Project, cmp.Or(strings.Join(args, ""), "."))
	return path, wiring.TestHostOptions(g.Project.Home, cfg), command.Usage(err)
}

func (g group) validate() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "validate [DIR|NAME]", Short: "Load a plugin in a fake host, and say what it registers or what is wrong",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, opts, err := g.pluginTarget(args)
			if err != nil {
				return err
			}
			cfg, _, _ := g.LoadConfig() // pluginTarget has reported any error
			info, err := plugin.Validate(cmd.Context(), path, cfg.Plugins, opts)
			if err != nil {
				return err
			}
			if rules, err := policy.Load(g.Project); err != nil {
				g.Warn(err.Error())
			} else if err := rules.AllowContent(info.Name, info.Grants); err != nil {
				return err
			}
			for _, warning := range info.Warnings {
				g.Warn(warning)
			}
			if asJSON {
				return g.PrintJSON(info)
			}
			fmt.Fprintf(g.Stdout, "%s (%s) is valid.\n", strings.TrimSpace(info.Name+" "+info.Version), info.Kind)
			for _, line := range append(info.Summary(), "grants: "+info.Grants.String()) {
				fmt.Fprintln(g.Stdout, " ", plain.Line(line))
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (g group) test() *cobra.Command {
	return &cobra.Command{
		Use: "test [DIR|NAME]", Short: "Run a plugin's own tests against a fake host", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, opts, err := g.pluginTarget(args)
			if err != nil {
				return err
			}
			var passed, failed int
			err = plugin.RunTests(cmd.Context(), path, opts, func(result plugin.TestResult) {
				title := plain.Line(cmp.Or(result.Name, result.File))
				if result.Failure == "" {
					passed++
					fmt.Fprintln(g.Stdout, "ok  ", title)
					return
				}
				failed++
				details := plain.Text(strings.Join(append([]string{result.Failure}, result.Output...), "\n"))
				fmt.Fprintf(g.Stdout, "FAIL %s\n     %s\n", title, strings.ReplaceAll(details, "\n", "\n     "))
			})
			if passed+failed > 0 {
				fmt.Fprintf(g.Stdout, "%d passed, %d failed\n", passed, failed)
			}
			if failed > 0 {
				return errors.Join(command.ErrReported, err)
			}
			return err
		},
	}
}

func (g group) types() *cobra.Command {
	return &cobra.Command{
		Use: "types [DIR|NAME]", Short: "Print the API's stubs for the Lua language server, or write them into a plugin",
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				_, err := g.Stdout.Write(plugin.Stubs(wiring.PluginRuntimes()...))
				return err
			}
			path, _, err := g.pluginTarget(args)
			if err != nil {
				return err
			}
			return g.Project.Edit(func() error {
				files, err := plugin.WriteStubs(path, wiring.PluginRuntimes()...)
				for _, file := range files {
					fmt.Fprintln(g.Stdout, "Wrote", file)
				}
				return err
			})
		},
	}
}
