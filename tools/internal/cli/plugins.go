package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/headless"
	"kcode.invalid/kcode.git/core/plain"
	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/core/plugin/policy"
	"kcode.invalid/kcode.git/registry"
	lua "kcode.invalid/kcode.git/runtime-lua"
	wasm "kcode.invalid/kcode.git/runtime-wasm"
	"kcode.invalid/kcode.git/tui"
)

func pluginRuntimes() []plugin.Runtime { return []plugin.Runtime{lua.Runtime{}, wasm.Runtime{}} }

func (a *app) attachPlugins(host *core.Host, source string) {
	a.plugins = registry.Attach(host, &plugin.Options{Runtimes: pluginRuntimes(), Watch: source != "headless", Inject: a.automation.Inject}, bundleChecks(host.Project().Home, host.Config()))
}

// showPluginLogs prints what plugins log on stderr until stop, for an author who is trying a tool.
func (a *app) showPluginLogs(host *core.Host) (stop func()) {
	return host.Events().Subscribe(func(e event.Event) {
		if e.Kind == event.PluginLog {
			fmt.Fprintln(a.stderr, plain.Text(e.Fields().String("plugin")+": "+e.Fields().String("message")))
		}
	})
}

func (a *app) pluginsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "plugins", Aliases: []string{"plugin"}, Short: "Write, check and install plugins"}
	cmd.AddCommand(a.pluginsList(), a.pluginsScaffold(), a.pluginsValidate(), a.pluginsTest(), a.pluginsTypes())
	cmd.AddCommand(a.registryCommands()...)
	return cmd
}

func (a *app) pluginsList() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "list", Short: "List the plugins, with their state and grants", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.withoutMCP = true
			host, err := a.open(cmd.Context(), "headless")
			if err != nil {
				return err
			}
			defer host.Close()
			defer a.printer(headless.Text).Follow(host)()
			if err := host.Ready(cmd.Context()); err != nil {
				a.warn(err.Error())
			}
			if asJSON {
				return a.printJSON(a.plugins.Plugins())
			}
			return a.printPlugins(a.plugins.Plugins())
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with all that each plugin provides")
	return cmd
}

func (a *app) printPlugins(infos []plugin.Info) error {
	if len(infos) == 0 {
		fmt.Fprintln(a.stderr, "No plugins are installed. `kcode plugins scaffold NAME` starts one.")
		return nil
	}
	rows := [][]string{{"NAME", "VERSION", "KIND", "SCOPE", "STATE", "GRANTS"}}
	for _, i := range infos {
		rows = append(rows, []string{i.Name, cmp.Or(i.Version, "-"), cmp.Or(string(i.Kind), "-"), i.Scope, string(i.State), i.Grants.String()})
	}
	return a.printTable(rows)
}

func (a *app) pluginsScaffold() *cobra.Command {
	var kind, parent string
	cmd := &cobra.Command{
		Use: "scaffold NAME", Short: "Write a working plugin to start from", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			known, ok := map[string]plugin.Kind{"lua": plugin.Lua, "wasm": plugin.Wasm, "content": plugin.Content}[strings.ToLower(kind)]
			if !ok {
				return usage(fmt.Errorf("--kind must be lua, wasm or content, not %q", kind))
			}
			p, err := a.project()
			if err = cmp.Or(err, usage(manifest.CheckName(args[0]))); err != nil {
				return err
			}
			dir := filepath.Join(cmp.Or(parent, filepath.Join(p.Home, "plugins")), args[0])
			var files []string
			if err := p.Edit(func() (err error) {
				files, err = plugin.Scaffold(dir, known, pluginRuntimes()...)
				return err
			}); err != nil {
				return err
			}
			target := args[0]
			if parent != "" {
				target = dir
			}
			fmt.Fprintf(a.stdout, "Wrote %s:\n  %s\n\nTry it: kcode plugins test %s\n", dir, strings.Join(files, "\n  "), target)
			return nil
		},
	}
	cmd.Flags().StringVar(&kind, "kind", "lua", "what it is made of: lua, wasm or content")
	cmd.Flags().StringVar(&parent, "dir", "", "write it in `DIR` instead of ~/.kcode/plugins")
	choices(cmd, "kind", "lua", "wasm", "content")
	return cmd
}

