// Package manifest reads plugin.toml, in which a plugin says what it is and what it needs.
//
// It is for kcode's own modules, and may change in any release.
package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"kcode.invalid/kcode.git/core/internal/schedule"
	"kcode.invalid/kcode.git/core/internal/tomlfile"
)

// File is the manifest's name in a plugin's folder.
const File = "plugin.toml"

// api is the newest version of the manifest and the host API that this kcode knows.
const api = 1

// Manifest is a checked plugin.toml.
type Manifest struct {
	Name, Version, Description string
	// Kind is "Lua", "Wasm" or "Content", or for another agent's plugin the name of its format.
	Kind string
	// Shadows names the built-in tools that the plugin replaces.
	Shadows  []string
	Grants   Grants
	Settings map[string]Setting
	Triggers []Trigger
	// Warnings name the keys that were ignored.
	Warnings []string
}

// Trigger is a schedule on which the plugin gets core.timer.tick.
type Trigger struct {
	Name string
	// Schedule is a cron line or a period.
	Schedule string
}

type document struct {
	API          int                `toml:"api"`
	Name         string             `toml:"name"`
	Version      string             `toml:"version"`
	Description  string             `toml:"description"`
	Kind         string             `toml:"kind" enum:"Lua,Wasm,Content"`
	Shadows      []string           `toml:"shadows"`
	Capabilities map[string]any     `toml:"capabilities"`
	Settings     map[string]Setting `toml:"settings"`
	Triggers     struct {
		Cron []struct {
			Name     string `toml:"name"`
			Schedule string `toml:"schedule"`
		} `toml:"cron"`
		Every []struct {
			Name   string `toml:"name"`
			Period string `toml:"period"`
		} `toml:"every"`
	} `toml:"triggers"`
	Permissions any `toml:"permissions"`

	// These are for people.
	Author     any `toml:"author"`
	Authors    any `toml:"authors"`
	License    any `toml:"license"`
	Homepage   any `toml:"homepage"`
	Repository any `toml:"repository"`
	Keywords   any `toml:"keywords"`
}

// Parse checks a manifest. An error starts with path and the line, and says what would be right.
func Parse(path string, data []byte) (*Manifest, error) {
	file, err := tomlfile.Parse(path, data)
	if err != nil {
		return nil, err
	}
	// A newer manifest may be wrong in any other way, so this comes first.
	if needs, _ := file.Root["api"].(int64); needs > api {
		return nil, fmt.Errorf("%s: the plugin needs API %d, and this kcode has %d; update kcode", file.Where("api"), needs, api)
	}
	var doc document
	unknown, err := file.Decode(&doc)
	if err != nil {
		return nil, err
	}
	m := &Manifest{
		Name: doc.Name, Version: doc.Version, Description: doc.Description,
		Kind: doc.Kind, Shadows: doc.Shadows, Settings: doc.Settings,
	}
	for _, key := range unknown[:min(len(unknown), 10)] {
		m.Warnings = append(m.Warnings, key.Message())
	}
	for _, check := range []func(*document) *fault{m.checkIdentity, m.readGrants, m.checkSettings, m.checkHostSettings, m.readTriggers} {
		if f := check(&doc); f != nil {
			return nil, fmt.Errorf("%s: %w", file.Where(f.at...), f.err)
		}
	}
	return m, nil
}

// fault is a mistake, and the keys that lead to it.
type fault struct {
	err error
	at  []any
}

func faultf(key, format string, args ...any) *fault {
	return &fault{fmt.Errorf(format, args...), []any{key}}
}

// CheckName says why a plugin cannot have that name. A name is safe in a path, a TOML key and an
// OCI reference.
func CheckName(name string) error {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyz0123456789"
	switch {
	case name == "" || len(name) > 64 || strings.Trim(name, alphanumeric+"-_") != "" || strings.Trim(name, "-_") != name:
		return fmt.Errorf(`%.80q is not a plugin's name; use up to 64 lower-case letters and digits, joined by - or _, as in "my-notes"`, name)
	case name == "capabilities":
		return fmt.Errorf("the name %q is taken by [plugins.capabilities] in config.toml; choose another", name)
	}
	return nil
}

