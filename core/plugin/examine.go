package plugin

import (
	"maps"
	"slices"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/plugin/internal/layout"
	"kcode.invalid/kcode.git/core/plugin/manifest"
)

// ReadManifest returns the manifest of the plugin at path, or for another layout what stands in its place.
// It depends on the plugin's files alone. It is for kcode's own modules, and may change in any release.
func ReadManifest(path string) (*manifest.Manifest, error) {
	l, tree, err := layout.Describe(path)
	if err != nil {
		return nil, err
	}
	if l.Grantable() != nil {
		tree.Manifest.Grants, err = SingleFileGrants(config.Defaults(), tree.Manifest.Name)
	}
	return tree.Manifest, err
}

// Examination is what a person should know of another agent's plugin, beyond its grants. Its text is untrusted.
// It is for kcode's own modules, and may change in any release.
type Examination struct {
	// Brings has a line for each kind of thing that it adds, such as "skills: a, b".
	Brings []string
	// Unsupported says what it has that kcode does not honour.
	Unsupported []string
	// RunsPrograms says that it has hooks or local servers.
	RunsPrograms bool
}

// Examine reads the plugin at path, and runs nothing. It gives the zero value for all but another agent's plugin.
// It is for kcode's own modules, and may change in any release.
func Examine(path string) Examination {
	_, tree, err := layout.Describe(path)
	if err != nil || tree.Foreign == nil {
		return Examination{}
	}
	p := tree.Foreign
	ext, unsupported := layout.Examine(p)
	provides := map[string][]string{
		"servers": slices.Sorted(maps.Keys(p.Servers)), "language-servers": slices.Sorted(maps.Keys(p.LanguageServers)),
	}
	for _, s := range ext.Skills {
		provides["skills"] = append(provides["skills"], s.Name)
	}
	for _, c := range ext.Commands {
		if !slices.Contains(provides["skills"], c.Name) {
			provides["commands"] = append(provides["commands"], "/"+c.Name)
		}
	}
	for _, a := range ext.Agents {
		provides["agents"] = append(provides["agents"], a.Name)
	}
	for _, s := range ext.Styles {
		provides["styles"] = append(provides["styles"], s.Name)
	}
	brings := Info{Provides: provides}.Summary()
	if len(brings) == 0 && len(p.CommandHooks) == 0 && p.Bin == "" {
		brings = []string{"nothing: kcode found no command, skill, agent, hook or server in it"}
	}
	return Examination{brings, unsupported, p.RunsPrograms()}
}