// pluginTarget returns the plugin that a command's argument names, and how to try it.
func (a *app) pluginTarget(args []string) (string, *plugin.RigOptions, error) {
	cfg, _, err := a.loadConfig()
	if err != nil {
		return "", nil, err
	}
	path, err := plugin.Locate(a.found, cmp.Or(strings.Join(args, ""), "."))
	return path, rigOptions(a.found.Home, cfg), usage(err)
}

func rigOptions(home string, cfg *config.Config) *plugin.RigOptions {
	commands := []string{"hooks", "mcp"}
	for _, command := range tui.Commands() {
		commands = append(append(commands, command.Name), command.Aliases...)
	}
	return &plugin.RigOptions{Runtimes: pluginRuntimes(), Home: home, Limits: cfg.PluginLimits, Commands: commands, CheckThemes: tui.CheckThemes}
}

func (a *app) pluginsValidate() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "validate [DIR|NAME]", Short: "Load a plugin in a fake host, and say what it registers or what is wrong", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, opts, err := a.pluginTarget(args)
			if err != nil {
				return err
			}
			cfg, _, _ := a.loadConfig() // pluginTarget has reported any error
			info, err := plugin.Validate(cmd.Context(), path, cfg.Plugins, opts)
			if err != nil {
				return err
			}
			if rules, err := policy.Load(a.found); err != nil {
				a.warn(err.Error())
			} else if err := rules.AllowContent(info.Name, info.Grants); err != nil {
				return err
			}
			for _, warning := range info.Warnings {
				a.warn(warning)
			}
			if asJSON {
				return a.printJSON(info)
			}
			fmt.Fprintf(a.stdout, "%s (%s) is valid.\n", strings.TrimSpace(info.Name+" "+info.Version), info.Kind)
			for _, line := range append(info.Summary(), "grants: "+info.Grants.String()) {
				fmt.Fprintln(a.stdout, " ", plain.Line(line))
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (a *app) pluginsTest() *cobra.Command {
	return &cobra.Command{
		Use: "test [DIR|NAME]", Short: "Run a plugin's own tests against a fake host", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, opts, err := a.pluginTarget(args)
			if err != nil {
				return err
			}
			var passed, failed int
			err = plugin.RunTests(cmd.Context(), path, opts, func(result plugin.TestResult) {
				title := plain.Line(cmp.Or(result.Name, result.File))
				if result.Failure == "" {
					passed++
					fmt.Fprintln(a.stdout, "ok  ", title)
					return
				}
				failed++
				details := plain.Text(strings.Join(append([]string{result.Failure}, result.Output...), "\n"))
				fmt.Fprintf(a.stdout, "FAIL %s\n     %s\n", title, strings.ReplaceAll(details, "\n", "\n     "))
			})
			if passed+failed > 0 {
				fmt.Fprintf(a.stdout, "%d passed, %d failed\n", passed, failed)
			}
			if failed > 0 {
				return errors.Join(errReported, err)
			}
			return err
		},
	}
}

func (a *app) pluginsTypes() *cobra.Command {
	return &cobra.Command{
		Use: "types [DIR|NAME]", Short: "Print the API's stubs for the Lua language server, or write them into a plugin", Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				_, err := a.stdout.Write(plugin.Stubs(pluginRuntimes()...))
				return err
			}
			path, _, err := a.pluginTarget(args)
			if err != nil {
				return err
			}
			return a.found.Edit(func() error {
				files, err := plugin.WriteStubs(path, pluginRuntimes()...)
				for _, file := range files {
					fmt.Fprintln(a.stdout, "Wrote", file)
				}
				return err
			})
		},
	}
}
