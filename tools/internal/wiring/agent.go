package wiring

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"kcode.invalid/kcode.git/codemode"
	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/automation"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/sandbox"
	"kcode.invalid/kcode.git/core/stock"
	"kcode.invalid/kcode.git/core/worker"
	"kcode.invalid/kcode.git/mcp"
	"kcode.invalid/kcode.git/mcp/openapi"
	"kcode.invalid/kcode.git/registry"
	"kcode.invalid/kcode.git/tools/internal/codemodesource"
)

// ServeAsHelper does not return in a process that kcode started as one of its own helpers, such as a
// confined worker. A program calls it first.
func ServeAsHelper() {
	sandbox.Main()
	worker.Main(plugin.Worker(PluginRuntimes()...), codemode.Worker())
}

// Options say what kind of agent to open. Nil suits a run that ends by itself.
type Options struct {
	// Source names the front end in events. Empty means "headless".
	Source string
	// Watch reloads plugins when their files change, for an agent that lives long.
	Watch bool
	// WithoutMCP connects to no MCP server, and loads no API.
	WithoutMCP bool
	// KeepJob is that of [core.Options].
	KeepJob func(command string, pids []int)
	// Servers are MCP servers besides the configured ones.
	Servers []mcp.Server
}

// Agent is a host with every module attached.
type Agent struct {
	Host       *core.Host
	Automation *automation.Service
	Plugins    *plugin.Loader
	// MCP is nil with [Options.WithoutMCP].
	MCP *mcp.Pool

	setup *Setup
}

// Open returns an agent whose start-up goes on in the background. Its warnings wait for
// [core.Host.Listen]. The caller closes its host.
func (s *Setup) Open(ctx context.Context, opts *Options) (*Agent, error) {
	if opts == nil {
		opts = &Options{}
	}
	cfg, warnings, err := s.LoadConfig()
	if err != nil {
		return nil, err
	}
	a := &Agent{setup: s}
	a.Host, err = core.Open(ctx, &core.Options{
		Project:     s.Project,
		Config:      cfg,
		Environ:     s.Environ,
		Source:      cmp.Or(opts.Source, "headless"),
		KeepJob:     opts.KeepJob,
		Reconfigure: func() (*config.Config, error) { return a.reloadConfig(ctx) },
	})
	if err != nil {
		return nil, &UsageError{err}
	}
	for _, message := range s.StartWarnings(warnings) {
		a.Host.Warn(ctx, "%s", message)
	}
	if err := errors.Join(a.addFolders(), a.attach(opts)); err != nil {
		return nil, errors.Join(&UsageError{err}, a.Host.Close())
	}
	return a, nil
}

func (a *Agent) addFolders() error {
	for _, dir := range a.setup.AddDirs {
		from, err := os.Getwd()
		if err != nil {
			return err
		}
		if _, err := a.Host.AddFolder(from, dir); err != nil {
			return fmt.Errorf("--add-dir: %w", err)
		}
	}
	return nil
}

func (a *Agent) reloadConfig(ctx context.Context) (*config.Config, error) {
	cfg, warnings, err := a.setup.LoadConfig()
	for _, message := range mistakes(warnings) {
		a.Host.Warn(ctx, "%s", message)
	}
	return cfg, err
}

// attach mounts the modules. Each needs only those before it: plugins inject prompts through
// automation, and Code Mode says which MCP servers are missing.
func (a *Agent) attach(opts *Options) error {
	host := a.Host
	a.Automation = automation.Attach(host)
	stock.Attach(host)
	plugins := &plugin.Options{Runtimes: PluginRuntimes(), Watch: opts.Watch, Inject: a.Automation.Inject}
	plugins.Installer = registry.NewInstaller(host, BundleChecks(host.Project().Home, host.Config()))
	a.Plugins = plugin.Attach(host, plugins)
	codeMode := &codemode.AttachOptions{OnlyIfEnabled: true}
	if !opts.WithoutMCP {
		a.MCP = mcp.Attach(host, opts.Servers...)
		apis := openapi.Attach(host)
		codeMode.Missing = func() []codemode.Source {
			return append(codemodesource.FromMCP(a.MCP.Catalog().Sources), codemodesource.FromOpenAPI(apis.APIs())...)
		}
	}
	return codemode.Attach(host, codeMode)
}
