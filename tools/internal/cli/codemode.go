package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/codemode"
	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/mcp"
)

func (a *app) codeModeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "codemode", Short: "Let a model drive MCP servers by writing TypeScript"}
	cmd.AddCommand(a.codeModeServe(), a.codeModeRun(), a.codeModeTypes(), a.codeModeNew(), a.codeModeSync(), a.codeModeCursor())
	return cmd
}

// codeModeFlags are the flags of the commands that start an engine.
type codeModeFlags struct {
	mcpConfig, plugin string
	policy, observe   string
	options           codemode.Options
	limits            []string
}

func (f *codeModeFlags) addSources(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.mcpConfig, "mcp-config", "", "take the sources from `FILE` (default: a trusted project's .mcp.json)")
	cmd.Flags().StringVar(&f.plugin, "plugin", "", "take the sources from the Agent Plugins package in `DIR`")
}

func (f *codeModeFlags) addRunning(cmd *cobra.Command) {
	f.addSources(cmd)
	cmd.Flags().StringVar(&f.policy, "policy", "", "which calls may run: allow-all, deny-all, or rules for the permission rules (required)")
	cmd.Flags().StringArrayVar(&f.limits, "limit", nil, "change a limit, as `NAME=VALUE`; repeatable")
	cmd.Flags().StringVar(&f.observe, "observe", "", "append each run's events, without their data, to `FILE` as NDJSON")
	choices(cmd, "policy", "allow-all", "deny-all", "rules")
	cmd.Long = cmd.Short + `.

The limits, with their defaults:
  sourceBytes=131072        computeTimeMs=5000     maxToolCalls=32
  finalResultBytes=262144   wallTimeMs=120000      maxConcurrentToolCalls=8
  toolResultBytes=2097152   toolCallTimeMs=60000   logEntries=100
  totalBridgeBytes=8388608  memoryBytes=67108864   logBytes=65536`
}

func (a *app) codeModePolicy(name string, cfg *config.Config) (codemode.Policy, error) {
	switch name {
	case "allow-all":
		return codemode.AllowAll, nil
	case "deny-all":
		return codemode.DenyAll, nil
	case "rules":
		return a.codeModeRules(cfg)
	case "":
		return nil, errors.New("say which calls may run, with --policy allow-all, deny-all or rules")
	}
	return nil, fmt.Errorf("--policy must be allow-all, deny-all or rules, not %q", name)
}

// codeModeRules judges by the settings' rules, and by those that "always" has saved for the project.
func (a *app) codeModeRules(cfg *config.Config) (codemode.Policy, error) {
	host, err := core.Open(context.Background(), &core.Options{Project: a.found, Config: cfg, Environ: a.environ})
	if err != nil {
		return nil, err
	}
	allow, allowErr := permission.ParseRules(slices.Concat(cfg.Permissions.Allow, host.SavedRules()))
	deny, denyErr := permission.ParseRules(cfg.Permissions.Deny)
	rules := permission.Engine{Allow: allow, Deny: deny, UserHome: a.found.UserHome}
	return codemode.Rules(rules, permission.Mode(cfg.Permissions.Mode)), errors.Join(allowErr, denyErr, host.Close())
}

// withCodeMode runs work with an engine whose sources are connecting in the background.
func (a *app) withCodeMode(f *codeModeFlags, work func(*codemode.Engine) error) error {
	cfg, err := a.config()
	if err != nil {
		return err
	}
	policy, err := a.codeModePolicy(f.policy, cfg)
	for _, setting := range f.limits {
		err = errors.Join(err, f.options.Limits.Set(setting))
	}
	if err != nil {
		return usage(err)
	}
	servers, opts, err := a.codeModeServers(f, cfg)
	if err != nil {
		return usage(err)
	}
	if f.observe != "" {
		file, err := os.OpenFile(f.observe, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return usage(fmt.Errorf("--observe: %w", err))
		}
		defer file.Close()
		f.options.Observer = codemode.WriteEvents(file)
	}
	var pool *mcp.Pool
	f.options.Ready = func(ctx context.Context) error { return pool.Wait(ctx) }
	engine, err := codemode.New(policy, &f.options)
	if err != nil {
		return usage(err)
	}
	pool = connectSources(engine, servers, opts)
	defer pool.Close()
	defer engine.Close()
	return work(engine)
}

