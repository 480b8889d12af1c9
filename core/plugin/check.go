package plugin

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/plugin/foreign"
	"kcode.invalid/kcode.git/core/plugin/internal/instance"
	"kcode.invalid/kcode.git/core/plugin/internal/layout"
	"kcode.invalid/kcode.git/core/plugin/internal/source"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/support/suggest"
)

// Locate returns the plugin that a user means: a folder or a file that exists, or else the installed
// plugin of that name. It is for kcode's own modules, and may change in any release.
func Locate(p *project.Project, pathOrName string) (string, error) {
	exists := func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	}
	// A folder of that name in the working directory does not hide an installed plugin, unless it is one itself.
	isPluginHere := exists(filepath.Join(pathOrName, manifest.File)) || foreign.Is(pathOrName) ||
		exists(pathOrName) && filepath.Ext(pathOrName) == ".lua"
	isName := filepath.Base(pathOrName) == pathOrName && !strings.HasPrefix(pathOrName, ".")
	if isName && !isPluginHere {
		for _, e := range slices.Backward(discover(p, func(error) {})) {
			if e.Name == pathOrName || filepath.Base(e.Path) == pathOrName {
				return e.Path, nil
			}
		}
	}
	if !exists(pathOrName) {
		return "", fmt.Errorf("%s is neither a folder, a file nor an installed plugin; see `kcode plugins list`", pathOrName)
	}
	if filepath.Base(pathOrName) == manifest.File {
		return filepath.Dir(pathOrName), nil
	}
	return pathOrName, nil
}

// SingleFileGrants returns what a single-file plugin holds: what each one does, and what the user has added.
// It is for kcode's own modules, and may change in any release.
func SingleFileGrants(cfg *config.Config, name string) (manifest.Grants, error) {
	return layout.SingleFileGrants(cfg, name)
}

// CheckConfig holds the [plugins] tables against the manifests of the installed plugins, and runs no
// code. Each problem would keep a plugin from loading. It is for kcode's own modules, and may change in any release.
func CheckConfig(p *project.Project, cfg *config.Config, getenv func(string) string) (warnings []string, problems []error) {
	user := instance.User{Project: p, Config: cfg, Getenv: getenv}
	installed := map[string]*entry{}
	for _, e := range discover(p, func(err error) { warnings = append(warnings, err.Error()) }) {
		if e.Scope == source.UserScope || p.Trusted() {
			installed[e.Name] = e
		}
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Plugins["capabilities"])) {
		if _, err := SingleFileGrants(cfg, name); err != nil {
			problems = append(problems, err)
		}
	}
	names := slices.Concat(slices.Collect(maps.Keys(cfg.Plugins)), slices.Collect(maps.Keys(installed)))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		e := installed[name]
		if e == nil {
			// One config.toml serves projects with different plugins, so only a near miss is reported.
			hint := suggest.Hint(name, slices.Sorted(maps.Keys(installed)))
			if hint != "" && name != "capabilities" && !fromVariables(user, name) {
				warnings = append(warnings, fmt.Sprintf("config.toml: [plugins.%s] names no installed plugin%s", name, hint))
			}
			continue
		}
		e.read(false)
		if e.err != nil || e.layout.Grantable() != nil { // the latter declares no settings, and its grants are checked above
			continue
		}
		_, unknown, err := e.layout.Configure(e.tree, user)
		warnings = append(warnings, unknown...)
		if err != nil {
			problems = append(problems, fmt.Errorf("plugin %q: %w", name, err))
		}
	}
	return warnings, problems
}

// fromVariables reports whether variables have made a table, whose name then has _ where its plugin's has -.
func fromVariables(user instance.User, table string) bool {
	for key := range user.Config.Plugins[table] {
		if user.Getenv(manifest.Variable(table, key)) == "" {
			return false
		}
	}
	return len(user.Config.Plugins[table]) > 0
}
