package layout

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/egress"
	"kcode.invalid/kcode.git/core/plugin/internal/instance"
	"kcode.invalid/kcode.git/core/plugin/internal/source"
	"kcode.invalid/kcode.git/core/plugin/internal/vault"
	"kcode.invalid/kcode.git/core/plugin/manifest"
)

// Given is the value that the user has given to a setting.
type Given struct {
	Value any
	// From is where the value stands: a variable's name, "config.toml" or "stored".
	From string
	// Stored is set for a value that `kcode plugins set` has kept.
	Stored *vault.Value
}

// GivenSettings returns the values that the user has given, by the names that the manifest declares. A
// variable comes before config.toml, and that before what is stored.
func GivenSettings(tree *source.Tree, user instance.User) (given map[string]Given, warnings []string, err error) {
	m, cfg, inConfig := tree.Manifest, user.Config, map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(cfg.Plugins[m.Name])) {
		if name, declared := m.FindSetting(key); declared {
			inConfig[name] = cfg.Plugins[m.Name][key]
		} else {
			warnings = append(warnings, fmt.Sprintf("config.toml: unknown key %q under [plugins.%s]%s", key, m.Name, m.SettingHint(key)))
		}
	}
	if len(m.Settings) == 0 {
		return nil, warnings, nil
	}
	stored, err := vault.Read(vault.Path(user.Project.Home, tree.DataName(user.Project)))
	if err != nil {
		return nil, warnings, err
	}
	given = map[string]Given{}
	for _, name := range slices.Sorted(maps.Keys(m.Settings)) {
		s, variable := m.Settings[name], manifest.Variable(m.Name, name)
		kept, isKept := stored[name]
		text := user.Getenv(variable)
		if s.Type == manifest.Secret && tree.Scope == source.ProjectScope && tree.HasNamesake && (text != "" || inConfig[name] != nil) {
			warnings = append(warnings, fmt.Sprintf("the secret %s in %s or config.toml may be meant for your own plugin of this name, "+
				"so the project's does not get it; to give it one, run `kcode plugins set %s %[1]s`", name, variable, m.Name))
			text, inConfig[name] = "", nil
		}
		var g Given
		switch {
		case text != "":
			g.From = variable
			if g.Value, err = s.Parse(text); err != nil {
				return nil, warnings, fmt.Errorf("%s %w", variable, err)
			}
		case inConfig[name] != nil:
			g.From = "config.toml"
			if g.Value, err = s.Accept(inConfig[name]); err != nil {
				return nil, warnings, fmt.Errorf("config.toml: under [plugins.%s], %s %w", m.Name, name, err)
			}
			if s.Type == manifest.Secret {
				warnings = append(warnings, fmt.Sprintf(
					"the secret %s is in config.toml, where tools can read it; take it out, and run `kcode plugins set %s %[1]s`", name, m.Name))
			}
		case isKept && (!kept.Secret || s.Type == manifest.Secret && kept.Seen == SeesSecrets(m)):
			g.From, g.Stored = "stored", &kept
			if g.Value, err = s.Parse(kept.Text); err != nil {
				return nil, warnings, fmt.Errorf("the stored setting %s %w; run `kcode plugins set %s %[1]s`", name, err, m.Name)
			}
		default:
			continue
		}
		given[name] = g
	}
	return given, warnings, nil
}

// MissingError says that a plugin cannot load until the user has given some settings.
type MissingError struct {
	Plugin   string
	Settings []string
}

func (e *MissingError) Error() string {
	if len(e.Settings) == 1 {
		return fmt.Sprintf("it needs the setting %s; run `kcode plugins set %s %[1]s`, or set %[3]s",
			e.Settings[0], e.Plugin, manifest.Variable(e.Plugin, e.Settings[0]))
	}
	return fmt.Sprintf("it needs the settings %s; run `kcode plugins set %s`", strings.Join(e.Settings, ", "), e.Plugin)
}

// applySettings fills in the config's settings, its secrets, and the hosts that come from settings.
func applySettings(c *instance.Config, given map[string]Given) error {
	m := c.Manifest
	c.Settings = map[string]any{}
	own := map[string]any{} // those of the settings that are the user's, and not the manifest's defaults
	var missing []string
	for _, name := range slices.Sorted(maps.Keys(m.Settings)) {
		g, isGiven := given[name]
		switch s := m.Settings[name]; {
		case !isGiven && s.Required:
			missing = append(missing, name)
		case !isGiven:
			c.Settings[name] = s.Default
		case s.Type == manifest.Secret:
			c.Settings[name] = egress.Placeholder(name)
		default:
			c.Settings[name], own[name] = g.Value, g.Value
		}
	}
	if missing != nil {
		return &MissingError{m.Name, missing}
	}
	grants, err := m.Grants.WithHosts(c.Settings)
	if err != nil {
		return fmt.Errorf("the setting %w", err)
	}
	c.Grants = grants
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if m.Settings[name].Type != manifest.Secret {
			continue
		}
		hosts := SecretHosts(m)
		if stored := given[name].Stored; stored != nil {
			hosts = slices.DeleteFunc(hosts, func(host string) bool { return !slices.Contains(stored.Hosts, host) })
		}
		hosts, _ = manifest.ExpandHosts(hosts, own) // it has just succeeded for all the hosts
		c.Secrets = append(c.Secrets, egress.Secret{Name: name, Value: given[name].Value.(string), Hosts: hosts})
	}
	return nil
}

// SeesSecrets reports whether a plugin is given its secrets themselves, as one of another agent is, and not placeholders.
func SeesSecrets(m *manifest.Manifest) bool {
	return !slices.Contains([]abi.Kind{abi.Lua, abi.Wasm, abi.Content}, abi.Kind(m.Kind))
}

// SecretHosts returns the items of "net.http" that the plugin's secrets may go to. "*" is none, since a
// plugin could then send a secret to a server of its own.
func SecretHosts(m *manifest.Manifest) []string {
	grant, _ := m.Grants.Find("net.http")
	return slices.DeleteFunc(slices.Clone(grant.Scope), func(host string) bool { return host == "*" })
}
