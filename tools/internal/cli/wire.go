package cli

import (
	"slices"

	"kcode.invalid/kcode.git/codemode"
	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/automation"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/plugin/policy"
	"kcode.invalid/kcode.git/core/stock"
	"kcode.invalid/kcode.git/core/worker"
	"kcode.invalid/kcode.git/mcp"
)

// parts holds what attach made, for the commands that need more than the host.
type parts struct {
	automation *automation.Service
	plugins    *plugin.Loader
	mcp        *mcp.Pool
	// withoutMCP keeps attach from connecting to MCP servers.
	withoutMCP bool
}

// serveAsWorker does not return in a process that was started as a confined worker.
func serveAsWorker() { worker.Main(plugin.Worker(pluginRuntimes()...), codemode.Worker()) }

// attach mounts every module. source is "headless" for a run that ends by itself, and "tui" or
// "daemon" for a long-lived host.
func (a *app) attach(host *core.Host, source string) error {
	a.automation = automation.Attach(host)
	stock.Attach(host)
	a.attachPlugins(host, source)
	if !a.withoutMCP {
		a.mcp = mcp.Attach(host)
	}
	return a.attachCodeMode(host)
}

// configProblems returns the mistakes that only a module can see in its own settings, for `config check`.
func (a *app) configProblems(cfg *config.Config) []error {
	_, err := policy.Load(a.found)
	return append(slices.Concat(keymapProblems(cfg), codeModeProblems(cfg), automation.Check(cfg)), err)
}
