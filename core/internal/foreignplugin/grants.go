package foreignplugin

import (
	"maps"
	"path"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/hookfile"
	"kcode.invalid/kcode.git/core/plugin/foreign"
	"kcode.invalid/kcode.git/core/plugin/manifest"
)

// parseHooks keeps the hooks that kcode can run, and names the rest.
func (r *reader) parseHooks() error {
	for _, declared := range r.Hooks {
		hooks, skipped := hookfile.Parse(declared.File, declared.Events)
		for _, hook := range hooks {
			r.CommandHooks = append(r.CommandHooks, r.rooted(hook))
		}
		for _, why := range skipped {
			r.missed("%s", why)
		}
	}
	return nil
}

// rooted makes "./script" in a hook for Codex the plugin's own script. A hook runs in the project, which has no
// such file, or else has one that nobody meant to run.
func (r *reader) rooted(hook hookfile.Hook) hookfile.Hook {
	program := strings.Fields(hook.Command)[0]
	if r.Format == foreign.Codex && hook.Args == nil && strings.HasPrefix(program, "./") && r.has(path.Clean(program)) {
		hook.Command = `"` + rootVariable + `"` + strings.TrimSpace(hook.Command)[len("."):]
	}
	return hook
}

// RunsPrograms reports whether the plugin has hooks or local MCP servers, which start without a question.
func (p *Plugin) RunsPrograms() bool {
	isLocal := func(s Server) bool { return s.Command != "" }
	return len(p.CommandHooks) > 0 || slices.ContainsFunc(slices.Collect(maps.Values(p.Servers)), isLocal)
}

// grants returns what the plugin's files ask for. The user can add more: see [manifest.Givable].
func (p *Plugin) grants() (grants manifest.Grants) {
	var events []string
	servers := slices.Collect(maps.Keys(p.LanguageServers))
	for _, hook := range p.CommandHooks {
		events = append(events, string(hook.Event))
	}
	hosts := p.NamedHosts()
	for name, s := range p.Servers {
		if s.Command != "" {
			servers, hosts = append(servers, name), append(hosts, packageHosts(s.Command)...)
		}
	}
	// "*" in a server's address would otherwise be a grant of every host.
	hosts = slices.DeleteFunc(hosts, func(host string) bool {
		_, err := manifest.Givable(manifest.Hosts, host)
		return err != nil || host[0] == '*'
	})
	for _, g := range []manifest.Grant{
		{Capability: manifest.CommandHooks, Scope: events}, {Capability: manifest.LocalServers, Scope: servers},
		{Capability: manifest.Hosts, Scope: hosts}, {Capability: manifest.Env, Scope: p.NamedVariables()},
	} {
		if g.Scope = slices.Compact(slices.Sorted(slices.Values(g.Scope))); len(g.Scope) > 0 {
			grants = append(grants, g)
		}
	}
	if p.Bin != "" {
		grants = append(grants, manifest.Grant{Capability: manifest.Path})
	}
	return grants
}

// packageHosts returns the hosts from which a program fetches the package that it is to run.
func packageHosts(command string) []string {
	switch path.Base(command) {
	case "npx", "bunx", "pnpx":
		return []string{"registry.npmjs.org"}
	case "uvx", "pipx":
		return []string{"pypi.org", "files.pythonhosted.org"}
	}
	return nil
}
