package marketplace

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/plugin/foreign"
	"kcode.invalid/kcode.git/core/support/textfile"
)

// ClaudePlugin is a plugin that Claude Code has installed and enabled.
type ClaudePlugin struct {
	Name, Marketplace string
	// MarketplaceSource is what `marketplace add` takes, or "" if Claude Code does not say.
	MarketplaceSource string
	// Dir is Claude Code's copy.
	Dir string
	// InProject says that it was installed for the project, and not for the user.
	InProject bool
}

// ClaudePlugins lists those of the user and of the project at root. dir is Claude Code's folder, such as ~/.claude.
func ClaudePlugins(dir, root string) (found []ClaudePlugin, err error) {
	var installed struct {
		Plugins map[string][]struct{ Scope, InstallPath, ProjectPath string }
	}
	var known map[string]struct {
		Source          struct{ Source, Repo, URL, Path, Ref string }
		InstallLocation string
	}
	var settings struct{ EnabledPlugins map[string]any }
	err = errors.Join(
		readOptional(filepath.Join(dir, "plugins", "installed_plugins.json"), &installed),
		readOptional(filepath.Join(dir, "plugins", "known_marketplaces.json"), &known),
		readOptional(filepath.Join(dir, "settings.json"), &settings),
	)
	for _, id := range slices.Sorted(maps.Keys(installed.Plugins)) {
		p := ClaudePlugin{}
		p.Name, p.Marketplace, _ = strings.Cut(id, "@")
		switch m := known[p.Marketplace]; m.Source.Source {
		case "github", "git":
			p.MarketplaceSource = strings.TrimSuffix(cmp.Or(m.Source.Repo, m.Source.URL)+"#"+m.Source.Ref, "#")
		case "url":
			p.MarketplaceSource = m.Source.URL
		case "directory", "file":
			p.MarketplaceSource = cmp.Or(m.Source.Path, m.InstallLocation)
		}
		for _, install := range installed.Plugins[id] {
			p.Dir, p.InProject = install.InstallPath, install.ProjectPath != "" && install.Scope != "user"
			if p.InProject && install.ProjectPath == root || !p.InProject && settings.EnabledPlugins[id] != false {
				found = append(found, p)
				break
			}
		}
	}
	return found, err
}

func readOptional(path string, into any) error {
	text, err := textfile.Read(path, maxCatalog)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return foreign.Decode(path, text, into)
}