// codeModeCatalog waits for the sources, and warns of what is missing from them.
func (a *app) codeModeCatalog(ctx context.Context, engine *codemode.Engine) (*codemode.Catalog, error) {
	catalog, err := engine.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	for _, problem := range catalog.Problems {
		a.warn(problem.Message)
	}
	return catalog, nil
}

func (a *app) codeModeServe() *cobra.Command {
	var f codeModeFlags
	var listen mcpListenFlags
	cmd := &cobra.Command{
		Use: "serve", Short: "Serve run_typescript and search_tools over MCP", Args: cobra.NoArgs,
		Example: `  kcode codemode serve --mcp-config servers.json --policy allow-all
  kcode codemode serve --plugin ./tracker --policy rules --http 127.0.0.1:3000`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			serve, err := listen.open(a)
			if err != nil {
				return err
			}
			if listen.addr == "" {
				// For one client this process only passes messages on, and waking a second thread takes longer than that.
				defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
			}
			return a.withCodeMode(&f, func(engine *codemode.Engine) error {
				ctx, stop := context.WithCancel(cmd.Context())
				var report sync.WaitGroup
				defer report.Wait()
				defer stop()
				engine.Warm()
				report.Go(func() { _, _ = a.codeModeCatalog(ctx, engine) }) // it fails only when serving is over
				return serve(ctx, "kcode-code-mode", engine.Tools())
			})
		},
	}
	f.addRunning(cmd)
	listen.add(cmd)
	cmd.Flags().BoolVar(&f.options.NoSearch, "no-search", false, "offer run_typescript alone")
	return cmd
}

func (a *app) codeModeRun() *cobra.Command {
	var f codeModeFlags
	cmd := &cobra.Command{
		Use: "run FILE|-", Short: "Run one script, and print its result as JSON", Args: cobra.ExactArgs(1),
		Example: `  echo 'return Object.keys(tools)' | kcode codemode run - --mcp-config servers.json --policy deny-all`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withCodeMode(&f, func(engine *codemode.Engine) error {
				engine.Warm()
				code, err := a.readScript(cmd.Context(), args[0])
				if err != nil {
					return err
				}
				_, _ = a.codeModeCatalog(cmd.Context(), engine) // the run reports the same interruption
				result := engine.Run(cmd.Context(), string(code))
				if err := a.printJSON(result); err != nil || result.OK {
					return err
				}
				return errReported
			})
		},
	}
	f.addRunning(cmd)
	return cmd
}

// readScript reads a file, or standard input for "-". Either may block, or never end.
func (a *app) readScript(ctx context.Context, path string) ([]byte, error) {
	const most = 32 << 20 // that sourceBytes can be set to
	var code []byte
	done := make(chan error, 1)
	go func() { // a blocked read cannot be cancelled; it ends with the process
		var err error
		defer func() { done <- err }()
		input := a.stdin
		if path != "-" {
			var file *os.File
			if file, err = os.Open(path); err != nil {
				return
			}
			defer file.Close()
			input = file
		}
		if code, err = io.ReadAll(io.LimitReader(input, most+1)); len(code) > most {
			err = errors.New("the script is larger than 32 MiB")
		}
	}()
	select {
	case err := <-done:
		return code, usage(err)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (a *app) codeModeTypes() *cobra.Command {
	f := codeModeFlags{policy: "deny-all"}
	cmd := &cobra.Command{
		Use: "types", Short: "Print the TypeScript declarations of the sources' tools", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withCodeMode(&f, func(engine *codemode.Engine) error {
				catalog, err := a.codeModeCatalog(cmd.Context(), engine)
				if err == nil {
					_, err = io.WriteString(a.stdout, catalog.Declarations)
				}
				return err
			})
		},
	}
	f.addSources(cmd)
	return cmd
}
