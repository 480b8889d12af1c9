package programs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/internal/confined"
	"kcode.invalid/kcode.git/core/internal/feature/hooks"
	"kcode.invalid/kcode.git/core/internal/foreignplugin"
	"kcode.invalid/kcode.git/core/internal/hookfile"
	"kcode.invalid/kcode.git/core/internal/sandbox"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/core/support/environ"
)

// freeVariables are those that every plugin's programs get: they say where things are and how text looks.
// Any other needs a grant, since no list of names could tell every secret.
const freeVariables = `HOME PATH USER LOGNAME SHELL TERM TZ LANG LANGUAGE LC_ALL LC_CTYPE LC_MESSAGES LC_COLLATE LC_TIME TMPDIR
	HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy
	SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE
	JAVA_HOME GOROOT RUSTUP_HOME CARGO_HOME PYENV_ROOT NVM_DIR VOLTA_HOME ASDF_DIR ASDF_DATA_DIR VIRTUAL_ENV CONDA_PREFIX DOTNET_ROOT
	SystemRoot SYSTEMROOT COMSPEC PATHEXT USERPROFILE APPDATA LOCALAPPDATA TEMP TMP`

// cacheVariables are set to folders in the plugin's data, so that npx and uvx work, and write no cache that the user's builds read.
const cacheVariables = "XDG_CACHE_HOME npm_config_cache UV_CACHE_DIR UV_TOOL_DIR PIP_CACHE_DIR PIPX_HOME BUN_INSTALL_CACHE_DIR DENO_DIR"

// Rights returns those of a hook.
func (p *Programs) Rights(ctx context.Context, _ hookfile.Hook) (confined.Rights, error) {
	return p.rights(ctx, nil)
}

// rights returns those of a program that starts under ctx, with more variables of the plugin's own choosing.
func (p *Programs) rights(ctx context.Context, more []string) (rights confined.Rights, err error) {
	if !p.in.Plugin.Group.RunsPrograms {
		return rights, errors.New("a test runs no program")
	}
	if status := sandbox.Probe(); !status.Available {
		if err := p.need(ctx, manifest.Grant{Capability: manifest.Unconfined}, "There is no sandbox, since "+status.Reason+"."); err != nil {
			return rights, fmt.Errorf("there is no sandbox, and %w", err)
		}
		rights.Unconfined = true
	}
	host, v := p.in.Host, p.variables(ctx)
	own, err := filepath.EvalSymlinks(v.Root)
	if err != nil {
		return rights, err
	}
	data, err := confined.Folder(v.Data)
	if err != nil {
		return rights, err
	}
	root, dir := hooks.Folders(ctx, host)
	lasting := context.WithoutCancel(ctx)
	rights.Environ = p.freeEnviron()
	rights.Profile = sandbox.Profile{
		Root: root, Read: []string{own}, Write: []string{data},
		Env:         slices.Concat(hooks.Variables(ctx, host), p.ownEnviron(v, rights.Environ), more),
		Mkdir:       []string{filepath.Join(root, ".claude"), filepath.Join(dir, ".claude")},
		Permissions: func() (access.Engine, permission.Mode) { return p.permissions(lasting, root, dir) },
		Ask: func(waiting context.Context, request sandbox.Request) error {
			asking, cancel := context.WithCancel(lasting)
			defer cancel()
			defer context.AfterFunc(waiting, cancel)()
			return p.answer(asking, request)
		},
		BeforeChange: func(path string) error { return host.BeforeChange(lasting, p.in.Plugin.Source, path) },
	}
	return rights, nil
}

// permissions keeps the user's deny and ask rules. Their allow rules and their mode are for the agent, and not for a plugin.
func (p *Programs) permissions(ctx context.Context, root, dir string) (access.Engine, permission.Mode) {
	engine, grants := p.in.Host.Permissions(ctx), p.held()
	engine.Readable = nil
	engine.Allow = slices.Concat(hooks.StateRules(root), hooks.StateRules(dir))
	engine.Deny = slices.Concat(engine.Deny, hooks.NoSettingsRules(root), hooks.NoSettingsRules(dir), hooks.NoLocalSettingsRules(root))
	hosts, _ := grants.Find(manifest.Hosts)
	for _, host := range hosts.Scope {
		if address, err := netip.ParseAddr(host); err == nil && address.Is6() {
			host = "[" + host + "]"
		}
		rules, _ := access.ParseRules([]string{"net(" + host + ")"}) // one that is no host opens nothing
		engine.Allow = append(engine.Allow, rules...)
	}
	if grants.Has(manifest.WriteProject) {
		return engine, hooks.EditMode(p.in.Host.Mode(ctx))
	}
	return engine, permission.Default
}

// variables returns what the plugin's files may name. Of the environment that is what it has been granted.
func (p *Programs) variables(ctx context.Context) foreignplugin.Variables {
	root, _ := hooks.Folders(ctx, p.in.Host)
	v := foreignplugin.Variables{
		Root: p.in.Foreign.Root, Data: p.in.DataDir(p.in.Host.Project()), Project: root,
		Settings: maps.Clone(p.in.Settings),
		Getenv:   func(name string) string { return environ.Get(slices.Concat(p.freeEnviron(), p.grantedEnviron()), name) },
	}
	for _, secret := range p.in.Secrets {
		v.Settings[secret.Name] = secret.Value
	}
	return v
}

// Expand replaces the plugin's variables in a word.
func (p *Programs) Expand(ctx context.Context, word string) string {
	v := p.variables(ctx)
	v.Getenv = nil // a hook's arguments may be a script, with variables of its own
	return v.Expand(word)
}

func (p *Programs) freeEnviron() []string { return p.pick(strings.Fields(freeVariables)) }

func (p *Programs) grantedEnviron() []string {
	named, _ := p.held().Find(manifest.Env)
	return p.pick(named.Scope)
}

// pick returns the variables of those names. The host's Environ has no provider's key, so no grant can give one.
func (p *Programs) pick(names []string) (picked []string) {
	for _, name := range names {
		if value, set := environ.Lookup(p.in.Host.Environ(), name); set {
			picked = append(picked, name+"="+value)
		}
	}
	return picked
}

// ownEnviron returns the variables that differ from plugin to plugin.
func (p *Programs) ownEnviron(v foreignplugin.Variables, free []string) []string {
	env := append(p.grantedEnviron(), withBin(free, p.in.Foreign.Bin), "NODE_USE_ENV_PROXY=1",
		"CLAUDE_PLUGIN_ROOT="+v.Root, "PLUGIN_ROOT="+v.Root, "CLAUDE_PLUGIN_DATA="+v.Data, "PLUGIN_DATA="+v.Data)
	for name := range strings.FieldsSeq(cacheVariables) {
		env = append(env, name+"="+filepath.Join(v.Data, ".cache", strings.ToLower(name)))
	}
	for _, name := range slices.Sorted(maps.Keys(v.Settings)) {
		if v.Settings[name] != nil {
			env = append(env, "CLAUDE_PLUGIN_OPTION_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_"))+"="+foreignplugin.Text(v.Settings[name]))
		}
	}
	return env
}
