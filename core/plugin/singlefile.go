package plugin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/core/suggest"
)

// kageGrantable returns what config.toml can grant to a single-file plugin.
func kageGrantable() []string {
	return []string{"exec", "session_write", "fs_write", "net", "input-transform"}
}

// kageNames returns every capability that kage knows. Those that are not grantable open nothing here.
func kageNames() []string { return append(kageGrantable(), "context", "env", "provider", "crypto") }

// policyName returns a capability as manifests and policy spell it.
func policyName(capability string) string {
	switch capability {
	case "fs_write":
		return "fs.write"
	case "net":
		return "net.http"
	}
	return capability
}

// kageCapabilities returns the plugin's line of [plugins.capabilities].
func kageCapabilities(cfg *config.Config, name string) (names []string) {
	items, _ := cfg.Plugins["capabilities"][name].([]any)
	for _, item := range items {
		names = append(names, strings.ToLower(fmt.Sprint(item)))
	}
	return names
}

// SingleFileGrants returns what a single-file plugin holds: what each one does, and what the user has added.
func SingleFileGrants(cfg *config.Config, name string) (manifest.Grants, error) {
	line := cfg.Plugins["capabilities"][name]
	if _, isList := line.([]any); line != nil && !isList {
		return nil, fmt.Errorf(`config.toml: under [plugins.capabilities], %s must be a list, as in ["exec"]`, name)
	}
	grants := manifest.Grants{{Capability: "fs.read", Scope: []string{"**"}}, {Capability: "hooks"}, {Capability: "notify"}, {Capability: "ui"}}
	for _, capability := range kageCapabilities(cfg, name) {
		grant := manifest.Grant{Capability: policyName(capability)}
		grant.Scope = map[string][]string{"fs.write": {"**"}, "net.http": {"*"}}[grant.Capability]
		switch {
		case !slices.Contains(kageNames(), capability):
			hint := cmp.Or(suggest.Hint(capability, kageGrantable()), "; there are "+strings.Join(kageGrantable(), ", "))
			return nil, fmt.Errorf("config.toml: under [plugins.capabilities], %s has the unknown capability %q%s", name, capability, hint)
		case slices.Contains(kageGrantable(), capability) && !grants.Has(grant.Capability):
			grants = append(grants, grant)
		}
	}
	return grants, nil
}
