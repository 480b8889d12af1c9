package plugin

import (
	"strings"

	"kcode.invalid/kcode.git/core/plugin/manifest"
)

// State says whether a plugin is in use.
type State string

// The states. For each but Loaded, [Info.Problem] says more.
const (
	Loaded     State = "loaded"
	Failed     State = "failed"
	Blocked    State = "blocked"    // by policy
	Untrusted  State = "untrusted"  // its project is
	Disabled   State = "disabled"   // by the user
	Overridden State = "overridden" // by another of the same name
)

// Info describes a plugin. Its text is the plugin's own, and so untrusted.
type Info struct {
	Name        string `json:"name"`
	Version     string `json:"version,omitempty"`
	Description string `json:"description,omitempty"`
	Kind        Kind   `json:"kind,omitempty"`
	// Scope is "user" or "project" for an installed plugin.
	Scope string `json:"scope,omitempty"`
	Path  string `json:"path"`
	State State  `json:"state"`
	// Problem may be set for a loaded plugin too: then an earlier version of it is running.
	Problem string `json:"problem,omitempty"`
	// Warnings is set by [Validate] only.
	Warnings []string        `json:"warnings,omitempty"`
	Grants   manifest.Grants `json:"grants"`
	// Provides lists what it has registered, by "tools", "commands", "skills", "agents", "styles",
	// "themes", "events", "hooks", "timers" and "keys".
	Provides map[string][]string `json:"provides"`
}

func (i *Info) describe(m *manifest.Manifest) {
	i.Version, i.Description, i.Kind, i.Grants = m.Version, m.Description, Kind(m.Kind), m.Grants
}

// Plugins lists every plugin that was found, by name. It waits for the first load, but not for a
// reload, which may itself be waiting for a turn to end. It is for kcode's own modules, and may change in any release.
func (l *Loader) Plugins() []Info {
	<-l.started
	l.mu.Lock()
	infos := append([]Info{}, l.infos...)
	l.mu.Unlock()
	for i := range infos {
		info := &infos[i]
		info.Provides = map[string][]string{}
		info.Grants = append(manifest.Grants{}, info.Grants...)
		if in := l.group.Running(info.Name); in != nil && info.State == Loaded {
			info.Provides, info.Grants = in.Provides(), in.WithShadows(info.Grants)
		}
	}
	return infos
}

// Summary returns a line for each kind of thing that the plugin provides, such as "tools: a, b".
// It is for kcode's own modules, and may change in any release.
func (i Info) Summary() (lines []string) {
	for kind := range strings.FieldsSeq("tools commands skills agents styles themes servers language-servers events hooks timers keys") {
		if names := i.Provides[kind]; len(names) > 0 {
			lines = append(lines, kind+": "+strings.Join(names, ", "))
		}
	}
	return lines
}
