package cli

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/codemode"
	"kcode.invalid/kcode.git/codemode/scaffold"
	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/mcp"
)

// codeModeServers returns the servers that the flags name, and the options to connect to them with.
func (a *app) codeModeServers(f *codeModeFlags, cfg *config.Config) (servers []mcp.Server, opts *mcp.Options, err error) {
	opts = mcp.ProjectOptions(a.found, cfg.MCP)
	opts.Environ, opts.Settings.CallTimeout = a.environ, 0 // toolCallTimeMs takes its place
	origin, err := a.codeModeOrigin(f)
	if err != nil {
		return nil, nil, err
	}
	if f.plugin != "" {
		servers, err = a.agentPluginServers(origin)
	} else {
		if filepath.Base(origin) == scaffold.SourcesFile { // a scaffold is the same wherever a client starts it
			opts.Root = filepath.Dir(origin)
		} else if f.mcpConfig != "" {
			opts.Root = a.found.Dir
		}
		var warnings []string
		servers, warnings, err = mcp.ReadConfig(origin, &mcp.ConfigOptions{Environ: a.environ, Root: opts.Root, UserHome: a.found.UserHome})
		for _, warning := range warnings {
			a.warn(warning)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	servers = slices.DeleteFunc(servers, func(s mcp.Server) bool { return s.Disabled })
	return servers, opts, a.breakLoop(origin, servers)
}

// codeModeOrigin returns the absolute path of the file or the package that lists the sources.
func (a *app) codeModeOrigin(f *codeModeFlags) (string, error) {
	if f.mcpConfig != "" && f.plugin != "" {
		return "", errors.New("give either --mcp-config or --plugin")
	}
	if named := f.mcpConfig + f.plugin; named != "" {
		return filepath.Abs(named)
	}
	_, shared := mcp.ConfigFiles(a.found)
	if _, err := os.Stat(shared); err != nil {
		return "", fmt.Errorf("there is no %s; name the sources with --mcp-config FILE or --plugin DIR", shared)
	}
	if !a.found.Trusted() {
		return "", fmt.Errorf("%s starts programs, and the project is not trusted; run `kcode trust`, or name the file with --mcp-config", shared)
	}
	return shared, nil
}

func (a *app) agentPluginServers(root string) ([]mcp.Server, error) {
	data := filepath.Join(a.found.Home, "agent-plugins", fmt.Sprintf("%s-%.6x", filepath.Base(root), sha256.Sum256([]byte(root))))
	plugin, err := mcp.LoadAgentPlugin(root, data)
	if err != nil {
		return nil, err
	}
	for _, finding := range plugin.Findings {
		a.warn(finding.Error())
	}
	return plugin.Servers, nil
}

// breakLoop keeps a list of sources that names this very command from starting copies without end.
// Each Code Mode server tells those that it starts which lists are being served already.
func (a *app) breakLoop(origin string, servers []mcp.Server) error {
	const variable = "CODEMODE_SERVING"
	serving := filepath.SplitList(a.getenv(variable))
	if slices.Contains(serving, origin) {
		return fmt.Errorf("%s lists the command that serves it; keep the sources in a file of their own", origin)
	}
	for i, s := range servers {
		if strings.Contains(strings.Join(s.Args, " "), "codemode") {
			servers[i].Env = map[string]string{variable: strings.Join(append(serving, origin), string(filepath.ListSeparator))}
			maps.Copy(servers[i].Env, s.Env)
		}
	}
	return nil
}

// connectSources keeps an engine's sources in step with servers. The caller closes the pool.
func connectSources(engine *codemode.Engine, servers []mcp.Server, opts *mcp.Options) *mcp.Pool {
	var waiting []codemode.Source
	for _, s := range servers {
		waiting = append(waiting, codemode.Source{Name: s.Name, Err: errors.New("it is connecting")})
	}
	engine.SetSources(waiting...)
	opts.OnChange = func(c *mcp.Catalog) { engine.SetSources(codeModeSources(c.Sources)...) }
	return mcp.Connect(servers, opts)
}

func codeModeSources(servers []mcp.Source) (sources []codemode.Source) {
	for _, s := range servers {
		source := codemode.Source{Name: s.Name, Tools: s.Tools, Err: s.Err, Unsupported: map[string]string{}}
		for _, q := range s.Quarantined {
			source.Unsupported[s.Name+"."+q.Tool] = q.Reason
		}
		sources = append(sources, source)
	}
	return sources
}

// attachCodeMode mounts Code Mode in the agent, while the settings ask for it.
func (a *app) attachCodeMode(host *core.Host) error {
	opts := &codemode.AttachOptions{OnlyIfEnabled: true}
	if a.mcp != nil {
		opts.Missing = func() []codemode.Source { return codeModeSources(a.mcp.Catalog().Sources) }
	}
	return usage(codemode.Attach(host, opts))
}

// codeModeProblems returns the mistakes under [codemode.limits].
func codeModeProblems(cfg *config.Config) (problems []error) {
	for _, name := range slices.Sorted(maps.Keys(cfg.CodeMode.Limits)) {
		if err := new(codemode.Limits).Set(fmt.Sprintf("%s=%d", name, cfg.CodeMode.Limits[name])); err != nil {
			problems = append(problems, fmt.Errorf("[codemode.limits]: %w", err))
		}
	}
	return problems
}
