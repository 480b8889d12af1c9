package wiring

import (
	"context"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/registry"
	lua "kcode.invalid/kcode.git/runtime-lua"
	wasm "kcode.invalid/kcode.git/runtime-wasm"
	"kcode.invalid/kcode.git/tui"
)

// PluginRuntimes returns the runtimes that the program has.
func PluginRuntimes() []plugin.Runtime { return []plugin.Runtime{lua.Runtime{}, wasm.Runtime{}} }

// TestHostOptions returns what makes the host in which plugins are validated and tested like this program's.
func TestHostOptions(home string, cfg *config.Config) *plugin.RigOptions {
	commands := []string{"hooks", "mcp"}
	for _, c := range tui.Commands() {
		commands = append(commands, c.Name)
		commands = append(commands, c.Aliases...)
	}
	return &plugin.RigOptions{
		Runtimes:    PluginRuntimes(),
		Home:        home,
		Limits:      cfg.PluginLimits,
		Commands:    commands,
		CheckThemes: tui.CheckThemes,
	}
}

// BundleChecks returns the checks that the registry runs on a stranger's plugin: in a worker, against
// a test host, and with none of the user's plugin settings.
func BundleChecks(home string, cfg *config.Config) *registry.Options {
	opts := TestHostOptions(home, cfg)
	return &registry.Options{
		Validate: func(ctx context.Context, dir string) error {
			_, err := plugin.Validate(ctx, dir, nil, opts)
			return err
		},
		Test: func(ctx context.Context, dir string) error { return plugin.RunTests(ctx, dir, opts, nil) },
	}
}
