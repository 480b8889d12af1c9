// Package codemodesource turns MCP servers and HTTP APIs into Code Mode's sources. It lives in the program because
// neither of those modules may import the other.
package codemodesource

import (
	"cmp"
	"context"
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
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/support/environ"
	"kcode.invalid/kcode.git/mcp"
	"kcode.invalid/kcode.git/mcp/openapi"
)

// Options say which list of servers to read. With neither File nor Plugin it is the project's .mcp.json.
type Options struct {
	// File is a list of servers, and Plugin the folder of an Agent Plugins package.
	File, Plugin string
	Environ      []string
	// Warn is told of entries that are passed over.
	Warn func(message string)
}

// List is the sources that a command serves, before any is contacted.
type List struct {
	// Servers are those that are switched on, and Connect the options to connect to them with.
	Servers []mcp.Server
	Connect *mcp.Options

	project *project.Project
	opts    Options
	apis    map[string]config.OpenAPI
}

// Load reads the list. The APIs of the settings are on it too, unless it is a package's or a scaffold's,
// which is the same for everyone.
func Load(p *project.Project, cfg *config.Config, opts Options) (*List, error) {
	l := &List{Connect: mcp.ProjectOptions(p, cfg.MCP), project: p, opts: opts, apis: map[string]config.OpenAPI{}}
	l.Connect.Environ = opts.Environ
	l.Connect.Settings.CallTimeout = 0 // the limit toolCallTimeMs takes its place
	if opts.Plugin == "" && filepath.Base(opts.File) != scaffold.SourcesFile {
		l.addAPIs(cfg.OpenAPI, p.Root)
	}
	path, err := opts.listPath(p)
	if errors.Is(err, errNoList) && len(l.apis) > 0 {
		return l, nil
	}
	if err != nil {
		return nil, err
	}
	warnings, err := l.read(path)
	for _, warning := range warnings {
		opts.Warn(warning)
	}
	if err != nil {
		return nil, err
	}
	l.Servers = slices.DeleteFunc(l.Servers, func(s mcp.Server) bool { return s.Disabled })
	for _, s := range l.Servers {
		if _, taken := l.apis[s.Name]; taken {
			return nil, fmt.Errorf("%q names both an MCP server and an API; rename one", s.Name)
		}
	}
	return l, preventLoop(path, l.Servers, opts.Environ)
}

// addAPIs makes each path absolute, as those of the settings and those of a file start from different folders.
func (l *List) addAPIs(apis map[string]config.OpenAPI, root string) {
	for name, api := range apis {
		if !api.Disabled {
			api.Spec = AbsoluteSpec(api.Spec, root)
			l.apis[name] = api
		}
	}
}

// AbsoluteSpec joins a description's path to root, unless it is a URL or says itself where it starts.
func AbsoluteSpec(spec, root string) string {
	if spec == "" || filepath.IsAbs(spec) || strings.Contains(spec, "://") || strings.HasPrefix(spec, "~/") || strings.HasPrefix(spec, "${") {
		return spec
	}
	return filepath.Join(root, spec)
}

func (l *List) read(path string) (warnings []string, err error) {
	switch {
	case l.opts.Plugin != "":
		l.Servers, warnings, err = agentPluginServers(l.project, path)
		return warnings, err
	case filepath.Base(path) == scaffold.SourcesFile: // a scaffold is the same wherever a client starts it
		l.Connect.Root = filepath.Dir(path)
	case l.opts.File != "":
		l.Connect.Root = l.project.Dir
	}
	variables := &mcp.ConfigOptions{Environ: l.opts.Environ, Root: l.Connect.Root, UserHome: l.project.UserHome}
	if l.Servers, warnings, err = mcp.ReadConfig(path, variables); err != nil {
		return warnings, err
	}
	apis, err := openapi.ReadConfig(path)
	l.addAPIs(apis, l.Connect.Root)
	return warnings, err
}

// APIs reads the descriptions, and returns a source for each.
func (l *List) APIs(ctx context.Context) []codemode.Source {
	lookup := func(name string) (string, bool) { return environ.Lookup(l.opts.Environ, name) }
	loaded := openapi.LoadProject(ctx, l.project, l.Connect.Settings, l.apis, openapi.Options{Lookup: lookup, Root: l.project.Root})
	for i, api := range loaded {
		for _, warning := range api.Warnings {
			l.opts.Warn(warning)
		}
		loaded[i].LeftOut = nil // one warning has told of them all
	}
	return FromOpenAPI(loaded)
}

var errNoList = errors.New("name the sources with --mcp-config FILE or --plugin DIR, or add an [openapi.NAME] to the settings")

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
		return "", fmt.Errorf("there is no %s; %w", shared, errNoList)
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
