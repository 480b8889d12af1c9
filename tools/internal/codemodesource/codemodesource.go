// Package codemodesource turns MCP servers into Code Mode's sources. It lives in the program because
// neither of those modules may import the other.
package codemodesource

import (
	"cmp"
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
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/environ"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/mcp"
)

// Options say which list of servers to read. With neither File nor Plugin it is the project's .mcp.json.
type Options struct {
	// File is a list of servers, and Plugin the folder of an Agent Plugins package.
	File, Plugin string
	Environ      []string
	// Warn is told of entries that are passed over.
	Warn func(message string)
}

// Load returns the servers that are switched on, and the options to connect to them with.
func Load(p *project.Project, cfg *config.Config, opts Options) (servers []mcp.Server, connect *mcp.Options, err error) {
	connect = mcp.ProjectOptions(p, cfg.MCP)
	connect.Environ = opts.Environ
	connect.Settings.CallTimeout = 0 // the limit toolCallTimeMs takes its place
	list, err := opts.listPath(p)
	if err != nil {
		return nil, nil, err
	}
	var warnings []string
	if opts.Plugin != "" {
		servers, warnings, err = agentPluginServers(p, list)
	} else {
		if filepath.Base(list) == scaffold.SourcesFile { // a scaffold is the same wherever a client starts it
			connect.Root = filepath.Dir(list)
		} else if opts.File != "" {
			connect.Root = p.Dir
		}
		servers, warnings, err = mcp.ReadConfig(list, &mcp.ConfigOptions{Environ: opts.Environ, Root: connect.Root, UserHome: p.UserHome})
	}
	for _, warning := range warnings {
		opts.Warn(warning)
	}
	if err != nil {
		return nil, nil, err
	}
	servers = slices.DeleteFunc(servers, func(s mcp.Server) bool { return s.Disabled })
	return servers, connect, preventLoop(list, servers, opts.Environ)
}

// listPath returns the absolute path of the file or the package that lists the servers.
func (o Options) listPath(p *project.Project) (string, error) {
	if o.File != "" && o.Plugin != "" {
		return "", errors.New("give either --mcp-config or --plugin")
	}
	if named := cmp.Or(o.File, o.Plugin); named != "" {
		return filepath.Abs(named)
	}
	_, shared := mcp.ConfigFiles(p)
	if _, err := os.Stat(shared); err != nil {
		return "", fmt.Errorf("there is no %s; name the sources with --mcp-config FILE or --plugin DIR", shared)
	}
	if !p.Trusted() {
		return "", fmt.Errorf("%s starts programs, and the project is not trusted; "+
			"run `kcode trust`, or name the file with --mcp-config", shared)
	}
	return shared, nil
}

func agentPluginServers(p *project.Project, root string) (servers []mcp.Server, warnings []string, err error) {
	data := filepath.Join(p.Home, "agent-plugins", fmt.Sprintf("%s-%.6x", filepath.Base(root), sha256.Sum256([]byte(root))))
	loaded, err := mcp.LoadAgentPlugin(root, data)
	if err != nil {
		return nil, nil, err
	}
	for _, finding := range loaded.Findings {
		warnings = append(warnings, finding.Error())
	}
	return loaded.Servers, warnings, nil
}

// preventLoop keeps a list that names this very command from starting copies without end. Each Code
// Mode server tells those that it starts which lists are being served already.
func preventLoop(list string, servers []mcp.Server, variables []string) error {
	const variable = "CODEMODE_SERVING"
	serving := filepath.SplitList(environ.Get(variables, variable))
	if slices.Contains(serving, list) {
		return fmt.Errorf("%s lists the command that serves it; keep the sources in a file of their own", list)
	}
	value := strings.Join(append(serving, list), string(filepath.ListSeparator))
	for i, s := range servers {
		if s.Command != "" { // any of them may be a script that starts kcode
			servers[i].Env = map[string]string{variable: value}
			maps.Copy(servers[i].Env, s.Env)
		}
	}
	return nil
}

// Connect keeps an engine's sources in step with servers. The caller closes the pool.
func Connect(engine *codemode.Engine, servers []mcp.Server, opts *mcp.Options) *mcp.Pool {
	var waiting []codemode.Source
	for _, s := range servers {
		waiting = append(waiting, codemode.Source{Name: s.Name, Err: errors.New("it is connecting")})
	}
	engine.SetSources(waiting...)
	opts.OnChange = func(c *mcp.Catalog) { engine.SetSources(FromMCP(c.Sources)...) }
	return mcp.Connect(servers, opts)
}

// FromMCP returns connected servers as sources.
func FromMCP(servers []mcp.Source) (sources []codemode.Source) {
	for _, s := range servers {
		source := codemode.Source{Name: s.Name, Tools: s.Tools, Err: s.Err, Unsupported: map[string]string{}}
		for _, q := range s.Quarantined {
			source.Unsupported[s.Name+"."+q.Tool] = q.Reason
		}
		sources = append(sources, source)
	}
	return sources
}
