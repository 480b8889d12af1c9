package mcp

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/plugin/policy"
	"kcode.invalid/kcode.git/core/project"
)

// ConfigFiles returns the paths of the user's and the project's lists of servers.
// It is for kcode's own modules, and may change in any release.
func ConfigFiles(p *project.Project) (user, shared string) {
	return filepath.Join(p.Home, "mcp.json"), filepath.Join(p.Root, ".mcp.json")
}

// ProjectServers returns the user's servers and, if the project is trusted, the project's, which win
// a clash of names. A file that cannot be read is a warning. A nil environ is the process's.
// It is for kcode's own modules, and may change in any release.
func ProjectServers(p *project.Project, environ []string) (servers []Server, warnings []string) {
	return projectServers(p, &ConfigOptions{Environ: environ})
}

func projectServers(p *project.Project, opts *ConfigOptions) (servers []Server, warnings []string) {
	opts.Root, opts.UserHome = p.Root, p.UserHome
	user, shared := ConfigFiles(p)
	files := []string{user}
	if _, err := os.Stat(shared); err == nil && p.Trusted() {
		files = append(files, shared)
	}
	for _, file := range files {
		found, notes, err := ReadConfig(file, opts)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			notes = []string{err.Error() + "; its servers are skipped"}
		}
		servers, warnings = append(servers, found...), append(warnings, notes...)
	}
	return slices.SortedFunc(maps.Values(byName(servers)), func(a, b Server) int { return strings.Compare(a.Name, b.Name) }), warnings
}

// ProjectOptions returns the options that kcode itself uses: the project's root, log folder and
// policy, and the user's logins. A policy that cannot be read allows no server.
// It is for kcode's own modules, and may change in any release.
func ProjectOptions(p *project.Project, settings config.MCP) *Options {
	rules := sync.OnceValues(func() (*policy.Policy, error) { return policy.Load(p) })
	return &Options{
		Settings: settings, Root: p.Root,
		LogDir:   filepath.Join(p.StateDir(), "mcp"),
		TokenDir: filepath.Join(p.Home, "secrets", "mcp"),
		Allow: func(name string) error {
			loaded, err := rules()
			if err != nil {
				return err
			}
			return loaded.AllowMCP(name)
		},
	}
}

// FindServer returns the server of a name, or an error that lists the names there are.
// It is for kcode's own modules, and may change in any release.
func FindServer(servers []Server, name string) (Server, error) {
	named := byName(servers)
	if s, ok := named[name]; ok {
		return s, nil
	}
	return Server{}, unknownServer(name, slices.Sorted(maps.Keys(named)))
}
