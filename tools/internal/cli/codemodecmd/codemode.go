// Package codemodecmd is `kcode codemode`.
package codemodecmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/codemode"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/support/textfile"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
	"kcode.invalid/kcode.git/tools/internal/codemodesource"
)

// group holds what the commands share.
type group struct{ *command.Env }

// New returns the command.
func New(env *command.Env) *cobra.Command {
	g := group{env}
	cmd := &cobra.Command{Use: "codemode", Short: "Let a model drive MCP servers and HTTP APIs by writing TypeScript"}
	cmd.AddCommand(g.serve(), g.run(), g.types(), g.newServer(), g.sync(), g.cursor())
	return cmd
}

// engineFlags are the flags of the commands that start an engine.
type engineFlags struct {
	mcpConfig, plugin string
	policy, observe   string
	options           codemode.Options
	limits            []string
}

func (f *engineFlags) addSources(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.mcpConfig, "mcp-config", "", "take the sources from `FILE` (default: a trusted project's .mcp.json)")
	cmd.Flags().StringVar(&f.plugin, "plugin", "", "take the sources from the Agent Plugins package in `DIR`")
}

func (f *engineFlags) addRunning(cmd *cobra.Command) {
	f.addSources(cmd)
	cmd.Flags().StringVar(&f.policy, "policy", "", "which calls may run: allow-all, deny-all, or rules for the permission rules (required)")
	cmd.Flags().StringArrayVar(&f.limits, "limit", nil, "change a limit, as `NAME=VALUE`; repeatable")
	cmd.Flags().StringVar(&f.observe, "observe", "", "append each run's events, without their data, to `FILE` as NDJSON")
	command.Choices(cmd, "policy", "allow-all", "deny-all", "rules")
	cmd.Long = cmd.Short + `.

The limits, with their defaults:
  sourceBytes=131072        computeTimeMs=5000     maxToolCalls=32
  finalResultBytes=262144   wallTimeMs=120000      maxConcurrentToolCalls=8
  toolResultBytes=2097152   toolCallTimeMs=60000   logEntries=100
  totalBridgeBytes=8388608  memoryBytes=67108864   logBytes=65536`
}

func (g group) policy(name string, cfg *config.Config) (codemode.Policy, error) {
	switch name {
	case "allow-all":
		return codemode.AllowAll, nil
	case "deny-all":
		return codemode.DenyAll, nil
	case "rules":
		return codemode.ProjectRules(g.Project, cfg)
	case "":
		return nil, errors.New("say which calls may run, with --policy allow-all, deny-all or rules")
	}
	return nil, fmt.Errorf("--policy must be allow-all, deny-all or rules, not %q", name)
}

// withEngine runs work with an engine whose sources are connecting in the background.
func (g group) withEngine(f *engineFlags, work func(*codemode.Engine) error) error {
	cfg, err := g.Config()
	if err != nil {
		return err
	}
	policy, err := g.policy(f.policy, cfg)
	for _, setting := range f.limits {
		err = errors.Join(err, f.options.Limits.Set(setting))
	}
	if err != nil {
		return command.Usage(err)
	}
	list, err := codemodesource.Load(g.Project, cfg, g.sourceOptions(f.mcpConfig, f.plugin))
	if err != nil {
		return command.Usage(err)
	}
	if f.observe != "" {
		file, err := os.OpenFile(f.observe, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return command.Usage(fmt.Errorf("--observe: %w", err))
		}
		defer file.Close()
		f.options.Observer = codemode.WriteEvents(file)
	}
	var sources *codemodesource.Connection
	f.options.Ready = func(ctx context.Context) error { return sources.Wait(ctx) }
	engine, err := codemode.New(policy, &f.options)
	if err != nil {
		return command.Usage(err)
	}
	sources = list.Open(engine)
	defer sources.Close()
	defer engine.Close()
	return work(engine)
}

// reportProblems waits for the sources, and warns of what is missing from them.
func (g group) reportProblems(ctx context.Context, engine *codemode.Engine) error {
	problems, err := engine.Problems(ctx)
	for _, problem := range problems {
		g.Warn(problem.Message)
	}
	return err
}

func (g group) serve() *cobra.Command {
	var f engineFlags
	var listen command.ListenFlags
	cmd := &cobra.Command{
		Use: "serve", Short: "Serve run_typescript and search_tools over MCP", Args: cobra.NoArgs,
		Example: `  kcode codemode serve --mcp-config servers.json --policy allow-all
  kcode codemode serve --plugin ./tracker --policy rules --http 127.0.0.1:3000`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			serve, err := listen.Open(g.Env)
			if err != nil {
				return err
			}
			if listen.Addr == "" {
				// For one client this process only passes messages on, and waking a second thread takes longer than that.
				defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
			}
			return g.withEngine(&f, func(engine *codemode.Engine) error {
				ctx, stop := context.WithCancel(cmd.Context())
				var report sync.WaitGroup
				defer report.Wait()
				defer stop()
				engine.Warm()
				report.Go(func() { _ = g.reportProblems(ctx, engine) }) // it fails only when serving is over
				return serve(ctx, "kcode-code-mode", engine.Tools())
			})
		},
	}
	f.addRunning(cmd)
	listen.Add(cmd)
	cmd.Flags().BoolVar(&f.options.NoSearch, "no-search", false, "offer run_typescript alone")
	return cmd
}

func (g group) run() *cobra.Command {
	var f engineFlags
	cmd := &cobra.Command{
		Use: "run FILE|-", Short: "Run one script, and print its result as JSON", Args: cobra.ExactArgs(1),
		Example: `  echo 'return Object.keys(tools)' | kcode codemode run - --mcp-config servers.json --policy deny-all`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return g.withEngine(&f, func(engine *codemode.Engine) error {
				engine.Warm()
				code, err := g.readScript(cmd.Context(), args[0])
				if err != nil {
					return err
				}
				_ = g.reportProblems(cmd.Context(), engine) // the run reports the same interruption
				result := engine.Run(cmd.Context(), code)
				if err := g.PrintJSON(result); err != nil || result.OK {
					return err
				}
				return command.ErrReported
			})
		},
	}
	f.addRunning(cmd)
	return cmd
}

func (g group) types() *cobra.Command {
	f := engineFlags{policy: "deny-all"}
	cmd := &cobra.Command{
		Use: "types", Short: "Print the TypeScript declarations of the sources' tools", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return g.withEngine(&f, func(engine *codemode.Engine) error {
				if err := g.reportProblems(cmd.Context(), engine); err != nil {
					return err
				}
				declarations, err := engine.Declarations(cmd.Context())
				if err == nil {
					_, err = io.WriteString(g.Stdout, declarations)
				}
				return err
			})
		},
	}
	f.addSources(cmd)
	return cmd
}

func (g group) sourceOptions(file, plugin string) codemodesource.Options {
	return codemodesource.Options{File: file, Plugin: plugin, Environ: g.Environ, Warn: g.Warn}
}

// readScript reads a file, or standard input for "-". Either may block, or never end.
func (g group) readScript(ctx context.Context, path string) (string, error) {
	const limit = 32 << 20 // the most that sourceBytes can be set to
	return command.UntilDone(ctx, func() (string, error) {
		input, name := g.Stdin, "the script"
		if path != "-" {
			file, err := os.Open(path)
			if err != nil {
				return "", command.Usage(err)
			}
			defer file.Close()
			input, name = file, path
		}
		code, err := textfile.ReadFrom(name, input, limit)
		return string(code), command.Usage(err)
	})
}
