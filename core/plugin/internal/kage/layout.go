package kage

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/instance"
	"kcode.invalid/kcode.git/core/plugin/internal/source"
	"kcode.invalid/kcode.git/core/plugin/manifest"
)

// Layout is a plugin that is one NAME.lua. It has no manifest, so its grants come from the user's settings.
type Layout struct{}

// Claims reports whether path is a Lua file, and returns the plugin's name. That is empty for a file of tests.
func (Layout) Claims(path string, kind fs.FileMode) (name string, ok bool) {
	name, ok = nameOf(path)
	if strings.HasSuffix(name, "_test") {
		name = ""
	}
	return name, ok && !kind.IsDir()
}

func nameOf(path string) (name string, ok bool) {
	extension := filepath.Ext(path)
	return strings.TrimSuffix(filepath.Base(path), extension), strings.EqualFold(extension, ".lua")
}

// Describe is Read, since there is nothing less to read.
func (l Layout) Describe(path string) (*source.Tree, error) { return l.Read(path) }

// Read reads the file, and makes up a manifest for it.
func (Layout) Read(path string) (*source.Tree, error) {
	name, _ := nameOf(path)
	if err := manifest.CheckName(strings.ToLower(name)); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	code, err := source.ReadFile(path, source.MaxLua)
	if errors.Is(err, source.ErrTooLarge) {
		return nil, fmt.Errorf("%w: a plugin may have %d MB of Lua", err, source.MaxLua>>20)
	}
	if err != nil {
		return nil, err
	}
	entry := filepath.Base(path)
	m := &manifest.Manifest{Name: name, Kind: string(abi.Lua)}
	return &source.Tree{Path: path, Manifest: m, Files: map[string][]byte{entry: code}, Entry: entry}, nil
}

// Configure takes the plugin's settings as the user wrote them, since nothing declares any.
func (Layout) Configure(tree *source.Tree, user instance.User) (*instance.Config, []string, error) {
	name := tree.Manifest.Name
	grants, err := Grants(user.Config, name)
	return &instance.Config{
		Tree: tree, Dialect: instance.Dialect{Name: abi.Kage, Bind: bindTo},
		Grants: grants, Settings: settings(user, name), Limits: user.Config.PluginLimits, Trusted: user.Project.Trusted(),
	}, nil, err
}

// Grantable returns what [plugins.capabilities] can grant.
func (Layout) Grantable() []string { return grantable() }

// Tests returns NAME_test.lua, which lies beside the plugin.
func (Layout) Tests(tree *source.Tree) (dir string, names []string, example string, err error) {
	dir, example = filepath.Dir(tree.Path), tree.Manifest.Name+"_test.lua"
	if _, err := os.Stat(filepath.Join(dir, example)); !errors.Is(err, fs.ErrNotExist) {
		names = []string{example}
	}
	return dir, names, example, nil
}

func grantable() []string {
	return []string{"exec", "session_write", "fs_write", "net", "input-transform"}
}

// known returns every capability that kage has. Those that are not grantable open nothing here.
func known() []string { return append(grantable(), "context", "env", "provider", "crypto") }

// grantOf returns what a capability of kage's stands for in manifests and policy.
func grantOf(capability string) manifest.Grant {
	switch capability {
	case "fs_write":
		return manifest.Grant{Capability: "fs.write", Scope: []string{"**"}}
	case "net":
		return manifest.Grant{Capability: "net.http", Scope: []string{"*"}}
	}
	return manifest.Grant{Capability: capability}
}

// configured returns the plugin's line of [plugins.capabilities].
func configured(cfg *config.Config, name string) (capabilities []string) {
	items, _ := cfg.Plugins["capabilities"][name].([]any)
	for _, item := range items {
		capabilities = append(capabilities, strings.ToLower(fmt.Sprint(item)))
	}
	return capabilities
}

// Grants returns what a single-file plugin holds: what each one does, and what the user has added.
func Grants(cfg *config.Config, name string) (manifest.Grants, error) {
	line := cfg.Plugins["capabilities"][name]
	if _, isList := line.([]any); line != nil && !isList {
		return nil, fmt.Errorf(`config.toml: under [plugins.capabilities], %s must be a list, as in ["exec"]`, name)
	}
	grants := manifest.Grants{
		{Capability: "fs.read", Scope: []string{"**"}}, {Capability: "hooks"}, {Capability: "notify"}, {Capability: "ui"},
	}
	for _, capability := range configured(cfg, name) {
		if !slices.Contains(known(), capability) {
			hint := bind.HintOrList(capability, grantable())
			return nil, fmt.Errorf("config.toml: under [plugins.capabilities], %s has the unknown capability %q%s", name, capability, hint)
		}
		if grant := grantOf(capability); slices.Contains(grantable(), capability) && !grants.Has(grant.Capability) {
			grants = append(grants, grant)
		}
	}
	return grants, nil
}

// settings returns the plugin's table. A variable cannot have a hyphen, so its value is in a table with _ for that.
func settings(user instance.User, name string) map[string]any {
	cfg := user.Config
	all := map[string]any{}
	maps.Copy(all, cfg.Plugins[name])
	for key, value := range cfg.Plugins[strings.ToLower(manifest.ShellName(name))] {
		if user.Getenv(manifest.Variable(name, key)) != "" {
			all[key] = value
		}
	}
	return all
}