func (m *Manifest) checkIdentity(doc *document) *fault {
	release, _, _ := strings.Cut("v"+m.Version, "+")
	switch {
	case doc.Permissions != nil:
		return faultf("permissions", "the permissions list is retired; put each grant in a [capabilities] table, as in kv = true")
	case m.Name == "":
		return faultf("name", `the name is missing; add name = "my-plugin" above the first table`)
	case CheckName(m.Name) != nil:
		return faultf("name", "%w", CheckName(m.Name))
	case semver.Canonical("v"+m.Version) != release:
		return faultf("version", `the version is %q, but must have three numbers, as in version = "0.1.0"`, m.Version)
	case m.Kind == "":
		return faultf("kind", `the kind is missing; add kind = "Lua", "Wasm" or "Content" above the first table`)
	}
	return nil
}

func (m *Manifest) readGrants(doc *document) *fault {
	for _, key := range slices.Sorted(maps.Keys(doc.Capabilities)) {
		values := map[string]any{"": doc.Capabilities[key]}
		// Without quotes, fs.read = [...] is a table named fs.
		if nested, ok := doc.Capabilities[key].(map[string]any); ok {
			values = nested
		}
		for _, sub := range slices.Sorted(maps.Keys(values)) {
			grant, err := parseGrant(strings.TrimSuffix(key+"."+sub, "."), values[sub])
			if err == nil && grant != nil && m.Grants.Has(grant.Capability) {
				err = fmt.Errorf("%q is granted twice; keep one", grant.Capability)
			}
			if err != nil {
				return &fault{err, []any{"capabilities", key, sub}}
			}
			if grant != nil {
				m.Grants = append(m.Grants, *grant)
			}
		}
	}
	slices.SortFunc(m.Grants, func(a, b Grant) int { return cmp.Compare(a.Capability, b.Capability) })
	switch {
	case m.Kind == "Content" && len(m.Grants) > 0:
		return faultf("capabilities", `a Content plugin has no code to use capabilities; remove them, or set kind = "Lua"`)
	case len(m.Shadows) > 0 && !m.Grants.Has("replace-builtin"):
		return faultf("shadows", `shadows needs its grant; add "replace-builtin" = true under [capabilities]`)
	}
	// The names are what the user consents to.
	if i := slices.IndexFunc(m.Grants, func(g Grant) bool { return g.Capability == "replace-builtin" }); i >= 0 {
		if len(m.Shadows) == 0 {
			return faultf("capabilities", `"replace-builtin" replaces nothing; add shadows = ["TOOL"] above the first table`)
		}
		m.Grants[i].Scope = m.Shadows
	}
	return nil
}

func (m *Manifest) readTriggers(doc *document) *fault {
	add := func(trigger Trigger, parse func(string) (schedule.Schedule, error), at ...any) *fault {
		_, err := parse(trigger.Schedule)
		switch {
		case trigger.Name == "" || slices.ContainsFunc(m.Triggers, func(t Trigger) bool { return t.Name == trigger.Name }):
			err = fmt.Errorf("the trigger's name is %q; give each trigger a name of its own", trigger.Name)
		case len(m.Triggers) == 100:
			err = fmt.Errorf("a plugin may have %d triggers at most", len(m.Triggers))
		case !m.Grants.Has("hooks"):
			err = fmt.Errorf("the trigger %q needs its grant; add hooks = true under [capabilities]", trigger.Name)
		}
		if err != nil {
			return &fault{err, at}
		}
		m.Triggers = append(m.Triggers, trigger)
		return nil
	}
	for i, t := range doc.Triggers.Cron {
		if f := add(Trigger{t.Name, t.Schedule}, schedule.Parse, "triggers", "cron", i, "schedule"); f != nil {
			return f
		}
	}
	for i, t := range doc.Triggers.Every {
		if f := add(Trigger{t.Name, t.Period}, schedule.ParsePeriod, "triggers", "every", i, "period"); f != nil {
			return f
		}
	}
	return nil
}
